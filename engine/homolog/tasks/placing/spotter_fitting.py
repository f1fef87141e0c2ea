"""Fitting a spotter to the labelled animals, and to the blobs of their images that are not animals."""

import cmath
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.features.dense import Positions, render
from homolog.images.pyramid import Pyramid
from homolog.learning.calibration import fit_logistic
from homolog.learning.folds import evenly
from homolog.structured.ridge import RidgeModel
from homolog.tasks.placing.bodies import (
    BodyModel,
    body_kernel,
    describe_bodies,
    fit_bodies,
    principal_directions,
)
from homolog.tasks.placing.examples import Example, open_picture
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.spotter import APART, SIDE, Spotter, blobs, is_one_animal
from homolog.tasks.placing.symmetry import named_pairs
from homolog.tasks.placing.training_set import TrainingSet
from homolog.tasks.placing.views import image_box

VIEWS, MOST_VIEWS = 2000, 24  # of all animals, and of one
SHIFT, ZOOM, TURN = 0.075, 0.25, 0.25  # by which a view may differ: in units, logarithms and radians
MOST_IMAGES = 20  # whose blobs are learned from
ANIMALS, OTHERS, HARD = 1000, 600, 400  # views and blobs at first, and blobs added in each round of mining
SHAPES = 500
LOSS_WIDTH = 0.1  # units
USUAL_CALIBRATION = np.array([-4.5, 11.0])


class _Scene(NamedTuple):
    image: str
    fold: int
    animals: list[Example]
    poses: list[Pose]  # of its blobs
    bodies: Floats


def fit_spotters(training: TrainingSet, held_out: int) -> Generator[None, None, list[Spotter]]:
    """A spotter, and one without each of the first `held_out` folds."""
    rng, examples = np.random.default_rng(training.plan.seed), evenly(training.examples, VIEWS // 2)
    views, shapes, folds = yield from _views(training, examples, rng)
    sizes, scenes = _sizes(training, examples), []
    for name, fold in evenly(list({each.key.image: each.fold for each in examples}.items()), MOST_IMAGES):
        image, animals = _image(training, name), [e for e in training.examples if e.key.image == name]
        poses = blobs(image, image_box(image.width, image.height), sizes)
        scenes.append(_Scene(name, fold, animals, poses, describe_bodies(image, poses, SIDE)))
        yield
    blank = [each.bodies[_is_background(each)] for each in scenes]
    other_folds = np.repeat([each.fold for each in scenes], list(map(len, blank)))
    others = np.concatenate(blank)
    projection = principal_directions(np.concatenate([views, others[:: len(others) // VIEWS + 1]]))
    views, others = views @ projection, others @ projection
    kernel, spotters = body_kernel(views), []
    taught, chosen = rng.permutation(len(views))[:ANIMALS], rng.permutation(len(others))[:OTHERS]

    def told_apart(unseen: int) -> RidgeModel:
        animals, rest = views[taught[folds[taught] != unseen]], others[chosen[other_folds[chosen] != unseen]]
        targets = np.r_[np.ones(len(animals)), np.zeros(len(rest))][:, None]
        return fit_bodies(kernel, np.concatenate([animals, rest]), targets)

    for _ in range(2):
        chosen = np.union1d(chosen, np.argsort(-told_apart(-1).predict(others)[:, 0])[:HARD])
        yield
    for unseen in range(-1, held_out):
        seen, animal = np.flatnonzero(folds != unseen), told_apart(unseen)
        yield
        answers = shapes[rng.permutation(seen)[:SHAPES]]
        answers = np.where(np.isfinite(answers), answers, training.shape.mean)
        losses = fit_bodies(kernel, views[seen], _losses(shapes[seen], answers))
        parts = BodyModel(projection, animal), BodyModel(projection, losses)
        spotters.append(Spotter(sizes, *parts, answers, USUAL_CALIBRATION))
        yield
    calibration = yield from _calibration(training, scenes, spotters[1:])
    return [replace(each, calibration=calibration) for each in spotters]


def _image(training: TrainingSet, name: str) -> Pyramid:
    return open_picture(name, training.recipe.views).pyramid


def _views(
    training: TrainingSet, examples: Sequence[Example], rng: np.random.Generator
) -> Generator[None, None, tuple[Floats, Positions, Ints]]:
    """Descriptors in poses that are a little off, with their shapes and folds.

    Where names have sides, every other view is a mirror image.
    """
    pairs, opposite = named_pairs(training.names), np.arange(len(training.names))
    opposite[pairs] = pairs[:, ::-1]
    count, bodies, shapes = min(VIEWS // len(examples), MOST_VIEWS), [], []
    for example in examples:
        poses, (centre, turn, _) = [], example.pose
        for view in range(count):
            x, y, zoom, angle = rng.uniform(-1, 1, 4) * (view > 1)
            moved = (
                centre + turn * SHIFT * complex(x, y),
                turn * cmath.exp(complex(ZOOM * zoom, TURN * angle)),
            )
            poses.append(Pose(*moved, bool(view % 2 and len(pairs))))
            shapes.append(
                poses[-1].to_object(example.targets[opposite if poses[-1].mirrored else slice(None)])
            )
        bodies.append(describe_bodies(_image(training, example.key.image), poses, SIDE))
        yield
    return np.concatenate(bodies), np.array(shapes), np.repeat([each.fold for each in examples], count)


def _sizes(training: TrainingSet, examples: Sequence[Example]) -> Floats:
    """Half an octave apart over those that were seen; for dark blobs, light ones or both."""
    logs = np.log2([abs(each.pose.turn) for each in examples])
    sizes, is_dark = 2 ** np.arange(logs.min(), logs.max() + 0.5, 0.5)[-12:], []
    for example in evenly(examples, MOST_IMAGES):
        grid = example.pose.grid(np.array([-0.5, -0.5, 0.5, 0.5]), 8)
        greys = render(_image(training, example.key.image), grid, halves=False)
        is_dark.append(greys[3:5, 3:5].mean() < greys.mean())
    return np.concatenate([sign * sizes for sign in (1, -1) if np.mean(np.equal(is_dark, sign > 0)) >= 0.2])


def _is_background(scene: _Scene) -> Ints:
    """The blobs that lie on no animal, or are of another size than it."""
    centres, sizes = (np.array([pose[part] for pose in scene.poses], complex) for part in (0, 1))
    is_clear = np.ones(len(centres), bool)
    for animal in scene.animals:
        centre, size = animal.pose.centre, abs(animal.pose.turn)
        is_clear &= (np.abs(centres - centre) > APART * size) | (np.abs(np.log(sizes.real / size)) > 0.8)
    return np.flatnonzero(is_clear)


def _losses(shapes: Positions, answers: Positions) -> Floats:
    """(shapes, answers): minus the mean closeness of the keypoints, so that an unknown look favours none."""
    squares = (np.abs(shape - answers) ** 2 / (2 * LOSS_WIDTH**2) for shape in shapes)
    return -np.array([np.nan_to_num(np.exp(-each)).mean(axis=1) for each in squares])


def _calibration(
    training: TrainingSet, scenes: Sequence[_Scene], spotters: Sequence[Spotter]
) -> Generator[None, None, Floats]:
    """From what each fold's spotter sights on the images that it has not seen."""
    cues, right = [], []
    for scene in (each for each in scenes if each.fold < len(spotters)):
        image = _image(training, scene.image)
        for score, pose in spotters[scene.fold].among(image, scene.poses, scene.bodies):
            cues.append((1, score))
            right.append(any(is_one_animal(pose, each.pose) for each in scene.animals))
        yield
    return fit_logistic(np.reshape(cues, (-1, 2)), np.array(right), USUAL_CALIBRATION, np.array([0.5, 0.1]))
