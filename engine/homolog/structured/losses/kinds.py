"""The families of losses: by distance, by histogram, by diffusion, by name, and by any function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.structured.losses.base import Loss, Names, as_rows, distances

MAX_HISTOGRAM_BINS = 128
DIFFUSION_NEIGHBOURS = 4


@dataclass(frozen=True)
class BuiltIn(Loss):
    """A loss that its key and parameter describe in full."""

    @property
    def _value(self) -> float:
        return 1.0 if self.parameter is None else self.parameter.value

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key} | ({} if self.parameter is None else {"parameter": self._value})


@dataclass(frozen=True)
class Hamming(BuiltIn):
    def pairwise(self, chosen: Any, right: Any) -> Floats:
        differs = np.asarray(chosen)[:, None] != np.asarray(right)[None]
        return differs.any(axis=tuple(range(2, differs.ndim))).astype(float)

    def _prices(self, points: Floats, names: Names) -> Floats:
        return 1.0 - np.eye(len(points))

    def profile(self) -> tuple[Floats, Floats]:
        return np.array([0.0, 0.0, 1.0]), np.array([0.0, 1.0, 1.0])


@dataclass(frozen=True)
class Hinge(Hamming):
    """max(0, 1 − y·y′). Keypoints enter as indicator vectors, for which this is the Hamming loss."""

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        return np.maximum(0.0, 1.0 - as_rows(chosen) @ as_rows(right).T)


@dataclass(frozen=True)
class Radial(BuiltIn):
    """A function of the distance and the parameter."""

    shape: Callable[[Floats, float], Floats] = field(repr=False)

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        return self.shape(distances(chosen, right), self._value)

    def profile(self) -> tuple[Floats, Floats]:
        distance = np.linspace(0.0, 1.0, 201)
        return distance, self._scaled(self.shape(distance, self._value))


@dataclass(frozen=True)
class Histogram(BuiltIn):
    """A sum over the bins of two histograms. A keypoint is a blurred histogram over the keypoints."""

    per_bin: Callable[[Floats, Floats], Floats] = field(repr=False)

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        chosen, right = as_rows(chosen), as_rows(right)
        if chosen.shape[1] != right.shape[1] or (chosen < 0).any() or (right < 0).any():
            raise InputError(f"The loss '{self.title}' needs histograms of one length with no negative bin.")
        prices = [self.per_bin(histogram, right).sum(axis=1) for histogram in chosen]
        return np.reshape(prices, (len(chosen), len(right)))

    def _prices(self, points: Floats, names: Names) -> Floats:
        # Thinning the bins keeps the work quadratic; sorting first keeps it blind to the points' order.
        bins = points[np.lexsort(points.T)][:: -(-len(points) // MAX_HISTOGRAM_BINS)]
        energy = 0.5 * (distances(points, bins) / self._value) ** 2
        histograms = np.exp(energy.min(axis=1, keepdims=True) - energy)
        histograms /= histograms.sum(axis=1, keepdims=True)
        return self.pairwise(histograms, histograms)


@dataclass(frozen=True)
class Diffusion(BuiltIn):
    """1 − k_t(y, y′), with k_t the heat kernel of the outputs' neighbour graph, scaled to k_t(y, y) = 1."""

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        nodes, node_of = np.unique(np.vstack([as_rows(chosen), as_rows(right)]), axis=0, return_inverse=True)
        rows, columns = np.split(node_of.ravel(), [len(chosen)])
        return (1.0 - _heat_kernel(nodes, self._value)[np.ix_(rows, columns)]).clip(0.0, 1.0)


def _heat_kernel(nodes: Floats, time: float) -> Floats:
    apart = distances(nodes, nodes)
    reach = np.sort(apart, axis=1)[:, min(DIFFUSION_NEIGHBOURS, len(nodes) - 1)]
    # Ties count as neighbours, so that the graph does not depend on the order of the nodes.
    edges = (apart <= np.maximum.outer(reach, reach) * (1 + 1e-9)) - np.eye(len(nodes))
    rates, modes = np.linalg.eigh(np.diag(edges.sum(axis=1)) - edges)
    heat = (modes * np.exp(-time * rates.clip(min=0.0))) @ modes.T
    return heat / np.sqrt(np.outer(heat.diagonal(), heat.diagonal()))


@dataclass(frozen=True)
class TableLoss(Loss):
    """A finite loss: `prices[right, chosen]` in [0, 1] by name. Any other mistake costs 1."""

    prices: Mapping[tuple[str, str], float] = field(default_factory=dict, hash=False)
    key: str = field(default="table", kw_only=True)
    title: str = field(default="Table", kw_only=True)
    formula: str = field(default="your price for the mix-up, else 1", kw_only=True, compare=False)
    description: str = field(
        default="You set what each mix-up costs, such as less for left and right paws.", kw_only=True
    )

    def __post_init__(self) -> None:
        if not isinstance(self.prices, Mapping) or not all(
            isinstance(names, tuple) and len(names) == 2 for names in self.prices
        ):
            raise InputError("TableLoss takes prices by (right, chosen), such as {('left', 'right'): 0.3}.")
        for (right, chosen), price in self.prices.items():
            if not 0 <= price <= 1 or (right == chosen and price):
                raise InputError(
                    f"Choosing '{chosen}' for '{right}' cannot cost {price}. "
                    "A mistake costs between 0 and 1, and the right answer costs 0."
                )
        object.__setattr__(self, "prices", {names: float(price) for names, price in self.prices.items()})

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        prices = [[self.prices.get((due, said), float(due != said)) for due in right] for said in chosen]
        return np.reshape(prices, (len(chosen), len(right)))

    def _prices(self, points: Floats, names: Names) -> Floats:
        prices = np.ones((len(points), len(points)))
        index = {} if names is None else {name: j for j, name in enumerate(names)}
        for (right, chosen), price in self.prices.items():
            if right in index and chosen in index:
                prices[index[right], index[chosen]] = price
        return prices

    def _scaled(self, prices: Floats) -> Floats:
        return prices

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "prices": [[*names, price] for names, price in self.prices.items()]}


@dataclass(frozen=True)
class DistanceLoss(Loss):
    """A loss of your own: `shape` takes an array of distances and returns their prices."""

    shape: Callable[[Floats], Floats]

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        apart = distances(chosen, right)
        prices = np.asarray(self.shape(apart), dtype=float)
        if prices.shape != apart.shape:
            raise InputError(f"The loss '{self.title}' must return one price for each distance.")
        return prices


@dataclass(frozen=True)
class FunctionLoss(Loss):
    """A loss of your own on any outputs: `function(chosen, right)` returns one price."""

    function: Callable[[Any, Any], float]

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        prices = [[self.function(said, due) for due in right] for said in chosen]
        return np.array(prices, dtype=float).reshape(len(chosen), len(right))


@dataclass(frozen=True)
class Unavailable(Loss):
    """What a file remembers of a loss defined in Python. Only training needs more."""

    def pairwise(self, chosen: Any, right: Any) -> Floats:
        raise InputError(
            f"The loss '{self.title}' was defined in Python and its code is not stored. "
            "Pass it again, or choose another loss."
        )
