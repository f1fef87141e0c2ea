"""Finding every object of an image that has no labels yet."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

from homolog.project import Instance, InstanceKey, Project, suggestions
from homolog_gui.panels.assist.proposer import Points
from homolog_gui.state.placed import keypoints_of

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer


def by_image(project: Project) -> dict[str, list[Instance]]:
    images = defaultdict(list)
    for instance in project.instances.values():
        images[instance.image].append(instance)
    return images


def find_steps(placer: "Placer", instances: Sequence[Instance]) -> Generator[None, None, list[Points]]:
    """The objects in the image of these instances, other than those that they have labels on."""
    from homolog.tasks.tracking import place_all_steps

    known = [{name: point[:2] for name, point in each.labels.items()} for each in instances if each.labels]
    return list(map(keypoints_of, (yield from place_all_steps(placer, instances[0].image, known=known))))


def with_objects(
    project: Project, asked: Sequence[Instance], found: Sequence[Points]
) -> tuple[Project, list[InstanceKey]]:
    """Nothing changes if the user has labelled or removed any of the `asked` instances since."""
    now = [project.instances.get(each.key) for each in asked]
    if any(new is None or new.labels is not old.labels for old, new in zip(asked, now, strict=True)):
        return project, []
    named = [{name: points[name] for name in project.names if name in points} for points in found]
    return suggestions.suggest_objects(project, asked[0].image, named)
