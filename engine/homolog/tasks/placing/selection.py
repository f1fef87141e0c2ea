"""Which names a placer can learn, and from which instances."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from homolog.arrays import Floats
from homolog.errors import TrainingError
from homolog.images.loading import image_size, load_thumbnail
from homolog.learning.folds import evenly
from homolog.project import Instance
from homolog.project.positions import shapes_of
from homolog.tasks.placing.evidence import is_own
from homolog.tasks.placing.training_recipe import LabelRecipe

MAX_PLACED_NAMES = 2_000
FEWEST_TEACHERS = 5  # instances with a landmark that was added late, if there are as many
_MOST_COMPARED = 60  # earlier images with labels in the same places, so that time stays in proportion
SAME_GREY, THUMBNAIL_SIDE = 32, 128  # thumbnails of one scene differ nowhere by this many grey levels


def why_not_placeable(instances: Iterable[Instance]) -> str | None:
    """A sentence or two for the user, or None if a placer can be fitted."""
    labelled = [instance for instance in instances if instance.labels]
    counts = _counts(labelled)
    most = max(counts.values(), default=0)
    if not most:
        return "Placing needs a labelled image. Label the keypoints on one."
    if most < 2 and len(labelled) > 1:
        return "No keypoint is visible under the same name on two images. Label the same keypoints on two."
    if most == 2 and len(labelled) > 4:
        return (
            "Each name occurs in one pair only, so there are no landmarks to learn. "
            "Give a landmark the same name on every image."
        )
    if (recurring := len(_recurring(counts))) > MAX_PLACED_NAMES:
        return f"{recurring:,} names recur, and placing learns at most {MAX_PLACED_NAMES:,}. Use fewer."
    return None


def select(
    instances: Sequence[Instance], landmarks: Sequence[str], recipe: LabelRecipe
) -> tuple[list[str], list[Instance]]:
    """The names to learn, landmarks first, and the instances to learn them from."""
    if reason := why_not_placeable(instances):
        raise TrainingError(reason)
    # An instance whose suggestions still wait is unfinished, unless they are of landmarks that came later.
    reviewed = [
        each
        for each in instances
        if each.labels and each.suggestions.keys() <= {*each.labels, *each.unlooked}
    ]
    usable = instances if why_not_placeable(reviewed) else reviewed
    inside = [_within_image(instance) for instance in _narrow(usable, landmarks, recipe)[1]]
    if max(_counts(inside).values(), default=0) < min(len(inside), 2):
        raise TrainingError(
            "Too few labels lie inside their images. Check that they are for these images, in pixels."
        )
    return _narrow(_distinct(inside, recipe), landmarks, recipe)


def scenes(instances: Sequence[Instance], recipe: LabelRecipe) -> list[str]:
    """For each instance, the first image that shows the same scene: frames of a resting animal are one.

    They belong in one fold, or a model would be tested on copies of what it has learned.
    """
    thumbnail = cache(lambda image: load_thumbnail(image, THUMBNAIL_SIDE).astype(np.float32))

    def is_same(first: str, second: str) -> bool:
        a, b = thumbnail(first), thumbnail(second)
        return a.shape == b.shape and bool(np.abs(a - b).max() < SAME_GREY)

    images, scene = [instance.image for instance in instances], dict[str, str]()
    for row, (image, unmoved) in enumerate(zip(images, _unmoved(instances, recipe.at_rest), strict=True)):
        if image not in scene:
            earlier = (images[other] for other in np.flatnonzero(unmoved[:row] > 0.5)[-_MOST_COMPARED:])
            scene[image] = next((scene[other] for other in earlier if is_same(image, other)), image)
    return [scene[image] for image in images]


def _distinct(instances: Sequence[Instance], recipe: LabelRecipe) -> list[Instance]:
    """Without those that repeat an earlier one of their scene. A limb that has moved is worth keeping."""
    scene, unmoved, kept = scenes(instances, recipe), _unmoved(instances, recipe.moved), list[int]()
    for row, instance in enumerate(instances):
        earlier = [n for n in kept if scene[n] == scene[row] and instances[n].image != instance.image]
        if not (unmoved[row, earlier] == 1).any():
            kept.append(row)
    return [instances[row] for row in kept]


def _unmoved(instances: Sequence[Instance], share: float) -> Floats:
    """(n, n): the share of each one's labels that each other has within this `share` of its size."""
    shapes = shapes_of(instances, list(_counts(instances)))
    sizes = [np.ptp(each.points(), axis=0).max() if each.labels else 0 for each in instances]
    near = [
        (np.abs(shapes - shape) <= share * size).sum(axis=1)
        for shape, size in zip(shapes, sizes, strict=True)
    ]
    return np.array(near) / np.maximum(np.isfinite(shapes).sum(axis=1, keepdims=True), 1)


def _within_image(instance: Instance) -> Instance:
    """A label just beyond the edge tells about shape only, and one far beyond it about nothing."""
    width, height = image_size(instance.image)
    labels = {}
    for name, point in instance.labels.items():
        beyond = max(abs(point.x / width - 0.5), abs(point.y / height - 0.5)) - 0.5
        if beyond < 0.5:
            labels[name] = point._replace(visible=point.visible and beyond < 0.02)
    return replace(instance, labels=labels)


def _narrow(
    instances: Sequence[Instance], landmarks: Sequence[str], recipe: LabelRecipe
) -> tuple[list[str], list[Instance]]:
    counts = _counts(instances)
    recurring = _recurring(counts)
    # With only two labelled images, a landmark that is hidden on one of them is still worth learning.
    late = set[str]().union(*(instance.unlooked for instance in instances))
    are_few = len(set(landmarks) - late) <= 2 * len(recurring)
    wanted = [name for name in landmarks if counts[name] and (are_few or name in late)]
    names = list(dict.fromkeys([*wanted, *recurring]))[:MAX_PLACED_NAMES]
    shown = np.array([sum(name in instance.labels for name in names) for instance in instances])
    shown *= [any(point.visible for point in instance.labels.values()) for instance in instances]
    # An image that is far from finished would teach that its other keypoints are not where they are.
    least = max(1, min(np.median(shown[shown > 0]) / 2, np.sort(shown)[-2:][0]))
    complete = np.flatnonzero(shown >= least).tolist()
    # Labels that were all accepted from a model teach it little, so they only fill the places left.
    own = [i for i in complete if is_own(instances[i])]
    kept = evenly(own, recipe.most_instances)
    kept += evenly(sorted({*complete} - {*own}), max(recipe.most_accepted - len(kept), 0))
    for name in sorted(late):  # an even sample may miss the few that have it
        having = [i for i in complete if name in instances[i].labels]
        lacking = FEWEST_TEACHERS - len({*having} & {*kept})
        kept += evenly([i for i in having if i not in kept], max(lacking, 0))
    chosen = [instances[index] for index in sorted(kept)]
    counts = _counts(chosen)
    order = dict.fromkeys([*landmarks, *names])
    return [name for name in order if name in set(names) and counts[name]], chosen


def _counts(instances: Iterable[Instance]) -> Counter[str]:
    return Counter(name for instance in instances for name, point in instance.labels.items() if point.visible)


def _recurring(counts: Counter[str]) -> list[str]:
    """Not the tie points of single pairs, where other names are on many images."""
    most = max(counts.values())
    least = min(most, 2) if most < 10 else 3
    return [name for name, count in counts.items() if count >= least]
