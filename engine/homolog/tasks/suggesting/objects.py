"""Finding every object of an image that has no labels yet."""

from collections import defaultdict
from collections.abc import Generator, Sequence

import numpy as np

from homolog.project import Instance, InstanceKey, Project, Recording, file_of, suggestions
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.keypoints import keypoints_of
from homolog.tasks.suggesting.proposer import Points, Region
from homolog.tasks.tracking import place_all_steps


def by_image(project: Project) -> dict[str, list[Instance]]:
    images = defaultdict(list)
    for instance in project.instances.values():
        images[instance.image].append(instance)
    return images


def region_around(project: Project, instance: Instance) -> Region | None:
    """Where an image has several instances, the points of each show which object it is."""
    points = np.array([point[:2] for point in (*instance.labels.values(), *instance.suggestions.values())])
    keys = project.instances
    if len(points) < 3 or not any(key[0] == instance.image and key != instance.key for key in keys):
        return None
    # Rounding keeps the box, and so what was read inside it, the same while points move a little.
    step = 2.0 ** round(np.log2(max(np.ptp(points, axis=0).max(), 8) / 4))
    low, high = np.floor(points.min(axis=0) / step - 0.5), np.ceil(points.max(axis=0) / step + 0.5)
    x0, y0, x1, y1 = (np.r_[low, high] * step).tolist()
    return x0, y0, x1, y1


def find_objects_steps(placer: Placer, instances: Sequence[Instance]) -> Generator[None, None, list[Points]]:
    """The objects in the image of these instances, other than those that they have labels on."""
    known = [{name: point[:2] for name, point in each.labels.items()} for each in instances if each.labels]
    return list(map(keypoints_of, (yield from place_all_steps(placer, instances[0].image, known=known))))


def with_objects(
    project: Project, asked: Sequence[Instance], found: Sequence[Points], run: str = ""
) -> tuple[Project, list[InstanceKey]]:
    """Nothing changes if the user has labelled or removed any of the `asked` instances since."""
    now = [project.instances.get(each.key) for each in asked]
    if any(new is None or new.labels is not old.labels for old, new in zip(asked, now, strict=True)):
        return project, []
    named = [{name: points[name] for name in project.names if name in points} for points in found]
    named = _allowed(project.recording(file_of(asked[0].image)), named, sum(bool(i.labels) for i in asked))
    return suggestions.suggest_objects(project, asked[0].image, named, run)


def _allowed(recording: Recording, found: list[Points], labelled: int) -> list[Points]:
    """Those in the video's region, and of them no more than the user has said that there are."""
    if region := recording.region:
        centres = ((each, np.mean([point[:2] for point in each.values()], axis=0)) for each in found if each)
        found = [
            each for each, centre in centres if (region[:2] <= centre).all() and (centre <= region[2:]).all()
        ]
    return found[: max(recording.animals - labelled, 0)] if isinstance(recording.animals, int) else found
