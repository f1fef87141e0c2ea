"""What every loss offers, and the ways to combine losses (Theorem 19 of Ciliberto et al.)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError

Names = Sequence[str] | None
PROFILE_STEPS = 24


@dataclass(frozen=True)
class Parameter:
    """A loss's one setting. `low` and `high` are the range that suits keypoints."""

    name: str
    value: float
    low: float
    high: float
    description: str

    def __post_init__(self) -> None:
        if not 1e-6 <= self.value <= 1e6:
            raise InputError(f"A loss's {self.name} must be between 0.000001 and 1000000, not {self.value}.")


@dataclass(frozen=True, kw_only=True)
class Loss(ABC):
    """The price Δ(chosen, right) of an answer. `a + b`, `a * b`, `2 * a` and `a.after(f)` are losses too."""

    key: str = "custom"
    title: str = "Custom"
    description: str = "A loss defined in Python."
    formula: str = field(default="", compare=False)  # r is the distance, c the scale, p and q histograms
    parameter: Parameter | None = None

    @abstractmethod
    def pairwise(self, chosen: Any, right: Any) -> Floats:
        """Δ(chosen[i], right[j]) for two sequences of outputs, shape (len(chosen), len(right))."""

    def __call__(self, chosen: Any, right: Any) -> float:
        return float(self.pairwise([chosen], [right])[0, 0])

    def table(self, points: Floats, names: Names = None) -> Floats:
        """L[j, k], the price of choosing keypoint k when j is right: (m, m), in [0, 1], zero diagonal."""
        points = np.asarray(points, dtype=float).reshape(-1, 2)
        if len(points) < 2:
            return np.zeros((len(points), len(points)))
        prices = np.array(self._prices(unit_diameter(points), names), dtype=float)
        np.fill_diagonal(prices, 0.0)
        if not np.isfinite(prices).all() or prices.min() < -1e-9:
            raise InputError(f"The loss '{self.title}' must give finite prices that are not negative.")
        return self._scaled(prices.clip(min=0.0))

    def _prices(self, points: Floats, names: Names) -> Floats:
        """The table before scaling, for centred points whose two farthest are 1 apart."""
        return self.pairwise(points, points).T

    def _scaled(self, prices: Floats) -> Floats:
        return prices / (prices.max() or 1.0)

    def profile(self) -> tuple[Floats, Floats]:
        """Distance (as a share of the object's size) and price, for keypoints round a circle."""
        angles = np.arange(2 * PROFILE_STEPS) * np.pi / PROFILE_STEPS
        prices = self.table(np.column_stack([np.cos(angles), np.sin(angles)]))
        return np.sin(angles[: PROFILE_STEPS + 1] / 2), prices[0, : PROFILE_STEPS + 1]

    def with_parameter(self, value: float) -> Self:
        """The same loss with its parameter set to `value`."""
        if self.parameter is None:
            raise InputError(f"The loss '{self.title}' has no parameter.")
        return replace(self, parameter=replace(self.parameter, value=float(value)))

    def to_json(self) -> dict[str, Any]:
        """What `loss_from_json` reads. Of a loss defined in Python, only the title is kept."""
        return {"key": "custom", "title": self.title}

    def after(self, transform: Callable[[Any], Any]) -> "Loss":
        """Δ(F(chosen), F(right)), where `transform` is F and takes one output."""
        return Mapped(self, transform, title=f"{self.title} after a map")

    def __add__(self, other: "Loss") -> "Loss":
        if not isinstance(other, Loss):
            return NotImplemented
        return Combined(self, other, key="sum", title=f"{self.title} + {other.title}")

    def __mul__(self, other: "Loss | float") -> "Loss":
        if isinstance(other, Loss):
            return Combined(self, other, key="product", title=f"({self.title}) × ({other.title})")
        if not 0 < other < np.inf:
            raise InputError(f"A loss can only be multiplied by a positive number, not {other}.")
        return Weighted(self, float(other), key="weighted", title=f"{other:g} × ({self.title})")

    __rmul__ = __mul__

    def _term(self, points: Floats, names: Names) -> Floats:
        """This loss's share of a combined table. Terms are scaled first, so their weights compare."""
        return self.table(points, names)


@dataclass(frozen=True)
class Combined(Loss):
    """The sum or the product of two losses, as `key` says."""

    first: Loss
    second: Loss

    def _join(self, first: Floats, second: Floats) -> Floats:
        return first + second if self.key == "sum" else first * second

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        return self._join(self.first.pairwise(chosen, right), self.second.pairwise(chosen, right))

    def _term(self, points: Floats, names: Names) -> Floats:
        return self._join(self.first._term(points, names), self.second._term(points, names))

    _prices = _term

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "first": self.first.to_json(), "second": self.second.to_json()}


@dataclass(frozen=True)
class Weighted(Loss):
    loss: Loss
    weight: float

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        return self.weight * self.loss.pairwise(chosen, right)

    def _term(self, points: Floats, names: Names) -> Floats:
        return self.weight * self.loss._term(points, names)

    _prices = _term

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "loss": self.loss.to_json(), "weight": self.weight}


@dataclass(frozen=True)
class Mapped(Loss):
    loss: Loss
    transform: Callable[[Any], Any]

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        return self.loss.pairwise([self.transform(y) for y in chosen], [self.transform(y) for y in right])


def as_rows(outputs: Any) -> Floats:
    """Numbers or arrays, one flat row each."""
    try:
        rows = np.asarray(outputs, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("This loss needs outputs that are numbers, or arrays of one shape.") from error
    return rows.reshape(len(rows), int(np.prod(rows.shape[1:])))


def distances(first: Any, second: Any) -> Floats:
    """Euclidean distance between every row of one and every row of the other."""
    from scipy.spatial.distance import cdist

    first, second = as_rows(first), as_rows(second)
    if first.shape[1] != second.shape[1]:
        raise InputError(f"Outputs of {first.shape[1]} and {second.shape[1]} numbers cannot be compared.")
    return cdist(first, second)


def unit_diameter(points: Floats) -> Floats:
    """The points centred, and scaled so that the two farthest are 1 apart."""
    return (points - points.mean(axis=0)) / (distances(points, points).max() or 1.0)
