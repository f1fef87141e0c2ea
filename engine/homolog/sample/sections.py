"""A drawn pair to align: neighbouring sections of one tissue, one fluorescent and one stained."""

import os

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats, Pixels
from homolog.atomic import atomic_write
from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Pair, Project, Scale, image_key
from homolog.sample.leaves import sample_folder

STAINED_SIZE, FLUORESCENT_SIZE = (820, 900), (760, 820)  # width, height
MICROMETRES = 2.0  # to a pixel of the stained section
_ZOOM, _DEGREES = 1.15, 38
_GLANDS = 150


def section_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """One pair with no points. The fluorescent image is a calibrated 16-bit TIFF of two channels."""
    import tifffile

    root = sample_folder(folder, "synthetic-sections-1")
    moving, fixed = root / "fluorescence.tif", root / "stained.png"
    if not (moving.exists() and fixed.exists()):
        fluorescent, stained = draw_sections()
        write_image(fixed, stained)
        with atomic_write(moving) as file:
            resolution, metadata = (1 / (MICROMETRES * _ZOOM),) * 2, {"axes": "CYX", "unit": "um"}
            tifffile.imwrite(file, fluorescent, imagej=True, resolution=resolution, metadata=metadata)
    a, b = (InstanceKey(image_key(path)) for path in (moving, fixed))
    return Project(
        instances={key: Instance(key) for key in (a, b)},
        pairs=(Pair(a, b),),
        sizes={a.image: FLUORESCENT_SIZE, b.image: STAINED_SIZE},
        scales={a.image: Scale(MICROMETRES * _ZOOM, "µm")},
    )


def true_partners(points: Floats) -> Floats:
    """Where (..., 2) points of the fluorescent section lie in the stained one."""
    turn = cv2.getRotationMatrix2D((0, 0), _DEGREES, _ZOOM)[:, :2]
    moved = (points - np.divide(FLUORESCENT_SIZE, 2)) @ turn.T + np.divide(STAINED_SIZE, 2)
    return np.asarray(moved + 11 * np.sin(moved[..., ::-1] / 115 + [0.5, 2]))


def draw_sections() -> tuple[NDArray[np.uint16], Pixels]:
    """The fluorescent section as (2, rows, columns), and the stained one. Their nuclei and fibres differ."""
    rng = np.random.default_rng(3)
    tissue, lining, wall = _anatomy(rng)

    def textures() -> tuple[Floats, Floats]:
        seeds = rng.random(tissue.shape) < 0.004 * tissue + 0.06 * lining
        nuclei = np.minimum(13 * cv2.GaussianBlur(seeds.astype(np.float32), (0, 0), 1.4), 1)
        return nuclei, 1 + 0.25 * _noise(rng, 1.5) + 0.15 * _noise(rng, 14)

    nuclei, fibres = textures()
    eosin, haematoxylin = (0.5 * tissue + 0.7 * wall) * fibres, 0.9 * nuclei + 0.3 * lining
    density = eosin[..., None] * [0.1, 0.85, 0.35] + haematoxylin[..., None] * [0.85, 1.05, 0.4]
    stained = (246 * np.exp(-density)).clip(0, 255).astype(np.uint8)
    nuclei, fibres = textures()
    lookup = true_partners(np.indices(FLUORESCENT_SIZE, np.float64).T).astype(np.float32)
    glows = (0.1 * tissue + 0.8 * wall) * fibres + 0.25 * nuclei, 0.5 * lining * fibres + 0.5 * nuclei
    photons = np.array([cv2.remap(glow.astype(np.float32), lookup, None, cv2.INTER_LINEAR) for glow in glows])
    return (12 * rng.poisson(8 + 250 * photons.clip(0))).astype(np.uint16), stained


def _noise(rng: np.random.Generator, width: float) -> Floats:
    shrink = max(width / 3, 1)
    small = rng.normal(size=[round(side / shrink) for side in STAINED_SIZE[::-1]]).astype(np.float32)
    field = cv2.resize(
        cv2.GaussianBlur(small, (0, 0), width / shrink), STAINED_SIZE, interpolation=cv2.INTER_CUBIC
    )
    return np.asarray(field / field.std())


def _anatomy(rng: np.random.Generator) -> list[Floats]:
    """From 0 to 1 at each pixel: tissue, the lining of glands, and the walls of vessels and the capsule."""
    places = np.indices(STAINED_SIZE).T + 5 * np.dstack([_noise(rng, 22), _noise(rng, 22)])
    depth = 340 * (1 - np.linalg.norm((places - np.divide(STAINED_SIZE, 2)) / [330, 365], axis=2))
    depth += 15 * _noise(rng, 70)
    tissue, lining, wall = depth > 0, np.zeros(depth.shape, bool), (depth > 0) & (depth < 9)
    holes: list[tuple[Floats, float]] = []
    for centre in rng.uniform(60, np.subtract(STAINED_SIZE, 60), (12 * _GLANDS, 2)):
        radius, (x, y) = 12 + 42 * 0.97 ** len(holes) * rng.random(), centre.astype(int)
        if depth[y, x] < radius + 18 or any(
            np.hypot(*(centre - at)) < radius + other + 7 for at, other in holes
        ):
            continue
        holes.append((centre, radius))
        box = np.s_[max(y - 75, 0) : y + 75, max(x - 75, 0) : x + 75]
        turned = (places[box] - centre) @ [1, 1j] * np.exp(2j * np.pi * rng.random())
        inward = radius - np.hypot(turned.real, turned.imag * rng.uniform(1, 1.6))
        (wall if len(holes) % 6 == 1 else lining)[box] |= (inward > 0) & (inward < 9)
        tissue[box] &= inward < 9
        if len(holes) == _GLANDS:
            break
    return [
        np.asarray(cv2.GaussianBlur(each.astype(np.float32), (0, 0), 1.0)) for each in (tissue, lining, wall)
    ]
