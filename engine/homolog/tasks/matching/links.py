"""The evidence for a link between a point of A and a point of B."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homolog.arrays import Complex, Floats, Ints
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.search import Guide
from homolog.tasks.matching.shape import Shape
from homolog.vision import polar

_TYPICAL = 0.7  # squared distance between right partners' descriptors, roughly; centres the features


def untrained_guide(*, names: bool, tokens: bool) -> Guide:
    """Geometry and plain descriptor distance: the baseline, and what learning is regularised towards."""
    return Guide.untrained(
        [0.0, 0.0, *[0.5] * len(polar.GROUPS), 0.0, 0.0, *[2.0] * tokens, *[0.5, 1.0] * names]
    )


@dataclass(frozen=True, eq=False)
class Linking:
    """A's points, as a shape to be found among B's."""

    a: Cloud
    cloud: Cloud
    same_name: Floats | None  # (n, m) belief that two points have the same name

    @cached_property
    def shape(self) -> Shape:
        return Shape.generic(self.a.points)

    @cached_property
    def _other_shape(self) -> Shape:
        return Shape.generic(self.cloud.points)

    def second_opinion(self, sides: Ints, sources: Complex, belief: Floats) -> list[Floats]:
        """The warps again, from B to A."""
        unmirrored = np.where(sides[:, None], -sources.conj(), sources)
        return [each.swapaxes(1, 2) for each in self._other_shape.warps(unmirrored, belief.swapaxes(1, 2))]

    def appearance(self, side: int, angles: Floats, rows: Ints) -> Floats:
        a, b = self.a, self.cloud.sides()[side]
        these, those = polar.turned(a.polar[:, rows], -angles), polar.turned(b.polar, np.zeros(1))[0]
        likeness = these @ those.swapaxes(1, 2)
        likeness -= np.einsum("gid,gid->gi", these[0], these[0])[:, :, None] / 2
        likeness -= np.einsum("gid,gid->gi", those, those)[:, None, :] / 2
        # The same view of the same thing is far stronger evidence than a good likeness.
        evidence = [np.exp(4 * (likeness[:, group] + likeness[:, group + 3])) * 4 for group in (0, 1)]
        likeness += _TYPICAL / 2
        moved = np.abs(a.frame[rows, None] - b.frame) ** 2
        evidence += [*likeness.swapaxes(0, 1), 1 / (1 + moved / 0.02**2), 1 / (1 + moved / 0.1**2)]
        if a.tokens is not None:
            views = len(a.tokens)
            steps = range(0, views, max(views // 4, 1))
            alike = sum(a.tokens[view, rows] @ b.turned_tokens(angles, view).swapaxes(1, 2) for view in steps)
            evidence.append(4 * (alike / len(steps) - 0.6))
        if self.same_name is not None:
            evidence += [np.log(self.same_name[rows] + 0.01) + 1, self.same_name[rows]]
        return np.stack(np.broadcast_arrays(*evidence), axis=1, dtype=np.float32)
