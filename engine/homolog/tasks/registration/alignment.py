"""From first guesses to a warp that follows the images, coarse to fine."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp import Warp, Window, fit_warp
from homolog.geometry.warp_matrix import apply_matrix, fit_matrix, misses, square
from homolog.tasks.registration import thumbnails
from homolog.tasks.registration.keypoints import KeypointSearch
from homolog.tasks.registration.patches import PatchMatches, View, search_at
from homolog.tasks.registration.structure import Scene

# Each level is (nodes along the longer side, patches).
_TRIAL_LEVELS = ((90, 50), (140, 70))
_JUDGING_LEVEL = (200, 100)
_LEVELS = ((280, 180), (480, 250))
_FINER = 2.0  # from each level to the next beyond those, where only the patches themselves are read
_FINE_PATCHES = 150
_WORTH_FINER = 0.4  # a merit
_PLAUSIBLE = 0.12  # merits: one that finer levels must bear out,
_BORNE_OUT = 0.15  # theirs if they do,
_ENOUGH = 0.22  # one that ends the search,
PLAIN = 0.35  # one that unrelated images do not reach, and that spares the tilted search,
_UNRIVALLED = 0.45  # one that no turn or mirror of a nearly symmetric object would beat,
_BEYOND_DOUBT = 0.6  # and one that leaves nothing to gain
USUAL_BY_CHANCE = 0.05
_ALIKE = 0.85  # a correlation that says that both images were taken in the same way
_SUPPLENESS = (0.12, 0.35, 1.0)
_BLOCK = 0.3  # of the size; far wider than a patch, since overlapping patches err alike
_WEAKEST_SCORE = 0.1
_PATCH_NOISE = 0.6  # in nodes, for a perfect correlation
_CLICK_NOISE = 0.001  # this and the next are shares of the image's size
_GUESS_TOLERANCE = 0.15


class Links(NamedTuple):
    a: Floats
    b: Floats


class WarpTrial(NamedTuple):
    merit: float
    warp: Warp
    polarity: float
    candidates: PatchMatches
    agreement: float  # the correlation of the edges
    shared: int  # how many nodes both images show

    def convinces(self, enough: float) -> bool:
        return self.merit > _needed(self.candidates, enough)


def _needed(candidates: PatchMatches, enough: float) -> float:
    """The merit to ask for: images that look alike where they agree should agree all over."""
    alike = np.count_nonzero(candidates.steady * candidates.scores > _ALIKE) > 5
    return _BEYOND_DOUBT if alike else enough


def _merit(trial: WarpTrial) -> float:
    return trial.merit


class RefinedWarp(NamedTuple):
    warp: Warp
    levels: list[PatchMatches]  # coarse to fine
    trial: WarpTrial
    by_chance: float = USUAL_BY_CHANCE  # the merit that a wrong warp reaches on these images

    @property
    def fine_merit(self) -> float:
        return (self.levels[1].merit + self.levels[2].merit) / 2

    @property
    def fitted(self) -> list[PatchMatches]:
        return _voting(self.levels)


def _voting(levels: list[PatchMatches]) -> list[PatchMatches]:
    """Coarse levels keep their vote, for images whose fine detail differs."""
    return levels if len(levels) <= 3 else [levels[2], *levels[3:][-2:]]


@dataclass(frozen=True, slots=True)
class Aligner:
    a: Scene
    b: Scene
    links: Links

    def align(self, *, tilted: bool = True) -> Generator[None, None, RefinedWarp]:
        """Try guesses, the cheapest first, until one convinces. Then refine the best."""
        trials: list[WarpTrial] = []
        keypoints = KeypointSearch(self.a, self.b)
        searches = (
            thumbnails.upright_guesses(self.a, self.b),
            thumbnails.turned_guesses(self.a, self.b),
            keypoints.guesses(),
            keypoints.tilted_guesses(),
        )[: 3 + tilted]
        found = None
        for search in searches:
            yield from self._try_all((yield from search), trials, _ENOUGH)
            best = max(trials, key=_merit)
            is_last = search is searches[-1] or (search is searches[2] and best.merit > PLAIN)
            if is_last or best.convinces(_PLAUSIBLE):
                if found is None and _PLAUSIBLE < best.merit < _UNRIVALLED:
                    rivals = yield from thumbnails.rival_guesses(self.a, self.b, best.warp.scale)
                    yield from self._try_all(rivals, trials, _UNRIVALLED)
                    best = max(trials, key=_merit)
                if found is None or best.merit > found.trial.merit:
                    found = yield from self.refined(best if search is searches[0] else self._grown(best))
                if best.merit > _ENOUGH or found.fine_merit > _needed(found.levels[2], _BORNE_OUT):
                    break
        assert found is not None
        return found

    def fit(self, warp: Warp, levels: Sequence[PatchMatches], validate: bool = False) -> Warp:
        """The warp through the links, which are certain, and those candidates that agree.

        With `validate` it is made as supple as best predicts blocks of candidates that are held out.
        """
        rows = [(*self.links, np.full(len(self.links.a), _CLICK_NOISE * warp.size))]
        for points_a, points_b, scores, leads, _, spacing in levels:
            kept = scores > _WEAKEST_SCORE
            quality = scores * np.clip(leads / 0.1, 0.1, 1)
            rows.append((points_a[kept], points_b[kept], _PATCH_NOISE * spacing / quality[kept]))
        points_a, points_b, noise = map(np.concatenate, zip(*rows, strict=True))
        if len(points_a) >= 20:
            off = np.linalg.norm(warp(points_a) - points_b, axis=1)
            for _ in range(2):
                weights = 1 / ((2 * noise * warp.scale) ** 2 + off**2 + np.median(off) ** 2)
                matrix = fit_matrix(points_a, points_b, "smooth", weights)
                off = misses(matrix, points_a, points_b)
            warp = replace(warp, matrix=matrix)
        warp = warp.refitted(points_a, points_b, noise, certain=len(self.links.a))
        if not validate or len(points_a) < 20:
            return warp
        blocks, doubted = (points_a // (_BLOCK * warp.size)) @ [1, 100], noise / np.sqrt(warp.trust)

        def cost(each: Warp) -> float:
            squares = (each.held_out_residuals(points_b, doubted, blocks) ** 2).sum(axis=1)
            return float(np.log1p(squares / noise**2).sum())

        warp = min((replace(warp, suppleness=amount) for amount in _SUPPLENESS), key=cost)
        return warp.refitted(points_a, points_b, noise, certain=len(self.links.a))

    def _try_all(self, guesses: list[Floats], trials: list[WarpTrial], enough: float) -> Iterator[None]:
        """Add to `trials`, but not a guess that an earlier trial came to."""
        for start in self._starts(guesses, first=not trials):
            probes = start.centre + start.size / 4 * np.array([[-1, -1], [1, -1], [0, 1]])
            apart = (
                abs(trial.warp(probes) - start(probes)).max() for trial in trials if trial.merit > _PLAUSIBLE
            )
            if min(apart, default=np.inf) > 0.04 * start.size * start.scale:
                trials.append(self.tried(start))
                yield
                if trials[-1].convinces(enough):
                    return

    def _starts(self, guesses: list[Floats], first: bool) -> list[Warp]:
        """The guesses that the links allow, and at first the links' own."""
        links = self.links
        if first:
            guesses = [*guesses, thumbnails.same_framing(self.a, self.b)]
        if len(links.a) == 0:
            return [self.rigid(matrix) for matrix in guesses]
        # One link that agrees is enough: the others may be on parts that move.
        allowed = [m for m in guesses if misses(m, *links).min() < _GUESS_TOLERANCE * self.b.size]
        own = [] if not first else [fit_warp(*links).matrix] if len(links.a) > 1 else guesses[-1:]
        noise = np.full(len(links.a), 10 * _CLICK_NOISE)
        bent = [warp.refitted(*links, noise * warp.size, len(noise)) for warp in map(self.rigid, own)]
        return bent + [self.rigid(matrix) for matrix in allowed[:3]]

    def tried(self, warp: Warp) -> WarpTrial:
        """Fit on thumbnails, and judge by finer patches that the fit has not seen."""
        for side, count in _TRIAL_LEVELS:
            warp = self.fit(warp, [self.view(warp, side).search(count, 0.0)])
        return self.judged(warp)

    def decoy(self, warp: Warp, shift: tuple[float, float]) -> WarpTrial:
        """A trial from a start that is wrong by `shift`, a share of the size."""
        unguided = replace(self, links=Links(self.links.a[:0], self.links.b[:0]))
        shifting = square(np.c_[np.eye(2), np.multiply(shift, warp.size)])
        return unguided.tried(self.rigid(warp.matrix @ shifting))

    def judged(self, warp: Warp) -> WarpTrial:
        view = self.view(warp, _JUDGING_LEVEL[0])
        candidates, (edges, brightness) = view.search(_JUDGING_LEVEL[1], 0.0), view.agreement()
        return WarpTrial(
            candidates.merit,
            warp,
            float(np.clip(4 * brightness, -1, 1)),
            candidates,
            edges,
            int(view.shared.sum()),
        )

    def _grown(self, trial: WarpTrial) -> WarpTrial:
        """A fit from a coarse guess may hold in one part only, and then grow over the rest."""
        while _ENOUGH < trial.merit < _BEYOND_DOUBT:
            grown = self.tried(self.fit(trial.warp, [trial.candidates]))
            if grown.merit < 1.25 * trial.merit:
                break
            trial = grown
        return trial

    def refined(self, trial: WarpTrial) -> Generator[None, None, RefinedWarp]:
        levels = [trial.candidates]
        warp = self.fit(trial.warp, levels)
        for side, count in _LEVELS:
            levels.append(self.view(warp, side).search(count, trial.polarity))
            yield
            warp = self.fit(warp, levels, validate=len(levels) == 2)
            yield
        while (last := levels[-1]).spacing > 1.6 * (finest := max(1, 1 / warp.scale)):
            if last.merit < _WORTH_FINER:
                break
            points = last.points_a[np.argsort(-last.steady * last.scores)[:_FINE_PATCHES]]
            jacobians, spacing = warp.jacobians(points, 0.02 * warp.size), max(last.spacing / _FINER, finest)
            levels.append(search_at(self.a, self.b, points, warp(points), jacobians, spacing, trial.polarity))
            yield
            warp = self.fit(warp, _voting(levels))
        return RefinedWarp(warp, levels, trial)

    def rigid(self, matrix: Floats) -> Warp:
        low, high = self._overlap(matrix)
        return Warp(matrix, (low + high) / 2, float((high - low).max()))

    def _overlap(self, matrix: Floats) -> tuple[Floats, Floats]:
        """The corners of the part of A that B shows too, generously."""
        step = self.a.size / 32
        nodes = Window.around(np.zeros(2), self.a.extent - 1, step).nodes().reshape(-1, 2)
        shown = nodes[self.b.contains(apply_matrix(matrix, nodes))]
        if len(shown) < 2:
            return np.zeros(2), self.a.extent
        spare = step + 0.05 * np.ptp(shown, axis=0).max()
        return np.maximum(shown.min(axis=0) - spare, 0), np.minimum(shown.max(axis=0) + spare, self.a.extent)

    def view(self, warp: Warp, side: int) -> View:
        low, high = self._overlap(warp.matrix)
        # Detail that only one image resolves would count as disagreement.
        spacing = max(float((high - low).max()) / side, 1, 1 / warp.scale)
        return View(self.a, self.b, warp, low, high, spacing)
