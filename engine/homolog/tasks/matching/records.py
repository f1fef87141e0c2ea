"""What a run that learns to match tells about itself."""

import json
from collections.abc import Generator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from homolog.arrays import Ints
from homolog.learning.progress import between, forward
from homolog.project import Curves
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import JudgedPair
from homolog.tasks.matching.paper import PaperMatcher

Result = TypeVar("Result")
PAPER_PHASE = "Latent SSVM, as published"


@dataclass(frozen=True)
class MatchingReport:
    """Accuracies are F1 of the links, in %."""

    train: float
    test: float | None  # None where there was no pair to spare
    baseline: float  # on the same pairs as `test`, or else as `train`
    better: bool  # whether the model beats the baseline by more than chance would
    verdict: str
    judged_on: str  # which pairs `test` and `baseline` were measured on, as a sentence
    bound: str = ""  # the SSVM's PAC-Bayes bound, as a sentence
    skipped: tuple[str, ...] = ()  # each image or pair that could not be used, and why
    notes: tuple[str, ...] = ()
    baseline_name: str = "Untrained search"  # or "Position alone", whichever did better
    test_name: str = "Test"  # "Validation" where the same pairs chose λ
    phases: tuple[tuple[str, int, int], ...] = ()  # each one's name, first step and last step
    weights: tuple[tuple[str, float], ...] = ()  # of each kind of evidence for a link
    regularisation: float | None = None  # λ of the final score
    lambda_measure: str = ""  # what the curve "lambda_path" plots
    pair_count: int = 0  # of those that `judged_on` names; 0 where it was not stored
    pairs_digest: str = ""  # equal for two runs that were measured on the same pairs

    @property
    def source(self) -> str:
        """`judged_on` in a few words, such as "60 test pairs"."""
        count = self.pair_count
        return f"{count or ''} {self.test_name.lower()} pair{'s' * (count != 1)}".strip()

    def is_comparable(self, other: "MatchingReport") -> bool:
        is_known = bool(self.pairs_digest and other.pairs_digest)
        return self.test_name == other.test_name and not (
            is_known and self.pairs_digest != other.pairs_digest
        )

    def to_json(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(asdict(self))))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MatchingReport":
        known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        known.update({name: tuple(stored.get(name, ())) for name in ("skipped", "notes")})
        known.update({name: tuple(map(tuple, stored.get(name, ()))) for name in ("phases", "weights")})
        return cls(**known)


class MatchingStep(NamedTuple):
    phase: str
    matcher: Matcher | PaperMatcher


@dataclass(frozen=True, eq=False)
class MatchingProgress:
    """Everything so far, so a consumer may skip records. `matcher` is the one to keep if the run stops now.

    Curves against the index into `steps`:
        test       F1 of that step's matcher on the pairs that `report.judged_on` names
        train      its F1 on the training pairs, from the step at which they have been searched
        baseline   level, at `report.baseline`
        objective  what the learner minimises while it fits the final score
    And two others:
        lambda_path  `report.lambda_measure` against log10 λ
        learning     F1 on unseen pairs against the number of labelled images
    """

    stage: str = ""
    fraction: float = 0.0
    curves: Curves = field(default_factory=dict)
    matcher: Matcher | PaperMatcher | None = None
    report: MatchingReport | None = None
    steps: tuple[MatchingStep, ...] = ()
    judged: tuple[JudgedPair, ...] = ()  # what the final `report.test` sums up
    validated: tuple[Ints, ...] = ()  # `link_counts` of each held-out training pair


class Recorder:
    """Keeps the latest record while the stages add to it."""

    def __init__(self) -> None:
        self.latest = MatchingProgress()

    def plot(self, curve: str, x: float, y: float) -> None:
        self.draw(curve, [*self.latest.curves.get(curve, ()), (x, y)])

    def draw(self, curve: str, points: list[tuple[float, float]]) -> None:
        drawn = tuple((float(x), float(y)) for x, y in points)
        self.latest = replace(self.latest, curves={**self.latest.curves, curve: drawn})

    def publish(self, matcher: Matcher | PaperMatcher, report: MatchingReport) -> None:
        phases = []
        for phase, group in groupby(enumerate(self.latest.steps), key=lambda each: each[1].phase):
            numbers = [number for number, _ in group]
            phases.append((phase, numbers[0], numbers[-1]))
        self.latest = replace(self.latest, matcher=matcher, report=replace(report, phases=tuple(phases)))

    def add_step(self, step: MatchingStep, report: MatchingReport | None, **figures: float) -> None:
        """Plot the step's test figure, and any others under their curves' names."""
        number = len(self.latest.steps)
        self.latest = replace(self.latest, steps=(*self.latest.steps, step))
        for curve, value in (figures | {"test": report.test if report else None}).items():
            if value is not None:
                self.plot(curve, number, value)
        if report:
            self.draw("baseline", [(x, report.baseline) for x in (0, max(number, 1))])

    def during(
        self, stage: str, end: float, steps: Generator[float | None, None, Result], usual_steps: int = 30
    ) -> Generator[MatchingProgress, None, Result]:
        """Run a stage that takes the run's fraction done up to `end`."""

        def record(fraction: float) -> MatchingProgress:
            self.latest = replace(self.latest, stage=stage, fraction=fraction)
            return self.latest

        yield record(self.latest.fraction)
        result = yield from forward(between(self.latest.fraction, end, steps, usual_steps), record)
        record(end)
        return result
