"""Families of outputs that are each a fixed number of parts: sets, directed trees and DAGs.

An output is an array of part numbers. A set's parts are its elements; a graph's are its edges, with
i → j numbered i·v + j.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, permutations
from math import ceil, comb, perm

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.errors import InputError

MAX_OUTPUTS = 10_000_000
MAX_NODES = 12


class Structure(ABC):
    @property
    @abstractmethod
    def parts(self) -> int:
        """How many parts there are to choose from."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many parts an output has."""

    @property
    @abstractmethod
    def count(self) -> int:
        """How many outputs there are."""

    @property
    @abstractmethod
    def beta(self) -> float:
        """The β of Assumption A that the paper's supplement gives for uniform draws."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Uniform random outputs, (count, size)."""

    @abstractmethod
    def replacements(self, outputs: Ints) -> Bools:
        """[k, s, p]: whether putting part p in place of outputs[k, s] makes another output."""

    @abstractmethod
    def _enumerate(self) -> Ints: ...

    @cached_property
    def outputs(self) -> Ints:
        """Every output, (count, size)."""
        if self.count > MAX_OUTPUTS:
            raise InputError(
                f"{self} has {self.count:,} outputs, and exact inference lists at most {MAX_OUTPUTS:,}. "
                "Use a smaller structure."
            )
        return np.asfortranarray(self._enumerate())

    def distortion(self, right: Ints, outputs: Ints) -> Floats:
        """The share of parts that differ: the supplement's distortion for all three families."""
        return 1 - np.isin(outputs, right).mean(axis=-1)

    def _absent(self, outputs: Ints) -> Bools:
        absent = np.ones((len(outputs), self.parts), dtype=bool)
        np.put_along_axis(absent, outputs, False, axis=1)
        return absent


@dataclass(frozen=True)
class Sets(Structure):
    """Sets of `chosen` out of `elements`."""

    elements: int
    chosen: int

    def __post_init__(self) -> None:
        if not 1 <= self.chosen <= self.elements / 2:
            raise InputError("A set must have at least one of the elements, and at most half of them.")

    @property
    def parts(self) -> int:
        return self.elements

    @property
    def size(self) -> int:
        return self.chosen

    @property
    def count(self) -> int:
        return comb(self.elements, self.chosen)

    @property
    def beta(self) -> float:
        return 0.5

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        return rng.random((count, self.elements)).argsort(axis=1)[:, : self.chosen]

    def replacements(self, outputs: Ints) -> Bools:
        return np.broadcast_to(self._absent(outputs)[:, None], (*outputs.shape, self.parts))

    def _enumerate(self) -> Ints:
        members = chain.from_iterable(combinations(range(self.elements), self.chosen))
        return np.fromiter(members, dtype=np.min_scalar_type(self.elements)).reshape(-1, self.chosen)


@dataclass(frozen=True)
class Dags(Structure):
    """Directed acyclic graphs in which, in some order of the nodes, the t-th has min(t, parents) parents.

    So `parents` nodes form the head, a chain with every forward edge, and the others are free.
    """

    nodes: int
    parents: int

    def __post_init__(self) -> None:
        if not (self.parents >= 1 and self.parents + 2 <= self.nodes <= MAX_NODES):
            raise InputError(f"A graph needs at least one parent, and from parents + 2 to {MAX_NODES} nodes.")

    @property
    def parts(self) -> int:
        return self.nodes**2

    @property
    def size(self) -> int:
        return self.parents * (2 * self.nodes - self.parents - 1) // 2

    @cached_property
    def count(self) -> int:
        ways = [1]  # to give f free nodes their parents, by inclusion and exclusion over childless nodes
        for free in range(1, self.nodes - self.parents + 1):
            ways.append(
                sum(
                    (-1) ** (k + 1)
                    * comb(free, k)
                    * comb(self.parents + free - k, self.parents) ** k
                    * ways[-k]
                    for k in range(1, free + 1)
                )
            )
        return perm(self.nodes, self.parents) * ways[-1]

    @property
    def beta(self) -> float:
        b = self.parents
        return (b**2 + 2 * b + 2) / (b**2 + 3 * b + 2)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        # Drawing an order and then parents would favour graphs with many orders. Rejecting cycles does not.
        free, options, _ = self._choices.shape
        tries = min(4096, ceil(1.5 * count * perm(self.nodes, self.parents) * options**free / self.count))
        found = np.empty((0, self.size), dtype=int)
        while len(found) < count:
            edges = self._choices[np.arange(free), rng.integers(options, size=(tries, free))]
            graphs = np.hstack([np.tile(self._head, (tries, 1)), edges.reshape(tries, -1)])
            found = np.vstack([found, graphs[self._acyclic(graphs)]])
        return self._renamed(found[:count], rng.random((count, self.nodes)).argsort(axis=1))

    def replacements(self, outputs: Ints) -> Bools:
        children = outputs % self.nodes
        same_child = children[:, :, None] == np.arange(self.nodes)
        degrees = same_child.sum(axis=1)
        # The in-degrees must stay the same as a collection.
        takes_over = degrees[:, None, :] + 1 == np.take_along_axis(degrees, children, axis=1)[:, :, None]
        reaches = self._reach(outputs[:, self._all_but_one]) | np.eye(self.nodes, dtype=bool)
        allowed = ~reaches.swapaxes(2, 3) & (same_child | takes_over)[:, :, None, :]
        return allowed.reshape(*outputs.shape, self.parts) & self._absent(outputs)[:, None]

    def _enumerate(self) -> Ints:
        graphs = self._head[None]
        for choices in self._choices:
            grown = [np.hstack([graphs, np.tile(edges, (len(graphs), 1))]) for edges in choices]
            graphs = np.vstack([some[self._acyclic(some)] for some in grown])
        everyone = range(self.nodes)
        orders = (
            [*head, *(v for v in everyone if v not in head)] for head in permutations(everyone, self.parents)
        )
        return np.vstack([self._renamed(graphs, np.array([order])).astype(np.uint8) for order in orders])

    @cached_property
    def _head(self) -> Ints:
        return np.array([i * self.nodes + j for i, j in combinations(range(self.parents), 2)], dtype=int)

    @cached_property
    def _choices(self) -> Ints:
        """The incoming edges that each free node may have: (free nodes, options, parents)."""
        incoming = [[i * self.nodes + j for i in range(self.nodes) if i != j] for j in range(self.nodes)]
        return np.array([list(combinations(edges, self.parents)) for edges in incoming[self.parents :]])

    @cached_property
    def _all_but_one(self) -> Ints:
        return np.array([np.delete(np.arange(self.size), slot) for slot in range(self.size)])

    def _renamed(self, graphs: Ints, names: Ints) -> Ints:
        parents, children = (
            np.take_along_axis(names, ends, axis=1) for ends in np.divmod(graphs, self.nodes)
        )
        return parents * self.nodes + children

    def _reach(self, graphs: Ints) -> Bools:
        """[..., i, j]: whether a path leads from i to j."""
        paths = np.zeros((*graphs.shape[:-1], self.parts), dtype=np.float32)
        np.put_along_axis(paths, graphs, 1, axis=-1)
        paths = paths.reshape(*graphs.shape[:-1], self.nodes, self.nodes)
        for _ in range((self.nodes - 1).bit_length()):
            paths += paths @ paths
        return paths > 0

    def _acyclic(self, graphs: Ints) -> Bools:
        return np.einsum("kii->k", self._reach(graphs)) == 0


class Trees(Dags):
    """Directed spanning trees, with any node as the root."""

    def __init__(self, nodes: int) -> None:
        super().__init__(nodes, 1)

    @property
    def beta(self) -> float:
        return (self.nodes - 2) / (self.nodes - 1)
