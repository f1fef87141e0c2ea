"""Fitting the stages of the search in turn, whatever fits each one."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.tasks.matching.examples import StageExample, Truth
from homolog.tasks.matching.search import Guide, Search, rotation_odds

StageFit = Callable[[Sequence[StageExample], Floats, Bools], Generator[None, None, Sequence[Floats]]]
"""From examples, the untrained weights and an (S, examples) mask to weights for each of the S subsets."""


@dataclass(frozen=True, eq=False)
class LabelledSearch:
    """A search whose right answer is known."""

    search: Search
    truth: Truth
    turn: complex
    side: int
    subset: int  # the row of `subsets` that has not seen it, or 0, which has seen everything

    def example(self) -> StageExample | None:
        pose = self.search.nearest_pose(self.turn, self.side)
        return (
            None if pose is None else StageExample(self.search.features[pose], self.truth[self.search.rows])
        )


def usual_rotations(labelled: Sequence[LabelledSearch], prior: Guide, subsets: Bools) -> list[Guide]:
    """For each row of `subsets`, the untrained guide, but favouring the rotations that the row showed."""
    if not labelled[0].search.recipe.training.usual_rotations:
        return [prior] * len(subsets)
    sides, angles = np.array([each.side for each in labelled]), np.angle([each.turn for each in labelled])
    return [replace(prior, rotations=rotation_odds(sides[subset], angles[subset])) for subset in subsets]


def fit_stages(
    labelled: Sequence[LabelledSearch], guides: Sequence[Guide], subsets: Bools, fit: StageFit | None
) -> Generator[None, None, list[Guide]]:
    """Train the untrained `guides`, one for each row of `subsets`. The searches are left finished.

    Each search is advanced by weights that did not see it, so the next stage learns from the mistakes
    that the last one will make on new images. Without `fit`, the weights stay untrained.
    """
    prior, guides = guides[0], [replace(each, weights=each.weights.copy()) for each in guides]
    for stage in range(len(prior.weights)):
        examples = [each.example() for each in labelled]
        if fit and (usable := [each for each in examples if each is not None]):
            masks = subsets[:, [each is not None for each in examples]]
            fitted = yield from fit(usable, prior.weights[stage], masks)
            for guide, weights in zip(guides, fitted, strict=True):
                guide.weights[stage] = weights
        for each in labelled:
            yield
            each.search.advance(guides[each.subset])
    for each in labelled:
        yield from each.search.steps(guides[each.subset])
    return list(guides)
