"""Scoring and summarising trials."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import homolog
from homolog.learning.folds import evenly
from homolog.model import Model
from homolog.project import Pair, Project
from homolog.training.evaluation import PairResult, evaluate_steps, f1


def mean_and_error(trials: ArrayLike, decimals: int = 3) -> str:
    """The mean ± its standard error."""
    values = np.asarray(trials, dtype=float)
    return f"{values.mean():.{decimals}f} ± {values.std(ddof=1) / np.sqrt(len(values)):.{decimals}f}"


def read_split(folder: Path, split: str) -> Project:
    return homolog.read_labels(folder / f"{split}.csv", pairs=folder / f"{split}-pairs.csv")


def shuffled_pairs(test: Project, pairs: Sequence[Pair]) -> Iterator[Project]:
    """Each pair alone, its points in a random order, so that coincident points cannot be told apart by it."""
    rng = np.random.default_rng(0)
    for pair in pairs:
        ends = [test.instances[key] for key in (pair.a, pair.b)]
        mixed = [
            replace(each, labels={n: each.labels[n] for n in rng.permutation(list(each.labels)).tolist()})
            for each in ends
        ]
        yield Project({each.key: each for each in mixed}, (pair,))


def test_results(model: Model, test: Project, most: int | None = None) -> list[PairResult]:
    """On at most that many pairs, taken evenly."""
    pairs = shuffled_pairs(test, evenly(test.pairs, most or len(test.pairs)))
    return [next(evaluate_steps(model, each, each.pairs)) for each in pairs]


def tested_f1(model: Model, test: Project, most: int) -> float:
    return f1([result.counts for result in test_results(model, test, most)])
