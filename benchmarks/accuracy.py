"""Matching accuracy and calibration on the labelled sets, beside two peers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import homolog
from benchmarks import peers
from benchmarks.common import Table
from benchmarks.papers.summary import read_split, shuffled_pairs, test_results
from homolog.arrays import Floats, Ints
from homolog.model import Model, untrained_model
from homolog.project import Project
from homolog.tasks.matching.measures import f1, link_counts, true_partners

GROUPS = {
    "Willow, mean of five": [f"willow-{name}" for name in ("car", "duck", "face", "motorbike", "winebottle")],
    "Turned, mean of two": ["duck-turned", "motorbike-turned"],
    **{name: [name] for name in ("buffy", "house", "leaves", "mouse", "cars-clutter")},
}
RUNS = [(method, features) for features in ("sift", "dinov2") for method in ("ssvm", "krr")]
CALIBRATED = ("buffy", "duck-turned", "cars-clutter")


def calibration_error(confidence: Floats, right: Floats) -> float:
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _measure(model: Model, test: Project) -> tuple[float, list[str]]:
    """F1, and the cells of the calibration table."""
    results = test_results(model, test)
    confidence = np.concatenate([each.matches.confidence[each.matches.partner >= 0] for each in results])
    right = np.concatenate([each.right[each.matches.partner >= 0] for each in results])
    luck = np.random.default_rng(0).random((100, len(right))) < confidence
    floor = np.mean([calibration_error(confidence, drawn) for drawn in luck])
    cells = [f"{len(right):,}", f"{calibration_error(confidence, right):.3f}", f"{floor:.3f}"]
    return f1([each.counts for each in results]), cells


def _peer(match: Callable[[Floats, Floats], Ints], test: Project) -> float:
    counts = []
    for alone in shuffled_pairs(test, test.pairs):
        a, b = alone.instances.values()
        counts.append(link_counts(match(a.points(), b.points()), true_partners(a.labels, b.labels)))
    return f1(counts)


def run(data: Path) -> list[Table]:
    scores, calibration = {}, []
    for name in (name for group in GROUPS.values() for name in group):
        train, test = (read_split(data / name, split) for split in ("train", "test"))
        ours = [
            _measure(homolog.train(train, method, features=features, place=False), test)
            for method, features in RUNS
        ]
        others = [
            _measure(untrained_model(), test)[0],
            _peer(peers.by_position, test),
            _peer(peers.rrwm, test),
        ]
        scores[name] = [*(score for score, _ in ours), *others]
        if name in CALIBRATED:
            calibration.append([name, *ours[0][1]])
    rows = [
        [title, *(f"{value:.1f}" for value in np.mean([scores[name] for name in group], axis=0))]
        for title, group in GROUPS.items()
    ]
    return [
        Table(
            "Matching accuracy",
            "F1 of the links in %, on all test pairs, with default settings. Position is one assignment on "
            "centred, scaled positions. RRWM is pygmtools' solver on edge lengths, untuned.",
            [
                "Set",
                "SSVM",
                "Kernel ridge",
                "SSVM, DINOv2",
                "Kernel ridge, DINOv2",
                "Untrained",
                "Position",
                "RRWM",
            ],
            rows,
        ),
        Table(
            "Link confidence",
            "Expected calibration error of the default matcher's test links, in ten equal bins. The last "
            "column is what a perfectly calibrated model would show on as many independent links.",
            ["Set", "Links", "Error", "By chance alone"],
            calibration,
        ),
    ]
