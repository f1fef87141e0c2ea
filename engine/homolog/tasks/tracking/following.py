"""One frame's step for the animals that are known: a close look where each is expected."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from homolog.images.pyramid import Pyramid
from homolog.images.threads import thread_limit
from homolog.tasks.placing import Detection, Placer
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal

COAST = 30  # frames for which a missing animal is looked for where it would be by now
# In object lengths.
SPREAD = 0.12  # how far a keypoint may be from where it was
ASTRAY = 0.5  # an animal found further than this from where it was expected is not simply followed
SETTLED = 0.12  # smaller errors of the pose are left for the next frame to mend

_libraries = cache(ThreadpoolController)


def follow(placer: Placer, image: Pyramid, animals: Sequence[Animal]) -> dict[Animal, Detection]:
    """Where each animal is, of those that are about where they were expected."""
    sought = [
        animal
        for animal in animals
        if animal.missing <= COAST
        and image.contains(np.array([animal.pose.centre.real, animal.pose.centre.imag]))
    ]
    results = {animal: found for animal in sought if (found := animal.still_there(image))}
    moving = [animal for animal in sought if animal not in results]
    for animal, found in zip(moving, _look_for_all(placer, image, moving), strict=True):
        is_near = objects.distance(animal.pose, found.pose) < ASTRAY
        if is_near and objects.is_there(placer, found, animal.pose):
            results[animal] = found
    # Of two that land on one animal, the one that moved less has it.
    kept: dict[Animal, Detection] = {}
    for animal in sorted(results, key=lambda a: (a.missing > 1, objects.distance(a.pose, results[a].pose))):
        found = results[animal]
        if animal.missing > 1:  # it may be a misreading of a neighbour, or of the background
            is_own = objects.is_convincing(found) and not any(
                objects.overlap(found, o) for o in kept.values()
            )
        else:
            is_own = all(objects.distance(found.pose, other.pose) >= objects.SAME for other in kept.values())
        if is_own:
            kept[animal] = found
    for animal, found in kept.items():
        over = (other for other in kept.values() if objects.is_on_top(found.pose, other.pose))
        is_covered = any(found.fit < objects.AS_WELL * other.fit for other in over)
        animal.covered = animal.covered + 1 if is_covered else 0
    # One that stays under another for long has more likely left, and its track is stuck.
    return {animal: found for animal, found in kept.items() if animal.covered <= COAST}


def _look_for_all(placer: Placer, image: Pyramid, animals: Sequence[Animal]) -> list[Detection]:
    """A look is too small to share between cores, so the animals are shared out instead."""
    look, threads = partial(_look_for, placer, image), min(thread_limit(), len(animals))
    if threads < 2:
        return list(map(look, animals))
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(look, animals))


def _look_for(placer: Placer, image: Pyramid, animal: Animal) -> Detection:
    expected = animal.positions if animal.missing == 1 else None
    return objects.look(
        placer, image, animal.pose, expected=expected, spread=SPREAD * animal.length, settled=SETTLED
    )
