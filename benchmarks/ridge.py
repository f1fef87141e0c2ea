"""Kernel ridge beside scikit-learn: choosing λ, and memory at a size that an exact solve cannot reach."""

import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

from benchmarks.common import Table
from homolog.structured import StructuredRidge

LAMBDAS = np.logspace(-8, -1, 20)
BANDWIDTH = 1.0
ROWS = 3_000
MANY_ROWS = 200_000


def friedman(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Friedman's first regression problem, centred, with noise of deviation 1."""
    x, y = make_friedman1(count, noise=1.0, random_state=seed)
    return x, y - 14.4


def measure(estimator: StructuredRidge | GridSearchCV, count: int) -> tuple[float, str]:
    """Seconds to fit, and the test error."""
    (x, y), (test_x, test_y) = friedman(count, seed=0), friedman(5_000, seed=1)
    start = time.perf_counter()
    estimator.fit(x, y)
    return time.perf_counter() - start, f"{np.sqrt(np.mean((estimator.predict(test_x) - test_y) ** 2)):.3f}"


def choosing_table() -> Table:
    peer = KernelRidge(kernel="rbf", gamma=0.5 / BANDWIDTH**2)
    ours = {"bandwidth": BANDWIDTH, "regularisation": LAMBDAS}
    estimators = {
        "scikit-learn, GridSearchCV over KernelRidge": GridSearchCV(
            peer, {"alpha": ROWS * LAMBDAS}, scoring="neg_mean_squared_error"
        ),
        "Homolog, default (1,000 Nyström centres)": StructuredRidge(**ours),
        "Homolog, exact": StructuredRidge(**ours, max_centres=ROWS),
    }
    results = {name: measure(estimator, ROWS) for name, estimator in estimators.items()}
    slowest = next(iter(results.values()))[0]
    rows = [[name, f"{took:.1f}", f"{slowest / took:.1f}x", error] for name, (took, error) in results.items()]
    method = (
        f"Friedman's first problem, {ROWS:,} examples of 10 features, a Gaussian kernel and 20 values of λ. "
        "scikit-learn validates on five folds and Homolog by leave-one-out. The noise's RMSE is 1."
    )
    return Table("Kernel ridge: choosing λ", method, ["Solver", "Seconds", "Speed", "Test RMSE"], rows)


def memory_table() -> Table:
    tracemalloc.start()
    took, error = measure(StructuredRidge(bandwidth=BANDWIDTH, regularisation=LAMBDAS), MANY_ROWS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    method = (
        "The same problem and choice of λ. Memory is the peak that tracemalloc saw, the data included. "
        f"The exact kernel matrix alone would take {8 * MANY_ROWS**2 / 1e9:.0f} GB."
    )
    row = [f"{MANY_ROWS:,}", f"{took:.1f}", f"{peak / 1e6:.0f}", error]
    return Table("Kernel ridge: memory", method, ["Examples", "Seconds", "MB", "Test RMSE"], [row])


def run(data: Path) -> list[Table]:
    return [choosing_table(), memory_table()]
