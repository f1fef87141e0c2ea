"""From first guesses to a warp that follows the images, coarse to fine."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp import Warp, apply_matrix, fit_matrix, grid
from homolog.images.pyramid import Pyramid
from homolog.tasks.registration.patches import Candidates, View, Window

# Each level is (nodes along the longer side, patches).
_TRIAL_LEVELS = ((80, 60), (128, 80))
_LEVELS = ((128, 100), (256, 250), (512, 350), (800, 350))
_JUDGING_SIDE = 160
_WEAKEST_SCORE = 0.1
_PATCH_NOISE = 0.25  # in nodes, for a perfect correlation
_CLICK_NOISE = 0.001  # this and the next are shares of the image's size
_GUESS_TOLERANCE = 0.15


class Links(NamedTuple):
    a: Floats
    b: Floats


class Alignment(NamedTuple):
    warp: Warp
    levels: list[Candidates]  # coarse to fine
    polarity: float


@dataclass(frozen=True, slots=True)
class Aligner:
    a: Pyramid
    b: Pyramid
    links: Links

    def align(self, guesses: Sequence[Floats]) -> Generator[float, None, Alignment]:
        """Try each (2, 3) guess on thumbnails, then refine the one that fits best."""
        starts, trials = self._starts(guesses), []
        for warp in starts:
            for side, count in _TRIAL_LEVELS:
                view = self._view(warp, side, 0.0)
                warp = self.fit(warp, [view.search(view.busiest_nodes(count))])
            trials.append((self._merit(warp), warp))
            yield 0.4 * len(trials) / len(starts)
        _, warp = max(trials, key=lambda trial: trial[0])
        polarity = float(np.clip(4 * self._view(warp, 200, 1.0).brightness_agreement(), -1, 1))
        levels: list[Candidates] = []
        for index, (side, count) in enumerate(_LEVELS, start=1):
            view = self._view(warp, side, polarity)
            yield 0.4 + 0.6 * (index - 0.5) / len(_LEVELS)
            # Coarse levels keep their vote, for images whose fine detail differs.
            levels = [*levels[-2:], view.search(view.busiest_nodes(count))]
            yield 0.4 + 0.6 * (index - 0.25) / len(_LEVELS)
            warp = self.fit(warp, levels)
            yield 0.4 + 0.6 * index / len(_LEVELS)
        return Alignment(warp, levels, polarity)

    def fit(self, warp: Warp, levels: Sequence[Candidates]) -> Warp:
        """The warp through the links, which are certain, and those candidates that agree."""
        rows = [(*self.links, np.full(len(self.links.a), _CLICK_NOISE * warp.size))]
        for points_a, points_b, scores, _, spacing in levels:
            kept = scores > _WEAKEST_SCORE
            rows.append((points_a[kept], points_b[kept], _PATCH_NOISE * spacing / scores[kept]))
        points_a, points_b, noise = map(np.concatenate, zip(*rows, strict=True))
        return warp.refitted(points_a, points_b, noise, certain=len(self.links.a))

    def _starts(self, guesses: Sequence[Floats]) -> list[Warp]:
        """The guesses that the links allow, and the links' own."""
        links = self.links
        if len(links.a) == 0:
            return [self._rigid(matrix) for matrix in guesses]
        # One link that agrees is enough: the others may be on parts that move.
        misses = [np.linalg.norm(links.b - apply_matrix(m, links.a), axis=1).min() for m in guesses]
        allowed = [
            m for m, miss in zip(guesses, misses, strict=True) if miss < _GUESS_TOLERANCE * self.b.size
        ]
        own = [fit_matrix(*links)] if len(links.a) > 1 else [] if allowed else guesses
        noise = np.full(len(links.a), 10 * _CLICK_NOISE)
        bent = [warp.refitted(*links, noise * warp.size, len(noise)) for warp in map(self._rigid, own)]
        return bent + [self._rigid(matrix) for matrix in allowed[:3]]

    def _rigid(self, matrix: Floats) -> Warp:
        low, high = self._overlap(matrix)
        return Warp.from_matrix(matrix, (low + high) / 2, float((high - low).max()))

    def _overlap(self, matrix: Floats) -> tuple[Floats, Floats]:
        """The corners of the part of A that B shows too, generously."""
        step = self.a.size / 64
        nodes = grid(np.zeros(2), step, (65, 65)).reshape(-1, 2)
        shown = nodes[self.a.contains(nodes) & self.b.contains(apply_matrix(matrix, nodes))]
        if len(shown) < 2:
            return np.zeros(2), self.a.extent
        spare = step + 0.1 * np.ptp(shown, axis=0).max()
        return np.maximum(shown.min(axis=0) - spare, 0), np.minimum(shown.max(axis=0) + spare, self.a.extent)

    def _view(self, warp: Warp, side: int, polarity: float) -> View:
        # Detail that only one image resolves would count as disagreement.
        spacing = max(warp.size / side, 1, 1 / warp.scale)
        return View(self.a, self.b, warp, Window.around(*self._overlap(warp.matrix), spacing), polarity)

    def _merit(self, warp: Warp) -> float:
        """Agreement, discounted where little is shared: small areas agree by chance."""
        view = self._view(warp, _JUDGING_SIDE, 0.0)
        shown = (warp.size / self.a.size) * min(1.0, warp.size * warp.scale / self.b.size)
        return view.edge_agreement() * float(view.shared.sum() * shown) ** 0.25
