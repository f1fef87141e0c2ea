"""Robust regression with the Cauchy loss, after Ciliberto et al."""

from pathlib import Path

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import mean_and_error
from homolog.structured import LOSSES, Interval, StructuredRidge

PUBLISHED = {50: 0.39, 100: 0.21, 200: 0.12, 500: 0.08, 1000: 0.07}
TRIALS = 30
CENTRES = 200
CAUCHY = LOSSES["cauchy"].with_parameter(1.0)


def trial(size: int, seed: int) -> list[float]:
    """The mean distance to the clean curve, in the order of the table's columns."""
    rng = np.random.default_rng([size, seed])
    x = rng.uniform(-1, 1, (size, 1))
    y = np.sin(6 * np.pi * x[:, 0]) + rng.normal(0, np.sqrt(0.1), size)
    y[: size // 10] += rng.uniform(-3, 3, size // 10)
    grid = np.linspace(-1, 1, 200)[:, None]
    plain, robust, bounded = (
        StructuredRidge(decoder, max_centres=CENTRES).fit(x, y).predict(grid)
        for decoder in (None, Interval(CAUCHY), Interval(CAUCHY, -1, 1))
    )
    clean = np.sin(6 * np.pi * grid[:, 0])
    return [float(np.mean(np.abs(curve - clean))) for curve in (robust, plain, bounded, plain.clip(-1, 1))]


def run(data: Path) -> list[Table]:
    rows = [
        [size, published, *map(mean_and_error, np.transpose([trial(size, seed) for seed in range(TRIALS)]))]
        for size, published in PUBLISHED.items()
    ]
    method = (
        "y = sin(6πx) plus Gaussian noise of variance 0.1, x uniform on [−1, 1], a tenth of the points "
        f"shifted by U[−3, 3]. Mean distance to the clean curve ± its standard error over {TRIALS} trials. "
        "Each estimator chooses λ and the bandwidth by leave-one-out under its own loss, with at most "
        f"{CENTRES} centres, and Cauchy chooses the range of its answers in the same way. "
        "The last two columns are also told that the answer lies in [−1, 1]. The paper's "
        "supplement does not give its set-up, so this one is a reconstruction."
    )
    header = ["n", "Published", "Cauchy", "Plain ridge", "Cauchy on [−1, 1]", "Plain ridge, clipped"]
    return [Table("Robust regression", method, header, rows)]
