"""The outcomes of a video's pieces, made into one run of frames with one name for each animal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from homolog.batch.pieces import Found, Outcome
from homolog.project.tracks import natural_order
from homolog.tasks.tracking.joining import Joiner, Middles

COMPARED = 10  # the last frames of a piece, by when the next one has found its animals


def joined(outcomes: Iterable[Outcome], most: int | None) -> Iterator[Outcome]:
    """`outcomes` are in order. Where two overlap, the earlier one counts: it has followed for longer."""
    for _, pieces in groupby(outcomes, lambda each: each.path):
        joiner, done, earlier = Joiner(most), 0, list[Found]()
        for outcome in pieces:
            if outcome.stays is None:
                yield outcome
            elif outcome.end > done:
                stays = [each for each in outcome.stays if each.frames[1] >= done]
                seam = range(done - COMPARED, done)
                going_on = {each.track for each in stays if each.frames[0] < done}
                own = _middles((each for each in outcome.objects if each.instance in going_on), seam)
                names = joiner.names(stays, _middles(earlier, seam), own)
                renamed = {
                    (frame, stay.track): name
                    for stay, name in zip(stays, names, strict=True)
                    for frame in range(max(stay.frames[0], done), stay.frames[1] + 1)
                }
                objects = [
                    each._replace(instance=name)
                    for each in outcome.objects
                    if (name := renamed.get((each.frame or 0, each.instance)))
                ]
                order = natural_order(set(names))
                objects.sort(key=lambda each: (each.frame, order.index(each.instance)))
                yield outcome._replace(objects=objects)
                done, earlier = outcome.end, objects


def _middles(objects: Iterable[Found], frames: range) -> Middles:
    """Of the box around the points, which is the same whichever way an animal was read."""
    middles: dict[str, dict[int, complex]] = defaultdict(dict)
    for each in objects:
        if each.frame in frames and each.points:
            points = np.array([point[1:3] for point in each.points])
            middles[each.instance][each.frame or 0] = complex(*(points.min(axis=0) + points.max(axis=0)) / 2)
    return middles
