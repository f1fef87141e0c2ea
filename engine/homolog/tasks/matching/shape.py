"""A set of points with a model of how it deforms, and the geometric evidence that gives for each link.

Points are complex numbers, so that a rotation with a scale is one product. `targets` are the other
side's points, brought into the shape's frame by each of H poses: (H, m). Evidence is (H, n, m).

Point i of the shape lies at z_i + u_i, where the displacements u are Gaussian. Each kind of evidence
predicts a place μ for point i, with covariance S, and rates target t by d² = (t − μ)ᵀ S⁻¹ (t − μ):

    placement   μ = z_i, and S is the point's own spread.
    warps       μ = z_i + E[u_i | the other links]. The soft links put each point k at a mean displacement
                v_k with variance D_k. With P = (C + D)⁻¹, for the covariance C of an affine or a smooth
                displacement, leaving i out gives  μ = z_i + v_i − (Pv)_i / P_ii  and  S = 2 (1 / P_ii − D_i).
    votes       μ = t_l + z_i − z_k, for a neighbour k whose likely partner is t_l; S is that edge's spread.
                The neighbour's vote is Σ_l belief(k, l) · (1 + d² / 6)⁻³.

Placements and warps give −log(1 + d² / c), at a sharp and a broad c. These heavy tails keep one stray
point from outweighing the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from homolog.arrays import Complex, Floats, Ints
from homolog.geometry.positions import as_points, mean_of_known
from homolog.geometry.shape_model import ShapeModel, on_both_axes
from homolog.tasks.matching.recipe import BendingRecipe

_PRIOR_EXAMPLES = 4.0  # how many examples the generic deformation model is worth
_ROUNDING, _EDGE_PRIOR = 0.2, 0.03  # how far an edge's spread is drawn to a circle, and to the generic one


@dataclass(frozen=True, eq=False)
class Shape:
    points: Complex  # (n,)
    spread: Floats  # (n, 2, 2) covariance of each point about its place
    covariance: Floats  # (n, n) between the points' displacements, shared by x and y
    neighbours: Ints  # (n, L)
    edge_spread: Floats  # (n, L, 2, 2) covariance of the offset from each neighbour
    recipe: BendingRecipe

    @classmethod
    def generic(cls, points: Complex, recipe: BendingRecipe) -> "Shape":
        """The shape that bends smoothly, for points of which nothing else is known."""
        covariance, apart = _generic_covariance(points, recipe)
        neighbours = _strongest(apart, recipe.neighbours)
        edges = np.take_along_axis(apart, neighbours, axis=1)
        spread = np.full(len(points), recipe.place_spread**2)
        return cls(points, _isotropic(spread), covariance, neighbours, _isotropic(edges), recipe)

    @classmethod
    def learned(cls, examples: Complex, fallback: Complex, recipe: BendingRecipe) -> "Shape":
        """The shape of aligned (examples, n) points, NaN where absent, shrunk towards the generic one."""
        seen = ~np.isnan(examples)
        counts = seen.sum(axis=0)
        points = np.where(counts > 0, mean_of_known(examples), fallback)
        xy = as_points(np.where(seen, examples - points, 0))
        both = seen.T.astype(float) @ seen
        covariance, apart = _generic_covariance(points, recipe)
        # The generic model is scaled to this shape's suppleness, but few examples can't show it is stiff.
        generic = recipe.place_spread**2
        supple = (np.sum(xy**2) / 2 + 0.1**2 * len(points)) / (seen.sum() + len(points)) / generic
        prior = _PRIOR_EXAMPLES * supple

        own = np.einsum("eka,ekb->ekab", xy, xy)
        spread = (own.sum(axis=0) + prior * generic * np.eye(2)) / (counts + _PRIOR_EXAMPLES)[:, None, None]
        shared = np.einsum("ekab,el->klab", own, seen, optimize=True)
        cross = np.einsum("eka,elb->klab", xy, xy, optimize=True)
        scatter = shared + shared.swapaxes(0, 1) - cross - cross.swapaxes(0, 1)
        # An edge that is stiff in one direction only is the most telling, so edges are shrunk very little.
        roundness = (
            np.einsum("klaa->kl", scatter) / 2 / np.maximum(both, 1) * _ROUNDING + _EDGE_PRIOR * prior * apart
        )
        edges = (scatter + _isotropic(roundness)) / np.maximum(both - 1, _EDGE_PRIOR * _PRIOR_EXAMPLES)[
            ..., None, None
        ]
        neighbours = _strongest(np.linalg.det(edges), recipe.neighbours)
        joint = ShapeModel.learned(
            points, examples - points, on_both_axes(supple * covariance), _PRIOR_EXAMPLES
        )
        covariance = (joint.covariance[::2, ::2] + joint.covariance[1::2, 1::2]) / 2
        edge_spread = edges[np.arange(len(points))[:, None], neighbours]
        return cls(points, spread, covariance, neighbours, edge_spread, recipe)

    def placement(self, targets: Complex, rows: Ints) -> list[Floats]:
        """How near each target is to each point's own place."""
        distance = _mahalanobis(targets, self.points[None, rows], self._precision[:, None, rows])
        return _nearness(distance, broad=12)

    def warps(self, targets: Complex, belief: Floats, *, affine: bool = True) -> list[Floats]:
        """Nearness to where an affine map, and a smooth one, fitted to the *other* links put the point."""
        mass = belief.sum(axis=2) + 1e-9
        moments = np.empty((*targets.shape, 3))
        moments[..., 0], moments[..., 1], moments[..., 2] = targets.real, targets.imag, abs(targets) ** 2
        sums = belief @ moments / mass[..., None]
        partners = sums[..., 0] + 1j * sums[..., 1]
        scatter = np.maximum(sums[..., 2] - np.abs(partners) ** 2, 0)
        doubt = (scatter / 2 + 0.1 * np.maximum(1 - mass, 0) ** 2) / mass
        moves = (partners - self.points).view(float).reshape(*mass.shape, 2)
        precision = np.linalg.inv(self.covariance + doubt[:, :, None] * np.eye(len(self.points)))
        models = [(precision.diagonal(axis1=1, axis2=2), precision @ moves)]
        if affine:
            models.insert(0, self._affine_precision(doubt, moves))
        own, pulls = map(np.array, zip(*models, strict=True))
        expected = partners - pulls.view(complex)[..., 0] / own
        offsets = targets.astype(np.complex64)[:, None] - expected.astype(np.complex64)[..., None]
        distance = offsets.real**2 + offsets.imag**2
        distance *= (0.5 / np.maximum(1 / own - doubt, 1e-8)).astype(np.float32)[..., None]
        return [each for both in zip(*_nearness(distance, broad=10), strict=True) for each in both]

    def votes(self, targets: Complex, belief: Floats) -> list[Floats]:
        """Whether the edges keep their length and direction: in sum, as a veto, and the stiffest alone."""
        poses, _, m = belief.shape
        count = min(self.recipe.voting_partners, m)
        likeliest = np.argpartition(-belief, count - 1, axis=2)[..., :count]
        weights = np.take_along_axis(belief, likeliest, axis=2).astype(np.float32)[:, self.neighbours]
        theirs = likeliest[:, self.neighbours]  # (H, n, L, candidates)
        edges = self.points[:, None] - self.points[self.neighbours]
        expected = targets[np.arange(poses)[:, None, None, None], theirs] + edges[..., None]
        fits = _mahalanobis(targets, expected, self._edge_precision[:, None, ..., None] / 6)
        fits += 1
        np.reciprocal(fits, out=fits)
        fits *= fits * fits
        np.put_along_axis(fits, theirs[..., None], 0, axis=-1)  # the neighbour's partner is taken
        votes = (weights[..., None, :] @ fits)[..., 0, :]
        vetoes = np.log(votes + (0.02 + 0.2 * np.maximum(1 - weights.sum(axis=3, keepdims=True), 0)))
        voters = self.recipe.neighbours
        return [votes.sum(axis=2) / voters, vetoes.sum(axis=2) / voters, vetoes[:, :, :1].sum(axis=2)]

    def _affine_precision(self, doubt: Floats, moves: Floats) -> tuple[Floats, Floats]:
        """P's diagonal and Pv, for a random affine displacement with noise, by Woodbury's identity."""
        certainty = 1 / (self.recipe.affine_noise**2 + doubt)
        weighted = self._affine_basis * certainty[..., None]
        gain = weighted @ np.linalg.inv(np.eye(3) + self._affine_basis.T @ weighted)
        own = certainty - np.vecdot(gain, weighted)
        return own, certainty[..., None] * moves - gain @ (weighted.mT @ moves)

    @cached_property
    def _affine_basis(self) -> Floats:
        basis = np.column_stack([np.ones(len(self.points)), self.points.real, self.points.imag])
        return self.recipe.affine_spread * basis

    @cached_property
    def _precision(self) -> Floats:
        return _inverse(self.spread)

    @cached_property
    def _edge_precision(self) -> Floats:
        return _inverse(self.edge_spread)


def _inverse(covariance: Floats) -> Floats:
    """(3, ...) the factors of x², xy and y² in the squared distance under (..., 2, 2) covariances."""
    xx, xy, yy = covariance[..., 0, 0], covariance[..., 0, 1], covariance[..., 1, 1]
    return np.asarray(np.array([yy, -2 * xy, xx]) / (xx * yy - xy**2))


def _nearness(distance: Floats, broad: float) -> list[Floats]:
    rows = distance.reshape(-1, distance.shape[-1])  # OpenCV's logarithm is several times faster
    return [
        -np.asarray(cv2.log(1 + each), np.float32).reshape(distance.shape) for each in (rows, rows / broad)
    ]


def _monomials(targets: Complex) -> Floats:
    x, y = targets.real, targets.imag
    return np.array([x * x, x * y, y * y, x, y, np.ones_like(x)]).swapaxes(0, 1)


def _mahalanobis(targets: Complex, centres: Complex, precision: Floats) -> Floats:
    """(H, ..., m) squared distances from (H, ...) centres to (H, m) targets, as one matrix product."""
    (a, b, c), x, y = precision, centres.real, centres.imag
    factors = np.empty((*centres.shape, 6), np.float32)
    across, down = 2 * a * x + b * y, 2 * c * y + b * x
    for index, factor in enumerate((a, b, c, -across, -down, (x * across + y * down) / 2)):
        factors[..., index] = factor
    distance = factors.reshape(len(centres), -1, 6) @ _monomials(targets).astype(np.float32)
    return np.asarray(np.abs(distance, out=distance)).reshape(
        len(targets), *centres.shape[1:], targets.shape[1]
    )


def _isotropic(variance: Floats) -> Floats:
    return variance[..., None, None] * np.eye(2)


def _strongest(looseness: Floats, most: int) -> Ints:
    """For each point, the others to which it is most tightly tied."""
    others = looseness + np.diag(np.full(len(looseness), np.inf))
    return np.argsort(others, axis=1, kind="stable")[:, : min(most, len(looseness) - 1)]


def _generic_covariance(points: Complex, recipe: BendingRecipe) -> tuple[Floats, Floats]:
    """Covariance of a smooth random displacement, and the variance of each offset between two points."""
    distance = np.abs(points[:, None] - points)
    gaps = np.where(distance > 0, distance, 2.0).min(axis=1)
    jitter = (recipe.edge_spread * np.clip(np.median(gaps), 0.01, 0.4)) ** 2
    smooth = (
        recipe.bend_spread**2 * (1 + distance / recipe.bend_reach) * np.exp(-distance / recipe.bend_reach)
    )
    drift = recipe.drift_spread**2 * (1 + np.outer(points, points.conj()).real)
    return drift + smooth + jitter * np.eye(len(points)), jitter + (recipe.edge_spread * distance) ** 2
