"""Placing beside dlib, and transfer beside the best affine map."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import homolog
from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from homolog.arrays import Floats
from homolog.project import Instance, Project

RUNS = [
    ("wings", 5, "sift"),
    ("wings", 20, "sift"),
    ("mouse", 5, "sift"),
    ("mouse", 20, "sift"),
    ("mouse", 20, "dinov2"),
    ("leaves", 20, "sift"),
    ("leaves", 20, "dinov2"),
    ("willow-duck", 20, "sift"),
    ("willow-duck", 20, "dinov2"),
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


def _dlib(train: Project, test: Sequence[Instance]) -> list[str]:
    python = os.environ.get("DLIB_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import dlib"], capture_output=True).returncode:
        return ["not installed"] * 3
    names = sorted({name for each in train.instances.values() for name in each.labels})
    task = {
        split: [
            [each.image, [each.labels[n][:2] if n in each.labels else None for n in names]]
            for each in instances
        ]
        for split, instances in (("train", train.instances.values()), ("test", test))
    }
    script = Path(__file__).with_name("dlib_peer.py")
    answer = subprocess.run(
        [python, script], input=json.dumps(task), stdout=subprocess.PIPE, text=True, check=True
    )
    return _placing_errors(
        [dict(zip(names, points, strict=True)) for points in json.loads(answer.stdout)], test
    )


def _first(project: Project, count: int) -> Project:
    instances = dict(list(project.instances.items())[:count])
    return replace(
        project, instances=instances, pairs=tuple(p for p in project.pairs if {p.a, p.b} <= instances.keys())
    )


def _transfer(folder: Path) -> Table:
    model, test = homolog.train(read_split(folder, "train")), read_split(folder, "test")
    ours, affine = [], []
    for pair in test.pairs:
        a, b = (
            np.array([test.instances[key].labels[name][:2] for name in test.links(pair)])
            for key in (pair.a, pair.b)
        )
        ours.append((model.transfer(pair.a.image, a, pair.b.image).points, b))
        design = np.column_stack([a, np.ones(len(a))])
        affine.append((design @ np.linalg.lstsq(design, b)[0], b))
    return Table(
        "Transfer",
        "Error in pixels on the test pairs of histology, with no link given.",
        ["Method", "Mean", "Median"],
        [["Homolog", *_errors(ours)[:2]], ["The affine map fitted to the true points", *_errors(affine)[:2]]],
    )


def run(data: Path) -> list[Table]:
    rows, peer = [], {}
    for name, count, features in RUNS:
        train, test = (
            _first(read_split(data / name, "train"), count),
            list(read_split(data / name, "test").instances.values()),
        )
        model = homolog.train(train, features=features)
        placed = [model.place(each.image) for each in test]
        ours = _placing_errors([dict(zip(each.names, each.points, strict=True)) for each in placed], test)
        if (name, count) not in peer:
            peer[name, count] = _dlib(train, test)
        rows.append([name, count, features, *ours, *peer[name, count][::2]])
    method = (
        "Error in pixels on bare test images. PCK is the % within 5% of the longer side of the true points' "
        "box. A labelled point that is not found counts as one such side off. dlib's shape predictor, at "
        "ml-morph's default settings, is given that box; Homolog is not."
    )
    columns = ["Set", "Images", "Features", "Mean", "Median", "PCK", "dlib mean", "dlib PCK"]
    return [Table("Placing accuracy", method, columns, rows), _transfer(data / "histology")]
