"""A set of points with a model of how it deforms, and the geometric evidence that gives for each link.

Points are complex numbers, so that a rotation with a scale is one product. `targets` are the other
side's points, brought into the shape's frame by each of H poses: (H, m). Evidence is (H, n, m).
"""

from dataclasses import dataclass

import numpy as np

from homolog.arrays import Complex, Floats, Ints

NEIGHBOURS = 6
_CANDIDATES = 2  # partners of a neighbour that get a vote
_PRIOR_EXAMPLES = 4.0  # how many examples the generic deformation model is worth


@dataclass(frozen=True, eq=False)
class Shape:
    points: Complex  # (n,)
    spread: Floats  # (n, 2, 2) covariance of each point about its place
    covariance: Floats  # (n, n) between the points' displacements, shared by x and y
    neighbours: Ints  # (n, L)
    edge_spread: Floats  # (n, L, 2, 2) covariance of the offset from each neighbour

    @classmethod
    def generic(cls, points: Complex) -> "Shape":
        """The shape that bends smoothly, for points of which nothing else is known."""
        covariance, apart = _generic_covariance(points)
        neighbours = _strongest(apart)
        edges = np.take_along_axis(apart, neighbours, axis=1)
        spread = np.full(len(points), 0.15**2)
        return cls(points, _isotropic(spread), covariance, neighbours, _isotropic(edges))

    @classmethod
    def learned(cls, examples: Complex, fallback: Complex) -> "Shape":
        """The shape of aligned (examples, n) points, NaN where absent, shrunk towards the generic one."""
        seen = ~np.isnan(examples)
        counts = seen.sum(axis=0)
        points = np.where(counts > 0, np.nansum(examples, axis=0) / np.maximum(counts, 1), fallback)
        moves = np.where(seen, examples - points, 0)
        xy = np.stack([moves.real, moves.imag], axis=-1)
        both = seen.T.astype(float) @ seen
        covariance, apart = _generic_covariance(points)
        # The generic model is scaled to this shape's suppleness, but few examples can't show it is stiff.
        supple = (np.sum(xy**2) / 2 + 0.1**2 * len(points)) / (seen.sum() + len(points)) / 0.15**2
        prior = _PRIOR_EXAMPLES * supple

        own = np.einsum("eka,ekb->ekab", xy, xy)
        spread = (own.sum(axis=0) + prior * 0.15**2 * np.eye(2)) / (counts + _PRIOR_EXAMPLES)[:, None, None]
        shared = np.einsum("ekab,el->klab", own, seen, optimize=True)
        cross = np.einsum("eka,elb->klab", xy, xy, optimize=True)
        scatter = shared + shared.swapaxes(0, 1) - cross - cross.swapaxes(0, 1)
        # An edge that is stiff in one direction only is the most telling, so edges are shrunk very little.
        roundness = np.einsum("klaa->kl", scatter) / 2 / np.maximum(both, 1) * E1 + E2 * prior * apart
        edges = (scatter + _isotropic(roundness)) / np.maximum(both - 1, E2 * _PRIOR_EXAMPLES)[
            ..., None, None
        ]
        neighbours = _strongest(np.linalg.det(edges))
        covariance = (np.einsum("klaa->kl", cross) / 2 + prior * covariance) / np.sqrt(
            np.outer(counts + _PRIOR_EXAMPLES, counts + _PRIOR_EXAMPLES)
        )
        return cls(points, spread, covariance, neighbours, edges[np.arange(len(points))[:, None], neighbours])

    def placement(self, targets: Complex, rows: Ints) -> list[Floats]:
        """How near each target is to each point's own place."""
        offsets = targets.astype(np.complex64)[:, None, :] - self.points[rows, None].astype(np.complex64)
        distance = mahalanobis(offsets, self.spread[rows, None])
        return [-np.log1p(distance), -np.log1p(distance / 12)]

    def warps(self, targets: Complex, belief: Floats) -> list[Floats]:
        """Nearness to where an affine map, and a smooth one, fitted to the *other* links put the point."""
        mass = belief.sum(axis=2) + 1e-9
        partners = (belief @ targets[..., None])[..., 0] / mass
        scatter = (belief @ np.abs(targets[..., None]) ** 2)[..., 0] / mass - np.abs(partners) ** 2
        doubt = (np.maximum(scatter, 0) / 2 + 0.1 * np.maximum(1 - mass, 0) ** 2) / mass
        moves = partners - self.points
        evidence = []
        for covariance in (_affine_covariance(self.points), self.covariance):
            precision = np.linalg.inv(covariance + doubt[:, :, None] * np.eye(len(self.points)))
            own = np.einsum("hii->hi", precision)
            expected = partners - (precision @ np.stack([moves.real, moves.imag], axis=-1)) @ [1, 1j] / own
            variance = np.maximum(1 / own - doubt, 1e-8).astype(np.float32)[..., None]
            offsets = targets.astype(np.complex64)[:, None, :] - expected.astype(np.complex64)[..., None]
            distance = (offsets.real**2 + offsets.imag**2) / variance
            evidence += [-np.log1p(distance / 2), -np.log1p(distance / 20)]
        return evidence

    def votes(self, targets: Complex, belief: Floats) -> list[Floats]:
        """Whether the edges to the neighbours keep their length and direction."""
        count = min(_CANDIDATES, belief.shape[2])
        likeliest = np.argpartition(-belief, count - 1, axis=2)[..., :count]
        weights = np.take_along_axis(belief, likeliest, axis=2).astype(np.float32)
        places = np.take_along_axis(targets[:, None, :], likeliest, axis=2)
        near, columns = targets.astype(np.complex64)[:, None, None, :], np.arange(targets.shape[1])
        agreed, veto, closest = np.zeros((3, *belief.shape), np.float32)
        for rank, neighbour in enumerate(self.neighbours.T):
            expected = places[:, neighbour] + (self.points - self.points[neighbour])[:, None]
            distance = mahalanobis(
                near - expected.astype(np.complex64)[..., None], self.edge_spread[:, rank, None, None]
            )
            fits = (likeliest[:, neighbour, :, None] != columns) / (1 + distance / 6) ** 3
            vote = (weights[:, neighbour, None, :] @ fits)[:, :, 0]
            agreed += vote
            veto += np.log(
                vote + 0.02 + 0.2 * np.maximum(1 - weights[:, neighbour].sum(axis=2, keepdims=True), 0)
            )
            if not rank:
                closest += veto
        return [agreed / NEIGHBOURS, veto / NEIGHBOURS, closest]


def mahalanobis(offsets: Complex, covariance: Floats) -> Floats:
    """Squared length of the offsets under (..., 2, 2) covariances that broadcast against them."""
    xx, xy, yy = covariance[..., 0, 0], covariance[..., 0, 1], covariance[..., 1, 1]
    a, b, c = (np.stack([yy, -2 * xy, xx]) / (xx * yy - xy**2)).astype(np.float32)
    x, y = offsets.real, offsets.imag
    return np.asarray(np.maximum(x * (a * x + b * y) + c * y * y, 0))


def _isotropic(variance: Floats) -> Floats:
    return variance[..., None, None] * np.eye(2)


def _strongest(looseness: Floats) -> Ints:
    """For each point, the others to which it is most tightly tied."""
    others = looseness + np.diag(np.full(len(looseness), np.inf))
    return np.argsort(others, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(looseness) - 1)]


def _affine_covariance(points: Complex) -> Floats:
    return np.asarray(0.2**2 * (1 + np.outer(points, points.conj()).real) + 0.08**2 * np.eye(len(points)))


def _generic_covariance(points: Complex) -> tuple[Floats, Floats]:
    """Covariance of a smooth random displacement, and the variance of each offset between two points."""
    distance = np.abs(points[:, None] - points)
    gaps = np.where(distance > 0, distance, 2.0).min(axis=1)
    jitter = (0.15 * np.clip(np.median(gaps), 0.01, 0.4)) ** 2
    smooth = 0.12**2 * (1 + distance / 0.4) * np.exp(-distance / 0.4)
    covariance = 0.1**2 * (1 + np.outer(points, points.conj()).real) + smooth + jitter * np.eye(len(points))
    return covariance, jitter + (0.15 * distance) ** 2


E1 = 0.2
E2 = 0.03
