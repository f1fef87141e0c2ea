"""Fitting a tracer to the specimens that have curves."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from homolog.arrays import Bools, Complex, Floats
from homolog.errors import ImageError, TrainingError
from homolog.geometry.curves import normals
from homolog.geometry.fits import Similarity
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.folds import evenly, make_folds
from homolog.learning.progress import between, forward
from homolog.project import CurveDefinition, Instance, Keypoint
from homolog.project.curves import has_length
from homolog.settings import Settings
from homolog.tasks.curves.correspondence import corresponding_points
from homolog.tasks.curves.prior import CurvePrior
from homolog.tasks.curves.recipe import CurveRecipe
from homolog.tasks.curves.response import band_filters, fit_response
from homolog.tasks.curves.tracer import Tracer
from homolog.tasks.curves.validation import (
    CurveTrial,
    HeldOutCurves,
    own_curves,
    placements_of,
    validate_steps,
)
from homolog.tasks.placing import Placer, Placing, learn_placing
from homolog.tasks.placing.records import HeldOut

MOST_CURVES = 40
_MOST_SPECIMENS = 40
_BANDS = 20  # for each curve and round; the fewer the specimens, the more bands of each
_FEWEST_LANDMARKS = 3  # with fewer, points of the curves are placed as if they were landmarks
_GUIDE_POINTS = 16
_FOLDS, _MOST_TRIALS = 3, 24


@dataclass(frozen=True, eq=False)
class Tracing:
    """A tracer if there were curves to learn, and what could not be learned."""

    tracer: Tracer | None = None
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    trials: tuple[CurveTrial, ...] = ()
    held_out: HeldOutCurves = field(default_factory=dict)

    def validated(self, landmarks: HeldOut | None) -> Generator[float, None, "Tracing"]:
        """Measured from a placer's held-out landmarks, and so due again when another takes its place."""
        if self.tracer is None:
            return self
        tracer, held_out = yield from validate_steps(self.tracer, self.trials, landmarks)
        return replace(self, tracer=tracer, held_out=held_out)


def learn_curves(
    instances: Sequence[Instance],
    definitions: Mapping[str, CurveDefinition],
    settings: Settings,
    placer: Placer | None,
    held_out: HeldOut | None = None,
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
        tracer, trials = yield from between(0, 0.8, _fit_tracer(chosen, used, landmarks, settings))
        return (yield from between(0.8, 1, Tracing(tracer, notes, trials=trials).validated(held_out)))
    except (ImageError, TrainingError) as error:
        return Tracing(skipped=(f"Curves were not learned. {error}",))


def _fit_tracer(
    instances: Sequence[Instance],
    definitions: Mapping[str, CurveDefinition],
    landmarks: Sequence[str],
    settings: Settings,
) -> Generator[float, None, tuple[Tracer, tuple[CurveTrial, ...]]]:
    shapes, counts = corresponding_points(instances, definitions, landmarks)
    recipe = CurveRecipe(tolerance=settings.tolerance, tolerance_px=settings.tolerance_px)
    prior, poses = CurvePrior.of(shapes, recipe)
    closed = np.array([each.closed for each in definitions.values()])
    tracer = Tracer(tuple(definitions), tuple(landmarks), closed, counts, prior, np.zeros(0))
    drawn = [own_curves(each, definitions) for each in instances]
    subsets, is_led = _subsets(instances, shapes, drawn), len(landmarks) >= _FEWEST_LANDMARKS
    responses = _fit_responses(tracer, instances, poses, settings.seed, subsets)
    weights, *others = yield from between(0, 1 if is_led else 0.3, responses)
    guide = (
        Placing() if is_led else (yield from between(0.3, 1, _fit_guide(tracer, instances, shapes, settings)))
    )
    guided, trials = placements_of(guide.held_out), []
    for taught, own in zip(subsets, others, strict=True):
        unaware = replace(tracer, prior=CurvePrior(prior.aligned[taught], prior.recipe), weights=own)
        trials += [
            CurveTrial(each, lines, unaware, guided.get(each.key))
            for each, lines, is_taught in zip(instances, drawn, taught, strict=True)
            if lines and not is_taught and (is_led or each.key in guided)
        ]
    return replace(tracer, weights=weights, guide=guide.placer), tuple(evenly(trials, _MOST_TRIALS))


def _subsets(instances: Sequence[Instance], shapes: Complex, drawn: Sequence[object]) -> list[Bools]:
    """What each fold leaves to learn from, if that has every point, and the fold something to judge by."""
    images = [each.image for each in instances]
    judges = [image for image, lines in zip(images, drawn, strict=True) if lines]
    fold_of = dict(zip(judges, make_folds(judges, most=_FOLDS).tolist(), strict=True)) if judges else {}
    subsets = (
        np.array([fold_of.get(each) != fold for each in images]) for fold in sorted({*fold_of.values()})
    )
    return [taught for taught in subsets if np.isfinite(shapes[taught]).any(axis=0).all()]


def _fit_responses(
    tracer: Tracer, instances: Sequence[Instance], poses: Similarity, seed: int, subsets: Sequence[Bools]
) -> Generator[float, None, list[Floats]]:
    """From bands around the true curves, pushed aside smoothly as a guess would be.

    The first weights are those of all the specimens, and the others those of each subset.
    """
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
    bands: dict[tuple[float, int], list[tuple[Floats, Floats, int]]] = {}
    for row, instance in enumerate(instances):
        yield 0.25 * row / len(instances)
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
                bands.setdefault((cell, curve), []).append((filters, offsets, row))
    weights = []
    for done, key in enumerate((cell, curve) for cell in cells for curve in range(len(tracer.names))):
        filters, offsets, sources = map(np.array, zip(*bands.pop(key), strict=True))
        for taught in (slice(None), *(each[sources] for each in subsets)):
            yield 0.25 + 0.75 * done / (len(cells) * len(tracer.names))
            weights.append(fit_response(filters[taught], offsets[taught], recipe))
    by_subset = np.reshape(weights, (len(cells), len(tracer.names), -1, *weights[0].shape))
    return [by_subset[:, :, index].copy() for index in range(len(subsets) + 1)]


def _fit_guide(
    tracer: Tracer, instances: Sequence[Instance], shapes: Complex, settings: Settings
) -> Generator[float, None, Placing]:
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
    return placing
