"""Lower halves of digits from their upper halves, after Ciliberto et al."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from benchmarks.common import Table
from benchmarks.papers.summary import mean_and_error
from homolog.structured import LOSSES, Finite, StructuredRidge
from homolog.structured.kernels import typical_bandwidth

TRIALS = 10
TRAINING = 500


def trial(upper: np.ndarray, lower: np.ndarray, seed: int) -> np.ndarray:
    """Mean test loss, [decoded with, judged by]."""
    train, test = np.split(np.random.default_rng(seed).permutation(len(upper)), [TRAINING])
    gaussian = LOSSES["gaussian"].with_parameter(typical_bandwidth("gaussian", lower[train]))
    decoders = [Finite(loss).fitted(lower[train]) for loss in (LOSSES["hellinger"], gaussian)]
    halves = [StructuredRidge(each).fit(upper[train], lower[train]).predict(upper[test]) for each in decoders]
    return np.array([[judge.losses(chosen, lower[test]).mean() for judge in decoders] for chosen in halves])


def run(data: Path) -> list[Table]:
    upper, lower = np.split(load_digits().data, 2, axis=1)
    losses = np.array(
        [trial(upper, lower / lower.sum(axis=1, keepdims=True), seed) for seed in range(TRIALS)]
    )
    columns = {"Hellinger": losses[:, 0], "Gaussian": losses[:, 1], "Difference": losses[:, 0] - losses[:, 1]}
    rows = [[name, *(mean_and_error(judged, 4) for judged in values.T)] for name, values in columns.items()]
    method = (
        f"scikit-learn's 8 × 8 digits, {TRAINING} to train and the rest to test. A lower half is a "
        "histogram, chosen among those of the training set. The Gaussian loss's scale is their median "
        f"distance. Mean test loss ± its standard error over {TRIALS} random splits."
    )
    header = ["Decoded with", "Judged by Hellinger", "Judged by Gaussian"]
    return [Table("Lower halves of digits", method, header, rows)]
