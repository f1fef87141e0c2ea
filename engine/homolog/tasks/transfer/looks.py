"""The matcher's learned weights of edges, contrast, colour and tokens, applied to every cell of an image."""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Complex, Floats, Pixels
from homolog.features import Features, polar
from homolog.features.dense import Grid, render
from homolog.geometry.positions import as_points
from homolog.images.pyramid import Pyramid
from homolog.structured.ridge.path import blocks
from homolog.tasks.matching.evidence import LINKING_PRIORS, TOKENS
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.transfer.cells import Described, described
from homolog.tasks.transfer.recipe import TransferRecipe

Weights = tuple[float, ...]
"""Of `polar.IMAGE_GROUPS`, and last of the network's tokens."""

_NAMES = (*polar.IMAGE_GROUPS, TOKENS)
_GRADIENT_GROUPS = 6  # they come first, and have unit length unless the spot is blank
_CELL_PIXELS = 14


def _weights(by_name: Mapping[str, float]) -> Weights:
    """Among given points an unlike look may count for a link. Among all cells it would always win."""
    return tuple(max(float(by_name.get(name, 0)), 0.0) for name in _NAMES)


UNTRAINED = _weights({name: weights[-1] for name, weights in LINKING_PRIORS})


def learned_weights(matcher: object) -> Weights:
    """The paper's matcher has other descriptors, and so says nothing about these."""
    if not isinstance(matcher, Matcher):
        return UNTRAINED
    weights = _weights(dict(zip(matcher.guide.names, matcher.guide.weights[-1], strict=True)))
    if TOKENS not in matcher.guide.names:  # but the model's placer may bring the network
        weights = (*weights[:-1], sum(weights) * UNTRAINED[-1] / sum(UNTRAINED[:-1]))
    return weights if any(weights) else UNTRAINED


@dataclass(frozen=True, eq=False)
class Looks:
    """A as it was rendered, and the matcher's descriptors of B at every half cell."""

    grid_a: Grid  # of `pixels_a`
    pixels_a: Pixels
    cells_b: polar.Polar
    size: float  # of an object, in rendered pixels
    tokens: tuple[Described, ...]  # of A and B, with a backbone
    total: float  # what the weights are scaled to, since each learner and loss has a scale of its own

    @classmethod
    def steps(
        cls, images: Sequence[Pyramid], grids: Sequence[Grid], features: Features, recipe: TransferRecipe
    ) -> Generator[None, None, "Looks"]:
        size = recipe.object_size * _CELL_PIXELS * math.sqrt(grids[1].rows * grids[1].columns)
        fine_a, fine_b = (each.subdivided(_CELL_PIXELS) for each in grids)
        pixels, parts, tokens = render(images[1], fine_b), [], []
        cells = as_points(fine_b.locate(grids[1].subdivided(2).centres()))
        for rows in blocks(np.arange(len(cells)), 1024):
            yield
            parts.append(polar.describe_image(pixels, cells[rows], size))
        for image, grid in zip(images, grids, strict=True) if features.backbone else ():
            yield
            tokens.append(described(image, grid, features, recipe))
        total = recipe.backbone_looks if tokens else recipe.built_in_looks
        return cls(
            fine_a, render(images[0], fine_a), np.concatenate(parts, axis=1), size, tuple(tokens), total
        )

    def scores(self, positions: Complex, weights: Weights) -> Floats:
        """(n, half cells): the evidence for each link, as the matcher counts it, but for a constant."""
        shares = np.array(weights) * np.append(np.ones(len(polar.IMAGE_GROUPS)), bool(self.tokens))
        shares *= self.total / max(shares.sum(), 1e-6)
        here = polar.describe_image(self.pixels_a, as_points(self.grid_a.locate(positions)), self.size)
        found = polar.distances(here, self.cells_b, np.zeros(1), shares[None, :-1])[0, 0] / -2
        # Two blank spots are not apart at all, but say no more than two unrelated ones.
        blankness = 1 - (abs(here[:_GRADIENT_GROUPS]) ** 2).sum(axis=(2, 3))
        found -= (shares[:_GRADIENT_GROUPS] @ blankness**2)[:, None]
        if self.tokens:
            found += 4 * shares[-1] * (self.tokens[1].likeness_to(self.tokens[0].at(positions)) - 1)
        return np.asarray(found)
