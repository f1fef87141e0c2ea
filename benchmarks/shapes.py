"""Shape analysis beside ktch, and how well curves are traced. `pip install ktch` adds the peer."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.spatial.distance import cdist

import homolog
from benchmarks.common import Table
from homolog.arrays import Floats
from homolog.geometry.curves import resample
from homolog.geometry.positions import as_positions
from homolog.project import Instance, InstanceKey, Keypoint, Project
from homolog.tasks.shapes import ShapeAnalysis
from homolog.tasks.shapes.sliding import ROUNDS

SPECIMENS, LANDMARKS = 5_000, 30
NOT_FOUND = 25.0  # % of the box

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, str]:
    start = time.process_time()
    return work(), f"{time.process_time() - start:.2f}"


def synthetic(missing: float = 0.0) -> Project:
    """Shapes that vary along three axes and by noise, at any angle and size."""
    rng = np.random.default_rng(0)
    base, *axes = as_positions(rng.normal(size=(4, LANDMARKS, 2)))
    shapes = base + rng.normal(0, [0.1, 0.06, 0.03], (SPECIMENS, 3)) @ axes
    shapes += as_positions(rng.normal(0, 0.01, (SPECIMENS, LANDMARKS, 2)))
    shapes *= rng.uniform(50, 100, (SPECIMENS, 1)) * np.exp(2j * np.pi * rng.random((SPECIMENS, 1)))
    names, instances = tuple(map(str, range(LANDMARKS))), {}
    for row, shape in enumerate(shapes.tolist()):
        labels = {
            n: Keypoint(z.real, z.imag) for n, z in zip(names, shape, strict=True) if rng.random() >= missing
        }
        key = InstanceKey(f"/specimens/{row}.png")
        instances[key] = Instance(key, labels)
    return Project(instances, names=names)


def by_ktch(points: Floats, analysis: ShapeAnalysis) -> tuple[Floats, Floats]:
    """Distances from the mean, and the first three components' scores."""
    from ktch.landmark import GeneralizedProcrustesAnalysis
    from sklearn.decomposition import PCA

    sliders = analysis.layout.sliders
    peer = GeneralizedProcrustesAnalysis(**({"curves": sliders, "max_iter": ROUNDS} if len(sliders) else {}))
    aligned = peer.fit_transform(points.reshape(len(points), -1))
    aligned /= np.linalg.norm(aligned, axis=1, keepdims=True)
    return np.linalg.norm(aligned - peer.mu_.ravel(), axis=1), PCA(3).fit_transform(aligned)


def compared(title: str, project: Project, curves: bool = True) -> list[str]:
    analyse = homolog.analyse_shapes
    analysis, ours = timed(lambda: analyse(project, curves=curves))
    if analysis.estimated.any() or not find_spec("ktch"):
        return [title, ours, "", "", ""]
    points = analysis.layout.points([project.instances[key] for key in analysis.specimens])
    (distances, scores), theirs = timed(lambda: by_ktch(points, analysis))
    least = min(abs(np.corrcoef(scores[:, axis], analysis.scores[:, axis])[0, 1]) for axis in range(3))
    return [title, ours, theirs, f"{abs(distances - analysis.distances).max():.0e}", f"{least:.5f}"]


def labelled(folder: Path, split: str) -> Project:
    """One split, with the curves of its own images."""
    keys = homolog.read_labels(folder / f"{split}.csv").instances
    project = homolog.read_labels(folder / f"{split}.csv", curves=folder / "curves.csv")
    return replace(project, instances={key: project.instances[key] for key in keys}, pairs=())


def analysis_table(data: Path) -> Table:
    leaves = labelled(data / "leaves", "test")
    leaves = replace(leaves, curves={n: replace(each, start="petiole") for n, each in leaves.curves.items()})
    off_veins = tuple(name for name in leaves.names if not name.endswith("_base"))
    rows = [
        compared("106 leaves, 22 landmarks", leaves, curves=False),
        compared("The same, with three sliding veins", leaves),
        compared("The same, without the 9 landmarks that lie on the veins", replace(leaves, names=off_veins)),
        compared(f"{SPECIMENS:,} synthetic specimens, {LANDMARKS} landmarks", synthetic()),
        compared("The same, with 5% of the points missing", synthetic(0.05)),
    ]
    method = (
        "Procrustes analysis and principal components, in seconds of CPU time on one thread, beside ktch "
        "with scikit-learn's PCA. ktch neither projects onto the tangent space nor estimates points."
    )
    columns = (
        "Specimens",
        "Homolog",
        "ktch",
        "Largest difference in distance",
        "Least correlation, PC1 to PC3",
    )
    return Table("Shape analysis", method, columns, rows)


def curve_errors(
    folder: Path, limit: int | None, landmarks: bool = True, features: str = "sift"
) -> list[str]:
    project, errors = labelled(folder, "train"), []
    if not landmarks:
        bare = {key: replace(each, labels={}) for key, each in project.instances.items()}
        free = {name: replace(each, start=None, end=None) for name, each in project.curves.items()}
        project = replace(project, instances=bare, names=(), curves=free)
    model = homolog.train(project, features=features)
    for truth in list(labelled(folder, "test").instances.values())[:limit]:
        found, size = model.place(truth.image).curves, np.ptp(truth.points(), axis=0).max()
        for name, curve in truth.curves.items():
            if name not in found:
                errors.append(NOT_FOUND)
                continue
            apart = cdist(resample(found[name], 400), resample(np.array(curve.points), 400))
            errors.append(50 * (apart.min(axis=0).mean() + apart.min(axis=1).mean()) / size)
    return [f"{np.mean(errors):.2f}", f"{np.median(errors):.2f}"]


def curves_table(data: Path) -> Table:
    rows = [
        ("leaves", *curve_errors(data / "leaves", None)),
        (
            "leaves, first 30, trained on the curves alone",
            *curve_errors(data / "leaves", 30, landmarks=False),
        ),
        ("trilobite-heads, first 30, DINOv2", *curve_errors(data / "trilobite-heads", 30, features="dinov2")),
    ]
    method = (
        "Trained on 20 images, and traced on bare test images. The mean distance between the true and the "
        "found curve, both ways, in % of the longer side of the landmarks' box."
    )
    return Table("Curves", method, ("Set", "Mean", "Median"), rows)


def run(data: Path) -> list[Table]:
    return [analysis_table(data), curves_table(data)]
