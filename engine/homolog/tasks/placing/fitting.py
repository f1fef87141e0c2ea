"""Fitting the detectors and the refiners: the evidence that the learners then weigh."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from homolog.arrays import Floats
from homolog.features import Features
from homolog.learning.folds import evenly
from homolog.learning.progress import between, yielding
from homolog.structured.ridge.path import blocks
from homolog.tasks.placing import refiner
from homolog.tasks.placing.calibration import Calibration
from homolog.tasks.placing.decoding import Scoring
from homolog.tasks.placing.detector import Detector, Samples, fit_detector
from homolog.tasks.placing.examples import Reader
from homolog.tasks.placing.localiser import CLOSE_LAYERS, Localiser
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.projection import fit_projection, scatters
from homolog.tasks.placing.spotter import Spotter
from homolog.tasks.placing.spotter_fitting import fit_spotters
from homolog.tasks.placing.training_recipe import DetectorRecipe, TrainingRecipe
from homolog.tasks.placing.training_set import TrainingSet


def fit_evidence(
    training: TrainingSet, features: Features, mirror: bool, held_out: int = 0, like: Placer | None = None
) -> Generator[float, None, list[Placer]]:
    """An untrained placer, then one for each of the first `held_out` folds that has not seen that fold.

    With `like`, that placer's projections are kept, and so are its detectors for the search.
    """
    recipe, plan, poses, count = training.recipe, training.plan, training.poses, len(training.names)
    readers = [Reader(each, training.frame, features, recipe, plan) for each in training.lessons]
    names = [layer.name for layer in recipe.views.layers if layer.bins or features.backbone]
    if "centres" in names and np.median(poses.seen[:, 2]) > -np.log(recipe.search.roomy) / 2:
        names.remove("centres")
    spotters: Sequence[Spotter | None] = [like.localiser.spotter if like else None] * (1 + held_out)
    if training.is_upright and not like:
        names = [name for name in names if name in CLOSE_LAYERS]
        spotters = yield from yielding(0.0, fit_spotters(training, held_out))
    fitted: dict[str, list[Detector]] = {}
    if like:
        fitted = {
            name: [each] for name, each in like.localiser.detectors.items() if name in ("centres", "search")
        }
        names = [name for name in like.localiser.detectors if name not in fitted]
    loosest = np.sqrt(np.percentile(training.shape.covariance.diagonal(), 90))
    reach = max(plan.least_place_reach, plan.place_reach * loosest)
    reach /= (training.frame[2:] - training.frame[:2]).max()
    growth = np.clip((len(training.examples) / plan.sampling.views) ** plan.growth, 1, plan.most_growth)
    reading = 0.85 if features.backbone else 0.35
    views = yield from between(0, reading, _read(training, readers, names))
    for index, name in enumerate(names):
        known = like.localiser.detectors[name].projection if like else None
        own_reach = reach if recipe.views.layer(name).located else None
        own = replace(plan.detector(name), centres=int(plan.detector(name).centres * growth))
        steps = _fit_detectors(views.pop(name), own, own_reach, plan, held_out, known)
        start, share = reading + (0.95 - reading) * index / len(names), (0.95 - reading) / len(names)
        fitted[name] = yield from between(start, start + share, steps, 8 * (1 + held_out))
    sizes = refiner.resolutions(float(np.exp(np.median(poses.seen[:, 1]))), plan.filters)
    sizes = [each.resolution for each in like.refiners] if like else sizes
    filters = yield from between(0.95, 1, _fit_filters(training, readers, sizes, held_out))
    shares = {name: dict(plan.learners.usual_shares)[name] for name in CLOSE_LAYERS if name in fitted}
    placers, scoring = [], Scoring.untrained(shares, count, recipe.decoding)
    if training.twins and not training.folds:
        scoring = replace(scoring, shape=plan.learners.twin_shape)
    for index in range(1 + held_out):
        seen = training.without_fold(index - 1) if index else training
        detectors = {name: each[index] for name, each in fitted.items()}
        ranges = seen.poses if len(seen.examples) > 3 else poses
        localiser = Localiser(
            seen.shape,
            ranges,
            training.frame,
            detectors,
            features,
            recipe,
            scoring,
            mirror,
            sides=training.sides,
            spotter=spotters[index],
        )
        refiners = tuple(
            refiner.Refiner(size, each[index], np.ones(count), recipe.refining)
            for size, each in zip(sizes, filters, strict=True)
        )
        placers.append(
            Placer(
                training.names,
                localiser,
                refiners,
                Calibration.usual(count, plan.confidence),
                guesses=seen.guesses,
            )
        )
    return placers


def _read(
    training: TrainingSet, readers: Sequence[Reader], names: Sequence[str]
) -> Generator[float, None, dict[str, list[tuple[Samples, int]]]]:
    """For each detector, the samples of every view and their fold."""
    views: dict[str, list[tuple[Samples, int]]] = {name: [] for name in names}
    any_angle, plan, sampling = training.poses.angles() is None, training.plan, training.plan.sampling
    lessons = training.lessons
    cells = int(
        min(sampling.cells * np.clip(len(training.names) / 12, 1, 2), sampling.most_cells / len(lessons))
    )
    projected = set(evenly(range(len(lessons)), sampling.most_projected))
    teachers = np.sum([each.is_decided for each in lessons if each.part is None], axis=0)
    for index, (example, reader) in enumerate(zip(lessons, readers, strict=True)):
        # A landmark that was added late has few images, and so needs more views of each.
        shared_by = int(teachers[example.is_decided].min())
        plain = min(sampling.most_views, -(-sampling.views // shared_by))
        tokens = min(sampling.most_token_views, -(-sampling.token_views // shared_by))
        counts = {"tokens": tokens, "overview": max(tokens - 1, 1) + any_angle}
        for name in names:
            for view in range(counts.get(name, plain) if example.part is None else 1):
                count = cells * (2 * training.recipe.views.layer(name).split if name in counts else 1)
                samples = reader.samples(name, view, plan.detector(name).width, count, any_angle)
                views[name].append(
                    (samples if index in projected else samples._replace(places=None), example.fold)
                )
                yield index / len(readers)
        reader.close()
    return views


def _fit_detectors(
    views: Sequence[tuple[Samples, int]],
    recipe: DetectorRecipe,
    reach: float | None,
    plan: TrainingRecipe,
    held_out: int,
    projection: Floats | None,
) -> Generator[None, None, list[Detector]]:
    """The detector, and a quicker one without each held-out fold, which a shared projection would flatter."""
    detectors, rng, keypoints = [], np.random.default_rng(plan.seed), views[0][0].closeness.shape[1]
    least, most = recipe.centres, recipe.centres * np.clip(keypoints / 12, 1, 2)
    parts = {}
    placed = [(each, fold) for each, fold in views if each.places is not None]
    for part in sorted({fold for _, fold in placed}) if projection is None else ():
        parts[part] = scatters([each for each, fold in placed if fold == part], reach is not None)
        yield
    for unseen in range(-1, held_out):
        samples = [each for each, fold in views if fold != unseen]
        recipe = replace(recipe, centres=int(most if unseen < 0 else max(most / 1.5, least)))
        if plan.regularisation is not None:
            recipe = replace(recipe, ridge=plan.regularisation * sum(len(s.closeness) for s in samples))
        seen = [each for fold, each in parts.items() if fold != unseen]
        own = fit_projection(seen, recipe, reach) if projection is None else projection
        detectors.append((yield from fit_detector(samples, recipe, own, rng)))
    return detectors


def _fit_filters(
    training: TrainingSet, readers: Sequence[Reader], sizes: Sequence[float], held_out: int
) -> Generator[None, None, list[Floats]]:
    """`refiner.fit_filters` for each resolution. A few keypoints at a time bound the memory."""
    window, recipe, fitted = training.recipe.refining, training.plan.filters, []
    labelled, folds = len(training.examples) + len(training.twins), [each.fold for each in training.lessons]
    turns = [refiner.training_turns(labelled, recipe)] * labelled + [(1,)] * len(training.guesses)
    for size in sizes:
        parts = []
        for chosen in blocks(np.arange(len(training.names)), 32):
            rows = (reader.patches(size, chosen, own) for reader, own in zip(readers, turns, strict=True))
            parts.append((yield from refiner.fit_filters(rows, folds, held_out, window, recipe)))
        fitted.append(np.concatenate(parts, axis=1))
    return fitted
