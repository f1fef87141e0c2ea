"""Saying plainly whether training helped."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from homolog.arrays import Ints
from homolog.project import Pair, Project
from homolog.tasks.matching.baseline import Baseline
from homolog.tasks.matching.dataset import Dataset
from homolog.tasks.matching.measures import f1
from homolog.tasks.matching.records import MatchingReport

_EASY = 97.0
_USELESS = 15.0  # F1 in %; so low a figure says that the labels are wrong, whatever the baseline


def judging_pairs(dataset: Dataset) -> list[Pair]:
    """The test pairs; failing those, the held-out ones; failing those, the training pairs."""
    folds = dataset.splits
    held_out = [pair for pair, fold in zip(folds.pairs, folds.held_out, strict=True) if fold]
    return list(dataset.test or held_out or folds.pairs)


@dataclass(frozen=True, eq=False)
class Judge:
    project: Project
    dataset: Dataset
    baseline: Baseline  # on `judging_pairs`
    is_paper: bool = False  # the preset, to which other advice applies

    def report(self, train: float, counts: Sequence[Ints]) -> MatchingReport:
        """`counts` are the model's on `judging_pairs`."""
        dataset, baseline = self.dataset, self.baseline
        unseen, score = bool(dataset.test) or any(dataset.splits.held_out), f1(counts)
        gains = [f1([ours]) - f1([theirs]) for ours, theirs in zip(counts, baseline.counts, strict=True)]
        chance = 0.0
        if len(gains) > 1:  # a paired, one-sided t-test at 5%
            chance = stdtrit(len(gains) - 1, 0.95) * np.std(gains, ddof=1) / np.sqrt(len(gains))
        better = bool(unseen and score > _USELESS and score - baseline.accuracy > max(0.2, chance))
        return MatchingReport(
            train,
            score if unseen else None,
            baseline.accuracy,
            better,
            _verdict(score, baseline, better, self.is_paper) if unseen else _UNCHECKED[self.is_paper],
            self._judged_on + self._thinning,
            skipped=dataset.selection.skipped,
            notes=dataset.selection.notes,
            baseline_name=baseline.name,
            test_name="Test" if dataset.test else "Validation",
            pair_count=len(baseline.counts),
            pairs_digest=self._digest,
        )

    @cached_property
    def _digest(self) -> str:
        pairs = sorted((pair.a.title, pair.b.title) for pair in judging_pairs(self.dataset))
        return hashlib.sha256(ascii(pairs).encode()).hexdigest()[:16]

    @cached_property
    def _thinning(self) -> str:
        most = self.dataset.recipe.training.most_points
        keys = (key for pair in judging_pairs(self.dataset) for key in (pair.a, pair.b))
        is_thinned = any(len(self.project.instances[key].labels) > most for key in keys)
        return f" It used at most {most} points of each image." * is_thinned

    @cached_property
    def _judged_on(self) -> str:
        count, dataset = len(self.baseline.counts), self.dataset
        pairs = f"{count} pair{'s' * (count != 1)}"
        if dataset.test:
            total = len(dataset.selection.test)
            leak = (
                " They share images with the training pairs, which flatters them."
                * dataset.selection.is_leaky
            )
            return f"Measured on {pairs} marked for testing{f', of {total}' * (total > count)}.{leak}"
        if not any(dataset.splits.held_out):
            return "Measured on what it was trained on."
        if dataset.splits.by_image:
            return f"Measured on {pairs} whose images were held back in turn. They also chose λ."
        return f"Measured on {pairs} held back in turn. They share images with the rest, which flatters them."


_UNCHECKED = {
    False: "Trained, but no pair was spare to check it on. Label one more pair and mark it as a test pair.",
    True: "Trained, but not checked: the paper preset holds no pair back. Mark some as test pairs.",
}
_PAPER_ADVICE = "The paper preset is a simple method, kept for comparison. Train without it for better links."


def _verdict(score: float, baseline: Baseline, better: bool, is_paper: bool) -> str:
    theirs = f"{baseline.accuracy:.1f}% by {baseline.name.lower().replace('untrained', 'the untrained')}"
    if better:
        return f"Training helped: {score:.1f}% of links are right, against {theirs}."
    if score > max(baseline.accuracy + 0.2, _USELESS):
        figures = (
            f"{score:.1f}% of links are right, against {theirs}. That gain may be chance, "
            "so this run may be no better than the untrained baseline."
        )
        advice = "More labelled pairs would tell."
    else:
        figures = f"This run is no better than the untrained baseline: {score:.1f}% against {theirs}."
        advice = "Check the labels for mistakes, or label more pairs."
    if min(score, baseline.accuracy) >= _EASY:
        return f"{figures} These pairs are easy enough without training."
    return f"{figures} {_PAPER_ADVICE if is_paper else advice}"
