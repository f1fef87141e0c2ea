"""Fitting a placer to labelled instances."""

from collections.abc import Generator, Sequence

import numpy as np

from homolog.arrays import Floats
from homolog.features import BUILT_IN, Features
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points, as_positions
from homolog.images.loading import image_size
from homolog.learning.folds import make_folds
from homolog.learning.progress import between, yielding
from homolog.project import Instance
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing import views
from homolog.tasks.placing.alignment import align, find_mirrored, mirror
from homolog.tasks.placing.detector import DetectorOptions, fit_detector
from homolog.tasks.placing.examples import LabelledObject, TrainingViews, read_views
from homolog.tasks.placing.localiser import Localiser
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.poses import WHOLE_CIRCLE, PoseRange
from homolog.tasks.placing.refiner import Refiner, fit_filters
from homolog.tasks.placing.selection import select
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.validation import Fold, validate

CENTRES_PER_KEYPOINT = 60
VIEWS = 60  # in all; the fewer the images, the more views of each
MARGIN = 0.25  # units around the keypoints that a close look takes in
WIDEST = 1.5  # units from the centre; a stray label must not make every look enormous


def fit_placer(
    instances: Sequence[Instance],
    names: Sequence[str] = (),
    *,
    features: Features = BUILT_IN,
    seed: int = 0,
) -> Generator[float, None, Placer]:
    """Learn the names that recur among `instances`, in the order of `names`. Yields the fraction done."""
    names, chosen = select(instances, names)
    objects, shape, poses = _arrange(chosen, names, instances)
    frame, reading = _frame(shape), 0.8 if features.backbone else 0.35
    count, any_angle = min(8, VIEWS // len(objects)), len(poses.angles()) == len(WHOLE_CIRCLE)
    viewed = []
    for index, labelled in enumerate(objects):
        steps = read_views(labelled, frame, count, features, any_angle, seed)
        viewed.append((yield from yielding(reading * index / len(objects), steps)))
    folds = 1 + max(each.fold for each in objects)
    fitted = yield from between(reading, 0.85, _fit_detectors(viewed, folds, seed), 200)
    closeups = [(each.closeup, each.labelled.targets, each.labelled.fold) for each in viewed]
    filters = yield from between(0.85, 0.9, fit_filters(closeups, folds))
    held_out = []
    for fold in range(folds):
        prior = (shape.exactly_posed if poses.is_still else shape).without(
            np.flatnonzero([each.fold == fold for each in objects])
        )
        detectors = {key: models[1 + fold] for key, models in fitted.items() if len(models) > 1}
        held_out.append(Fold(detectors, prior, filters[1 + fold]))
    validation = yield from between(0.9, 1.0, validate(viewed, held_out))
    detectors = {key: models[0] for key, models in fitted.items()}
    localiser = Localiser(
        shape, poses, frame, detectors, features, validation.token_share, validation.usual_score
    )
    return Placer(
        tuple(names), localiser, Refiner(filters[0], validation.refining_shares), validation.calibration
    )


def _arrange(
    chosen: Sequence[Instance], names: Sequence[str], everything: Sequence[Instance]
) -> tuple[list[LabelledObject], ShapePrior, PoseRange]:
    sizes = [image_size(instance.image) for instance in chosen]
    shapes = np.array(
        [[complex(*each.labels[n][:2]) if n in each.labels else np.nan for n in names] for each in chosen],
        complex,
    )
    mirrored = find_mirrored(shapes)
    shapes[mirrored] = mirror(shapes, np.array(sizes)[:, :1])[mirrored]
    mean, poses, aligned = align(shapes, sizes)
    objects, folds = [], make_folds([each.image for each in chosen])
    for index, instance in enumerate(chosen):
        box, flipped = views.image_box(*sizes[index]), bool(mirrored[index])
        visible = [name in instance.labels and instance.labels[name].visible for name in names]
        targets = np.where(visible, shapes[index], np.nan)
        others = _others(instance, everything)
        others = mirror(others, sizes[index][0]) if flipped else others
        objects.append(
            LabelledObject(instance.image, box, flipped, poses[index], targets, others, int(folds[index]))
        )
    return objects, ShapePrior(mean, aligned - mean), PoseRange.of(poses, sizes, mirrored.tolist())


def _others(instance: Instance, everything: Sequence[Instance]) -> Positions:
    others = [
        each.points() for each in everything if each.image == instance.image and each.key != instance.key
    ]
    return as_positions(np.concatenate([np.zeros((0, 2)), *others]))


def _frame(shape: ShapePrior) -> Floats:
    """The box that holds every training shape, in eighths so that cached views outlast small changes."""
    points = as_points((shape.mean + np.nan_to_num(shape.residuals)).ravel()).clip(-WIDEST, WIDEST)
    return np.round(8 * np.concatenate([points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN])) / 8


def _fit_detectors(
    viewed: Sequence[TrainingViews], folds: int, seed: int
) -> Generator[None, None, dict[str, list[RidgeModel]]]:
    centres = int(np.clip(CENTRES_PER_KEYPOINT * len(viewed[0].labelled.targets), 600, 1000))
    options = {
        "search": DetectorOptions(0.8, 400, 0.03),
        "parts": DetectorOptions(1.0, centres, 0.01),
        "overview": DetectorOptions(0.8, 500, 0.15),
        "tokens": DetectorOptions(1.1, max(centres, 900), 0.4),
    }
    fitted, rng = {}, np.random.default_rng(seed)
    for key in viewed[0].examples:
        examples = [example for each in viewed for example in each.examples[key]]
        fitted[key] = yield from fit_detector(
            examples, options[key], rng, folds * (key in ("parts", "tokens"))
        )
    return fitted
