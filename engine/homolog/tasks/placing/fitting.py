"""Fitting the shape, the detectors and the refiners: the evidence that the learners then weigh."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.images.loading import image_size
from homolog.learning.folds import make_folds
from homolog.learning.progress import between
from homolog.project import Instance
from homolog.settings import Settings
from homolog.structured.ridge.path import blocks
from homolog.tasks.placing import refiner
from homolog.tasks.placing.alignment import align, as_shapes, find_mirrored, mirror
from homolog.tasks.placing.calibration import Calibration
from homolog.tasks.placing.decoding import Scoring
from homolog.tasks.placing.detector import Detector, DetectorOptions, Samples, fit_detector
from homolog.tasks.placing.examples import Example, Reader
from homolog.tasks.placing.localiser import Localiser, weighted_maps
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.projection import fit_projection, scatters
from homolog.tasks.placing.search import ROOMY
from homolog.tasks.placing.selection import scenes
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.symmetry import mirror_images
from homolog.tasks.placing.views import LAYERS, VERSION

FOLDS = 4
VIEWS = 60  # in all; the fewer the images, the more views of each
MOST_VIEWS = 20  # of one image
TOKEN_VIEWS = 12
SAMPLES = 200  # cells from a view
MARGIN = 0.25  # units around the keypoints that a close look takes in
WIDEST = 1.5  # units from the centre; a stray label must not make every look enormous
PLACE_REACH = 4.0  # of a detector's kernel over places, in the loosest keypoints' spreads
LEAST_PLACE_REACH = 0.35  # units
OPTIONS = {
    "centres": DetectorOptions(1.0, 250, 0.05, 32),
    "search": DetectorOptions(0.7, 320, 0.05, 48),
    "context": DetectorOptions(0.75, 550, 0.05, 80, 0.2),
    "parts": DetectorOptions(1.0, 650, 0.03, 96, 1.0),
    "overview": DetectorOptions(0.8, 500, 0.15, 128, 1.0),
    "tokens": DetectorOptions(1.6, 900, 0.1, 112, 2.0),
}


@dataclass(frozen=True, eq=False)
class TrainingSet:
    names: tuple[str, ...]
    examples: list[Example]
    shape: ShapePrior
    frame: Floats
    twins: Sequence[Example] = ()  # mirror images of the examples, to learn from but not to test on

    @property
    def folds(self) -> int:
        """How many can be held out: none, if there is one image."""
        last = max(each.fold for each in self.examples)
        return last + 1 if last else 0

    @property
    def poses(self) -> PoseRange:
        return PoseRange.of([each.pose for each in self.examples], [each.size for each in self.examples])

    def only(self, kept: Sequence[bool]) -> "TrainingSet":
        examples = [each for each, keep in zip(self.examples, kept, strict=True) if keep]
        twins = [each for each, keep in zip(self.twins, kept, strict=False) if keep]
        dropped = np.flatnonzero(np.logical_not(np.resize(kept, len(self.shape.residuals))))
        return replace(self, examples=examples, twins=twins, shape=self.shape.without(dropped))


def arrange(
    chosen: Sequence[Instance],
    names: Sequence[str],
    everything: Sequence[Instance],
    like: Placer | None = None,
) -> TrainingSet:
    """The chosen instances in one frame: their own, or that of a placer."""
    sizes = [image_size(instance.image) for instance in chosen]
    shapes = as_shapes(chosen, names)
    if like is None:
        mirrored = find_mirrored(shapes)
        mean, poses, _ = align(
            np.where(mirrored[:, None], mirror(shapes, np.array(sizes)[:, :1]), shapes), sizes
        )
        poses = [
            pose.flipped(size[0]) if flag else pose
            for pose, size, flag in zip(poses, sizes, mirrored, strict=True)
        ]
    else:
        mean, seen = like.localiser.shape.mean, like.localiser.poses
        fitted = [None if seen.is_still else like.pose_of(shape) for shape in shapes]
        poses = [pose or seen.usual(*size) for pose, size in zip(fitted, sizes, strict=True)]
    examples, folds = [], make_folds(scenes(chosen), most=FOLDS).tolist()
    for instance, size, pose, shape, fold in zip(chosen, sizes, poses, shapes, folds, strict=True):
        visible = [name in instance.labels and instance.labels[name].visible for name in names]
        targets = np.where(visible, shape, np.nan)
        examples.append(Example(instance.key, size, pose, targets, _others(instance, everything), fold))
    aligned = np.array([pose.to_object(shape) for pose, shape in zip(poses, shapes, strict=True)])
    twins, reflected = mirror_images(examples, shapes, names, mean)
    aligned = np.concatenate([aligned, reflected])
    if twins and like is None:
        mean = np.nan_to_num(mean_of_known(aligned))
    prior = ShapePrior(mean, aligned - mean)
    return TrainingSet(tuple(names), examples, prior, like.localiser.frame if like else _frame(prior), twins)


def fit_evidence(
    training: TrainingSet, settings: Settings, held_out: int = 0, like: Placer | None = None
) -> Generator[float, None, list[Placer]]:
    """An untrained placer, then one for each of the first `held_out` folds that has not seen that fold.

    With `like`, that placer's projections are kept, and so are its detectors for the search.
    """
    features, poses, count = settings.chosen_features(), training.poses, len(training.names)
    readers = [
        Reader(each, training.frame, features, settings.seed)
        for each in (*training.examples, *training.twins)
    ]
    names = [name for name, layer in LAYERS[VERSION].items() if layer.bins or features.backbone]
    if np.median(poses.seen[:, 2]) > -np.log(ROOMY) / 2:
        names.remove("centres")
    fitted: dict[str, list[Detector]] = {}
    if like:
        fitted = {
            name: [each] for name, each in like.localiser.detectors.items() if name in ("centres", "search")
        }
        names = [name for name in like.localiser.detectors if name not in fitted]
    loosest = np.sqrt(np.percentile(training.shape.covariance.diagonal(), 90))
    reach = max(LEAST_PLACE_REACH, PLACE_REACH * loosest) / (training.frame[2:] - training.frame[:2]).max()
    reading = 0.85 if features.backbone else 0.35
    views = yield from between(0, reading, _read(training, readers, names))
    for index, name in enumerate(names):
        known = like.localiser.detectors[name].projection if like else None
        options = OPTIONS[name]._replace(reach=reach if LAYERS[VERSION][name].located else None)
        steps = _fit_detectors(views[name], options, settings, held_out, known)
        start, share = reading + (0.95 - reading) * index / len(names), (0.95 - reading) / len(names)
        fitted[name] = yield from between(start, start + share, steps, 6 * (1 + held_out))
    sizes = refiner.resolutions(float(np.exp(np.median(poses.seen[:, 1]))))
    sizes = [each.resolution for each in like.refiners] if like else sizes
    filters = yield from between(0.95, 1, _fit_filters(training, readers, sizes, held_out))
    placers, scoring = [], Scoring.untrained(weighted_maps(VERSION, features), count)
    if training.twins and not training.folds:  # limbs move in ways that one picture cannot show
        scoring = replace(scoring, shape=0.5)
    for index in range(1 + held_out):
        seen = training.only([each.fold != index - 1 for each in training.examples]) if index else training
        detectors = {name: each[index] for name, each in fitted.items()}
        ranges = seen.poses if len(seen.examples) > 3 else poses
        localiser = Localiser(
            seen.shape, ranges, training.frame, detectors, features, VERSION, scoring, settings.mirror
        )
        refiners = tuple(
            refiner.Refiner(size, each[index], np.ones(count))
            for size, each in zip(sizes, filters, strict=True)
        )
        placers.append(Placer(training.names, localiser, refiners, Calibration.usual(count)))
    return placers


def _read(
    training: TrainingSet, readers: Sequence[Reader], names: Sequence[str]
) -> Generator[float, None, dict[str, list[tuple[Samples, int]]]]:
    """For each detector, the samples of every view and their fold."""
    views: dict[str, list[tuple[Samples, int]]] = {name: [] for name in names}
    any_angle, cells = training.poses.angles() is None, int(SAMPLES * np.clip(len(training.names) / 12, 1, 2))
    plain, tokens = min(MOST_VIEWS, -(-VIEWS // len(readers))), min(8, -(-TOKEN_VIEWS // len(readers)))
    counts = {"tokens": tokens, "overview": max(tokens - 1, 1) + any_angle}
    for index, (example, reader) in enumerate(
        zip((*training.examples, *training.twins), readers, strict=True)
    ):
        for name in names:
            for view in range(counts.get(name, plain)):
                count = cells * (2 * LAYERS[VERSION][name].split if name in counts else 1)
                views[name].append(
                    (reader.samples(name, view, OPTIONS[name].width, count, any_angle), example.fold)
                )
                yield index / len(readers)
        reader.close()
    return views


def _fit_detectors(
    views: Sequence[tuple[Samples, int]],
    options: DetectorOptions,
    settings: Settings,
    held_out: int,
    projection: Floats | None,
) -> Generator[None, None, list[Detector]]:
    """The detector, and a quicker one without each held-out fold, which a shared projection would flatter."""
    detectors, rng, keypoints = [], np.random.default_rng(settings.seed), views[0][0].closeness.shape[1]
    least, most = options.centres, options.centres * np.clip(keypoints / 12, 1, 2)
    parts = {}
    for part in sorted({fold for _, fold in views}) if projection is None else ():
        parts[part] = scatters([each for each, fold in views if fold == part], options)
        yield
    for unseen in range(-1, held_out):
        samples = [each for each, fold in views if fold != unseen]
        options = options._replace(centres=int(most if unseen < 0 else max(most / 1.5, least)))
        if settings.method == "krr" and not isinstance(settings.regularisation, str):
            options = options._replace(ridge=settings.regularisation * sum(len(s.closeness) for s in samples))
        seen = [each for fold, each in parts.items() if fold != unseen]
        own = fit_projection(seen, options) if projection is None else projection
        detectors.append((yield from fit_detector(samples, options, own, rng)))
    return detectors


def _fit_filters(
    training: TrainingSet, readers: Sequence[Reader], sizes: Sequence[float], held_out: int
) -> Generator[None, None, list[Floats]]:
    """`refiner.fit_filters` for each resolution. A few keypoints at a time bound the memory."""
    turns, folds, fitted = (
        3 if len(readers) <= 10 else 1,
        [each.fold for each in (*training.examples, *training.twins)],
        [],
    )
    for size in sizes:
        parts = []
        for chosen in blocks(np.arange(len(training.names)), 32):
            rows = []
            for reader in readers:
                rows.append(reader.patches(size, chosen, turns))
                reader.close()
                yield
            parts.append((yield from refiner.fit_filters(rows, folds, held_out)))
        fitted.append(np.concatenate(parts, axis=1))
    return fitted


def _others(instance: Instance, everything: Sequence[Instance]) -> Positions:
    others = [
        each.points() for each in everything if each.image == instance.image and each.key != instance.key
    ]
    return as_positions(np.concatenate([np.zeros((0, 2)), *others]))


def _frame(shape: ShapePrior) -> Floats:
    """The box that holds every training shape, in eighths so that cached views outlast small changes."""
    points = as_points((shape.mean + np.nan_to_num(shape.residuals)).ravel()).clip(-WIDEST, WIDEST)
    return np.round(8 * np.concatenate([points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN])) / 8
