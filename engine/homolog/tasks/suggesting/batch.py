"""Suggesting keypoints all through a project."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias, TypeVar

from homolog.errors import ImageError
from homolog.learning.progress import yielding
from homolog.project import Curve, Instance, InstanceKey, Project, suggestions
from homolog.project.renamings import Renaming, names_after
from homolog.project.standing import due_curves, due_landmarks, has_due
from homolog.project.study import without_excluded
from homolog.project.tolerance import tolerance_px
from homolog.tasks.curves import Tracer
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.objects import by_image, find_objects_steps, region_around, with_objects
from homolog.tasks.suggesting.proposer import KeypointQuestion, Points, Proposer, Region
from homolog.tasks.suggesting.tracing import trace_due_steps

_T = TypeVar("_T")
Asked: TypeAlias = KeypointQuestion | list[Instance]
"""About one instance, or about all the objects of an image."""


class BatchAnswer(NamedTuple):
    asked: Asked
    found: list[Points] | None  # for each object; None if the image could not be read
    curves: Mapping[str, Curve] = {}  # those that were due

    @property
    def key(self) -> InstanceKey:
        return self.asked.target.key if isinstance(self.asked, KeypointQuestion) else self.asked[0].key

    @property
    def is_bare(self) -> bool:
        """Whether an object was sought, and none was found."""
        is_known = isinstance(self.asked, KeypointQuestion) and self.asked.target.is_labelled
        return self.found is not None and not (is_known or any(self.found))

    def renamed(self, renamings: Sequence[Renaming]) -> "BatchAnswer":
        def named(items: Mapping[str, _T], curves: bool = False) -> dict[str, _T]:
            return dict(zip(names_after(list(items), renamings, curves=curves), items.values(), strict=True))

        return BatchAnswer(self.asked, self.found and list(map(named, self.found)), named(self.curves, True))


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

    Either way it asks for what was added after an instance was done. It begins at the image `first`.
    With `several`, every object of a bare image is sought.
    """
    images = by_image(project)
    start, listed = list(images).index(first) if first else 0, list(images.values())
    work: list[Asked] = []
    for instances in listed[start:] + listed[:start]:
        chosen = [
            each for each in instances if (each.suggestions if again else not each.labels) or has_due(each)
        ]
        chosen = [each for each in chosen if each.specimen.excluded is None]
        if any(each.is_empty for each in chosen) and (instances[1:] or (several and not (again or region))):
            work.append(instances)
            chosen = [each for each in chosen if each.labels]
        for each in chosen:
            box = region_around(project, each) if instances[1:] else None if each.labels else region
            work.append(_question(project, each, placer, box, again))
    return work


def plan_late(project: Project, placer: Placer, tracer: Tracer | None) -> list[Asked]:
    """What to ask about the landmarks and curves that came late, as far as the model knows them."""
    points, curves = set(placer.names), set(tracer.names if tracer else ())
    return [
        _question(project, each, placer, region_around(project, each), False)
        for each in without_excluded(project).instances.values()
        if due_landmarks(each) & points or due_curves(each) & curves
    ]


def _question(
    project: Project, instance: Instance, placer: Placer, region: Region | None, again: bool
) -> KeypointQuestion:
    names, reach = _wanted(project, instance, again), tolerance_px(project, instance.image)
    return KeypointQuestion(instance, names, placer, region=region, tolerance_px=reach)


def _wanted(project: Project, instance: Instance, again: bool) -> Sequence[str]:
    """On a specimen that is partly checked, what the user deleted stays deleted."""
    if not instance.labels:
        return project.names
    return list(
        filter(instance.is_undecided if again else due_landmarks(instance).__contains__, project.names)
    )


def answer_steps(
    placer: Placer, work: Sequence[Asked], tracer: Tracer | None = None
) -> Iterator[BatchAnswer | None]:
    for asked in work:
        try:
            if isinstance(asked, KeypointQuestion):
                points = yield from yielding(None, Proposer().propose(asked))
                curves = yield from yielding(None, trace_due_steps(tracer, asked.target, points))
                yield BatchAnswer(asked, [points], curves)
            else:
                yield BatchAnswer(asked, (yield from find_objects_steps(placer, asked)))
        except ImageError:
            yield BatchAnswer(asked, None)


def with_answers(
    project: Project,
    answers: Sequence[BatchAnswer],
    *,
    again: bool = False,
    run: str = "",
    known: Collection[str] | None = None,
) -> Project:
    """The project may have been edited since it was asked about. No label changes.

    `known` are the landmarks of the model that answered, if it may lack some of the project's.
    """
    suggested, traced, objects = {}, {}, []
    for asked, found, curves in answers:
        if found is None:
            continue
        if not isinstance(asked, KeypointQuestion):
            project, keys = with_objects(project, asked, found, run)
            objects += keys
        elif instance := project.instances.get(asked.target.key):
            wanted = _wanted(project, instance, again)
            kept = instance.suggestions if instance.labels and not again else {}
            fresh = {name: found[0][name]._replace(run=run) for name in wanted if name in found[0]}
            suggested[instance.key] = {**kept, **fresh}
            late = {name: replace(curves[name], run=run) for name in due_curves(instance) & curves.keys()}
            traced[instance.key] = {**instance.suggested_curves, **late}
    project = suggestions.suggest_curves(suggestions.suggest(project, suggested), traced)
    return project if known is None else suggestions.note_unknown(project, [*suggested, *objects], known)
