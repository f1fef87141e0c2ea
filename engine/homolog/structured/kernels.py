"""Kernels on rows of numbers."""

from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError

KERNELS = ("gaussian", "laplacian", "linear")
MEDIAN_SAMPLE = 300


@dataclass(frozen=True)
class Kernel:
    """exp(−r²/2σ²), exp(−r/σ) or x·x′/σ², with r the Euclidean distance and σ the bandwidth."""

    name: str = "gaussian"
    bandwidth: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in KERNELS:
            raise InputError(f"There is no kernel {self.name!r}. Choose one of: {', '.join(KERNELS)}.")
        if not 0 < self.bandwidth < np.inf:
            raise InputError(f"A kernel's bandwidth must be a positive number, not {self.bandwidth}.")

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """The (n, m) matrix of k(first[i], second[j]), in the inputs' precision."""
        if self.name == "linear":
            return first @ second.T / self.bandwidth**2
        values = _squared_distances(first, second)
        if self.name == "gaussian":
            values *= -0.5 / self.bandwidth**2
        else:
            np.sqrt(values, out=values)
            values *= -1 / self.bandwidth
        # Denormal numbers would slow every product that follows.
        return np.exp(np.maximum(values, -60.0, out=values), out=values)


def typical_bandwidth(name: str, inputs: Floats) -> float:
    """The median distance between distinct rows; for the linear kernel, their root-mean-square length."""
    from scipy.spatial.distance import pdist

    sample = inputs[np.linspace(0, len(inputs) - 1, min(len(inputs), MEDIAN_SAMPLE)).astype(int)]
    if name == "linear":
        return float(np.sqrt(np.mean(np.sum(sample**2, axis=1)))) or 1.0
    apart = pdist(sample)
    return float(np.median(apart[apart > 0])) if apart.any() else 1.0


def _squared_distances(first: Floats, second: Floats) -> Floats:
    # Far from the origin, the expansion below would cancel away the distances.
    origin = second.mean(axis=0)
    first, second = first - origin, second - origin
    squared = first @ (-2 * second.T)
    squared += np.einsum("ij,ij->i", first, first)[:, None]
    squared += np.einsum("ij,ij->i", second, second)
    return np.maximum(squared, 0, out=squared)
