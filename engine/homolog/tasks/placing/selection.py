"""Which names a placer can learn, and from which instances."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from homolog.errors import TrainingError
from homolog.images.loading import image_size
from homolog.project import Instance

MAX_PLACED_NAMES = 200
MOST_IMAGES = 60


def why_not_placeable(instances: Iterable[Instance]) -> str | None:
    """A sentence or two for the user, or None if a placer can be fitted."""
    labelled = [instance for instance in instances if instance.labels]
    counts = _counts(labelled)
    most = max(counts.values(), default=0)
    if len(labelled) < 2:
        return "Placing needs at least two labelled images. Label the same keypoints on one more."
    if most < 2:
        return "No keypoint is visible under the same name on two images. Label the same keypoints on two."
    if most == 2 and len(labelled) > 4:
        return (
            "Each name occurs in one pair only, so there are no landmarks to learn. "
            "Give a landmark the same name on every image."
        )
    if (recurring := len(_recurring(counts))) > MAX_PLACED_NAMES:
        return (
            f"{recurring:,} names recur, and placing learns at most {MAX_PLACED_NAMES}. Use fewer landmarks."
        )
    return None


def select(instances: Sequence[Instance], landmarks: Sequence[str]) -> tuple[list[str], list[Instance]]:
    """The names to learn, landmarks first, and the instances to learn them from."""
    if reason := why_not_placeable(instances):
        raise TrainingError(reason)
    inside = [_within_image(instance) for instance in _narrow(instances, landmarks)[1]]
    if max(_counts(inside).values(), default=0) < 2:
        raise TrainingError(
            "Too few labels lie inside their images. Check that they are for these images, in pixels."
        )
    return _narrow(inside, landmarks)


def _within_image(instance: Instance) -> Instance:
    """A label just beyond the edge tells about shape only, and one far beyond it about nothing."""
    width, height = image_size(instance.image)
    labels = {}
    for name, point in instance.labels.items():
        beyond = max(abs(point.x / width - 0.5), abs(point.y / height - 0.5)) - 0.5
        if beyond < 0.5:
            labels[name] = point._replace(visible=point.visible and beyond < 0.02)
    return replace(instance, labels=labels)


def _narrow(instances: Sequence[Instance], landmarks: Sequence[str]) -> tuple[list[str], list[Instance]]:
    counts = _counts(instances)
    recurring = _recurring(counts)
    # With only two labelled images, a landmark that is hidden on one of them is still worth learning.
    wanted = [name for name in landmarks if counts[name]] if len(landmarks) <= 2 * len(recurring) else []
    names = list(dict.fromkeys([*wanted, *recurring]))[:MAX_PLACED_NAMES]
    shown = np.array([sum(name in instance.labels for name in names) for instance in instances])
    shown *= [any(point.visible for point in instance.labels.values()) for instance in instances]
    # An image that is far from finished would teach that its other keypoints are not where they are.
    least = max(1, min(np.median(shown[shown > 0]) / 2, np.sort(shown)[-2]))
    complete = np.flatnonzero(shown >= least)
    spread = complete[np.linspace(0, len(complete) - 1, min(len(complete), MOST_IMAGES)).round().astype(int)]
    chosen = [instances[index] for index in spread]
    counts = _counts(chosen)
    order = dict.fromkeys([*landmarks, *names])
    return [name for name in order if name in set(names) and counts[name]], chosen


def _counts(instances: Iterable[Instance]) -> Counter[str]:
    return Counter(name for instance in instances for name, point in instance.labels.items() if point.visible)


def _recurring(counts: Counter[str]) -> list[str]:
    """Not the tie points of single pairs, where other names are on many images."""
    least = 2 if max(counts.values()) < 10 else 3
    return [name for name, count in counts.items() if count >= least]
