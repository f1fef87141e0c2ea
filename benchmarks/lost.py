"""Whether the matcher's confidence holds on pairs unlike those that it learned from."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import homolog
from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from homolog.arrays import Floats, Pixels
from homolog.images.loading import load_image
from homolog.project import Instance
from homolog.tasks.matching.cloud import flip
from homolog.tasks.matching.measures import f1, link_counts, true_partners

OTHER_OBJECTS = {"wings": "willow-duck", "leaves": "willow-duck", "mouse": "wings", "willow-duck": "wings"}
PAIRS = 12


def _spoilt(
    b: Instance, other: Instance, rng: np.random.Generator
) -> Iterator[tuple[str, Pixels, Floats, list[str]]]:
    pixels, points, names = load_image(b.image), b.points(), np.array(list(b.labels))
    yield "As it is", pixels, points, names.tolist()
    yield "Another object", load_image(other.image), other.points(), []
    yield "Mirrored", *flip(pixels, points), names.tolist()
    for title, order in (
        ("Half, from one side", np.argsort(points @ rng.normal(size=2))),
        ("Half, at random", rng.permutation(len(points))),
    ):
        kept = order[: len(points) // 2]
        yield title, pixels, points[kept], names[kept].tolist()


def run(data: Path) -> list[Table]:
    cells = defaultdict(list)
    for name, stranger in OTHER_OBJECTS.items():
        model = homolog.train(read_split(data / name, "train"), place=False)
        own, others = (list(read_split(data / each, "test").instances.values()) for each in (name, stranger))
        rng, counts, misled = np.random.default_rng(1), defaultdict(list), defaultdict(list)
        for a, b, other in list(zip(own[::-2], own[-2::-2], others[::-1], strict=False))[:PAIRS]:
            for title, pixels, points, names in _spoilt(b, other, rng):
                found, truth = (
                    model.match(a.image, a.points(), pixels, points),
                    true_partners(a.labels, names),
                )
                counts[title].append(link_counts(found.partner, truth))
                misled[title].extend((found.confidence >= 0.8) & (found.partner != truth))
        for title in counts:
            accuracy = "" if title == "Another object" else f" (F1 {f1(counts[title]):.0f})"
            cells[title].append(f"{100 * np.mean(misled[title]):.1f}{accuracy}")
    method = (
        f"The % of A's points whose answer is wrong at a confidence of 0.8 or more, over {PAIRS} pairs of "
        "test images, with the default matcher. The other object is a duck for wings and leaves, "
        "and a wing for the rest."
    )
    rows = [[title, *row] for title, row in cells.items()]
    return [Table("When the matcher is lost", method, ["Image B", *OTHER_OBJECTS], rows)]
