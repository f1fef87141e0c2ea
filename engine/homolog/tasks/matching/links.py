"""The evidence for a link between a point of A and a point of B."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats, Ints
from homolog.features import polar
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.evidence import (
    REVERSE_WARPS,
    SAME_NAME,
    SAME_VIEW,
    STILLNESS,
    TOKENS,
    Evidence,
    available,
    named,
)
from homolog.tasks.matching.recipe import MatchingRecipe
from homolog.tasks.matching.search import Guide
from homolog.tasks.matching.shape import Shape


def untrained_guide(recipe: MatchingRecipe, *, names: bool, tokens: bool) -> Guide:
    """Geometry and plain descriptor distance: the baseline, and what learning is regularised towards."""
    return Guide.untrained(
        available(recipe.evidence.linking, names=names, tokens=tokens), recipe.search.stages
    )


class Names(NamedTuple):
    """What an atlas makes of a cloud. Both are (points, K), and 0 if these cannot be its landmarks."""

    beliefs: Floats  # that each point has each name
    looks: Floats  # how much each point looks like each landmark, wherever it lies

    @classmethod
    def unknown(cls, points: int, names: int) -> "Names":
        return cls(*np.zeros((2, points, names), np.float32))


@dataclass(frozen=True, eq=False)
class Linking:
    """A's points, as a shape to be found among B's."""

    a: Cloud
    cloud: Cloud
    names: tuple[Names, Names] | None
    recipe: MatchingRecipe

    @cached_property
    def same_name(self) -> Floats | None:
        """Belief that two points have the same name. Two that have none count neither way."""
        if self.names is None:
            return None
        a, b = (each.beliefs for each in self.names)
        if not (a.any() and b.any()):
            return np.ones((len(a), len(b)))  # so that weights which expect a name still make links
        nameless = np.outer(*(np.maximum(1 - each.sum(axis=1), 0) for each in (a, b)))
        return np.asarray(a @ b.T + self.recipe.evidence.nameless_belief * nameless)

    def named_alike(self, rows: Ints, columns: Ints) -> tuple[float, float]:
        """Over these links: the belief in one name, and how much the less familiar side looks the part."""
        if self.names is None:
            return 0.0, 0.0
        a, b = self.names
        pairs = (a.beliefs, b.beliefs), (a.beliefs, b.looks), (a.looks, b.beliefs)
        same, *looks = (float(np.vecdot(left[rows], right[columns]).mean()) for left, right in pairs)
        return same, min(looks)

    @cached_property
    def shape(self) -> Shape:
        return Shape.generic(self.a.points, self.recipe.bending)

    @cached_property
    def _other_shape(self) -> Shape:
        return Shape.generic(self.cloud.points, self.recipe.bending)

    def second_opinion(self, sides: Ints, sources: Complex, belief: Floats) -> Evidence:
        """The warps again, from B to A."""
        unmirrored = np.where(sides[:, None], -sources.conj(), sources)
        warps = self._other_shape.warps(unmirrored, belief.swapaxes(1, 2))
        return named(REVERSE_WARPS, (each.swapaxes(1, 2) for each in warps))

    def appearance(self, side: int, angles: Floats, rows: Ints) -> Evidence:
        a, b, recipe = self.a, self.cloud.sides()[side], self.recipe.evidence
        apart = polar.distances(a.polar[:, rows], b.polar, -angles, np.eye(len(polar.GROUPS)))
        # The same view of the same thing is far stronger evidence than a good likeness.
        found = named(SAME_VIEW, (4 * np.exp(-2 * (apart[group] + apart[group + 3])) for group in (0, 1)))
        found |= named(polar.GROUPS, (recipe.typical_distance - apart) / 2)
        moved = np.abs(a.frame[rows, None] - b.frame) ** 2
        found |= named(STILLNESS, (1 / (1 + moved / reach**2) for reach in (0.02, 0.1)))
        if a.tokens is not None:
            views = len(a.tokens)
            steps = range(0, views, max(views // 4, 1))
            alike = sum(a.tokens[view, rows] @ b.turned_tokens(angles, view).swapaxes(1, 2) for view in steps)
            found[TOKENS] = 4 * (np.asarray(alike) / len(steps) - recipe.typical_cosine)
        if self.same_name is not None:
            found |= named(SAME_NAME, (np.log(self.same_name[rows] + 0.01) + 1, self.same_name[rows]))
        return found
