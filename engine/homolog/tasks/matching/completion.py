"""Guessing the missing points where one side shows only a part of the object.

The search takes the middle and the size of each side from its points, so a part misleads it. With the
rest guessed, the pair looks like those in training.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from homolog.arrays import Complex, Floats
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_points, as_positions
from homolog.tasks.matching.recipe import CompletionRecipe
from homolog.tasks.matching.scorers import decode

TurnOdds = Callable[[Floats], Floats]
"""From angles that turn the part onto the whole, to how usual they are, in log odds."""


def is_part(fewer: int, more: int, recipe: CompletionRecipe) -> bool:
    return 3 <= fewer <= recipe.largest_part * more and more <= recipe.most_points


def completions(
    part: Floats, whole: Floats, most: int, odds: Sequence[TurnOdds], recipe: CompletionRecipe
) -> list[Floats]:
    """The likeliest sets of (len(whole) − len(part), 2) points to add to `part`, by geometry alone.

    `odds` are for the plain whole, and for the mirrored one if that is expected too.
    """
    inner, outer = as_positions(part), as_positions(whole)
    if min(inner.std(), outer.std()) < 1:
        return []
    laid = [
        (score, place, side)
        for side, own in zip([outer, -outer.conj()], odds, strict=False)
        for score, place in _layings(inner, side, 10 * most, own, recipe)
    ]
    found: list[Floats] = []
    tried: list[np.ndarray] = []
    for _, place, side in sorted(laid, key=lambda each: -each[0]):
        nearness = 1 / (1 + np.abs(place[:, None] - side) ** 2 / (recipe.tolerance * place.std()) ** 2)
        partner = decode(nearness[None])[0]
        if all(np.mean(partner == other) < recipe.same_try for other in tried) and len(found) < most:
            tried.append(partner)
            fit = fit_similarity(side[partner], inner, nearness[np.arange(len(inner)), partner])
            found.append(as_points(fit.apply(np.delete(side, partner))))
    return found


def _layings(
    part: Complex, whole: Complex, most: int, odds: TurnOdds, recipe: CompletionRecipe
) -> list[tuple[float, Complex]]:
    """The part laid on the whole, two far-apart points on every two, with how near its others then fall."""
    probes = part[np.linspace(0, len(part) - 1, min(len(part), recipe.probes)).astype(int)]
    farthest = np.abs(part[:, None] - part).argmax(axis=1)
    anchors = np.unique(np.linspace(0, len(part) - 1, recipe.anchors).astype(int))
    first, second = (whole[each] for each in np.nonzero(~np.eye(len(whole), dtype=bool)))
    turns = (second - first) / (part[farthest] - part)[anchors, None]
    shifts = first - turns * part[anchors, None]
    sizes = np.abs(turns) * part.std()
    kept = (sizes > recipe.sizes[0] * whole.std()) & (sizes < recipe.sizes[1] * whole.std())
    turns, shifts, sizes = turns[kept, None], shifts[kept, None], sizes[kept, None]
    apart = KDTree(as_points(whole)).query(as_points(turns * probes + shifts))[0]
    scores = np.sum(1 / (1 + (apart / (recipe.tolerance * sizes)) ** 2), axis=1)
    scores += recipe.turn_weight * odds(np.angle(turns[:, 0]))
    return [(scores[index], turns[index] * part + shifts[index]) for index in np.argsort(-scores)[:most]]
