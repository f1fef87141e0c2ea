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
        exponents = Exponents(second, self.bandwidth)
        values = exponents(exponents.rows(first))
        if self.name == "laplacian":
            values = -np.sqrt(np.maximum(-2 * values, 0))
        # Denormal numbers would slow every product that follows.
        return np.exp(np.clip(values, -60.0, 0.0, out=values), out=values)


def typical_bandwidth(name: str, inputs: Floats) -> float:
    """The median distance between distinct rows; for the linear kernel, their root-mean-square length."""
    from scipy.spatial.distance import pdist

    sample = inputs[np.linspace(0, len(inputs) - 1, min(len(inputs), MEDIAN_SAMPLE)).astype(int)]
    if name == "linear":
        return float(np.sqrt(np.mean(np.sum(sample**2, axis=1)))) or 1.0
    apart = pdist(sample)
    return float(np.median(apart[apart > 0])) if apart.any() else 1.0


class Exponents:
    """−r²/2σ² to fixed centres, as one matrix product, so that the large result is written only once."""

    def __init__(self, centres: Floats, bandwidth: float) -> None:
        # Far from the origin, the expansion would cancel away the distances.
        self._origin, self._bandwidth = centres.mean(axis=0), float(bandwidth)
        rows = self.rows(centres)
        self._columns = np.vstack([rows[:, :-2].T, rows[:, -1], rows[:, -2]])

    def rows(self, inputs: Floats) -> Floats:
        """(x, −|x|² / 2, 1), in bandwidths."""
        scaled = (inputs - self._origin) / self._bandwidth
        own = -np.einsum("ij,ij->i", scaled, scaled) / 2
        return np.column_stack([scaled, own, np.ones_like(own)])

    def __call__(self, rows: Floats) -> Floats:
        return np.asarray(rows @ self._columns)
