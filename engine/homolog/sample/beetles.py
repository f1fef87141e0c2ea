"""The sample video: drawn beetles that wander over sand, pass each other and now and then leave the picture.

Positions are complex numbers x + iy. In a beetle's own frame it heads along x and is about one unit long.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from homolog.arrays import Complex, Ints, Pixels
from homolog.geometry.positions import as_points
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project, frame_key, image_key

_SIDES = ("left", "right")
_FEET = tuple(f"{side} {leg} foot" for side in _SIDES for leg in ("front", "middle", "hind"))
NAMES = ("head", "thorax", "tail", "left antenna", "right antenna", *_FEET)
SKELETON = (
    ("head", "thorax"),
    ("thorax", "tail"),
    *(("head", f"{side} antenna") for side in _SIDES),
    *(("thorax", foot) for foot in _FEET),
)
RATE = 25
_FILE = "beetles-1.mp4"  # saved projects point at it, so beetles drawn differently need another name
_LABELLED = (0, 35, 70, 150, 185, 220)
_SHELLS = ((24, 112, 84), (158, 58, 30), (44, 70, 150), (120, 52, 122), (150, 116, 24))
_INK = (38, 28, 24)
_HIPS = np.array([0.17 + 0.07j, 0.04 + 0.1j, -0.08 + 0.1j])
_REST = np.array([0.42 + 0.3j, 0.02 + 0.43j, -0.4 + 0.37j])
_CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32)
_SHIFT = 4  # OpenCV draws between pixels when given fixed-point positions


@dataclass(frozen=True)
class Arena:
    """The same seed always gives the same film."""

    beetles: int = 3
    width: int = 640
    height: int = 400
    length: float = 78.0  # of a beetle, in pixels
    reach: float = 0.4  # how far from the middle they walk, as a share of the picture; past 0.5 they leave it
    seed: int = 3

    def keypoints(self, frame: int) -> Complex:
        """(beetles, keypoints) positions in pixels, in the order of `NAMES`."""
        return np.array(
            [self._placed(beetle, frame, _limbs(beetle, frame)) for beetle in range(self.beetles)]
        )

    def labels(self, frame: int) -> dict[str, dict[str, Keypoint]]:
        """The keypoints that lie in the picture, by track and name."""
        tracks = {}
        for number, points in enumerate(as_points(self.keypoints(frame)).round(2).tolist(), 1):
            named = zip(NAMES, points, strict=True)
            if inside := {
                n: Keypoint(x, y) for n, (x, y) in named if 0 <= x < self.width and 0 <= y < self.height
            }:
                tracks[str(number)] = inside
        return tracks

    def picture(self, frame: int) -> Pixels:
        pixels = self._sand.copy()
        for beetle in range(self.beetles):
            self._draw(pixels, beetle, frame)
        return pixels

    def film(self, path: str | os.PathLike[str], frames: int) -> None:
        finish(write_video(path, ((frame / RATE, self.picture(frame)) for frame in range(frames)), RATE))

    def project(self, video: str | os.PathLike[str], labelled: tuple[int, ...]) -> Project:
        instances = [
            Instance(InstanceKey(frame_key(video, frame), track), labels)
            for frame in labelled
            for track, labels in self.labels(frame).items()
        ]
        return Project(
            {instance.key: instance for instance in instances},
            names=NAMES,
            skeleton=SKELETON,
            sizes={image_key(video): (self.width, self.height)},
        )

    @cached_property
    def _orbits(self) -> Complex:
        """For each beetle: where on its loop it starts and how fast it goes, and the same for its swerves."""
        random = np.random.default_rng([self.seed, 0])
        starts = (np.arange(self.beetles) + random.uniform(0, 0.5, self.beetles)) / self.beetles
        ways = np.where(np.arange(self.beetles) % 2, -1, 1) * random.uniform(0.012, 0.018, self.beetles)
        swerves = random.uniform(0, 7, self.beetles)
        return np.c_[np.exp(2j * np.pi * starts), ways, np.exp(1j * swerves), -2.2 * ways]

    def _centre(self, beetle: int, frame: float) -> complex:
        start, speed, swerve, rate = self._orbits[beetle]
        radius = 0.82 - 0.2 * (beetle % 3)
        z = radius * (start * np.exp(1j * speed * frame) + 0.2 * swerve * np.exp(1j * rate * frame))
        return complex((0.5 + self.reach * z.real) * self.width, (0.5 + self.reach * z.imag) * self.height)

    def _placed(self, beetle: int, frame: int, shape: Complex) -> Complex:
        heading = self._centre(beetle, frame + 3) - self._centre(beetle, frame - 3)
        size = self.length * (1 + 0.06 * (beetle % 3 - 1))
        return self._centre(beetle, frame) + size * heading / abs(heading) * shape

    @cached_property
    def _sand(self) -> Pixels:
        random, size = np.random.default_rng([self.seed, 1]), (self.width, self.height)
        shade = sum(
            weight * cv2.resize(random.standard_normal((cells, cells)), size, interpolation=cv2.INTER_CUBIC)
            for cells, weight in ((5, 0.025), (30, 0.012), (260, 0.018))
        )
        sand = np.clip(np.multiply.outer(1 + shade, (226, 210, 178)), 0, 255).astype(np.uint8)
        for x, y, radius, grey in random.uniform((0, 0, 1, 0.6), (*size, 5, 0.9), (self.width // 14, 4)):
            pebble = complex(x, y) + radius * _CIRCLE * (1 + 0.15 * _CIRCLE.real**3)
            cv2.fillPoly(sand, [_fixed(pebble)], (230 * grey, 214 * grey, 190 * grey), cv2.LINE_AA, _SHIFT)
        return sand

    def _draw(self, pixels: Pixels, beetle: int, frame: int) -> None:
        def line(points: list[complex], colour: tuple[float, ...] = _INK, width: float = 0.026) -> None:
            outline = _fixed(self._placed(beetle, frame, np.array(points)))
            cv2.polylines(
                pixels, [outline], False, colour, max(1, round(width * self.length)), cv2.LINE_AA, _SHIFT
            )

        def oval(centre: complex, long: float, wide: float, colour: tuple[float, ...] = _INK) -> None:
            outline = self._placed(beetle, frame, centre + long * _CIRCLE.real + 1j * wide * _CIRCLE.imag)
            cv2.fillPoly(pixels, [_fixed(outline)], colour, cv2.LINE_AA, _SHIFT)

        limbs, shell = _limbs(beetle, frame), np.array(_SHELLS[beetle % len(_SHELLS)], float)
        for hip, foot in zip(np.r_[_HIPS.conj(), _HIPS], limbs[5:], strict=True):
            line([hip, (hip + foot) / 2 + 0.05j * np.sign(hip.imag) - 0.25 * (foot - hip).real, foot])
            oval(foot, 0.022, 0.022)
        for tip in limbs[3:5]:
            line([0.38, 0.48 + 0.3j * tip.imag, tip], width=0.014)
            oval(tip, 0.028, 0.028, (196, 110, 30))
        oval(0.34, 0.085, 0.08)
        oval(-0.15, 0.31, 0.205)
        for step in np.linspace(0, 1, 6):  # ever smaller and lighter, for a shine
            colour = tuple(shell * (0.7 + 0.6 * step) + 40 * step**3)
            for side in (-1j, 1j):
                oval(-0.14 + side * (0.05 + 0.04 * step), 0.28 - 0.17 * step, 0.14 - 0.115 * step, colour)
        line([0.1, -0.45], width=0.014)
        oval(0.19, 0.105, 0.15)
        oval(0.195, 0.08, 0.12, tuple(0.9 * shell))
        oval(0.19, 0.025, 0.025, (240, 226, 170))


def _limbs(beetle: int, frame: int) -> Complex:
    """The keypoints in the beetle's own frame. Three feet swing forward while the other three push."""
    stride = 0.06 * np.sin(0.55 * frame + beetle + np.pi * np.arange(6))
    antennae = 0.42 + 0.24 * np.exp(
        1j * np.array([-1, 1]) * (0.7 + 0.25 * np.sin(0.2 * frame + beetle + np.arange(2)))
    )
    return np.r_[0.4, 0.19, -0.45, antennae, np.r_[_REST.conj(), _REST] + stride]


def _fixed(outline: Complex) -> Ints:
    return np.round(as_points(outline) * 2**_SHIFT).astype(np.int32)


def sample_video_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """Ten seconds of three beetles, with six labelled frames. The video is drawn into `folder` if missing."""
    video, arena = Path(folder or user_cache_path("homolog", appauthor=False), _FILE), Arena()
    if not video.exists():
        with suppress(OSError):  # writing the video then says what is wrong
            video.parent.mkdir(parents=True, exist_ok=True)
        arena.film(video, 10 * RATE)
    return arena.project(video, _LABELLED)
