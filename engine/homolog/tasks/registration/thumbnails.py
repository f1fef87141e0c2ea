"""First guesses from the directions of edges in thumbnails, correlated at every shift."""

from collections.abc import Generator

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp import Window
from homolog.geometry.warp_matrix import square
from homolog.tasks.registration.structure import Scene, describe

_DETAIL = 3  # edges are found at this many times the thumbnail's resolution, so that thin lines count
_TURNS = np.radians(np.arange(0, 360, 7.5))
_CLOSE_SECOND = 0.7  # a peak lower than this share of the highest is not worth a trial


def same_framing(a: Scene, b: Scene) -> Floats:
    """The guess that B shows what A shows, as A shows it."""
    scale = b.size / a.size
    return square(np.c_[scale * np.eye(2), b.centre - scale * a.centre])


def upright_guesses(a: Scene, b: Scene) -> Generator[None, None, list[Floats]]:
    """A close search of small turns and zooms, which is how most pairs differ."""
    return _search(a, b, 72, np.radians(np.arange(-12, 13, 4)), 2 ** (np.arange(-6, 7) / 10), (1,), 2)


def turned_guesses(a: Scene, b: Scene) -> Generator[None, None, list[Floats]]:
    """A coarser search of every turn, mirrored or not."""
    return _search(a, b, 54, _TURNS, 2 ** (np.arange(-7, 8) / 6), (1, -1), 5)


def rival_guesses(a: Scene, b: Scene, scale: float) -> Generator[None, None, list[Floats]]:
    """Every turn at one scale, in pixels of B to a pixel of A. What is nearly symmetric fits in several."""
    return _search(a, b, 48, _TURNS, np.array([np.clip(scale * a.size / b.size, 0.25, 4)]), (1, -1), 3)


def _search(
    a: Scene, b: Scene, side: int, angles: Floats, zooms: Floats, flips: tuple[int, ...], count: int
) -> Generator[None, None, list[Floats]]:
    """The `count` best 3 × 3 matrices. A zoom is of the content, once both images are equally large."""
    turns = [
        np.array([[np.cos(t), -np.sin(t)], [np.sin(t), np.cos(t)]]) * [f, 1] for f in flips for t in angles
    ]
    # The image that shows more of the scene fills the thumbnail and is turned; the other is shrunk.
    wider = yield from _correlate(a, b, side, turns, zooms[zooms >= 1])
    closer = yield from _correlate(b, a, side, [turn.T for turn in turns], 1 / zooms[zooms < 1])
    scores = np.vstack([closer[0], wider[0]]).reshape(len(zooms), len(flips), len(angles)).swapaxes(0, 1)
    matrices = np.vstack([np.linalg.inv(closer[1]), wider[1]]).reshape(len(zooms), len(flips), -1, 3, 3)
    around = np.array([cv2.dilate(each, np.ones((3, 3), np.uint8)) for each in np.ascontiguousarray(scores)])
    best = sorted(np.argwhere(scores >= around), key=lambda at: -scores[tuple(at)])
    best = [at for at in best[:count] if scores[tuple(at)] >= _CLOSE_SECOND * scores.max()]
    return [matrices[zoom, flip, angle] for flip, zoom, angle in best]


def _correlate(
    a: Scene, b: Scene, side: int, turns: list[Floats], zooms: Floats
) -> Generator[None, None, tuple[Floats, Floats]]:
    """For each zoom and turn, the correlation at the best shift, and its matrix."""
    scores, matrices = np.zeros((len(zooms), len(turns))), np.zeros((len(zooms), len(turns), 3, 3))
    if len(zooms) == 0:
        return scores, matrices
    full = cv2.getOptimalDFTSize(round(1.65 * side))
    middle, spacing_a = np.full(2, (side - 1) / 2), a.size / side
    field_a = _shrunk(_edges(a, side), side, 1.0)
    spectra = []
    for turn in turns:
        turned = cv2.warpAffine(field_a, np.c_[turn, (full - 1) / 2 - turn @ middle], (full, full))
        # Directions are stored at twice their angle, so they turn twice; a mirror negates the angle.
        rotation = turn * [np.linalg.det(turn), 1]
        spectra.append(cv2.dft(cv2.transform(turned, rotation @ rotation * [1, np.linalg.det(turn)])))
    edges_b = _edges(b, side)
    for row, zoom in enumerate(zooms):
        yield
        field_b, spacing_b = _shrunk(edges_b, side, zoom), b.size / side * zoom
        spectrum_b = cv2.dft(np.pad(field_b, ((0, full - side), (0, full - side), (0, 0))))
        norm = np.linalg.norm(field_b) * np.linalg.norm(field_a) + 1e-9
        places = np.zeros((len(turns), 2))
        for column, spectrum_a in enumerate(spectra):
            surface = cv2.idft(cv2.mulSpectrums(spectrum_b, spectrum_a, 0, conjB=True))
            _, peak, _, places[column] = cv2.minMaxLoc(cv2.extractChannel(surface, 0))
            scores[row, column] = peak / norm
        shifts = (places + (full - side) / 2 + full / 2) % full - full / 2
        linear = np.array(turns) * spacing_b / spacing_a
        matrices[row, :, :2, :2], matrices[row, :, 2, 2] = linear, 1
        matrices[row, :, :2, 2] = b.centre + shifts * spacing_b - linear @ a.centre
    return scores, matrices


def _edges(image: Scene, side: int) -> Floats:
    """Edge directions about the image's centre, zero outside its field of view."""
    nodes = _DETAIL * side
    spacing = image.size / nodes
    window = Window(image.centre - spacing * (nodes - 1) / 2, spacing, (nodes, nodes))
    shown = image.shows(window.nodes())[..., None]
    edges = describe(image.upright(window))[..., :2] * shown
    # A direction that prevails over a wide area, as along a rim, fits almost anywhere.
    return np.asarray((edges - cv2.blur(edges, (nodes // 6 | 1,) * 2)) * shown)


def _shrunk(edges: Floats, side: int, zoom: float) -> Floats:
    """A `side` × `side` thumbnail with the edges made `zoom` times smaller in its middle."""
    step = _DETAIL * zoom
    shift = (len(edges) - 1) / 2 - step * (side - 1) / 2
    smooth, matrix = cv2.GaussianBlur(edges, (0, 0), 0.45 * step), np.c_[step * np.eye(2), [shift, shift]]
    return np.asarray(
        cv2.warpAffine(smooth, matrix, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    )
