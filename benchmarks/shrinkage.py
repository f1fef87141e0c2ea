"""How much of the differences between specimens placing keeps, and what the shape prior takes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from benchmarks.placers import fit_placer
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points
from homolog.learning.progress import finish
from homolog.project.positions import shapes_of
from homolog.tasks.placing import Placer

SETS = ("leaves", "butterflies", "openfield", "trilobite-heads", "wings")
TESTED, COMPONENTS = 60, 3
SHARES = {"As learned": 1.0, "Half": 0.5, "A quarter": 0.25, "Almost none": 0.05}


def kept(found: Positions, true: Positions) -> float:
    """The slope of the found on the true scores, over the first principal components of the true shapes."""
    shapes = np.stack([found, true])
    shapes = shapes - shapes.mean(axis=2, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=2, keepdims=True)
    mean = np.linalg.svd(shapes[1], full_matrices=False)[2][0]
    shapes *= np.exp(-1j * np.angle(shapes @ mean.conj()))[..., None]
    rows = as_points(shapes - shapes.mean(axis=1, keepdims=True)).reshape(2, len(true), -1)
    found_scores, true_scores = rows @ np.linalg.svd(rows[1], full_matrices=False)[2][:COMPONENTS].T
    return float(np.sum(found_scores * true_scores) / np.sum(true_scores**2))


def with_prior(placer: Placer, share: float) -> Placer:
    scoring = placer.localiser.scoring
    localiser = replace(placer.localiser, scoring=replace(scoring, shape=share * scoring.shape))
    return replace(placer, localiser=localiser)


def measure(folder: Path) -> list[tuple[float, float]]:
    """`kept` and PCK under each share of the shape's weight."""
    taught, tested = (list(read_split(folder, each).instances.values()) for each in ("train", "test"))
    placer = finish(fit_placer(taught[:20]))
    true, found = shapes_of(tested[:TESTED], placer.names), []
    for instance in tested[:TESTED]:
        evidence = placer.analyse(instance.image)
        others = (replace(evidence, placer=with_prior(placer, share)) for share in SHARES.values())
        found.append([each.refined(each.query.fixed)[1].positions for each in others])
    whole, lengths = np.isfinite(true).all(axis=1), np.ptp(as_points(true), axis=1).max(axis=1, keepdims=True)
    return [
        (kept(own[whole], true[whole]), 100 * np.mean((np.abs(own - true) <= 0.05 * lengths)[whole]))
        for own in np.swapaxes(found, 0, 1)
    ]


def run(data: Path) -> list[Table]:
    results = {name: measure(data / name) for name in SETS}
    results["Mean"] = np.mean(list(results.values()), axis=0)
    rows = [[name, *(f"{slope:.2f}; {pck:.1f}" for slope, pck in own)] for name, own in results.items()]
    method = (
        f"Kept, and PCK, on {TESTED} test images from 20 labelled ones, under shares of the shape's learned "
        f"weight. Kept is the slope of found on true scores over the true PC1 to PC{COMPONENTS}."
    )
    return [Table("What the shape prior takes", method, ["Set", *SHARES], rows)]
