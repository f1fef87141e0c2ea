"""Aligning bare pairs: accuracy and time beside SIFT with RANSAC, and a very large pair."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.common import Table, in_fresh_process
from benchmarks.registration_calibration import PAIRED, labelled_pairs
from homolog.arrays import Pixels

LARGE_SIDE, TILE = 30_000, 512
LARGE_TURN = cv2.getRotationMatrix2D((LARGE_SIDE / 2, LARGE_SIDE / 2), 17, 1.05)  # from B to A

_TIMED = """
import json, sys, time
import cv2, numpy as np
from homolog.model.model import untrained_model

cv2.setNumThreads(1)

def sift(a, points, b):
    (here, these), (there, those) = (
        cv2.SIFT.create().detectAndCompute(cv2.imread(each, cv2.IMREAD_GRAYSCALE), None) for each in (a, b)
    )
    if min(len(here), len(there)) < 4:
        return points
    nearest = cv2.BFMatcher().knnMatch(these, those, k=2)
    links = [(here[m.queryIdx].pt, there[m.trainIdx].pt) for m, n in nearest if m.distance < 0.8 * n.distance]
    matrix = cv2.findHomography(*np.swapaxes(links, 0, 1), cv2.RANSAC, 3)[0] if len(links) > 3 else None
    return points if matrix is None else cv2.perspectiveTransform(points[None], matrix)[0]

model = untrained_model()
carry = sift if sys.argv[2] == "sift" else lambda a, points, b: model.transfer(a, points, b).points
pairs = np.load(sys.argv[1], allow_pickle=False)
model.transfer(np.zeros((9, 9)), [[1, 1]], np.zeros((9, 9)))  # imports are not timed
errors, start = [], time.process_time()
for index, (a, b) in enumerate(pairs["images"].tolist()):
    here, there = pairs[f"arr_{index}"]
    errors.append(np.linalg.norm(carry(a, here, b) - there, axis=1).tolist())
print(json.dumps([errors, (time.process_time() - start) / len(errors)]))
"""

_LARGE = """
import json, sys, time
import numpy as np
import homolog
from homolog.learning.progress import finish
from homolog.project import InstanceKey
from homolog.reports.aligned import write_warped
from homolog.reports.overlay import Overlaid

a, b, out = sys.argv[1:]
start = time.process_time()
found = homolog.register(a, b)
keys = InstanceKey(a), InstanceKey(b)
pair = Overlaid(*keys, [], found.points_a, found.points_b, "smooth", found.warp.inverse())
middle = time.process_time()
finish(write_warped(out, pair, {}))
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
points = np.mgrid[8000:22001:1000, 8000:22001:1000].reshape(2, -1).T
seconds = middle - start, time.process_time() - middle
print(json.dumps([*seconds, peak, points.tolist(), pair.lookup(points).tolist()]))
"""


def compare(data: Path, release: str | None, names: tuple[str, ...] = PAIRED) -> Table:
    rows = []
    tools = (
        ("Homolog", None, ""),
        *([(f"Homolog at {release}", release, "")] if release else []),
        ("SIFT with RANSAC", None, "sift"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            pairs, path = list(labelled_pairs(data / name, "test")), Path(scratch, "pairs.npz")
            np.savez(
                path, *([here, there] for _, here, _, there in pairs), images=[pair[::2] for pair in pairs]
            )
            for title, commit, method in tools:
                errors, seconds = in_fresh_process(_TIMED, path, method, commit=commit)
                aligned = 100 * np.mean([np.median(each) <= 5 for each in errors])
                rows.append(
                    [
                        name,
                        title,
                        f"{aligned:.1f}",
                        f"{np.median(np.concatenate(errors)):.2f}",
                        f"{seconds:.2f}",
                    ]
                )
    method = "The test pairs' points are carried from A to a bare B. Time is the mean CPU time, with loading."
    return Table(
        "Aligning bare pairs", method, ["Set", "Tool", "Aligned, %", "Median px", "Seconds a pair"], rows
    )


def _tiles(matrix: np.ndarray, colours: Pixels) -> Iterator[Pixels]:
    """Noise of three sizes, seen through a matrix and coloured by a table."""
    rng = np.random.default_rng(0)
    layers = [
        (zoom, rng.integers(0, 85, (side, side), np.uint8))
        for zoom, side in ((260, 163), (45, 811), (7, 997))
    ]
    flags, table = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, colours[None]
    for top in range(0, LARGE_SIDE, TILE):
        for left in range(0, LARGE_SIDE, TILE):
            # Drawn at a quarter of the size and enlarged, which is many times quicker.
            placed = matrix @ [[4, 0, left - 2.5], [0, 4, top - 2.5], [0, 0, 1]]
            small = sum(
                cv2.warpAffine(
                    noise, placed / zoom, (TILE // 4 + 2,) * 2, flags=flags, borderMode=cv2.BORDER_WRAP
                )
                for zoom, noise in layers
            )
            coloured = cv2.LUT(cv2.cvtColor(np.asarray(small), cv2.COLOR_GRAY2RGB), table)
            yield np.ascontiguousarray(cv2.resize(coloured, None, fx=4, fy=4)[4:-4, 4:-4])


def large_pair(folder: Path) -> tuple[Path, Path]:
    """Two tiled RGB TIFFs without pyramids, the harder case. One is light where the other is dark."""
    paths = folder / "a.tif", folder / "b.tif"
    ramp = np.arange(256)[:, None]
    stains = 255 - ramp * [0.5, 0.9, 0.4], ramp * [0.3, 1.0, 0.5]
    for path, matrix, colours in zip(paths, (np.eye(2, 3), LARGE_TURN), stains, strict=True):
        tiles, shape = _tiles(matrix, colours.astype(np.uint8)), (LARGE_SIDE, LARGE_SIDE, 3)
        tifffile.imwrite(
            path, tiles, shape=shape, dtype=np.uint8, tile=(TILE, TILE), compression="jpeg", bigtiff=True
        )
    return paths


def large(folder: Path) -> Table:
    aligning, writing, peak, points, found = in_fresh_process(_LARGE, *large_pair(folder), folder / "out.tif")
    errors = np.linalg.norm(np.c_[points, np.ones(len(points))] @ LARGE_TURN.T - found, axis=1)
    return Table(
        "A pair of 30,000 × 30,000 pixels",
        "Two synthetic tiled RGB TIFFs without pyramids are opened and aligned, and one is exported "
        "as a tiled TIFF, in one process. Times are CPU seconds.",
        ["Open and align, s", "Export, s", "Peak memory, MB", "Median error of the warp, px"],
        [[f"{aligning:.0f}", f"{writing:.0f}", f"{peak:.0f}", f"{np.median(errors):.2f}"]],
    )


def run(data: Path, release: str | None = None) -> list[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        return [compare(data, release), large(Path(scratch))]
