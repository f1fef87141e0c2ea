"""A pair of images, aligned once so that each point of A is then found in B at once."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from homolog.arrays import Bools, Floats
from homolog.checks import checked_points
from homolog.errors import InputError
from homolog.geometry.warp import Warp, fit_warp, thinned
from homolog.geometry.warp_matrix import KINDS, Kind
from homolog.images.channels import ChannelChoice
from homolog.images.loading import ImageLike
from homolog.learning.calibration import chance
from homolog.learning.progress import between, finish
from homolog.structured.kernels import Kernel
from homolog.tasks.matching import Matches
from homolog.tasks.registration import confidence as cues
from homolog.tasks.registration.aligned import AlignedImage, Transfer
from homolog.tasks.registration.alignment import USUAL_BY_CHANCE, Aligner, Links, RefinedWarp
from homolog.tasks.registration.channel_choice import MOST_TRIED, WHOLE, ChannelPair, Layers, channel_pairs
from homolog.tasks.registration.refinement import refine
from homolog.tasks.registration.repeats import Settled, settle_repeats
from homolog.tasks.registration.ties import LEAST_CONFIDENCE, TIE_COUNT, Ties, spread_out, visibility

GivenLinks: TypeAlias = tuple[ArrayLike, ArrayLike] | None

NO_LINKS = Links(np.empty((0, 2)), np.empty((0, 2)))
_MOST_LINKS = 300
_SURPRISE = 0.02  # a link this far from the warp, as a share of the size, means that the warp was wrong
_ON_LINK = 0.005
_LEAST_GAP = 0.03
_RIM = 0.02  # of B's size: a tie point nearer its edge sees half a patch, and is less exact
_BATCH = 64
UNLIKE = "Too little of them looks alike."
REPEATING = "The pattern repeats, and nothing in it tells one repeat from another."


class Scorer(Protocol):
    """A trained model."""

    def match(
        self, image_a: ImageLike, points_a: Floats, image_b: ImageLike, points_b: Floats
    ) -> Matches: ...


@dataclass(frozen=True, eq=False, repr=False)
class Registration(AlignedImage):
    """How image A lies on image B. Positions are (x, y) in each image's own pixels.

    Attributes
    ----------
    aligned : False where no alignment could be trusted. Then there are no tie points; the rest is a guess.
    points_a, points_b : (n, 2) well-spread tie points, without the links that were given.
    confidence : (n,) the chance that each is right to within 1% of the longer side of B.
    matrix : (3, 3), taking (x, y, 1) of A to B. Of a smooth warp it is the global part.
    mirrored : whether B is a mirror image of A.
    kind : as it was asked for.
    reason : why they are not aligned, in a sentence; empty if they are.
    channels : the names of the channels of A and of B that were compared; None for a whole picture.
    """

    _aligner: Aligner
    _alignment: RefinedWarp
    kind: Kind = "smooth"
    _model: Scorer | None = None
    _repeats: int = 1
    _compared: ChannelPair = WHOLE
    channels: tuple[str | None, str | None] = (None, None)

    def __repr__(self) -> str:
        return f"Registration(aligned={self.aligned}, kind={self.kind!r}, mirrored={self.mirrored})"

    @property
    def aligned(self) -> bool:
        return self._trust > cues.TRUSTED

    @property
    def reason(self) -> str:
        return "" if self.aligned else REPEATING if self._repeats > 1 else UNLIKE

    @property
    def links(self) -> Links:
        """Those that were given."""
        return self._aligner.links

    def shows_in_a(self, points: Floats) -> Bools:
        return self._aligner.a.contains(points)

    @cached_property
    def warp(self) -> Warp:
        """The warp of the chosen kind. A matrix is fitted to the smooth warp, where that has support."""
        smooth, links = self._alignment.warp, self._aligner.links
        if self.kind == "smooth":
            return smooth
        followed = smooth.anchors[smooth.trust > 0.5]
        if len(followed) < 4:
            followed = smooth.centre + smooth.size / 4 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        return fit_warp(np.r_[links.a, followed], np.r_[links.b, smooth(followed)], self.kind, len(links.a))

    @cached_property
    def ties(self) -> Ties:
        """They are chosen when first asked for, since carrying other points does not need them."""
        if not self.aligned:
            return Ties(np.empty((0, 2)), np.empty((0, 2)), np.empty(0))
        levels, taken = self._alignment.levels[1:3], self._aligner.links.a
        points = np.concatenate([level.points_a for level in levels]).round(1)
        quality = np.concatenate([(level.steady * level.scores).clip(0) ** 2 for level in levels])
        quality *= visibility(self._aligner.a, points, levels[0].spacing) ** 2
        warp, a, b = self._alignment.warp, self._aligner.a, self._aligner.b
        gap, there = _LEAST_GAP * warp.size, warp(points)
        quality *= np.minimum(there, b.extent - 1 - there).min(axis=1) > _RIM * b.size
        points = points[spread_out(points, quality * (quality > 0.01), taken, TIE_COUNT * 3 // 2, gap)]
        ties = Ties(points, *self.transfer(points))
        if self._model is not None and len(points) and a.source.depth == b.source.depth == 0:
            pixels_a, pixels_b = (each.colours.read(0, np.s_[:, :]) for each in (a, b))
            ties = ties.scored_by(self._model.match(pixels_a, points, pixels_b, ties.points_b))
        ties = ties.only(np.flatnonzero((ties.confidence >= LEAST_CONFIDENCE) & b.contains(ties.points_b)))
        ties = ties.only(spread_out(ties.points_a, ties.confidence**4, taken, TIE_COUNT, gap))
        return ties.only(np.lexsort(ties.points_a.T))

    def shelved(self) -> "Shelved":
        return Shelved(self._alignment, self.links, self._compared)

    def guided_by(self, links: GivenLinks) -> Generator[float, None, "Registration"]:
        """The same pair under other links. That is quick, unless a change shows the warp to be wrong."""
        old, new = self._aligner.links, _checked_links(links)
        changed = np.array(list(_rows(old) ^ _rows(new))).reshape(-1, 4)
        if len(changed) == 0:
            return self
        aligner, warp = replace(self._aligner, links=new), self._alignment.warp
        misses = np.linalg.norm(warp(changed[:, :2]) - changed[:, 2:], axis=1)
        is_wrong = misses.max() > _SURPRISE * warp.size * warp.scale or self._repeats > 1
        if is_wrong or not _rows(old) <= _rows(new):
            alignment, repeats = yield from between(0.0, 1.0, _search(aligner))
        else:
            alignment, repeats = self._alignment._replace(warp=aligner.fit(warp, self._alignment.fitted)), 1
        return replace(self, _aligner=aligner, _alignment=alignment, _repeats=repeats)

    def transfer(self, points_a: ArrayLike) -> Transfer:
        """Warp each point, then seek its own surroundings nearby."""
        points, warp, links = checked_points(points_a, "points_a"), self._alignment.warp, self._aligner.links
        found, confidence = warp(points), np.zeros(len(points))
        shown = np.flatnonzero(self._aligner.a.contains(points) & self._aligner.b.contains(found))
        for start in range(0, len(shown), _BATCH):
            rows = shown[start : start + _BATCH]
            found[rows], evidence = self.evidence(points[rows])
            confidence[rows] = chance(evidence, cues.POINT_WEIGHTS) / self._repeats
        if len(links.a) and len(points):
            # On a link, the link is the answer.
            closeness = Kernel("gaussian", _ON_LINK * warp.size)(points, links.a)
            nearest, weight = closeness.argmax(axis=1), closeness.max(axis=1)
            found += weight[:, None] * (links.b[nearest] + warp(points) - warp(links.a)[nearest] - found)
            confidence[shown] += (weight * (1 - confidence))[shown]
        return Transfer(found, confidence)

    def evidence(self, points: Floats) -> tuple[Floats, Floats]:
        """Where (n, 2) points lie in B, n > 0, and the cues to their confidence."""
        aligner, alignment = self._aligner, self._alignment
        found = refine(aligner.a, aligner.b, alignment.warp, alignment.trial.polarity, points)
        return found.points, cues.point_cues(
            alignment, aligner.links, self._trust, points, found, aligner.b.size
        )

    @property
    def pair_cues(self) -> Floats:
        return cues.pair_cues(self._alignment)

    @cached_property
    def _trust(self) -> float:
        return cues.trust(self._alignment) / self._repeats


class Shelved(NamedTuple):
    """An aligned pair without its pixels, so that a long series fits in memory."""

    alignment: RefinedWarp
    links: Links
    compared: ChannelPair

    def reopened(self, image_a: ImageLike, image_b: ImageLike) -> Registration:
        a, b = Layers(image_a).scene(self.compared[0]), Layers(image_b).scene(self.compared[1])
        return Registration(Aligner(a, b, self.links), self.alignment)


def register_steps(
    image_a: ImageLike,
    image_b: ImageLike,
    links: GivenLinks = None,
    kind: Kind = "smooth",
    model: Scorer | None = None,
    channel: ChannelChoice | None = None,
) -> Generator[float, None, Registration]:
    """`register`, yielding the fraction done."""
    known = _checked_links(links)
    checked_kind(kind)
    if model is not None and not hasattr(model, "match"):
        raise InputError("model must be what homolog.train or homolog.load_model returns.")
    found = yield from layers_steps(Layers(image_a), Layers(image_b), known, checked_channel(channel))
    return replace(found, kind=kind, _model=model)


def layers_steps(
    a: Layers, b: Layers, links: Links, channel: ChannelChoice | None, tilted: bool = True
) -> Generator[float, None, Registration]:
    """Align by a channel, or else by the first of the likely ones that works.

    Without `tilted`, the slowest search is left out, which is for a steep change of viewpoint.
    """
    pairs = channel_pairs(a, b) if channel is None else [(a.index(channel), b.index(channel))]
    tried: list[ChannelPair] = []
    best = None
    for pair in (each for each in pairs if each not in tried):
        scene = a.scene(pair[0])
        yield (done := 1 - 0.95 * 0.5 ** len(tried))
        aligner = Aligner(scene, b.scene(pair[1]), links)
        alignment, repeats = yield from between(
            done, (1 + done) / 2, _search(aligner, tilted and (pair == WHOLE or not tried))
        )
        names = a.name(pair[0]), b.name(pair[1])
        found = Registration(aligner, alignment, _repeats=repeats, _compared=pair, channels=names)
        if best is None or found.aligned or cues.trust(alignment) > cues.trust(best._alignment):
            best = found
        tried.append(pair)
        if found.aligned or len(tried) == MOST_TRIED:
            break
    assert best is not None
    return best


def _search(aligner: Aligner, tilted: bool = True) -> Generator[None, None, Settled]:
    found = cues.controlled(aligner, (yield from aligner.align(tilted=tilted)))
    yield
    if cues.NEARLY < cues.trust(found) <= cues.TRUSTED:  # a poor first guess may be all that holds it back
        again = yield from aligner.refined(aligner.tried(aligner.rigid(found.warp.matrix)))
        found = max(found, again._replace(by_chance=found.by_chance), key=cues.trust)
    # In a pattern, a decoy may have found another repeat.
    if cues.trust(found._replace(by_chance=min(found.by_chance, USUAL_BY_CHANCE))) <= cues.TRUSTED:
        return Settled(found)
    return (yield from settle_repeats(aligner, found))


def checked_kind(kind: Kind) -> Kind:
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"There is no kind of warp {kind!r}. Choose one of: {', '.join(KINDS)}.")
    return kind


def checked_channel(channel: object) -> ChannelChoice | None:
    if channel is None or isinstance(channel, str):
        return channel
    if isinstance(channel, int | np.integer) and not isinstance(channel, bool):
        return int(channel)
    raise InputError(f"channel must be a name, a number from 0, or None, not {channel!r}.")


def register(
    image_a: ImageLike,
    image_b: ImageLike,
    links: GivenLinks = None,
    kind: Kind = "smooth",
    *,
    model: Scorer | None = None,
    channel: ChannelChoice | None = None,
) -> Registration:
    """Align two images of the same thing, whatever their turn, size, stain or sensor, mirrored or not.

    Parameters
    ----------
    image_a, image_b : paths or RGB arrays. A is the moving image, and B the fixed one.
    links : two (k, 2) arrays, of points of A and their known partners in B, in pixels. They guide the search.
    kind : "similarity", "affine", "homography" or "smooth".
    model : one that was trained on tie points. It scores the tie points that are found.
    channel : the name or the number, from 0, of the channel to align by. None finds what the images share.
    """
    return finish(register_steps(image_a, image_b, links, kind, model, channel))


def _rows(links: Links) -> set[tuple[Any, ...]]:
    return {tuple(row) for row in np.hstack(links).tolist()}


def _checked_links(links: GivenLinks) -> Links:
    if links is None:
        return NO_LINKS
    given = links if isinstance(links, Sequence | np.ndarray) else ()
    sides = [checked_points(side, f"links[{index}]") for index, side in enumerate(given[:3])]
    if len(sides) != 2 or len(sides[0]) != len(sides[1]):
        raise InputError("links must be two arrays, equally long: points of A, and their partners in B.")
    return Links(*(thinned(side, _MOST_LINKS) for side in sides))
