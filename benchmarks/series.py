"""A series of 5 and of 50 sections: time, memory and accuracy, beside aligning its pairs one by one."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import Table, in_fresh_process
from benchmarks.registration_calibration import labelled_pairs
from homolog.arrays import Floats
from homolog.geometry.warp import Window
from homolog.images.loading import load_image, write_image

COUNTS = (5, 50)

_TIMED = """
import json, sys, time
import numpy as np
import homolog

*images, points, way = sys.argv[1:]
points = np.load(points, allow_pickle=False)
homolog.register(np.zeros((9, 9)), np.zeros((9, 9)))  # imports are not timed
wall, cpu = time.perf_counter(), time.process_time()
if way == "series":
    found = homolog.register_series(images)[1:]
else:
    found = [homolog.register(image, images[0]) for image in images[1:]]
    [each.points_a for each in found]
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
others = list(zip(found, points[1:]))[::2][:6]
errors = [np.linalg.norm(each.apply(here) - points[0], axis=1) for each, here in others]
print(json.dumps([wall, cpu, peak, sum(each.aligned for each in found), float(np.median(errors))]))
"""


def _in_original(number: int, places: Floats, size: Floats) -> Floats:
    """Where a made-up section's positions lie in the real one: turned by up to 10°, shifted and bent."""
    turn = cv2.getRotationMatrix2D((0, 0), 10 * np.sin(2 * number), 1)[:, :2]
    moved = (places - size / 2) @ turn.T + size / 2 + 15 * np.sin(number + np.arange(2))
    return np.asarray(moved + 5 * np.sin(moved[..., ::-1] / 130 + number))


def write_series(folder: Path, data: Path, count: int) -> list[Path]:
    """The fixed image of a real pair, and then changed copies of its two stains in turn."""
    a, points_a, b, points_b = next(labelled_pairs(data / "histology", "test"))
    paths, landmarks = [Path(b)], [points_b]
    for number in range(1, count):
        pixels, points = (load_image(a), points_a) if number % 2 else (load_image(b), points_b)
        size = np.array(pixels.shape[1::-1], float)
        lookup = _in_original(number, Window(np.zeros(2), 1, pixels.shape[:2]).nodes(), size).astype(
            np.float32
        )
        paths.append(folder / f"{number}.png")
        write_image(paths[-1], cv2.remap(pixels, lookup, None, cv2.INTER_CUBIC, borderValue=(245,) * 3))
        here = points.copy()
        for _ in range(30):
            here += points - _in_original(number, here, size)
        landmarks.append(here)
    np.save(folder / "points.npy", landmarks)
    return paths


def run(data: Path) -> list[Table]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        paths = write_series(Path(scratch), data, max(COUNTS))
        for count in COUNTS:
            for way, title in (("series", "register_series"), ("pairs", "register in a loop")):
                wall, cpu, peak, aligned, error = in_fresh_process(
                    _TIMED, *paths[:count], Path(scratch, "points.npy"), way
                )
                rows.append(
                    [count, title, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.0f}", aligned + 1, f"{error:.2f}"]
                )
    method = (
        "The lung lesion's two stains, 890 × 735 pixels, in turn, each copy turned and bent in its own way. "
        "The error is of a person's landmarks, carried to the reference from up to six in the other stain."
    )
    columns = ["Images", "Way", "Seconds", "CPU seconds", "Peak memory, MB", "Aligned", "Median px"]
    return [Table("Aligning a series", method, columns, rows)]
