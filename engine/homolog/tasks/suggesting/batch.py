"""Suggesting keypoints all through a project."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from homolog.errors import ImageError
from homolog.learning.progress import yielding
from homolog.project import Instance, InstanceKey, Project, suggestions
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.objects import by_image, find_objects_steps, region_around, with_objects
from homolog.tasks.suggesting.proposer import KeypointQuestion, Points, Proposer, Region

Asked: TypeAlias = KeypointQuestion | list[Instance]
"""About one instance, or about all the objects of an image."""


class BatchAnswer(NamedTuple):
    asked: Asked
    found: list[Points] | None  # for each object; None if the image could not be read

    @property
    def key(self) -> InstanceKey:
        return self.asked.target.key if isinstance(self.asked, KeypointQuestion) else self.asked[0].key


def plan_batch(
    project: Project,
    placer: Placer,
    *,
    first: str | None = None,
    again: bool = False,
    several: bool = False,
    region: Region | None = None,
) -> list[Asked]:
    """What to ask about the unlabelled instances or, if `again`, about those that have suggestions.

    It begins at the image `first`. With `several`, every object of a bare image is sought.
    """
    images = by_image(project)
    start, listed = list(images).index(first) if first else 0, list(images.values())
    work: list[Asked] = []
    for instances in listed[start:] + listed[:start]:
        chosen = [each for each in instances if (each.suggestions if again else not each.labels)]
        if any(each.is_empty for each in chosen) and (instances[1:] or (several and not (again or region))):
            work.append(instances)
        else:
            for each in chosen:
                box = region_around(project, each) if instances[1:] else region
                work.append(KeypointQuestion(each, placer.names, placer, region=box))
    return work


def answer_steps(placer: Placer, work: Sequence[Asked]) -> Iterator[BatchAnswer | None]:
    for asked in work:
        try:
            if isinstance(asked, KeypointQuestion):
                yield BatchAnswer(asked, [(yield from yielding(None, Proposer().propose(asked)))])
            else:
                yield BatchAnswer(asked, (yield from find_objects_steps(placer, asked)))
        except ImageError:
            yield BatchAnswer(asked, None)


def with_answers(
    project: Project, answers: Sequence[BatchAnswer], *, again: bool = False, run: str = ""
) -> Project:
    """The project may have been edited since it was asked about. No label changes."""
    suggested = {}
    for asked, found in answers:
        if found is None:
            continue
        if not isinstance(asked, KeypointQuestion):
            project = with_objects(project, asked, found, run)[0]
        elif (instance := project.instances.get(asked.target.key)) and (again or not instance.labels):
            # On a specimen that is partly checked, what the user deleted stays deleted.
            names = instance.suggestions if instance.labels else project.names
            suggested[instance.key] = {name: found[0][name] for name in names if name in found[0]}
    return suggestions.suggest(project, suggested, run)
