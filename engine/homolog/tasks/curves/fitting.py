"""Fitting a tracer to the specimens that have curves."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from homolog.arrays import Complex, Floats
from homolog.errors import ImageError, TrainingError
from homolog.geometry.fits import Similarity
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.folds import evenly
from homolog.learning.progress import between, forward
from homolog.project import CurveDefinition, Instance, Keypoint
from homolog.project.curves import has_length
from homolog.settings import Settings
from homolog.tasks.curves.correspondence import corresponding_points
from homolog.tasks.curves.prior import CurvePrior
from homolog.tasks.curves.recipe import CurveRecipe
from homolog.tasks.curves.response import band_filters, fit_response, normals
from homolog.tasks.curves.tracer import Tracer
from homolog.tasks.placing import Placer, learn_placing

MOST_CURVES = 40
_MOST_SPECIMENS = 40
_BANDS = 20  # for each curve and round; the fewer the specimens, the more bands of each
_FEWEST_LANDMARKS = 3  # with fewer, points of the curves are placed as if they were landmarks
_GUIDE_POINTS = 16


@dataclass(frozen=True, eq=False)
class Tracing:
    """A tracer if there were curves to learn, and what could not be learned."""

    tracer: Tracer | None = None
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


def learn_curves(
    instances: Sequence[Instance],
    definitions: Mapping[str, CurveDefinition],
    settings: Settings,
    placer: Placer | None,
) -> Generator[float, None, Tracing]:
    """Learn the curves drawn on `instances`, led by the placer's landmarks. Yields the fraction done."""
    drawn = [
        replace(each, curves={n: c for n, c in each.curves.items() if has_length(c)}) for each in instances
    ]
    chosen = evenly([each for each in drawn if each.curves], _MOST_SPECIMENS)
    if not (chosen and settings.place):
        return Tracing()
    used = {name: each for name, each in definitions.items() if any(name in one.curves for one in chosen)}
    if len(used) > MOST_CURVES:
        return Tracing(
            skipped=(f"Curves were not learned: there are {len(used)}, and the limit is {MOST_CURVES}.",)
        )
    notes = tuple(
        f"“{name}” was not learned. Draw it on more specimens." for name in definitions if name not in used
    )
    landmarks = [
        name for name in (placer.names if placer else ()) if any(name in one.labels for one in chosen)
    ]
    try:
        return Tracing((yield from _fit_tracer(chosen, used, landmarks, settings)), notes)
    except (ImageError, TrainingError) as error:
        return Tracing(skipped=(f"Curves were not learned. {error}",))


def _fit_tracer(
    instances: Sequence[Instance],
    definitions: Mapping[str, CurveDefinition],
    landmarks: Sequence[str],
    settings: Settings,
) -> Generator[float, None, Tracer]:
    shapes, counts = corresponding_points(instances, definitions, landmarks)
    prior, poses = CurvePrior.of(shapes, CurveRecipe())
    closed = np.array([each.closed for each in definitions.values()])
    tracer = Tracer(tuple(definitions), tuple(landmarks), closed, counts, prior, np.zeros(0))
    if len(landmarks) >= _FEWEST_LANDMARKS:
        return replace(tracer, weights=(yield from _fit_responses(tracer, instances, poses, settings.seed)))
    weights = yield from between(0, 0.2, _fit_responses(tracer, instances, poses, settings.seed))
    guide = yield from between(0.2, 1, _fit_guide(tracer, instances, shapes, settings))
    return replace(tracer, weights=weights, guide=guide)


def _fit_responses(
    tracer: Tracer, instances: Sequence[Instance], poses: Similarity, seed: int
) -> Generator[float, None, Floats]:
    """From bands around the true curves, pushed aside smoothly as a guess would be."""
    rng, aligned = np.random.default_rng(seed), tracer.prior.aligned
    recipe, reach, cells = tracer.recipe, tracer.recipe.reach, tracer.recipe.cells
    having = [
        np.flatnonzero(np.isfinite(aligned[:, tracer.points_of(curve)[0]]))
        for curve in range(len(tracer.names))
    ]
    repeats = [
        np.bincount(np.resize(evenly(rows.tolist(), _BANDS), _BANDS), minlength=len(instances))
        for rows in having
    ]
    bands: dict[tuple[float, int], list[tuple[Floats, Floats]]] = {}
    for row, instance in enumerate(instances):
        yield 0.5 * row / len(instances)
        if not any(each[row] for each in repeats):
            continue
        image, pose = Pyramid(open_image(instance.image)), Similarity._make(each[row] for each in poses)
        for curve, closed in enumerate(tracer.closed.tolist()):
            line = aligned[row, tracer.points_of(curve)]
            for cell in cells * min(int(repeats[curve][row]), 6):
                wave = gaussian_filter1d(rng.normal(size=len(line)), 8, mode="wrap" if closed else "reflect")
                offsets, across = (
                    (reach * 1.2 * wave).clip(2 - reach, reach - 2),
                    cell * normals(line, closed),
                )
                filters = band_filters(image, pose, line - offsets * across, across, recipe)
                bands.setdefault((cell, curve), []).append((filters, offsets))
    weights = []
    for done, key in enumerate((cell, curve) for cell in cells for curve in range(len(tracer.names))):
        yield 0.5 + 0.5 * done / (len(cells) * len(tracer.names))
        filters, offsets = map(np.array, zip(*bands.pop(key), strict=True))
        weights.append(fit_response(filters, offsets, recipe))
    return np.reshape(weights, (len(cells), len(tracer.names), *weights[0].shape))


def _fit_guide(
    tracer: Tracer, instances: Sequence[Instance], shapes: Complex, settings: Settings
) -> Generator[float, None, Placer]:
    """A placer of the landmarks and a few points of each curve, named by their index in the prior."""
    indices = list(range(len(tracer.landmarks)))
    for curve, share in enumerate(tracer.counts / tracer.counts.sum()):
        own, closed = tracer.points_of(curve), bool(tracer.closed[curve])
        places = np.linspace(0, len(own) - 1, max(round(_GUIDE_POINTS * share), 3), endpoint=not closed)
        indices += own[places.round().astype(int)].tolist()
    stand_ins = [
        Instance(
            each.key, {str(i): Keypoint(row[i].real, row[i].imag) for i in indices if np.isfinite(row[i])}
        )
        for each, row in zip(instances, shapes.tolist(), strict=True)
    ]
    placing = yield from forward(
        learn_placing(stand_ins, list(map(str, indices)), settings), lambda each: each.fraction
    )
    if placing.placer is None:
        raise TrainingError(placing.reason)
    return placing.placer
