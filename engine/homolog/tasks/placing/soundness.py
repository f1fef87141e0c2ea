"""The check of the placer that is handed over. The figures come from the folds' placers, not from this one.

It must place the images that it learned from, and at least about as well as those that never saw them.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from homolog.learning.folds import evenly
from homolog.tasks.placing.decoding import PosedMaps, closeness_of
from homolog.tasks.placing.examples import Example, open_picture
from homolog.tasks.placing.hypotheses import hypotheses
from homolog.tasks.placing.localiser import Localiser, Query
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.recipe import PlacingRecipe
from homolog.tasks.placing.validation import Trial

UNSOUND = (
    "The model could not find the keypoints again on the images that it learned from, so it was not kept. "
    "Check that the labels lie on their objects, and that each name means the same place on every image."
)
STIFFENED = "The first fit failed on its own training images, so it was made again with more regularisation."
_FIRST, _MOST = 2, 10  # images that are tried: more only while there is doubt
_LEAST_RIGHT, _MOST_BEHIND = 0.25, 0.15  # shares of the keypoints
_WILD = 5.0  # a closeness: the true ones end at 1
_STIFFENING = 10.0

_Shares: TypeAlias = Generator[None, None, tuple[float, float]]


def is_sound(placer: Placer, trials: Sequence[Trial]) -> Generator[None, None, bool]:
    """Whether a new placer, searching as on any image, does what its `trials` promise."""

    def shares(index: int) -> _Shares:
        trial = trials[index]
        like, example = trial.placer.localiser, trial.example
        localiser = replace(placer.localiser, usual_score=like.usual_score, convincing=like.convincing)
        near = complex(np.nanmean(example.targets)) if len(example.others) else None
        found = yield from hypotheses(localiser, _query(localiser, example, near))
        own = Trial(example, replace(placer, localiser=localiser), found)
        held_out = _right(trial.best(like.scoring), like, trial)
        return (_right(own.best(localiser.scoring), localiser, own) if found else 0.0), held_out

    # Copies of one image are all the same example.
    usable = [index for index, each in enumerate(trials) if np.isfinite(each.truth).any()]
    return (yield from _holds(shares, usable[:1] if trials[0].copy else usable))


def is_sound_update(new: Placer, old: Placer, examples: Sequence[Example]) -> Generator[None, None, bool]:
    """An update keeps the search, so close looks in the labelled poses are enough."""

    def right(placer: Placer, example: Example) -> float:
        localiser = placer.localiser
        posed = localiser.look(_query(localiser, example), example.pose, localiser.shape)
        return _right(posed, localiser, Trial(example, placer, [posed]))

    def shares(index: int) -> _Shares:
        yield
        own = right(new, examples[index])
        return own, own if own >= 1 - _MOST_BEHIND else right(old, examples[index])

    usable = [index for index, each in enumerate(examples) if np.isfinite(each.targets).any()]
    return (yield from _holds(shares, usable, first=1))


def stiffened(recipe: PlacingRecipe) -> PlacingRecipe:
    assert recipe.training is not None
    detectors = tuple(
        replace(each, ridge=_STIFFENING * each.ridge, jitter=_STIFFENING * each.jitter)
        for each in recipe.training.detectors
    )
    return replace(recipe, training=replace(recipe.training, detectors=detectors))


def _holds(
    shares: Callable[[int], _Shares], indices: Sequence[int], first: int = _FIRST
) -> Generator[None, None, bool]:
    tried, seen = evenly(indices, _MOST), []
    for index in tried:
        seen.append((yield from shares(index)))
        own, promised = np.mean(seen, axis=0)
        if len(seen) >= min(first, len(tried)) and own >= max(_LEAST_RIGHT, promised - _MOST_BEHIND):
            return True
    return not tried


def _query(localiser: Localiser, example: Example, near: complex | None = None) -> Query:
    picture = open_picture(example.key.image, localiser.recipe.views)
    return Query.unaided(picture, len(example.targets), near)


def _right(posed: PosedMaps, localiser: Localiser, trial: Trial) -> float:
    """The share of the labels that are found. Unrefined, a position is only as good as its cell."""
    solution = posed.solve(localiser.scoring)
    reach = max(localiser.recipe.decoding.tolerance * trial.length, 2 * abs(posed.grid.step))
    wildest = closeness_of(
        np.max([each.max() for each in posed.gains.values()]), localiser.recipe.decoding.floor
    )
    # One sound map, or the shape alone, can hide that another map is wild or says nothing.
    if not (np.median(solution.response) > 0 and wildest < _WILD):
        return 0.0
    return float(np.mean(np.abs(solution.positions - trial.truth)[np.isfinite(trial.truth)] <= reach))
