"""Fits the weights of registration's `aligned` and confidence, and checks them on held-out sets.

Only training splits are read. Their pairs are also turned, zoomed, mirrored and shrunk, single images are
given a made-up second sensor, and different scenes or textures are paired as unrelated.
"""

import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import homolog
from benchmarks.common import Table
from homolog.arrays import Floats, Pixels
from homolog.images.loading import load_image
from homolog.learning.calibration import chance, fit_logistic
from homolog.tasks.registration import confidence, register

PAIRED = ("retina", "oxford", "histology")
SPECIMENS = ("wings", "cephalograms", "willow-face", "trilobite-heads")
SINGLE = ("cephalograms", "mouse", "willow-car", "willow-duck", "trilobite-heads", "buffy", "leaves")
ALIGNED_WITHIN = 0.02  # the median error, as a share of the size


class Case(NamedTuple):
    a: Pixels
    points_a: Floats
    b: Pixels
    points_b: Floats  # NaN if the images are unrelated


class Outcome(NamedTuple):
    group: str
    kind: str
    pair_cues: Floats
    point_cues: Floats
    errors: Floats  # as shares of the size of B


def labelled_pairs(folder: Path, split: str = "train") -> Iterator[tuple[str, Floats, str, Floats]]:
    project = homolog.read_labels(folder / f"{split}.csv", pairs=folder / f"{split}-pairs.csv")
    for pair in project.pairs:
        a, b = (
            np.array([project.instances[key].labels[name][:2] for name in project.links(pair)])
            for key in (pair.a, pair.b)
        )
        yield pair.a.image, a, pair.b.image, b


def real_cases(folder: Path, most: int) -> list[Case]:
    pairs = list(labelled_pairs(folder))
    pairs = pairs[:: max(len(pairs) // most, 1)][:most]
    return [Case(load_image(a), here[:40], load_image(b), there[:40]) for a, here, b, there in pairs]


def moved(case: Case, rng: np.random.Generator) -> Case:
    """B turned, zoomed, shifted and perhaps mirrored."""
    size = np.array(case.b.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(
        tuple(size / 2), rng.choice([10, 180]) * rng.uniform(-1, 1), rng.uniform(0.7, 1.4)
    )
    matrix[:, 2] += size * rng.uniform(-0.15, 0.15, 2)
    if rng.random() < 0.3:
        matrix[0] = [0, 0, size[0] - 1] - matrix[0]
    points = case.points_b @ matrix[:, :2].T + matrix[:, 2]
    return case._replace(b=cv2.warpAffine(case.b, matrix, tuple(size)), points_b=points)


def shrunk(case: Case, side: float) -> Case:
    zoom = side / max(case.b.shape)
    a, b = (
        cv2.resize(each, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for each in (case.a, case.b)
    )
    return Case(a, (case.points_a + 0.5) * zoom - 0.5, b, (case.points_b + 0.5) * zoom - 0.5)


def other_sensor(pixels: Pixels, rng: np.random.Generator) -> Case:
    """B is A bent and blurred, with its tones shuffled, and speckled."""
    a = shrunk(Case(pixels, np.zeros((1, 2)), pixels, np.zeros((1, 2))), 600).a
    shape, harshness = a.shape[:2], rng.uniform(0.5, 2)

    def noise(width: float) -> Floats:
        field = cv2.GaussianBlur(rng.normal(size=shape).astype(np.float32), (0, 0), width)
        return np.asarray(field / field.std())

    grey = cv2.GaussianBlur(a @ rng.dirichlet([1, 1, 1]), (0, 0), 1 + harshness)
    grey = np.interp(grey, np.quantile(grey, np.linspace(0, 1, 5)), 40 + 40 * rng.permutation(5))
    grey = grey * (1 + 0.2 * noise(60)) * (1 + 0.2 * harshness * noise(0.7)) + 14 * harshness * noise(4)
    lookup = np.indices(shape[::-1], np.float32).T + 2.5 * np.dstack([noise(90), noise(90)])
    b = cv2.remap(grey, lookup, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT).clip(0, 255)
    points = (rng.uniform(0.1, 0.9, (30, 2)) * shape[::-1]).astype(int)
    return Case(a, lookup[points[:, 1], points[:, 0]], np.dstack([b.astype(np.uint8)] * 3), 1.0 * points)


def unrelated_textures(tissue: Case, rng: np.random.Generator) -> Iterator[Case]:
    """Where all is detail, some patches always agree by chance: two parts of one tissue, and two noises."""
    points = rng.uniform(20, 120, (20, 2))
    for side in (140, 180, 220, 260, 300, 340):
        y, x = np.array(tissue.a.shape[:2]) // 2 + rng.integers(-20, 20, 2)
        rows = slice(y - side // 2, y + side // 2)
        yield Case(
            tissue.a[rows, x - side : x], points, tissue.b[rows, x + 60 : x + 60 + side], points * np.nan
        )
        for zoom in (1, 2.5):
            noise = cv2.GaussianBlur(rng.normal(size=(side, side, 2)), (0, 0), rng.uniform(1, 3))
            a, b = np.moveaxis(cv2.resize(128 + 40 * noise / noise.std(), None, fx=zoom, fy=zoom), 2, 0)
            yield Case(
                a.clip(0, 255).astype(np.uint8), points, b.clip(0, 255).astype(np.uint8), points * np.nan
            )


def cell_fields(rng: np.random.Generator, kept: float) -> Case:
    """Two fields of nuclei, of which a share is the same in both. Any nucleus looks like any other."""
    side, radius = int(rng.uniform(220, 700)), rng.uniform(3, 8)
    count = int(rng.uniform(0.05, 0.35) * side**2 / (np.pi * radius**2))
    cells = rng.random((2, count, 6)) * [side, side, radius, radius, 180, 170] + [
        0,
        0,
        radius / 2,
        radius / 2,
        0,
        70,
    ]
    cells[1, : int(kept * count)] = cells[0, : int(kept * count)]
    images = []
    for field in cells:
        image = np.zeros((side, side), np.uint8)
        for x, y, *axes, angle, brightness in field.astype(int).tolist():
            cv2.ellipse(image, (x, y), axes, angle, 0, 360, (brightness,), -1, cv2.LINE_AA)
        noise = rng.normal(10, rng.uniform(0, 5), image.shape)
        images.append(load_image((cv2.GaussianBlur(image, (0, 0), 1) + noise).clip(0, 255).astype(np.uint8)))
    points = rng.uniform(0.2, 0.8, (20, 2)) * side
    return Case(images[0], points, images[1], points if kept else points * np.nan)


def cases(data: Path) -> Iterator[tuple[str, str, Case]]:
    """The set that each case comes from, its kind, and the case."""
    rng, firsts = np.random.default_rng(0), {}
    for name in (*PAIRED, *SINGLE):
        related = real_cases(data / name, 4 if name in PAIRED else 2)
        related = related if name in PAIRED else [other_sensor(case.a, rng) for case in related]
        firsts[name] = related[0]
        for case in related:
            yield from ((name, "related", case), (name, "related", moved(case, rng)))
            yield name, "related", shrunk(case, rng.uniform(80, 300))
        if name == "retina":  # different eyes are alike in all but their detail
            for one, other in combinations(related, 2):
                case = Case(one.a, one.points_a, other.b, one.points_a * np.nan)
                yield from (
                    (name, "unrelated", case),
                    (name, "unrelated", shrunk(case, rng.uniform(80, 300))),
                )
    for index, (name, other) in enumerate(combinations(firsts, 2)):
        a, b = shrunk(firsts[name], 600), shrunk(firsts[other], 600)
        case = Case(a.a, a.points_a, (b.a, b.b)[index % 2], a.points_a * np.nan)
        yield name, "unrelated", shrunk(case, rng.uniform(60, 300)) if index % 3 else case
    for name in SPECIMENS:
        for index, case in enumerate(real_cases(data / name, 4)):
            yield name, "guided" if index % 2 else "specimens", case
    for index, case in enumerate(unrelated_textures(firsts["histology"], rng)):
        yield f"textures {index % 3}", "unrelated", case
    for index, kept in enumerate([0, 0, 0.5, 0, 0, 0.8] * 6):
        case = cell_fields(rng, kept)
        yield f"cells {index // 12}", *(("related", moved(case, rng)) if kept else ("unrelated", case))


def outcome(group: str, kind: str, case: Case) -> Outcome:
    given = 4 if kind == "guided" else 0
    found = register(case.a, case.b, (case.points_a[:given], case.points_b[:given]))
    points, true = case.points_a[given:], case.points_b[given:]
    placed, cues = found.evidence(points)
    shown = ((placed > 0) & (placed < case.b.shape[1::-1])).all(axis=1)
    errors = np.nan_to_num(np.linalg.norm(placed - true, axis=1) / max(case.b.shape), nan=1)
    return Outcome(group, kind, found.pair_cues, cues[shown], errors[shown])


def is_aligned(each: Outcome) -> bool:
    return len(each.errors) > 0 and bool(np.median(each.errors) < ALIGNED_WITHIN)


def with_trust(each: Outcome, pair_weights: Floats) -> Floats:
    cues = each.point_cues.copy()
    cues[:, 1] = chance(each.pair_cues, pair_weights)
    return cues


def fit(outcomes: list[Outcome]) -> tuple[Floats, Floats]:
    """Different specimens are neither related nor unrelated, so they teach only the points' weights."""
    pairs = [each for each in outcomes if each.kind in ("related", "unrelated")]
    cues, right = np.array([each.pair_cues for each in pairs]), np.array(list(map(is_aligned, pairs)))
    pair_weights = fit_logistic(
        cues, right, np.zeros(cues.shape[1]), np.r_[0.001, np.full(cues.shape[1] - 1, 0.1)]
    )
    cues = np.concatenate([with_trust(each, pair_weights) for each in outcomes])
    right = np.concatenate([each.errors < confidence.TOLERANCE for each in outcomes])
    return pair_weights, fit_logistic(cues, right, np.zeros(cues.shape[1]), 0.3)


def report(outcomes: list[Outcome]) -> list[Table]:
    verdicts, claims = [], []
    for group in {each.group for each in outcomes}:
        pair_weights, point_weights = fit([each for each in outcomes if each.group != group])
        for each in (each for each in outcomes if each.group == group):
            truth = each.kind if each.kind != "related" else "right" if is_aligned(each) else "wrong"
            verdicts.append((truth, chance(each.pair_cues, pair_weights) > confidence.TRUSTED))
            said = chance(with_trust(each, pair_weights), point_weights)
            claims += zip(said, each.errors < confidence.TOLERANCE, strict=True)
    titles = {"right": "Related, warp right", "wrong": "Related, warp wrong", "unrelated": "Unrelated"}
    pairs = [
        [title, sum(truth == key for truth, _ in verdicts), verdicts.count((key, True))]
        for key, title in titles.items()
    ]
    said, right = np.array(claims).T
    points = []
    for low, high in ((0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1)):
        rows = (said >= low) & (said <= high)
        points.append(
            [f"{low} to {high}", rows.sum(), f"{said[rows].mean():.0%}", f"{right[rows].mean():.0%}"]
        )
    method = "Each set is judged with weights fitted to the other sets."
    return [
        Table("Pairs reported as aligned", method, ["Pairs", "Count", "Reported as aligned"], pairs),
        Table(
            "Confidence of a transferred point", method, ["Confidence", "Points", "Claimed", "Right"], points
        ),
    ]


def run(data: Path) -> list[Table]:
    return report([outcome(*each) for each in cases(data)])


if __name__ == "__main__":
    for name, weights in zip(
        ("PAIR", "POINT"), fit([outcome(*each) for each in cases(Path(sys.argv[1]))]), strict=True
    ):
        print(f"{name}_WEIGHTS = np.array({weights.round(2).tolist()})")
