"""Procrustes analysis of a project's specimens, and the principal components of their shapes."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace

import numpy as np

from homolog.arrays import Bools, Complex, Floats
from homolog.checks import checked_switch
from homolog.errors import InputError
from homolog.geometry.curves import resample
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_points, as_positions, centroid_size
from homolog.geometry.procrustes import superimpose
from homolog.geometry.shape_model import ShapeModel, on_both_axes, smooth_covariance
from homolog.learning.progress import finish
from homolog.project import InstanceKey, Project
from homolog.project.anchors import anchored_points
from homolog.project.measures import common_unit
from homolog.tasks.shapes import sliding
from homolog.tasks.shapes.layout import Layout
from homolog.tasks.shapes.specimens import Specimens, analysed_part, gather, named

_PRIOR_SPECIMENS = 4  # what smooth variation is worth, against the specimens' own, in estimating a point
_LINE_POINTS = 400


@dataclass(frozen=True, eq=False)
class ShapeAnalysis:
    """n specimens of k points, with c principal components.

    Attributes
    ----------
    specimens : the image and the instance's name of each row.
    names : the landmarks, then each curve's semilandmarks.
    aligned : (n, k, 2) Procrustes coordinates, centred and of unit centroid size; y is down, as in images.
    mean : (k, 2), also of unit centroid size.
    centroid_sizes : (n,) in `unit`, before sliding. NaN where a specimen has no scale and others do.
    unit : the scale's; "px" without one, and empty where the scale names none.
    distances : (n,) Procrustes distances from the mean: ‖aligned − mean‖.
    scores : (n, c) on the components, in the space tangent to the mean.
    components : (c, k, 2), each of unit length.
    explained : (c,) each component's share of the variance.
    estimated : (n, k) which points were missing.
    reflected : (n,) which specimens were mirrored to match the others.
    notes : what was left out, or needs a look.
    """

    specimens: tuple[InstanceKey, ...] = field(repr=False)
    names: tuple[str, ...]
    aligned: Floats = field(repr=False)
    mean: Floats = field(repr=False)
    centroid_sizes: Floats = field(repr=False)
    unit: str
    distances: Floats = field(repr=False)
    scores: Floats = field(repr=False)
    components: Floats = field(repr=False)
    explained: Floats
    estimated: Bools = field(repr=False)
    reflected: Bools = field(repr=False)
    notes: tuple[str, ...]
    layout: Layout = field(repr=False)

    @property
    def outliers(self) -> Bools:
        """(n,) whose distance is more than 1.5 interquartile ranges above the upper quartile."""
        lower, upper = np.quantile(self.distances, [0.25, 0.75])
        return np.asarray(self.distances > upper + 1.5 * (upper - lower) + 1e-9)

    @property
    def summary(self) -> str:
        landmarks = len(self.layout.landmarks)
        counts = {"landmark": landmarks, "semilandmark": len(self.names) - landmarks}
        points = " and ".join(f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)
        reflected = f", {self.reflected.sum():,} reflected" if self.reflected.any() else ""
        sizes = self.unit or "the scale's unit"
        return f"{len(self.specimens):,} specimens of {points}{reflected}. Sizes are in {sizes}."

    def shape_at(self, component: int, score: float) -> Floats:
        """The (k, 2) shape with this score on one component, counted from 0, and average otherwise."""
        return np.asarray(self.mean + score * self.components[component])


def analyse_shapes(
    project: Project,
    *,
    reflect: bool = False,
    curves: bool = True,
    slide: bool = True,
    predictions: bool | None = None,
) -> ShapeAnalysis:
    """Generalised Procrustes analysis and principal components of the labelled specimens.

    A missing point is estimated from the specimen's other points, by how they vary together.

    Parameters
    ----------
    reflect : mirror the specimens that are mirror images of most, such as left wings among right ones.
    curves : take in the curves, as semilandmarks.
    slide : let semilandmarks slide along their curves, to the least bending energy.
    predictions : take in what a model placed and nobody has checked. By default, only if there are no labels.

    Raises
    ------
    InputError : with fewer than three specimens or points that can be analysed.
    """
    if not isinstance(project, Project):
        raise InputError("analyse_shapes needs a project. Read one with homolog.read_labels(path).")
    for name, value in {
        "reflect": reflect,
        "curves": curves,
        "slide": slide,
        "predictions": predictions,
    }.items():
        checked_switch(value, name)
    project, notes = analysed_part(project, predictions, curves)
    analysis = finish(analysis_steps(project, reflect=reflect, curves=curves, slide=slide))
    return replace(analysis, notes=(*notes, *analysis.notes))


def analysis_steps(
    project: Project, *, reflect: bool = False, curves: bool = True, slide: bool = True
) -> Generator[None, None, ShapeAnalysis]:
    """`analyse_shapes` of the labels, yielding often."""
    instances, layout, shapes, notes = specimens = gather(project, curves)
    yield
    mirrored, estimated = mirror_images(shapes, clearly=not reflect), np.isnan(shapes)
    if mirrored.any() and not reflect:
        notes.append(
            f"Mirror images of the others, which you may want to reflect: {named(instances, mirrored)}."
        )
    reflected = mirrored & reflect
    shapes = flipped(shapes, reflected)
    yield
    if estimated.any():
        shapes = _completed(shapes)
        notes.append(
            f"Missing points were estimated on {named(instances, np.asarray(estimated.any(axis=1)))}."
        )
    notes += _backward_curves(specimens, flipped(shapes, mirrored & ~reflected))
    unit = common_unit(project, [each.image for each in instances])
    sizes = centroid_size(shapes) * unit.per_pixel
    yield
    if slide and layout.curves:
        lines = {name: _lines(specimens, name, shapes, reflected) for name in layout.curves}
        shapes = yield from sliding.slide(shapes, layout, lines)
    mean, aligned = superimposed(shapes)
    if slide:
        notes += sliding.loose_ends(mean, layout)
    scores, components, explained = principal_components(mean, aligned)
    if not len(explained):
        notes.append("All specimens have the same shape, so there are no principal components.")
    return ShapeAnalysis(
        specimens=tuple(each.key for each in instances),
        names=layout.names,
        aligned=as_points(aligned),
        mean=as_points(mean),
        centroid_sizes=sizes,
        unit=unit.unit,
        distances=np.linalg.norm(aligned - mean, axis=1),
        scores=scores,
        components=components,
        explained=explained,
        estimated=estimated,
        reflected=reflected,
        notes=(*unit.notes, *notes),
        layout=layout,
    )


def flipped(shapes: Complex, chosen: Bools) -> Complex:
    return np.where(chosen[:, None], -shapes.conj(), shapes)


def mirror_images(shapes: Complex, *, clearly: bool) -> Bools:
    """The specimens of the rarer hand."""
    mean, poses, *_ = superimpose(
        shapes,
        fit=lambda mean, shapes, _: fit_similarity(mean, shapes, mirror="if better", keep_size=True),
        rounds=3,
    )
    mean = mean.conj() if poses.mirrored.mean() > 0.5 else mean
    return fit_similarity(mean, shapes, mirror="if far better" if clearly else "if better").mirrored


def _completed(shapes: Complex) -> Complex:
    mean, poses, aligned, _ = superimpose(shapes)
    residuals = aligned - mean
    spread = float(np.sqrt(np.nanmean(abs(residuals) ** 2) / 2)) + 1e-4
    prior = on_both_axes(smooth_covariance(mean, (0.5, 1.0), 0.1, spread))
    model = ShapeModel.learned(mean, residuals, prior, _PRIOR_SPECIMENS).with_loose_pose(1.0)
    return np.where(np.isnan(shapes), poses.apply(model.completed(aligned)), shapes)


def _backward_curves(specimens: Specimens, shapes: Complex) -> list[str]:
    """A curve drawn the other way round pairs each semilandmark with the wrong one."""
    layout, notes = specimens.layout, []
    mean = superimpose(shapes, rounds=3).mean if layout.curves else shapes[0]
    for name in layout.curves:
        own = layout.line(name)[layout.line(name) >= len(layout.landmarks)]
        turned = shapes.copy()
        turned[:, own] = shapes[:, own[::-1]]
        backward = fit_similarity(mean, turned).misfit < fit_similarity(mean, shapes).misfit / 4 - 1e-3
        if backward.any():
            notes.append(
                f"“{name}” seems to run backwards on {named(specimens.instances, backward)}. Reverse it."
            )
    return notes


def _lines(specimens: Specimens, name: str, completed: Complex, reflected: Bools) -> Complex:
    """One curve of every specimen, from end to end: as drawn, or else through its estimated points."""
    definition, indices, lines = specimens.layout.curves[name], specimens.layout.line(name), []
    for row, instance in enumerate(specimens.instances):
        if np.isnan(specimens.shapes[row, indices[1]]):
            points = as_points(completed[row, indices])
        else:
            points = anchored_points(instance.curves[name], definition, instance)
            points = np.concatenate([points, points[: int(definition.closed)]])
            points[:, 0] *= -1 if reflected[row] else 1
        lines.append(as_positions(resample(points, _LINE_POINTS)))
    return np.array(lines)


def superimposed(shapes: Complex) -> tuple[Complex, Complex]:
    """At unit centroid size, standing as the specimens usually do or, if they lie any way, as the first."""
    mean, poses, aligned, _ = superimpose(shapes)
    heading = np.mean(poses.turn / abs(poses.turn))
    factor = np.exp(1j * np.angle(heading if abs(heading) > 0.7 else poses.turn[0])) / np.sqrt(len(mean))
    return factor * mean, factor * aligned


def principal_components(mean: Complex, aligned: Complex) -> tuple[Floats, Floats, Floats]:
    """Of the shapes projected orthogonally onto the plane that is tangent to the mean."""
    pole, rows = as_points(mean).ravel(), as_points(aligned).reshape(len(aligned), -1)
    rows = rows - np.outer(rows @ pole, pole)
    rows -= rows.mean(axis=0)
    _, values, axes = np.linalg.svd(rows, full_matrices=False)
    axes = axes[values > 1e-7 * np.sqrt(len(rows))]
    # An axis has no sign of its own; this one is the same on every machine.
    axes *= np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
    variances = values[: len(axes)] ** 2
    return rows @ axes.T, axes.reshape(len(axes), len(mean), 2), variances / variances.sum()
