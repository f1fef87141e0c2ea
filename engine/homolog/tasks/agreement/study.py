"""Every comparison that a project allows: the blind check, and its replicates observer by observer."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from homolog.errors import InputError
from homolog.project import Instance, InstanceKey, Project
from homolog.project.blind_check import automatic_points, check_specimens, hand_points, model_points
from homolog.project.observers import MODEL, Labelling, peoples_labellings
from homolog.project.positions import positions_of
from homolog.tasks.agreement.anova import ProcrustesAnova, procrustes_anova
from homolog.tasks.agreement.figures import LabelAgreement, Twice, agreement_of
from homolog.tasks.agreement.superimposing import superimpose_labellings
from homolog.tasks.agreement.verdict import AgreementVerdict, verdict_of
from homolog.tasks.shapes.specimens import FEWEST_SPECIMENS

Kind = Literal["check", "model", "people"]
MOST_COMPARISONS = 12  # of observers, those with the most specimens in common


class Compared(NamedTuple):
    """The check sets blind placings against the landmarks in use, and "model" against the model alone."""

    kind: Kind
    title: str
    sides: tuple[str, str]
    agreement: LabelAgreement
    corrected: int = 0  # how many of side B's points a person put there
    is_by_hand: bool = False  # on both sides

    @property
    def notes(self) -> list[str]:
        notes = [*self.agreement.one_sided(self.sides), *self.agreement.notes]
        if self.kind == "check" and self.corrected:
            notes.append(
                f"Corrected by hand: {self.corrected:,} of Homolog's {self.agreement.points:,} points here. "
                "The figures hold for the other specimens only if you corrected those as carefully."
            )
        return notes


class Replication(NamedTuple):
    """Over all labellings that people made of the specimens that have several."""

    anova: ProcrustesAnova
    specimens: int
    labellings: int
    observers: int


class StudyAgreement(NamedTuple):
    comparisons: list[Compared]
    replication: Replication | None
    problems: list[str]  # why a comparison could not be made

    def of_kind(self, kind: Kind) -> Compared | None:
        return next((each for each in self.comparisons if each.kind == kind), None)

    def verdict(self, compared: Compared) -> AgreementVerdict:
        if compared.kind == "people" and not compared.sides[1].endswith(MODEL):
            return verdict_of(compared.agreement, "the second placing")
        people = next((each.agreement for each in self.comparisons if each.is_by_hand), None)
        return verdict_of(compared.agreement, "the model", is_model=True, by_people=people)

    def anova(self, compared: Compared) -> ProcrustesAnova:
        if compared.kind == "people" and self.replication:
            return self.replication.anova
        return compared.agreement.shape.anova


class _Planned(NamedTuple):
    kind: Kind
    title: str
    sides: tuple[str, str]
    cases: list[Twice]


def study_steps(project: Project) -> Generator[None, None, StudyAgreement]:
    included = [each for each in project.instances.values() if each.specimen.excluded is None]
    repeated = {each.key: own for each in included if len(own := peoples_labellings(each)) > 1}
    comparisons, problems = [], []
    for kind, title, sides, cases in (
        *_planned_checks(check_specimens(project)),
        *_planned_repeats(repeated),
    ):
        yield
        if len(cases) >= FEWEST_SPECIMENS:
            try:
                agreement = agreement_of(project, cases, same_observer=sides[0] == sides[1])
            except InputError as error:
                problems.append(f"{title}: {error}")
                continue
            points = (point for each in cases for name, point in each.b.items() if name in each.a)
            corrected = sum(point.origin != "accepted" and not point.is_prediction for point in points)
            is_by_hand = kind == "people" and not any(side.endswith(MODEL) for side in sides)
            comparisons.append(Compared(kind, title, sides, agreement, corrected, is_by_hand))
    yield
    has_people = any(each.kind == "people" for each in comparisons)
    return StudyAgreement(comparisons, _replication(project, repeated) if has_people else None, problems)


def _planned_checks(specimens: Sequence[Instance]) -> list[_Planned]:
    placed = [(each, hand) for each in specimens if (hand := hand_points(each))]
    in_use = [Twice(each.key, hand, b) for each, hand in placed if (b := automatic_points(each)) is not None]
    alone = [Twice(each.key, hand, b) for each, hand in placed if (b := model_points(each)) is not None]
    planned = [_Planned("check", "Blind check", ("By hand", "Homolog"), in_use)]
    if _positions(alone) != _positions(in_use):
        planned.append(_Planned("model", "Model alone", ("By hand", "Model"), alone))
    return planned


def _positions(cases: Sequence[Twice]) -> list[dict[str, tuple[float, float]]]:
    return [{name: (round(p.x, 2), round(p.y, 2)) for name, p in each.b.items()} for each in cases]


def _planned_repeats(repeated: Mapping[InstanceKey, Sequence[Labelling]]) -> list[_Planned]:
    """For each two observers, or one with themself, the first such two labellings of each specimen."""
    cases: dict[tuple[str, str], dict[InstanceKey, Twice]] = defaultdict(dict)
    for key, labellings in repeated.items():
        for a, b in combinations(sorted(labellings, key=lambda each: each.observer.endswith(MODEL)), 2):
            if a.observer != b.observer and (b.observer, a.observer) in cases:
                a, b = b, a
            cases[a.observer, b.observer].setdefault(key, Twice(key, a.points, b.points))
    fullest = sorted(cases.items(), key=lambda each: -len(each[1]))[:MOST_COMPARISONS]
    return [
        _Planned("people", f"{a}, twice" if a == b else f"{a} and {b}", (a, b), list(own.values()))
        for (a, b), own in fullest
    ]


def _replication(project: Project, repeated: Mapping[InstanceKey, Sequence[Labelling]]) -> Replication:
    listed = [(number, each) for number, own in enumerate(repeated.values()) for each in own]
    shapes = np.array([positions_of(each.points, project.names) for _, each in listed])
    specimens, titles = np.array([number for number, _ in listed]), [key.title for key in repeated]
    frame = superimpose_labellings(shapes, specimens, titles, project.names, reflect=True)
    specimens, observers = (
        np.unique(each[frame.rows], return_inverse=True)[1]
        for each in (specimens, np.array([each.observer for _, each in listed]))
    )
    anova = procrustes_anova(frame.aligned, specimens, observers)
    return Replication(anova, int(specimens.max()) + 1, len(specimens), int(observers.max()) + 1)
