"""Fitting the shape, the detectors and the refiners: the evidence that the learners then weigh."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Floats
from homolog.features import Features
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.images.loading import image_size
from homolog.learning.folds import make_folds
from homolog.learning.progress import between
from homolog.project import Instance
from homolog.project.positions import shapes_of
from homolog.structured.ridge.path import blocks
from homolog.tasks.placing import refiner
from homolog.tasks.placing.alignment import align, find_mirrored, mirrored_positions
from homolog.tasks.placing.calibration import Calibration
from homolog.tasks.placing.decoding import Scoring
from homolog.tasks.placing.detector import Detector, Samples, fit_detector
from homolog.tasks.placing.examples import Example, Reader
from homolog.tasks.placing.localiser import CLOSE_LAYERS, Localiser
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.projection import fit_projection, scatters
from homolog.tasks.placing.recipe import PlacingRecipe
from homolog.tasks.placing.selection import scenes
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.symmetry import mirror_images
from homolog.tasks.placing.training_recipe import DetectorRecipe, LabelRecipe, TrainingRecipe


@dataclass(frozen=True, eq=False)
class TrainingSet:
    names: tuple[str, ...]
    examples: list[Example]
    shape: ShapePrior
    frame: Floats
    recipe: PlacingRecipe
    twins: Sequence[Example] = ()  # mirror images of the examples, to learn from but not to test on

    @property
    def plan(self) -> TrainingRecipe:
        assert self.recipe.training is not None
        return self.recipe.training

    @property
    def folds(self) -> int:
        """How many can be held out: none, if there is one image."""
        last = max(each.fold for each in self.examples)
        return last + 1 if last else 0

    @property
    def poses(self) -> PoseRange:
        poses, sizes = [each.pose for each in self.examples], [each.size for each in self.examples]
        return PoseRange.of(poses, sizes, self.recipe.search)

    def only(self, kept: Sequence[bool]) -> "TrainingSet":
        examples = [each for each, keep in zip(self.examples, kept, strict=True) if keep]
        twins = [each for each, keep in zip(self.twins, kept, strict=False) if keep]
        dropped = np.flatnonzero(np.logical_not(np.resize(kept, len(self.shape.residuals))))
        return replace(self, examples=examples, twins=twins, shape=self.shape.without(dropped))


def arrange(
    chosen: Sequence[Instance],
    names: Sequence[str],
    everything: Sequence[Instance],
    recipe: PlacingRecipe,
    like: Placer | None = None,
) -> TrainingSet:
    """The chosen instances in one frame: their own, or that of a placer."""
    plan = recipe.training
    assert plan is not None
    sizes = [image_size(instance.image) for instance in chosen]
    shapes = shapes_of(chosen, names)
    if like is None:
        mirrored = find_mirrored(shapes)
        mean, poses, _ = align(
            np.where(mirrored[:, None], mirrored_positions(shapes, np.array(sizes)[:, :1]), shapes),
            sizes,
            plan.labels,
            recipe.shape.least,
        )
        poses = [
            pose.flipped(size[0]) if flag else pose
            for pose, size, flag in zip(poses, sizes, mirrored, strict=True)
        ]
    else:
        mean, seen = like.localiser.shape.mean, like.localiser.poses
        fitted = [None if seen.is_still else like.pose_of(shape) for shape in shapes]
        poses = [pose or seen.usual(*size) for pose, size in zip(fitted, sizes, strict=True)]
    examples, folds = [], make_folds(scenes(chosen, plan.labels), most=plan.learners.folds).tolist()
    for instance, size, pose, fold in zip(chosen, sizes, poses, folds, strict=True):
        targets = shapes_of([instance], names, occluded=False)[0]
        undecided = tuple(index for index, name in enumerate(names) if instance.is_undecided(name))
        others = _others(instance, everything)
        examples.append(Example(instance.key, size, pose, targets, others, fold, undecided))
    aligned = np.array([pose.to_object(shape) for pose, shape in zip(poses, shapes, strict=True)])
    twins, reflected = mirror_images(examples, shapes, names, mean, plan.labels.most_twinned)
    aligned = np.concatenate([aligned, reflected])
    if twins and like is None:
        mean = np.nan_to_num(mean_of_known(aligned))
    prior = ShapePrior(mean, aligned - mean, recipe.shape)
    frame = like.localiser.frame if like else _frame(prior, plan.labels)
    return TrainingSet(tuple(names), examples, prior, frame, recipe, twins)


def fit_evidence(
    training: TrainingSet, features: Features, mirror: bool, held_out: int = 0, like: Placer | None = None
) -> Generator[float, None, list[Placer]]:
    """An untrained placer, then one for each of the first `held_out` folds that has not seen that fold.

    With `like`, that placer's projections are kept, and so are its detectors for the search.
    """
    recipe, plan, poses, count = training.recipe, training.plan, training.poses, len(training.names)
    readers = [
        Reader(each, training.frame, features, recipe, plan) for each in (*training.examples, *training.twins)
    ]
    names = [layer.name for layer in recipe.views.layers if layer.bins or features.backbone]
    if "centres" in names and np.median(poses.seen[:, 2]) > -np.log(recipe.search.roomy) / 2:
        names.remove("centres")
    fitted: dict[str, list[Detector]] = {}
    if like:
        fitted = {
            name: [each] for name, each in like.localiser.detectors.items() if name in ("centres", "search")
        }
        names = [name for name in like.localiser.detectors if name not in fitted]
    loosest = np.sqrt(np.percentile(training.shape.covariance.diagonal(), 90))
    reach = max(plan.least_place_reach, plan.place_reach * loosest)
    reach /= (training.frame[2:] - training.frame[:2]).max()
    reading = 0.85 if features.backbone else 0.35
    views = yield from between(0, reading, _read(training, readers, names))
    for index, name in enumerate(names):
        known = like.localiser.detectors[name].projection if like else None
        own_reach = reach if recipe.views.layer(name).located else None
        steps = _fit_detectors(views[name], plan.detector(name), own_reach, plan, held_out, known)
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
        seen = training.only([each.fold != index - 1 for each in training.examples]) if index else training
        detectors = {name: each[index] for name, each in fitted.items()}
        ranges = seen.poses if len(seen.examples) > 3 else poses
        localiser = Localiser(
            seen.shape, ranges, training.frame, detectors, features, recipe, scoring, mirror
        )
        refiners = tuple(
            refiner.Refiner(size, each[index], np.ones(count), recipe.refining)
            for size, each in zip(sizes, filters, strict=True)
        )
        placers.append(Placer(training.names, localiser, refiners, Calibration.usual(count, plan.confidence)))
    return placers


def _read(
    training: TrainingSet, readers: Sequence[Reader], names: Sequence[str]
) -> Generator[float, None, dict[str, list[tuple[Samples, int]]]]:
    """For each detector, the samples of every view and their fold."""
    views: dict[str, list[tuple[Samples, int]]] = {name: [] for name in names}
    any_angle, plan, sampling = training.poses.angles() is None, training.plan, training.plan.sampling
    cells = int(sampling.cells * np.clip(len(training.names) / 12, 1, 2))
    examples = *training.examples, *training.twins
    teachers = np.sum([each.is_decided for each in examples], axis=0)
    for index, (example, reader) in enumerate(zip(examples, readers, strict=True)):
        # A landmark that was added late has few images, and so needs more views of each.
        shared_by = int(teachers[example.is_decided].min())
        plain = min(sampling.most_views, -(-sampling.views // shared_by))
        tokens = min(sampling.most_token_views, -(-sampling.token_views // shared_by))
        counts = {"tokens": tokens, "overview": max(tokens - 1, 1) + any_angle}
        for name in names:
            for view in range(counts.get(name, plain)):
                count = cells * (2 * training.recipe.views.layer(name).split if name in counts else 1)
                views[name].append(
                    (reader.samples(name, view, plan.detector(name).width, count, any_angle), example.fold)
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
    for part in sorted({fold for _, fold in views}) if projection is None else ():
        parts[part] = scatters([each for each, fold in views if fold == part], reach is not None)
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
    turns = refiner.training_turns(len(readers), recipe)
    folds = [each.fold for each in (*training.examples, *training.twins)]
    for size in sizes:
        parts = []
        for chosen in blocks(np.arange(len(training.names)), 32):
            rows = []
            for reader in readers:
                rows.append(reader.patches(size, chosen, turns))
                reader.close()
                yield
            parts.append((yield from refiner.fit_filters(rows, folds, held_out, window, recipe)))
        fitted.append(np.concatenate(parts, axis=1))
    return fitted


def _others(instance: Instance, everything: Sequence[Instance]) -> Positions:
    others = [
        each.points() for each in everything if each.image == instance.image and each.key != instance.key
    ]
    return as_positions(np.concatenate([np.zeros((0, 2)), *others]))


def _frame(shape: ShapePrior, recipe: LabelRecipe) -> Floats:
    """The box that holds every training shape, in eighths so that cached views outlast small changes."""
    points = as_points((shape.mean + np.nan_to_num(shape.residuals)).ravel()).clip(
        -recipe.widest, recipe.widest
    )
    return (
        np.round(8 * np.concatenate([points.min(axis=0) - recipe.margin, points.max(axis=0) + recipe.margin]))
        / 8
    )
