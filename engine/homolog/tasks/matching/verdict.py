"""Saying plainly whether training helped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from homolog.arrays import Ints
from homolog.project import Pair
from homolog.tasks.matching.baseline import Baseline
from homolog.tasks.matching.dataset import Dataset
from homolog.tasks.matching.measures import f1
from homolog.tasks.matching.records import MatchingReport

_USELESS = 15.0  # F1 in %; so low a figure says that the labels are wrong, whatever the baseline


def judging_pairs(dataset: Dataset) -> list[Pair]:
    """The test pairs; failing those, the held-out ones; failing those, the training pairs."""
    folds = dataset.splits
    held_out = [pair for pair, fold in zip(folds.pairs, folds.held_out, strict=True) if fold]
    return list(dataset.test or held_out or folds.pairs)


@dataclass(frozen=True, eq=False)
class Judge:
    dataset: Dataset
    baseline: Baseline  # on `judging_pairs`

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
            _verdict(score, baseline, better) if unseen else _UNCHECKED,
            self._judged_on(),
            skipped=dataset.selection.skipped,
            notes=dataset.selection.notes,
            baseline_name=baseline.name,
            test_name="Test" if dataset.test else "Validation",
        )

    def _judged_on(self) -> str:
        count, dataset = len(self.baseline.counts), self.dataset
        pairs = f"{count} pair{'s' * (count != 1)}"
        if dataset.test:
            total = len(dataset.selection.test)
            return f"Measured on {pairs} marked for testing{f', of {total}' * (total > count)}."
        if not any(dataset.splits.held_out):
            return "Measured on what it was trained on."
        if dataset.splits.by_image:
            return f"Measured on {pairs} whose images were held back in turn. They also chose λ."
        return f"Measured on {pairs} held back in turn. They share images with the rest, which flatters them."


_UNCHECKED = "Trained, but no pair was spare to check it on. Label one more pair and mark it as a test pair."


def _verdict(score: float, baseline: Baseline, better: bool) -> str:
    theirs = f"{baseline.accuracy:.1f}% by {baseline.name.lower().replace('untrained', 'the untrained')}"
    if better:
        return f"Training helped: {score:.1f}% of links are right, against {theirs}."
    if score > max(baseline.accuracy + 0.2, _USELESS):
        return (
            f"{score:.1f}% of links are right, against {theirs}. That gain may be chance, "
            "so this run may be no better than the untrained baseline. More labelled pairs would tell."
        )
    figures = f"This run is no better than the untrained baseline: {score:.1f}% against {theirs}."
    if score >= 97:
        return f"{figures} These pairs are easy enough without training."
    return f"{figures} Check the labels for mistakes, or label more pairs."
