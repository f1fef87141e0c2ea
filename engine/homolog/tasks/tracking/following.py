"""One frame's step for the animals that are known: a close look where each is expected."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from homolog.images.pyramid import Pyramid
from homolog.images.threads import thread_limit
from homolog.tasks.placing import Detection, Placer
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal, colours_of
from homolog.tasks.tracking.presence import judged

COAST = 30  # frames for which a missing animal is looked for where it would be by now
# In object lengths.
SPREAD = 0.12  # how far a keypoint may be from where it was
NEAR = 1.0  # between the centres of two that may be mixed up
ASTRAY = 0.5  # an animal found further than this from where it was expected is not simply followed
SETTLED = 0.12  # smaller errors of the pose are left for the next frame to mend
DISBELIEF = -1.0  # log odds below which an animal is no longer followed
TURNS, DOUBTFUL_TURNS = 64, 6  # frames between looks at an animal the other way round

Result = TypeVar("Result")
_libraries = cache(ThreadpoolController)


def follow(
    placer: Placer, image: Pyramid, animals: Sequence[Animal], ready: Mapping[Animal, Detection]
) -> dict[Animal, Detection]:
    """Where each animal is, of those that are about where they were expected. Some readings are `ready`."""
    sought = [
        animal
        for animal in animals
        if animal.missing <= COAST
        and image.contains(np.array([animal.pose.centre.real, animal.pose.centre.imag]))
    ]
    results = {}
    for animal in sought:
        found = ready.get(animal) or animal.still_there(image)
        if found and objects.distance(animal.pose, found.pose) < ASTRAY:
            results[animal] = found
    moving = [animal for animal in sought if animal not in results]
    for animal, found in zip(
        moving, for_each(partial(_look_for, placer, image, animals), moving), strict=True
    ):
        is_near = objects.distance(animal.pose, found.pose) < ASTRAY
        if is_near and objects.is_there(placer, found, animal.pose):
            results[animal] = found
    # Of two that land on one animal, the one that moved less has it.
    kept: dict[Animal, Detection] = {}
    for animal in sorted(results, key=lambda a: (a.missing > 1, objects.distance(a.pose, results[a].pose))):
        found = judged(placer, image, results[animal], list(results.values()))
        if animal.missing > 1:  # it may be a misreading of a neighbour, or of the background
            is_own = found.odds >= objects.LEAST_ODDS and not any(
                objects.overlap(found, o) for o in kept.values()
            )
        else:
            belief = animal.believed(found.odds, colours_of(image, placer.body(found.pose)))
            is_own = belief >= (DISBELIEF if animal.name else objects.LEAST_ODDS)
            is_own &= all(objects.distance(found.pose, other.pose) >= objects.SAME for other in kept.values())
        if is_own:
            kept[animal] = found
    for animal, found in kept.items():
        over = (other for other in kept.values() if other is not found and objects.overlap(found, other))
        is_covered = any(found.fit < objects.AS_WELL * other.fit for other in over)
        animal.covered = animal.covered + 1 if is_covered else 0
    # One that stays under another for long has more likely left, and its track is stuck.
    return {animal: found for animal, found in kept.items() if animal.covered <= COAST}


def turned_round(
    placer: Placer, image: Pyramid, found: Mapping[Animal, Detection]
) -> dict[Animal, Detection]:
    """Those that fit clearly better with head and tail exchanged. Following alone would never notice."""
    turned = {}
    for animal, each in found.items():
        if animal.name and not animal.seen % (DOUBTFUL_TURNS if animal.doubtful else TURNS):
            start = placer.turned_round(each.pose)
            others = [other for other in found.values() if other is not each]
            new = judged(placer, image, objects.look(placer, image, start, settled=2 * SETTLED), others)
            if (
                objects.is_there(placer, new, start)
                and objects.overlap(new, each)
                and objects.outdoes(new, each)
            ):
                turned[animal], animal.colours = new, colours_of(image, placer.body(new.pose))
    return turned


def is_alone(animal: Animal, animals: Sequence[Animal]) -> bool:
    others = (each for each in animals if each is not animal and each.missing <= COAST)
    return all(abs(each.pose.centre - animal.pose.centre) > NEAR * animal.length for each in others)


def for_each(work: Callable[[Animal], Result], animals: Sequence[Animal]) -> list[Result]:
    """A look is too small to share between cores, so the animals are shared out instead."""
    if (threads := min(thread_limit(), len(animals))) < 2:
        return list(map(work, animals))
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, animals))


def _look_for(placer: Placer, image: Pyramid, animals: Sequence[Animal], animal: Animal) -> Detection:
    """Favouring where the keypoints were keeps them off a neighbour, but also holds a wrong limb."""
    expected = None if animal.missing > 1 or is_alone(animal, animals) else animal.positions
    return objects.look(
        placer, image, animal.pose, expected=expected, spread=SPREAD * animal.length, settled=SETTLED
    )
