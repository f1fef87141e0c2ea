"""Kernel ridge regression for every λ from one factorisation.

The kernel matrix is written K ≈ ZZᵀ with ZᵀZ diagonal: exactly for few rows, by Nyström's method for
many. A value of λ then costs one division by that diagonal. Only numpy.linalg is used, because SciPy's
solvers hold the GIL.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from homolog.arrays import Floats, Ints, State
from homolog.stored import damaged, stored_array
from homolog.structured.kernels import KERNELS, Kernel

MAX_CENTRES = 1000
"""Up to this many rows the solution is exact. Past it, this many rows serve as Nyström centres."""
BLOCK_ROWS = 1024
KEPT_NUMBERS = 2**23  # Z is kept whole up to 64 MB, and recomputed block by block past that


class Targets(Protocol):
    """An (n, t) array, or anything that makes its rows on demand."""

    def __getitem__(self, rows: Ints, /) -> Floats: ...


def blocks(rows: Ints, size: int = BLOCK_ROWS) -> Iterator[Ints]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


@dataclass(frozen=True, eq=False)
class RidgeModel:
    """g(x) = Σ_j k(x, centres[j]) weights[j], with centres (m, d) and weights (m, t)."""

    kernel: Kernel
    centres: Floats
    weights: Floats
    regularisation: float

    def predict(self, inputs: Floats) -> Floats:
        """(q, d) inputs to (q, t) outputs, in the precision of the centres."""
        inputs = np.asarray(inputs, dtype=self.centres.dtype)
        outputs = np.empty((len(inputs), self.weights.shape[1]), dtype=self.weights.dtype)
        for rows in blocks(np.arange(len(inputs))):
            outputs[rows] = self.kernel(inputs[rows], self.centres) @ self.weights
        return outputs

    def single_precision(self) -> "RidgeModel":
        """Half the size and about twice the speed. Rounding grows as λ shrinks below about 1e-6."""
        return replace(self, centres=self.centres.astype(np.float32), weights=self.weights.astype(np.float32))

    def state(self) -> State:
        numbers = np.array([KERNELS.index(self.kernel.name), self.kernel.bandwidth, self.regularisation])
        return {"kernel": numbers, "centres": self.centres, "weights": self.weights}

    @classmethod
    def from_state(cls, state: State) -> "RidgeModel":
        kind, bandwidth, regularisation = stored_array(state, "kernel", 3, least=0).tolist()
        if kind not in range(len(KERNELS)) or not bandwidth:
            raise damaged("kernel")
        centres = stored_array(state, "centres", None, None)
        weights = stored_array(state, "weights", len(centres), None)
        return cls(Kernel(KERNELS[int(kind)], bandwidth), centres, weights, regularisation)


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The factorisation: Z = k(inputs, centres) @ basis, and ZᵀZ = diag(spectrum)."""

    kernel: Kernel
    inputs: Floats
    centres: Floats
    basis: Floats
    spectrum: Floats
    kept: Floats | None

    def features(self, rows: Ints) -> Floats:
        """Those rows of Z."""
        if self.kept is not None:
            return self.kept[rows]
        return self.kernel(self.inputs[rows], self.centres) @ self.basis

    def diagonal(self, regularisation: float) -> Floats:
        """The diagonal of ZᵀZ + nλI."""
        return self.spectrum + len(self.inputs) * regularisation

    def project(self, targets: Targets) -> Generator[None, None, Floats]:
        """ZᵀY, which is all that `model` needs of the targets."""
        total = 0.0
        for rows in blocks(np.arange(len(self.inputs))):
            left = self.kernel(self.inputs[rows], self.centres) if self.kept is None else self.kept[rows]
            total = total + left.T @ targets[rows]  # type: ignore[assignment]
            yield
        return self.basis.T @ np.asarray(total) if self.kept is None else np.asarray(total)

    def model(self, projected: Floats, regularisation: float) -> RidgeModel:
        weights = self.basis @ (projected / self.diagonal(regularisation)[:, None])
        return RidgeModel(self.kernel, self.centres, weights, regularisation)

    def alpha(self, queries: Floats, regularisation: float) -> Floats:
        """α(x) = (K + nλI)⁻¹ K_x for each query: (q, n)."""
        left = self.kernel(queries, self.centres) @ self.basis / self.diagonal(regularisation)
        if self.kept is not None:
            return left @ self.kept.T
        return (
            RidgeModel(self.kernel, self.centres, self.basis @ left.T, regularisation).predict(self.inputs).T
        )


def factorise(
    inputs: Floats, kernel: Kernel, max_centres: int = MAX_CENTRES, seed: int = 0
) -> Generator[None, None, RidgePath]:
    """Factorise the kernel matrix of (n, d) inputs, in memory that does not grow with n."""
    inputs = np.asarray(inputs, dtype=float)
    if len(inputs) <= max_centres:
        spectrum, vectors = _positive_modes(kernel(inputs, inputs), 1e-14)
        yield
        root = np.sqrt(spectrum)
        return RidgePath(kernel, inputs, inputs, vectors / root, spectrum, vectors * root)

    centres = inputs[np.sort(np.random.default_rng(seed).choice(len(inputs), max_centres, replace=False))]
    spectrum, vectors = _positive_modes(kernel(centres, centres), 1e-12)
    whitening = vectors / np.sqrt(spectrum)
    yield
    keep = len(inputs) * len(spectrum) <= KEPT_NUMBERS
    gram, parts = np.zeros((len(spectrum), len(spectrum))), []
    for rows in blocks(np.arange(len(inputs))):
        whitened = kernel(inputs[rows], centres) @ whitening
        gram += whitened.T @ whitened
        if keep:
            parts.append(whitened)
        yield
    spectrum, vectors = np.linalg.eigh(gram)
    for part in parts:
        yield
        part[:] = part @ vectors
    kept = np.vstack(parts) if keep else None
    return RidgePath(kernel, inputs, centres, whitening @ vectors, spectrum.clip(min=0.0), kept)


def _positive_modes(matrix: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Eigenvalues and vectors without the null space, which duplicate rows make and no query reaches."""
    values, vectors = np.linalg.eigh(matrix)
    positive = values > tolerance * max(values[-1], 0.0)
    return values[positive], vectors[:, positive]
