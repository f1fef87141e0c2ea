"""Which animal is which, by where each was and by its colours."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats
from homolog.tasks.placing import Pose
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal
from homolog.tasks.tracking.following import ASTRAY

MEMORY = 1500  # frames for which an animal that appears may be one that was lost
# In object lengths.
ENTANGLED, CLEAR = 0.5, 0.9  # between centres
WANDER = 0.15  # how far a missing animal may stray in a frame

UNLIKE = 0.05  # a difference of colours that weighs as much as straying as far as is usual
STRANGER = 0.25  # and one that rules an animal out
SWAPPED = 0.6  # the colours must fit this much better the other way round to exchange two names


def recognised(
    lost: Sequence[Animal], poses: Sequence[Pose], colours: Sequence[Floats], strangers: float = STRANGER
) -> dict[int, Animal]:
    """The lost animal that each of those just found is most like, by its place among them."""
    costs, unlike = np.zeros((2, len(poses), len(lost)))
    for row, pose in enumerate(poses):
        for column, animal in enumerate(lost):
            reach = ASTRAY + WANDER * animal.missing
            strayed = objects.distance(animal.pose, pose) / reach
            unlike[row, column] = animal.unlikeness(colours[row])
            costs[row, column] = 2 * np.log(reach) + 2 * np.log1p(strayed**2) + unlike[row, column] / UNLIKE
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(row): lost[column] for row, column in pairs if unlike[row, column] < strangers}


def untangle(present: Mapping[Animal, Floats]) -> None:
    """Two that have lain on each other are told apart by their colours, which are given, once they part."""
    nearest = dict.fromkeys(present, np.inf)
    for pair in combinations(present, 2):
        for animal in pair:
            apart = abs(pair[0].pose.centre - pair[1].pose.centre) / animal.length
            nearest[animal] = min(nearest[animal], apart)
    clear = {animal: colours for animal, colours in present.items() if nearest[animal] > CLEAR}
    for a, b in combinations([animal for animal in clear if animal.entangled], 2):
        kept, swapped = (a.unlikeness(clear[x]) + b.unlikeness(clear[y]) for x, y in ((a, b), (b, a)))
        if swapped < SWAPPED * kept:
            a.name, a.colours, b.name, b.colours = b.name, b.colours, a.name, a.colours
    for animal in present:
        animal.entangled = animal not in clear and (animal.entangled or nearest[animal] < ENTANGLED)
        if animal in clear:
            animal.remember(clear[animal])
