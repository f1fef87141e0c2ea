"""Learning from unlabelled images, the easiest first (self-paced learning; Kumar, Packer and Koller 2010).

On such an image the whole answer is latent. Each round places the images, takes the surest answers as
guesses, and fits the detectors and the refiners again. The shape stays that of the labels. The learner's
weights and the confidence are then found as before, from held-out labels alone.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from homolog.errors import ImageError, TrainingError
from homolog.learning.folds import evenly
from homolog.learning.progress import between, forward
from homolog.settings import Settings
from homolog.tasks.placing import stage
from homolog.tasks.placing.comparing import is_worse, share_right
from homolog.tasks.placing.guesses import Guess, guess_steps, surest
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.records import Placing, Round
from homolog.tasks.placing.stage import Result
from homolog.tasks.placing.training_set import TrainingSet
from homolog.tasks.placing.tuning import Tuning
from homolog.tasks.placing.validation import usual_scores

PHASE = "Unlabelled images"
_MOST_NAMED = 5
_PLACING = 0.4  # of a round's time

_Steps = Generator[tuple[float, Placing], None, Result]


def images_wanted(placing: Placing) -> int:
    """None where enough held-out images show that the labels leave nothing to gain."""
    if (training := placing.training) is None:
        return 0
    recipe, is_tested = training.plan.guessing, training.folds == training.plan.learners.folds
    return (
        0 if is_tested and share_right(placing) >= recipe.good_enough else recipe.room(len(training.examples))
    )


def learn_from_unlabelled(placing: Placing, images: Sequence[str], settings: Settings) -> _Steps[Placing]:
    """Yields the fraction done with the best placing so far, which is whole: any can be the last."""
    first, training, images = placing, placing.training, evenly(images, images_wanted(placing))
    if training is None or placing.placer is None or not images:
        return placing
    recipe, placer, skipped = training.plan.guessing, placing.placer, dict[str, str]()
    shares = recipe.shares[-recipe.later_rounds :] if training.folds else recipe.shares
    counts = sorted({math.ceil(share * len(images)) for share in shares})

    def part(start: float, end: float, steps: Generator[float, None, Result]) -> _Steps[Result]:
        rounds = len(counts) + _PLACING
        return forward(between(start / rounds, end / rounds, steps), lambda fraction: (fraction, placing))

    guesses = yield from part(0, _PLACING, guess_steps(placer, training, images, skipped))
    images, unread = [each for each in images if each not in skipped], list(skipped.values())[:_MOST_NAMED]
    placing = replace(placing, skipped=(*placing.skipped, *unread), rounds=(_round(0, guesses),))
    for done, count in enumerate(counts, 1):
        if not (chosen := surest(guesses, count, recipe.least_fit * placer.localiser.usual_score, training)):
            break
        try:
            steps = _learned(replace(training, guesses=chosen), settings)
            learned = yield from part(done - 1 + _PLACING, done, steps)
        except (ImageError, TrainingError):  # what was learned before still stands
            break
        if learned.placer is None or is_worse(learned, first):
            break
        seen = evenly(images, recipe.last_images) if done == len(counts) else images
        guesses = yield from part(done, done + _PLACING, guess_steps(learned.placer, training, seen, skipped))
        placer = learned.placer if training.folds else _rescaled(learned.placer, guesses)
        placing = replace(
            placing,
            placer=placer,
            steps=(*placing.steps, learned.steps[-1]._replace(phase=PHASE)),
            held_out=learned.held_out,
            weights=learned.weights,
            loss=learned.loss,
            regularisation=learned.regularisation,
            rounds=(*placing.rounds, _round(len(chosen), guesses)),
        )
    yield 1.0, placing
    return placing


def _learned(training: TrainingSet, settings: Settings) -> Generator[float, None, Placing]:
    training, untrained, trials = yield from between(0, 0.8, stage.tried(training, settings))
    tuning = Tuning(training, untrained, trials, settings)
    yield from between(0.8, 1, tuning.run(), 12 * len(trials))
    return stage.summary(training, tuning, trials, settings)


def _rescaled(placer: Placer, guesses: Sequence[Guess]) -> Placer:
    """Copies of one image say little about how well new images score. The better half of these says more."""
    scores = sorted(each.score for each in guesses)[len(guesses) // 2 :]
    if len(scores) < 3:
        return placer
    return replace(placer, localiser=replace(placer.localiser, **usual_scores(scores)))


def _round(learned_from: int, guesses: Sequence[Guess]) -> Round:
    return Round(learned_from, float(np.mean([each.confidence.mean() for each in guesses] or [0])))
