"""Placing: its accuracy beside dlib's, its confidence, and what the learner and the loss change."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from benchmarks.placers import fit_placer
from homolog.arrays import Floats
from homolog.features import FEATURES
from homolog.learning.progress import finish
from homolog.project import Instance
from homolog.tasks.placing import Placement

# The set, how many images are labelled, how many are scored, and the features.
RUNS = [
    ("cephalograms", 1, 60, "sift"),
    ("cephalograms", 1, 60, "dinov2"),
    ("cephalograms", 5, 60, "sift"),
    ("cephalograms", 20, 60, "sift"),
    ("wings", 1, None, "sift"),
    ("wings", 5, None, "sift"),
    ("mouse", 5, None, "sift"),
    ("mouse", 20, None, "sift"),
    ("leaves", 20, None, "sift"),
    ("trilobite-heads", 20, 60, "sift"),
    ("trilobite-heads", 20, 30, "dinov2"),
    ("willow-duck", 20, None, "dinov2"),
    ("duck-turned", 20, None, "sift"),
]
BESIDE_DLIB = ("wings", "mouse", "leaves", "willow-duck")
LEARNERS = [
    ("trilobite-heads", 30, "krr", "gaussian"),
    ("trilobite-heads", 30, "krr", "squared"),
    ("mouse", None, "krr", None),
]
Found = dict[str, Sequence[float]]


def _errors(cases: Sequence[tuple[Floats, Floats]]) -> list[str]:
    """Mean and median pixels, and PCK, of (found, true) points. One not found is a box's length off."""
    sizes = np.concatenate([np.full(len(true), np.ptp(true, axis=0).max()) for _, true in cases])
    off = np.concatenate([np.linalg.norm(found - true, axis=1) for found, true in cases])
    off = np.where(np.isnan(off), sizes, off)
    return [f"{off.mean():.2f}", f"{np.median(off):.2f}", f"{100 * np.mean(off <= 0.05 * sizes):.1f}"]


def _placing_errors(found: Sequence[Found], test: Sequence[Instance]) -> list[str]:
    return _errors(
        [
            (np.array([points.get(name, (np.nan, np.nan)) for name in each.labels]), each.points())
            for points, each in zip(found, test, strict=True)
        ]
    )


def _dlib(train: Sequence[Instance], test: Sequence[Instance]) -> list[str]:
    python = os.environ.get("DLIB_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import dlib"], capture_output=True).returncode:
        return ["not installed"] * 3
    names = sorted({name for each in train for name in each.labels})
    task = {
        split: [
            [each.image, [each.labels[n][:2] if n in each.labels else None for n in names]]
            for each in instances
        ]
        for split, instances in (("train", train), ("test", test))
    }
    script = Path(__file__).with_name("dlib_peer.py")
    answer = subprocess.run(
        [python, script], input=json.dumps(task), stdout=subprocess.PIPE, text=True, check=True
    )
    return _placing_errors(
        [dict(zip(names, points, strict=True)) for points in json.loads(answer.stdout)], test
    )


def _honesty(placed: Sequence[Placement], test: Sequence[Instance]) -> list[str]:
    """Sure, sure and right, the calibration error, and the expected error's rank correlation."""
    claims = []
    for each, instance in zip(placed, test, strict=True):
        true = np.array(
            [instance.labels[n][:2] if n in instance.labels else (np.nan,) * 2 for n in each.names]
        )
        off = np.linalg.norm(each.points - true, axis=1)
        right = off <= 0.05 * np.ptp(instance.points(), axis=0).max()
        claims.append(
            np.column_stack([each.confidence, right, each.expected_error, off])[each.confidence > 0]
        )
    said, right, expected, off = np.concatenate(claims).T
    sure, bins = said >= 0.8, np.minimum(said * 10, 9).astype(int)
    return [
        f"{100 * sure.sum() / sum(len(each.labels) for each in test):.1f}",
        f"{100 * right[sure].mean():.1f}" if sure.any() else "none",
        f"{np.abs(np.bincount(bins, said - right)).sum() / len(said):.3f}",
        f"{spearmanr(expected, off, nan_policy='omit')[0]:.2f}",
    ]


def _splits(folder: Path, count: int, limit: int | None) -> tuple[list[Instance], list[Instance]]:
    train, test = (list(read_split(folder, split).instances.values()) for split in ("train", "test"))
    return train[:count], test[:limit]


def measure(folder: Path, count: int, limit: int | None, features: str = "sift", **options: Any) -> list[str]:
    train, test = _splits(folder, count, limit)
    placer = finish(fit_placer(train, features=FEATURES[features], **options))
    placed = [placer.place(each.image) for each in test]
    found = [dict(zip(each.names, each.points, strict=True)) for each in placed]
    return _placing_errors(found, test) + _honesty(placed, test)


def run(data: Path) -> list[Table]:
    rows = []
    for name, count, limit, features in RUNS:
        beside = name in BESIDE_DLIB and count > 1
        peer = _dlib(*_splits(data / name, count, limit))[::2] if beside else ["", ""]
        rows.append(
            [name, count, limit or "all", features, *measure(data / name, count, limit, features), *peer]
        )
    method = (
        "Error in pixels on bare test images. PCK is the % within 5% of the longer side of the true points' "
        "box. A labelled point that is not found counts as one such side off. Sure is the % of points given "
        "0.8 or more, and Right the % of those claims that hold. ECE is the calibration error in ten bins, "
        "and Rank is Spearman's correlation of the expected error with the true one. dlib's shape predictor, "
        "at ml-morph's default settings, is given the true box; Homolog is not."
    )
    figures = ["Mean", "Median", "PCK", "Sure", "Right", "ECE", "Rank"]
    learners = [
        [name, method, loss or "validated", *measure(data / name, 20, limit, method=method, loss=loss)[:3]]
        for name, limit, method, loss in LEARNERS
    ]
    return [
        Table(
            "Placing accuracy",
            method,
            ["Set", "Images", "Scored", "Features", *figures, "dlib mean", "dlib PCK"],
            rows,
        ),
        Table(
            "Placing by kernel ridge",
            "From 20 images, scored as above; the first 30 trilobites.",
            ["Set", "Learner", "Loss", *figures[:3]],
            learners,
        ),
    ]
