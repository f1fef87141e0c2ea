"""Saying plainly whether training helped."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from homolog.arrays import Ints
from homolog.project import Pair
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.dataset import Dataset
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import f1
from homolog.tasks.matching.records import MatchingReport

_untrained_answers: WeakKeyDictionary[Cloud, WeakKeyDictionary[Cloud, Ints]] = WeakKeyDictionary()


def untrained_answer(untrained: Matcher, a: Cloud, b: Cloud) -> Ints:
    """Kept for as long as both clouds are, so that retraining matches only the pairs that changed."""
    answers = _untrained_answers.setdefault(a, WeakKeyDictionary())
    if b not in answers:
        answers[b] = untrained.scorer.decode(untrained.candidates(a, b))[0]
    return answers[b]


def judging_pairs(dataset: Dataset) -> list[Pair]:
    """The test pairs; failing those, the held-out ones; failing those, the training pairs."""
    folds = dataset.splits
    held_out = [pair for pair, fold in zip(folds.pairs, folds.held_out, strict=True) if fold]
    return list(dataset.test or held_out or folds.pairs)


@dataclass(frozen=True, eq=False)
class Judge:
    dataset: Dataset
    baseline: Sequence[Ints]  # link counts on `judging_pairs`

    def report(self, train: float, counts: Sequence[Ints]) -> MatchingReport:
        """`counts` are the model's on `judging_pairs`."""
        selection, unseen = (
            self.dataset.selection,
            bool(self.dataset.test) or any(self.dataset.splits.held_out),
        )
        score, baseline = f1(counts), f1(self.baseline)
        gains = np.array(
            [f1([ours]) - f1([theirs]) for ours, theirs in zip(counts, self.baseline, strict=True)]
        )
        chance = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
        better = bool(unseen and score - baseline > max(0.2, 1.65 * chance))
        verdict = _verdict(score, baseline, better) if unseen else _UNCHECKED
        return MatchingReport(
            train,
            score if unseen else None,
            baseline,
            better,
            verdict,
            self._judged_on(),
            "",
            selection.skipped,
            selection.notes,
        )

    def _judged_on(self) -> str:
        count, dataset = len(self.baseline), self.dataset
        pairs = f"{count} pair{'s' * (count != 1)}"
        if dataset.test:
            total = len(dataset.selection.test)
            return f"Measured on {pairs} marked for testing{f', of {total}' * (total > count)}."
        if not any(dataset.splits.held_out):
            return "Measured on what it was trained on."
        if dataset.splits.by_image:
            return f"Measured on {pairs} whose images were held back from training in turn."
        return f"Measured on {pairs} held back in turn. They share images with the rest, which flatters them."


_UNCHECKED = "Trained, but no pair was spare to check it on. Label one more pair and mark it as a test pair."


def _verdict(score: float, baseline: float, better: bool) -> str:
    if better:
        return f"Training helped: {score:.1f}% of links are right, against {baseline:.1f}% untrained."
    if score > baseline + 0.2:
        return (
            f"{score:.1f}% of links are right, against {baseline:.1f}% untrained. That gain may be chance, "
            "so this run may be no better than the untrained baseline. More labelled pairs would tell."
        )
    figures = f"This run is no better than the untrained baseline: {score:.1f}% against {baseline:.1f}%."
    if score >= 97:
        return f"{figures} These pairs are easy enough without training."
    return f"{figures} Check the labels for mistakes, or label more pairs."
