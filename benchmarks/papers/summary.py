"""Scoring and summarising trials."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import homolog
from homolog.model import Model
from homolog.project import Project
from homolog.tasks.matching.folds import evenly
from homolog.training.evaluation import evaluate_steps, f1


def mean_and_error(trials: ArrayLike, decimals: int = 3) -> str:
    """The mean ± its standard error."""
    values = np.asarray(trials, dtype=float)
    return f"{values.mean():.{decimals}f} ± {values.std(ddof=1) / np.sqrt(len(values)):.{decimals}f}"


def read_split(folder: Path, split: str) -> Project:
    return homolog.read_labels(folder / f"{split}.csv", pairs=folder / f"{split}-pairs.csv")


def tested_f1(model: Model, test: Project, most: int) -> float:
    """F1 in % on at most that many pairs, taken evenly."""
    return f1([result.counts for result in evaluate_steps(model, test, evenly(test.pairs, most))])
