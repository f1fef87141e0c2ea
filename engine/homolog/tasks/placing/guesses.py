"""A placer's own answers on unlabelled images, and which of them are worth learning from."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.features.dense import Positions, render
from homolog.learning.progress import yielding
from homolog.project import InstanceKey
from homolog.tasks.placing.cues import cues
from homolog.tasks.placing.examples import Example, open_picture
from homolog.tasks.placing.hypotheses import hypotheses
from homolog.tasks.placing.localiser import Query
from homolog.tasks.placing.placer import Evidence, Placer
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.training_set import TrainingSet

LOOK_CELLS = 12  # to a unit, in the thumbnails by which objects are compared


class Guess(NamedTuple):
    example: Example
    score: float  # less the price of its pose
    confidence: Floats


def guess_steps(
    placer: Placer, training: TrainingSet, images: Sequence[str], skipped: dict[str, str]
) -> Generator[float, None, list[Guess]]:
    """The best answer on each image, however poor. Why an image could not be read goes into `skipped`."""
    guesses = []
    for index, image in enumerate(images):
        try:
            guesses += yield from yielding(index / len(images), _guess(placer, training, image))
        except ImageError as error:
            skipped[image] = str(error)
    return guesses


def surest(guesses: Sequence[Guess], count: int, least_score: float, training: TrainingSet) -> list[Example]:
    """Each in the fold of the labelled object that it most resembles, which is what it was learned from.

    So a held-out image does not teach its own detectors by way of the guesses that it led to.
    """
    best = sorted((each for each in guesses if each.score > least_score), key=lambda each: -each.score)
    looks, chosen = [_look(each, training) for each in training.examples], []
    for rank, guess in enumerate(best[:count]):
        own = _look(guess.example, training)
        teacher = training.examples[int(np.argmin([np.abs(own - each).sum() for each in looks]))]
        chosen.append(replace(guess.example, fold=teacher.fold, part=rank % training.plan.guessing.parts))
    return chosen


def _guess(placer: Placer, training: TrainingSet, image: str) -> Generator[None, None, list[Guess]]:
    localiser, picture = placer.localiser, open_picture(image, placer.recipe.views)
    query = Query.unaided(picture, len(placer.names))
    if not (found := (yield from hypotheses(localiser, query))):
        return []
    posed, solution = Evidence(placer, query, found).refined(query.fixed)
    shown, size = localiser.shown(solution, posed.pose), (picture.width, picture.height)
    if not shown.any():
        return []
    pose = localiser.pose_of(solution.positions, posed.pose)
    others = yield from _others(placer, training, query, pose)
    if training.is_still:
        usual = localiser.poses.usual(*size)
        pose = usual.flipped(size[0]) if pose.mirrored else usual
    confidence = placer.calibration.confidence(cues(solution, posed.pose, localiser)) * shown
    undecided = tuple(localiser.sides.far(pose.mirrored).tolist())
    targets = np.where(shown, solution.positions, np.nan)
    example = Example(InstanceKey(image), size, pose, targets, others, 0, undecided)
    return [Guess(example, localiser.score(posed), confidence[shown])]


def _others(
    placer: Placer, training: TrainingSet, query: Query, pose: Pose
) -> Generator[None, None, Positions]:
    """Where labelled images have several objects, the likeliest further ones must not pass for background."""
    most = -(-max(len(each.others) for each in training.examples) // len(placer.names))
    rivals = (yield from placer.candidates(query.picture.pyramid)) if most else []
    apart = [each for _, each in rivals if abs(each.centre - pose.centre) > abs(pose.turn) / 4]
    return np.array([each.to_image(training.shape.mean) for each in apart[: 2 * most]], complex).ravel()


def _look(example: Example, training: TrainingSet) -> Floats:
    picture = open_picture(example.key.image, training.recipe.views)
    return picture.exposed(render(picture.pyramid, example.pose.grid(training.frame, LOOK_CELLS))) / 255
