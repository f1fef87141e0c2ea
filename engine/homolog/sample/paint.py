"""Paint a leaf's shape as if it had been photographed on paper."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.random import Generator

from homolog.arrays import Ints, Pixels
from homolog.sample.shape import Curve, LeafShape

# Along the veins, towards the edge, and the veins themselves.
_SEASONS = np.array(
    [
        [(62, 122, 48), (38, 92, 44), (176, 204, 120)],
        [(118, 160, 52), (78, 132, 44), (208, 220, 140)],
        [(104, 142, 48), (214, 176, 52), (200, 208, 120)],
        [(232, 184, 58), (214, 108, 36), (246, 220, 130)],
        [(214, 98, 42), (158, 36, 38), (240, 186, 104)],
        [(88, 122, 52), (150, 52, 50), (196, 192, 112)],
        [(48, 108, 70), (84, 138, 72), (168, 200, 150)],
    ],
    np.float32,
)
_PAPERS = np.array([(240, 235, 222), (228, 233, 234), (232, 220, 200), (238, 238, 232)], np.float32)
_SHIFT = 4  # OpenCV draws between pixels when given fixed-point positions


def paint_leaf(shape: LeafShape, seed: int, size: int) -> Pixels:
    random = np.random.default_rng([seed, 1])
    light = np.exp(2j * np.pi * random.random())
    leaf, cover = cut_out_leaf(random, shape, size, light)
    picture = cv2.blendLinear(leaf, _paper(random, cover, light), cover, 1 - cover)
    return np.asarray(cv2.convertScaleAbs(picture), np.uint8)


def cut_out_leaf(random: Generator, shape: LeafShape, size: int, light: complex) -> tuple[MatLike, MatLike]:
    """The leaf's colours, and the share of each pixel that it covers."""
    blade = blade_mask(shape, size)
    stalk = np.zeros_like(blade)
    _taper(stalk, shape.stalk, 0.008, 0.013)
    return _surface(random, shape, blade, _unit(stalk), light), _unit(cv2.max(blade, stalk))


def blade_mask(shape: LeafShape, size: int) -> Pixels:
    blade = np.zeros((size, size), np.uint8)
    cv2.fillPoly(blade, [_fixed(shape.edge, size)], 255, cv2.LINE_AA, _SHIFT)
    for bite in shape.bites:
        cv2.fillPoly(blade, [_fixed(bite, size)], 0, cv2.LINE_AA, _SHIFT)
    return blade


def _surface(random: Generator, shape: LeafShape, blade: Pixels, stalk: MatLike, light: complex) -> MatLike:
    size = len(blade)
    inner, outer, pale = _SEASONS[random.integers(len(_SEASONS))] * random.uniform(0.93, 1.05, 3)
    main, side = np.zeros_like(blade), np.zeros_like(blade)
    for vein in shape.main_veins:
        _taper(main, vein, 0.007, 0.001)
    cv2.polylines(side, [_fixed(vein, size) for vein in shape.side_veins], False, 170, 1, cv2.LINE_AA, _SHIFT)
    veins, net = _unit(cv2.max(main, side)), _net(random, size)

    rim = 1 - blur(_unit(blade), 0.035)
    ageing = 0.5 + 1.1 * rim - 3.2 * blur(veins, 0.014) + 0.2 * noise(random, size, 7)
    ageing = np.clip(ageing + 0.07 * noise(random, size, 40), 0, 1)
    colour = _mix(inner, outer, ageing)
    paleness = np.maximum(0.85 * veins, 0.17 * net)
    colour = cv2.blendLinear(_flat(pale, size), colour, paleness, 1 - paleness)
    colour = cv2.blendLinear(_flat(0.45 * pale + 0.35 * outer, size), colour, stalk, 1 - stalk)

    relief = 0.007 * noise(random, size, 6) - 0.026 * blur(veins, 0.012) - 0.0016 * blur(net, 0.003)
    relief += 0.004 * blur(stalk, 0.003) + 0.0012 * blur(veins, 0.002)
    slope = light.real * cv2.Sobel(relief, -1, 1, 0) + light.imag * cv2.Sobel(relief, -1, 0, 1)
    browned_edge = np.clip(1 - blur(_unit(blade), 0.003), 0, 0.5) * (1 - stalk)
    shade = (1 + np.float32(size / 8) * slope.astype(np.float32)) * (1 - 0.6 * browned_edge)
    return cv2.multiply(colour, cv2.merge([np.clip(shade, 0.4, 1.4)] * 3))


def _paper(random: Generator, cover: MatLike, light: complex) -> MatLike:
    """The background: lit from one side, with the leaf's soft shadow."""
    size = len(cover)
    ramp = np.linspace(-0.05, 0.05, size, dtype=np.float32)
    offset = 0.014 * size * light
    move = np.array([[1, 0, offset.real], [0, 1, offset.imag]])
    shadow = cv2.warpAffine(blur(cover, 0.012), move, (size, size))
    lit = 0.98 - float(light.real) * ramp - float(light.imag) * ramp[:, None]
    lit += 0.006 * noise(random, size, size // 3) - 0.33 * shadow
    return _mix(np.zeros(3), _PAPERS[random.integers(len(_PAPERS))], lit)


def _net(random: Generator, size: int) -> MatLike:
    """The finest veins: the borders between the cells around random points."""
    seeds = np.ones((size, size), np.uint8)
    seeds[tuple(random.integers(size, size=(2, size * size // 130)))] = 0
    cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3)[1]
    borders = (cells != np.roll(cells, 1, 0)) | (cells != np.roll(cells, 1, 1))
    return cv2.GaussianBlur(borders.astype(np.float32), (3, 3), 0.6)


def _taper(mask: Pixels, curve: Curve, first_width: float, last_width: float) -> None:
    size = len(mask)
    tangent = np.gradient(curve)
    half = 0.5j * tangent / np.abs(tangent) * np.linspace(first_width, last_width, len(curve))
    outline = np.concatenate([curve + half, (curve - half)[::-1]])
    cv2.fillPoly(mask, [_fixed(outline, size)], 255, cv2.LINE_AA, _SHIFT)


def _fixed(curve: Curve, size: int) -> Ints:
    pixels = np.column_stack([curve.real, curve.imag]) * size - 0.5
    return np.round(pixels * 2**_SHIFT).astype(np.int32)


def blur(layer: MatLike, sigma: float) -> MatLike:
    """Blur by a fraction of the picture's side. Wide blurs are made on a small copy, for speed."""
    size = len(layer)
    if sigma * size < 4:
        return cv2.GaussianBlur(layer, (0, 0), sigma * size)
    small = cv2.resize(layer, (size // 4, size // 4), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), sigma * size / 4)
    return cv2.blur(cv2.resize(small, (size, size)), (4, 4))


def noise(random: Generator, size: int, cells: int) -> MatLike:
    coarse = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def _mix(first: MatLike, second: MatLike, amount: MatLike) -> MatLike:
    return cv2.merge([float(a) + float(b - a) * amount for a, b in zip(first, second, strict=True)])


def _flat(colour: MatLike, size: int) -> MatLike:
    return cv2.merge([np.full((size, size), value, np.float32) for value in colour])


def _unit(mask: np.ndarray) -> MatLike:
    return mask.astype(np.float32) / 255
