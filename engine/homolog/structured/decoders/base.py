"""What the kernel-ridge estimator needs of a space of outputs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats
from homolog.errors import InputError

Outputs: TypeAlias = NDArray[Any]


class Decoder(ABC):
    """Finds argmin_y Σ α_i Δ(y, y_i) over one kind of output.

    The sum is linear in a finite code of each y_i, so ridge regresses the codes and `decode` searches
    their weighted sum. That keeps memory independent of the number of examples.
    """

    def fitted(self, outputs: Outputs) -> "Decoder":
        """This decoder with whatever was left open, such as a range, taken from the training outputs."""
        return self

    @abstractmethod
    def encode(self, outputs: Outputs) -> Floats:
        """The codes, (n, t)."""

    @abstractmethod
    def decode(self, expected: Floats) -> Outputs:
        """The best output for each row Σ α_i encode(y_i)."""

    @abstractmethod
    def losses(self, chosen: Outputs, right: Outputs) -> Floats:
        """Δ(chosen[i], right[i])."""

    def validation_loss(self, expected: Floats, right: Outputs, codes: Floats) -> float:
        """The mean loss of decoding `expected`. `codes` is `encode(right)`."""
        return float(np.mean(self.losses(self.decode(expected), right)))


@dataclass(frozen=True)
class Vectors(Decoder):
    """Plain kernel ridge regression: the prediction is Σ α_i y_i, judged by the squared loss."""

    shape: tuple[int, ...] = ()

    def fitted(self, outputs: Outputs) -> "Vectors":
        return Vectors(outputs.shape[1:])

    def encode(self, outputs: Outputs) -> Floats:
        return numeric(outputs).reshape(len(outputs), -1)

    def decode(self, expected: Floats) -> Outputs:
        return expected.reshape(len(expected), *self.shape)

    def losses(self, chosen: Outputs, right: Outputs) -> Floats:
        return np.sum((self.encode(chosen) - self.encode(right)) ** 2, axis=1)


def as_outputs(outputs: Any) -> Outputs:
    """An array with one output in each row, of Python objects if they have no common shape."""
    try:
        return np.asarray(outputs)
    except ValueError:
        return np.fromiter(outputs, dtype=object)


def numeric(outputs: Outputs, dimensions: int | None = None) -> Floats:
    if outputs.dtype.kind not in "biuf" or dimensions not in (None, outputs.ndim):
        wanted = {None: "numbers", 1: "one number each", 2: "rows of numbers, all of one length"}[dimensions]
        raise InputError(f"This decoder needs outputs that are {wanted}. Finite takes any other kind.")
    return outputs.astype(float)
