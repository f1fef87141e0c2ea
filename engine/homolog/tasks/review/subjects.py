"""What a sheet is about, which specimens it shows, and in what order."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Literal, NamedTuple

from homolog.project import Curve, Instance, InstanceKey, Keypoint, Project, suggestions
from homolog.project.anchors import bent_curves
from homolog.project.doubt import is_doubtful
from homolog.project.standing import due_curves, due_landmarks, has_due, has_suggestions, state_of

RARE = 0.2
RANKED_AT_ONCE = 200
Standing = Literal["suggested", "doubtful", "undecided", "missing", "accepted", "corrected", "clicked"]


class Subject(NamedTuple):
    kind: Literal["landmark", "curve", "specimen"]
    name: str = ""

    @property
    def title(self) -> str:
        if self.kind == "specimen":
            return "Whole specimens"
        return f"{self.kind.capitalize()} {self.name}" if self.name.isdecimal() else self.name


SPECIMENS = Subject("specimen")


def subjects_of(project: Project) -> list[Subject]:
    return [
        *(Subject("landmark", name) for name in project.names),
        *(Subject("curve", name) for name in project.curves),
    ]


def points_of(instance: Instance) -> Mapping[str, Keypoint]:
    return {**instance.suggestions, **instance.labels}


def curves_of(instance: Instance) -> Mapping[str, Curve]:
    return {**instance.suggested_curves, **instance.curves}


def open_parts(instance: Instance, subject: Subject) -> list[Keypoint | Curve]:
    """The suggestions of the subject that are still to be checked."""
    kind, name = subject
    if kind == "landmark":
        return (
            [instance.suggestions[name]]
            if name in instance.suggestions and name not in instance.labels
            else []
        )
    curves = (
        c
        for each, c in instance.suggested_curves.items()
        if each not in instance.curves and name in ("", each)
    )
    return [*(suggestions.open_suggestions(instance).values() if kind == "specimen" else ()), *curves]


def is_due(instance: Instance, subject: Subject) -> bool:
    """Whether the subject came after the instance was done, and is still to be suggested."""
    if subject.kind == "specimen":
        return has_due(instance)
    return subject.name in (due_landmarks if subject.kind == "landmark" else due_curves)(instance)


def standing(instance: Instance, subject: Subject) -> Standing:
    if waiting := open_parts(instance, subject):
        return "doubtful" if any(map(is_doubtful, waiting)) else "suggested"
    if is_due(instance, subject):
        return "undecided"
    if subject.kind == "specimen":
        return "clicked" if state_of(instance) == "labelled" else "accepted"
    label = (instance.labels if subject.kind == "landmark" else instance.curves).get(subject.name)
    return "missing" if label is None else label.origin


def expected_error(instance: Instance, subject: Subject) -> float | None:
    """In pixels: the landmark's, a curve's mean, or a specimen's worst. Accepting keeps a suggestion's."""
    if subject.kind == "curve":
        curve = instance.curves.get(subject.name) or instance.suggested_curves.get(subject.name)
        return curve.error if curve else None
    if subject.kind == "landmark":
        point = instance.labels.get(subject.name) or instance.suggestions.get(subject.name)
        return point.error if point else None
    parts = chain(
        (instance.suggestions or instance.labels).values(),
        (instance.suggested_curves or instance.curves).values(),
    )
    return max(filter(None, map(attrgetter("error"), parts)), default=None)


def is_reviewed(instance: Instance) -> bool:
    return not instance.is_empty and instance.specimen.excluded is None


def ordered(
    instances: Iterable[Instance], subject: Subject, *, by_error: bool
) -> Generator[None, None, list[InstanceKey]]:
    """Suggestions first, then gaps, then labels. Within each, the largest expected error leads.

    Where gaps are rare they are probably mistakes, and so come before all else.
    """

    name = subject.name

    def of_landmark(instance: Instance) -> tuple[int, float, float]:
        if point := instance.labels.get(name):
            return 2, -(point.error or 0.0), 0.0
        if point := instance.suggestions.get(name):
            return 0, -(point.error or 0.0), point.confidence or 0.0
        return 1, 0.0, 0.0

    def of_many(instance: Instance) -> tuple[int, float, float]:
        if error := expected_error(instance, subject):
            is_open = name not in instance.curves if subject.kind == "curve" else has_suggestions(instance)
            return 0 if is_open else 2, -error, 0.0
        if waiting := open_parts(instance, subject):
            return 0, 0.0, min(part.confidence or 0.0 for part in waiting)
        return 1 if subject.kind == "curve" and name not in instance.curves else 2, 0.0, 0.0

    rank = of_landmark if subject.kind == "landmark" else of_many
    shown = [each for each in instances if is_reviewed(each)]
    if not by_error:
        return [each.key for each in shown]
    ranks: list[tuple[int, float, float]] = []
    for start in range(0, len(shown), RANKED_AT_ONCE):
        yield
        ranks += map(rank, shown[start : start + RANKED_AT_ONCE])
    if sum(each[0] == 1 for each in ranks) <= RARE * len(shown):
        ranks = [(-1, 0.0, 0.0) if each[0] == 1 else each for each in ranks]
    return [shown[index].key for index in sorted(range(len(shown)), key=ranks.__getitem__)]


def reopened(edits: Sequence[tuple[Instance, Instance]]) -> Subject | None:
    """What went back from being a label to being a suggestion, in these (before, after) pairs."""
    found: set[Subject] = set()
    for old, new in edits:
        found.update(
            Subject("landmark", n) for n in new.suggestions.keys() & old.labels.keys() - new.labels.keys()
        )
        curves = new.suggested_curves.keys() & old.curves.keys() - new.curves.keys()
        if old.labels is not new.labels:  # an anchor that bends a curve is no undoing
            curves -= bent_curves(new).keys()
        found.update(Subject("curve", name) for name in curves)
    return SPECIMENS if len(found) > 1 else next(iter(found), None)


def accept(project: Project, keys: Iterable[InstanceKey], subject: Subject) -> tuple[Project, int]:
    """Accept the subject's suggestions on these instances, and count them."""
    if subject.kind == "specimen":
        return suggestions.accept(project, keys)
    points, curves = ([subject.name], []) if subject.kind == "landmark" else ([], [subject.name])
    return suggestions.accept(project, keys, points=points, curves=curves)
