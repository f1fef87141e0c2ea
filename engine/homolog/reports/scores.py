"""How a model does over many pairs: by pair, by keypoint, and what it confuses with what."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from homolog.arrays import Ints
from homolog.errors import ImageError
from homolog.model import Model
from homolog.project import InstanceKey, Pair, Project
from homolog.project.pairing import automatic_pairs
from homolog.project.teaching import teaching_part
from homolog.reports.links import PairLinks, predicted_links
from homolog.training.evaluation import evaluate_steps, f1
from homolog.training.unseen import Unseen, fingerprint


@dataclass(frozen=True, eq=False)
class PairScore:
    pair: Pair
    found: PairLinks
    counts: Ints  # links that are right, that were made, and that are labelled
    confidence: float  # the mean over A's points
    error: float | None  # the mean in pixels, over the links whose point has a labelled partner
    problem: str = ""  # why the pair could not be matched

    @cached_property
    def accuracy(self) -> float | None:
        """F1 in %; None where there are no labelled links to judge by."""
        return f1([self.counts]) if self.counts[2] else None

    @cached_property
    def rank(self) -> tuple[float, float]:
        """Sorts the worst first, then the pairs that cannot be judged, the least sure first."""
        accuracy = self.accuracy
        return np.inf if accuracy is None else accuracy, self.confidence


def pairs_to_judge(project: Project) -> list[Pair]:
    """The labelled test pairs; failing those, all labelled pairs; failing those, automatic ones."""
    project = teaching_part(project)
    labelled = [pair for pair in project.pairs if project.is_labelled(pair)]
    return [pair for pair in labelled if pair.split == "test"] or labelled or list(automatic_pairs(project))


def learned_sides(model: Model, pairs: Iterable[Pair]) -> set[InstanceKey]:
    """Those of their instances that taught the matcher."""
    taught = Unseen.in_model(model).taught if "train" in model.report else ()
    keys = {key for pair in pairs for key in (pair.a, pair.b)} if taught else set()
    return {key for key in keys if fingerprint(key) in taught}


def learned_pairs(model: Model, pairs: Sequence[Pair]) -> set[Pair]:
    """Those that cannot measure the matcher, as both their sides taught it."""
    seen = learned_sides(model, pairs)
    return {pair for pair in pairs if {pair.a, pair.b} <= seen}


def score_steps(model: Model, project: Project, pairs: Iterable[Pair]) -> Iterator[PairScore]:
    """Match each pair. An unreadable image spoils only its own pairs."""
    for pair in pairs:
        a, b = project.instances[pair.a], project.instances[pair.b]
        try:
            (result,) = evaluate_steps(model, project, [pair])
        except ImageError as error:
            yield PairScore(pair, PairLinks(a, b, ()), np.zeros(3, int), 0.0, None, str(error))
            continue
        errors = result.error[np.isfinite(result.error)]
        confidence = fmean(result.matches.confidence) if a.labels else 0.0
        found = predicted_links(a, b, result.matches)
        yield PairScore(pair, found, result.counts, confidence, fmean(errors) if len(errors) else None)


class Tally:
    """Sums over the pairs that could be judged. A point that is rightly left unmatched counts nowhere."""

    def __init__(self, scores: Iterable[PairScore] = ()) -> None:
        self.judged: list[PairScore] = []
        self.problems: dict[str, None] = {}
        self.cases: defaultdict[tuple[str, str | None], list[Pair]] = defaultdict(list)
        """The pairs in which the first keypoint was linked to the second, or to nothing."""
        self.attempts: Counter[str] = Counter()
        self._error_sum, self._error_count = 0.0, 0
        for score in scores:
            self.add(score)

    def add(self, score: PairScore) -> None:
        if score.problem:
            self.problems[score.problem] = None
        if not score.counts[2]:
            return
        self.judged.append(score)
        for link in score.found.links:
            if link.verdict != "unmatched":
                self.cases[link.name_a, link.name_b].append(score.pair)
                self.attempts[link.name_a] += 1
            if link.error is not None:
                self._error_sum += link.error
                self._error_count += 1

    @property
    def accuracy(self) -> float:
        return f1([score.counts for score in self.judged])

    @property
    def mean_error(self) -> float | None:
        return self._error_sum / self._error_count if self._error_count else None

    def keypoint_accuracy(self, name: str) -> float:
        return 100 * len(self.cases.get((name, name), ())) / self.attempts[name]

    def names(self, landmarks: Sequence[str]) -> list[str]:
        """Every name in `cases`: the landmarks in their order, then the tie points."""
        met = dict.fromkeys(name for cell in self.cases for name in cell if name is not None)
        return list(dict.fromkeys([*(name for name in landmarks if name in met), *met]))

    def worst_first(self) -> list[PairScore]:
        return sorted(self.judged, key=lambda score: score.rank)
