"""The geometry of a synthetic five-lobed leaf: its edge, veins and landmarks.

Positions are complex numbers x + iy, so that turning and scaling are one multiplication.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Curve: TypeAlias = NDArray[np.complex128]

TIPS = ("left basal tip", "left tip", "apex", "right tip", "right basal tip")
NOTCHES = ("left lower notch", "left upper notch", "right upper notch", "right lower notch")
NAMES = (
    "stalk end",
    "base",
    *(TIPS[0], NOTCHES[0], TIPS[1], NOTCHES[1], TIPS[2], NOTCHES[2], TIPS[3], NOTCHES[3], TIPS[4]),
    "midrib fork",
)
SKELETON = (
    ("stalk end", "base"),
    ("base", "midrib fork"),
    ("midrib fork", "apex"),
    *(("base", tip) for tip in TIPS if tip != "apex"),
)

_STEPS = np.linspace(0, 1, 96)
_VEIN_STEPS = np.linspace(0, 1, 12)
_FORK = 0.42  # how far along a main vein its strongest pair of branches leaves it


@dataclass(frozen=True)
class LeafShape:
    """A leaf in the unit square."""

    edge: Curve
    stalk: Curve
    main_veins: list[Curve]
    side_veins: list[Curve]
    bites: list[Curve]  # outlines of the parts that are eaten away
    landmarks: dict[str, complex]  # without those that were eaten


def grow_leaf(seed: int) -> LeafShape:
    random = np.random.default_rng([seed, 0])
    tips, notches = _lobes(random)
    edge, side_veins = _blade(random, tips, notches)
    sway = random.uniform(-0.45, 0.45)
    stalk = _bezier(0, 0.25j, 0.4j + 0.3 * sway, random.uniform(0.45, 0.85) * 1j * np.exp(-1.6j * sway))
    landmarks = {"stalk end": stalk[-1], "base": 0j, "midrib fork": _FORK * tips[2]}
    landmarks |= dict(zip(TIPS, tips, strict=True)) | dict(zip(NOTCHES, notches[1:-1], strict=True))
    bites, eaten = _bites(random, landmarks)
    pose = _pose(random, np.concatenate([edge, stalk]))
    return LeafShape(
        edge=pose(edge),
        stalk=pose(stalk),
        main_veins=[pose(tip * _STEPS) for tip in tips],
        side_veins=[pose(vein) for vein in side_veins],
        bites=[pose(bite) for bite in bites],
        landmarks={name: complex(pose(np.asarray(landmarks[name]))) for name in NAMES if name not in eaten},
    )


def _lobes(random: Generator) -> tuple[Curve, Curve]:
    """The five tips from left to right, and the six points at which the lobes begin and end."""
    spread = random.uniform(0.74, 1.08)
    angles = spread * np.array([-2.0, -1, 0, 1, 2]) + random.normal(0, 0.07, 5)
    side, basal = random.uniform(0.72, 1.02), random.uniform(0.62, 0.9)
    lengths = np.array([side * basal, side, 1, side, side * basal]) * random.uniform(0.88, 1.12, 5)
    depths = random.uniform(0.42, 0.7) * random.uniform(0.88, 1.12, 4)
    between = -1j * np.exp(0.5j * (angles[:-1] + angles[1:]))
    notches = depths * np.minimum(lengths[:-1], lengths[1:]) * between
    return -1j * lengths * np.exp(1j * angles), np.concatenate([[0.015j], notches, [0.015j]])


def _blade(random: Generator, tips: Curve, notches: Curve) -> tuple[Curve, list[Curve]]:
    """The toothed edge, and the veins that branch from the main ones towards it."""
    fullness, teeth, tooth = random.uniform(0.05, 0.25), random.uniform(9, 18), random.uniform(0.16, 0.3)
    edge, veins = [], []
    for index, tip in enumerate(tips):
        for side, start in ((-1, notches[index]), (1, notches[index + 1])):
            is_outer = abs(start) < 0.1
            # Control points stay inside the lobe's own wedge, so that neighbours never cover a notch.
            wedge = side * 0.6 if is_outer else np.angle(start / tip)
            reach = 0.36 if is_outer else 0.65 * abs(start / tip) + 0.35
            shoulder = reach * tip * np.exp(1j * wedge * (2.1 if is_outer else 0.55 + fullness))
            margin = _bezier(start, shoulder, 0.82 * tip * np.exp(1j * wedge * (0.2 + fullness)), tip)
            edge.append(_toothed(random, margin, side, teeth, tooth)[::-side])
            veins += _branches(random, tip, margin, is_outer)
    return np.concatenate(edge), veins


def _toothed(random: Generator, margin: Curve, side: int, per_length: float, height: float) -> Curve:
    """Cut teeth that lean towards the tip, and leave both ends where they are."""
    tangent = np.gradient(margin)
    count = max(2, round(np.abs(tangent).sum() * per_length))
    phase = count * _STEPS
    saw = np.interp(phase % 1, [0, 0.4, 0.85, 1], [0, 0.55, 1, 0])
    sizes = (
        random.uniform(0.6, 1.3, count + 1)[phase.astype(int)] * (phase < count - 1) * np.minimum(phase, 1)
    )
    return margin + (side * 1j + 0.5) * tangent / np.abs(tangent) * saw * sizes * height / per_length


def _branches(random: Generator, tip: complex, margin: Curve, is_outer: bool) -> list[Curve]:
    starts = (0.1, 0.25, _FORK, 0.6, 0.76) if is_outer else (0.26, _FORK, 0.57, 0.7, 0.82)
    along = (margin / tip).real
    veins = []
    for start in starts:
        start += 0 if start == _FORK else random.uniform(-0.025, 0.025)
        root, end = start * tip, margin[np.abs(along - start - 0.35 * (1 - start)).argmin()]
        end = root + 0.94 * (end - root)
        bow = 0.06 * tip * abs(end - root) * np.sin(np.pi * _VEIN_STEPS)
        veins.append(root + (end - root) * _VEIN_STEPS - bow)
    return veins


def _bites(random: Generator, landmarks: dict[str, complex]) -> tuple[list[Curve], set[str]]:
    """Scalloped bites that take some tips away, and the landmarks that go with them."""
    circle = np.exp(2j * np.pi * _STEPS)
    bites, eaten = [], set()
    for name in random.choice(TIPS, random.choice(3, p=[0.45, 0.35, 0.2]), replace=False):
        tip = landmarks[name]
        for offset in (0.98, 0.9 + 0.09j, 0.9 - 0.09j):
            centre, radius = tip * offset, abs(tip) * random.uniform(0.1, 0.16)
            bites.append(centre + radius * circle)
            eaten |= {other for other, point in landmarks.items() if abs(point - centre) < radius}
    return bites, eaten


def _pose(random: Generator, extent: Curve) -> Callable[[Curve], Curve]:
    """A smooth map that curls, stretches, turns and shrinks the leaf so that `extent` lies in the frame."""
    curl = random.uniform(-0.3, 0.3)
    stretch, bend = random.uniform(0.03, 0.15, 2) * np.exp(2j * np.pi * random.random(2))
    turn = np.exp(2j * np.pi * random.random())

    def deform(z: Curve) -> Curve:
        return turn * (z * np.exp(1j * curl * np.abs(z)) + stretch * z.conj() + bend * z**2)

    box = deform(extent)
    low, high = complex(box.real.min(), box.imag.min()), complex(box.real.max(), box.imag.max())
    fill = random.uniform(0.7, 0.9)
    scale = fill / max((high - low).real, (high - low).imag)
    centre = 0.5 + 0.5j + (0.9 - fill) / 2 * complex(*random.uniform(-1, 1, 2))
    return lambda z: centre + scale * (deform(z) - (low + high) / 2)


def _bezier(start: complex, first: complex, second: complex, end: complex) -> Curve:
    t, u = _STEPS.astype(complex), 1 - _STEPS
    return u**3 * start + 3 * u**2 * t * first + 3 * u * t**2 * second + t**3 * end
