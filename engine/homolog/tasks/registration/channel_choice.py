"""Which channels of two images to compare, the likeliest first."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from homolog.arrays import Floats
from homolog.geometry.warp import Window
from homolog.images.channels import ChannelChoice, Channels
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import is_tiff, open_image
from homolog.tasks.registration.structure import Scene, describe

ChannelPair: TypeAlias = tuple[int | None, int | None]
"""A channel of A and one of B. None is the whole picture."""

WHOLE: ChannelPair = (None, None)
MOST_TRIED = 8
_NUCLEAR = re.compile(r"dapi|hoechst|dna|nucle|draq|syto", re.IGNORECASE)
_SIDE = 128
_TURNS = range(0, 360, 5)  # degrees
_INDEPENDENT = 0.5  # colours that correlate less than this are separate stains
_CLEAR_PEAK, _CLEAR_TURNED_PEAK = 8.0, 6.5  # standard deviations


class Layers:
    """An image whose channels become scenes as they are asked for. Several pairs may share it."""

    def __init__(self, image: ImageLike) -> None:
        self.image = image
        self._scenes: dict[int | None, Scene] = {}

    @cached_property
    def channels(self) -> Channels:
        return Channels(self.image)

    def scene(self, index: int | None) -> Scene:
        if (scene := self._scenes.get(index)) is None:
            scene = Scene(open_image(self.image) if index is None else self.channels.picture(index))
            self._scenes = {**dict(list(self._scenes.items())[-1:]), index: scene}
        return scene

    def index(self, choice: ChannelChoice) -> int | None:
        """An image of one channel is that channel, whatever it is called."""
        return self.channels.index(choice) if len(self.channels.names) > 1 else None

    def name(self, index: int | None) -> str | None:
        return None if index is None else self.channels.names[index]

    @cached_property
    def thumbnails(self) -> Floats:
        """(channels, rows, columns)"""
        found = []
        for index in range(len(self.channels.names)):
            image = Pyramid(self.channels.picture(index, coarse=True))
            window = Window(np.zeros(2), image.size / _SIDE, (_SIDE, _SIDE))
            level = max(np.floor(np.log2(window.spacing)), image.source.depth)
            found.append(image.warp(window.matrix, window.shape, level, outside=(0, 0, 0))[..., 0])
        return np.array(found, np.float32)

    @property
    def is_banded(self) -> bool:
        return len(self.channels.names) > 1 and not self.channels.is_colour

    def stains(self) -> list[int | None]:
        """The channels that show different things, nuclear stains first; or else the whole picture."""
        if not self.is_banded and not self._has_independent_colours:
            return [None]
        names = self.channels.names
        return [*sorted(range(len(names)), key=lambda index: not _NUCLEAR.search(names[index]))]

    @cached_property
    def _has_independent_colours(self) -> bool:
        pixels = self.scene(None).colours
        step = -(-max(pixels.shape(pixels.depth)) // _SIDE)
        covariance = np.cov(
            pixels.read(pixels.depth, np.s_[:, :])[::step, ::step].reshape(-1, 3).T, bias=True
        )
        spreads = np.sqrt(np.diag(covariance))
        varied = spreads > 1
        return bool((covariance < _INDEPENDENT * np.outer(spreads, spreads))[np.ix_(varied, varied)].any())


def channel_pairs(a: Layers, b: Layers) -> Iterator[ChannelPair]:
    """Some may come twice. Nothing is computed for a later one until it is asked for."""
    if not (_may_be_banded(a) and _may_be_banded(b) and a.is_banded and b.is_banded):
        yield WHOLE
    ours, theirs = a.stains(), b.stains()
    if None in ours or None in theirs:
        yield from product(ours, theirs)
        return
    names_a, names_b = ([name.casefold() for name in each.channels.names] for each in (a, b))
    if _NUCLEAR.search(a.name(ours[0]) or "") and _NUCLEAR.search(b.name(theirs[0]) or ""):
        yield ours[0], theirs[0]
    peaks = _shift_peaks(a.thumbnails, b.thumbnails)
    if peaks.max() > _CLEAR_PEAK:
        yield _highest(peaks, 1)[0]
    named = [(index, names_b.index(name)) for index, name in enumerate(names_a) if name in names_b]
    yield from named if len(named) == 1 else ()
    peaks = _turn_peaks(a.thumbnails, b.thumbnails)
    if peaks.max() > _CLEAR_TURNED_PEAK:
        yield _highest(peaks, 1)[0]
    yield WHOLE
    # Turned or not, a stain has the same spread of brightness in both.
    tones_a, tones_b = (
        np.sort(each.thumbnails.reshape(len(each.thumbnails), -1))[:, ::64] for each in (a, b)
    )
    yield from _highest(-abs(tones_a[:, None] - tones_b).mean(axis=2), 3)
    yield from named
    yield from ((index, index) for index in range(min(len(names_a), len(names_b))))


def _may_be_banded(layers: Layers) -> bool:
    """Told without decoding the image, since most are not."""
    return isinstance(layers.image, np.ndarray) or is_tiff(layers.image)


def _shift_peaks(a: Floats, b: Floats) -> Floats:
    """For each channel of A and of B, how far the best shift stands out from the others."""
    return _peaks(_spectra(a), _spectra(b))


def _turn_peaks(a: Floats, b: Floats) -> Floats:
    """As `_shift_peaks`, at the best turn. Smaller thumbnails allow coarser steps."""
    small_a, small_b = ([cv2.pyrDown(band) for band in each] for each in (a, b))
    side = _SIDE // 2
    turns = (cv2.getRotationMatrix2D((side / 2, side / 2), angle, 1) for angle in _TURNS)
    turned = (
        [cv2.warpAffine(band, turn, (side, side), borderMode=cv2.BORDER_REPLICATE) for band in small_a]
        for turn in turns
    )
    theirs = _spectra(small_b)
    return np.max([_peaks(_spectra(bands), theirs) for bands in turned], axis=0)


def _spectra(bands: Iterable[ArrayLike]) -> Floats:
    details = np.array([describe(np.asarray(band))[..., 3] for band in bands])
    return np.asarray(fft.rfft2(details * cv2.createHanningWindow(details.shape[1:], cv2.CV_32F) ** 0.25))


def _peaks(ours: Floats, theirs: Floats) -> Floats:
    surfaces = (fft.irfft2(each.conj() * theirs) for each in ours)
    return np.array([each.max(axis=(1, 2)) / (each.std(axis=(1, 2)) + 1e-9) for each in surfaces])


def _highest(scores: Floats, count: int) -> list[ChannelPair]:
    return [divmod(int(at), scores.shape[1]) for at in np.argsort(-scores, axis=None)[:count]]
