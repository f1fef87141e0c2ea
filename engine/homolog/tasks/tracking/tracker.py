"""Following every animal through a video."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.checks import checked_path
from homolog.errors import ImageError, InputError
from homolog.geometry.positions import as_positions
from homolog.images.pyramid import Pyramid
from homolog.images.video import probe, read_frame, read_frames
from homolog.learning.progress import finish
from homolog.project import Tracks
from homolog.project.facts import Animals
from homolog.project.tracks import natural_order
from homolog.tasks.placing import Detection, Placement, Placer
from homolog.tasks.placing.placement import as_box
from homolog.tasks.placing.views import image_box
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal, colours_of
from homolog.tasks.tracking.following import ASTRAY, COAST, follow
from homolog.tasks.tracking.motion import clipped, unexplained_motion
from homolog.tasks.tracking.objects import Box, Points
from homolog.tasks.tracking.roster import LeftOut, Roster

# In frames.
MEMORY = 1500  # for so long, an animal that appears may be one that was lost
GLANCE, LONGEST_GLANCE = 4, 32  # between checks for motion; the wait doubles while they find nothing
SWEEP = 150  # between searches of the whole frame

# In object lengths.
ENTANGLED, CLEAR = 0.5, 0.9  # between centres
WANDER = 0.15  # how far a missing animal may stray in a frame

UNLIKE = 0.05  # a difference of colours that weighs as much as straying as far as is usual
STRANGER = 0.25  # and one that rules an animal out
SWAPPED = 0.6  # the colours must fit this much better the other way round to exchange two names


def track(
    placer: Placer,
    video: str | os.PathLike[str],
    start: int = 0,
    stop: int | None = None,
    animals: Animals = None,
    region: Box | None = None,
    *,
    labels: Mapping[int, Mapping[str, Points]] | None = None,
    resume: Mapping[str, Any] | None = None,
    continuing: Tracks | None = None,
) -> "Tracker":
    """Yield each frame's number, from `start` up to `stop`, with a placement for each track in it.

    Parameters
    ----------
    animals : a number, "any", or None for as many as the placer's fullest labelled frame has
        The most tracks. If there are more sure animals, the result's `left_out` says so.
    region : (x0, y0, x1, y1)
        Only animals with their centre in this box are tracked.
    labels : {frame: {any name: {keypoint: (x, y)}}}
        Points that are known. The animals that have them are held to them.
    resume : what `state()` gave after frame `start - 1`
        The results are then the same as if tracking had never stopped.
    continuing : Tracks
        Earlier results, with the placer's keypoints. The animals at `start` keep their names there.
    """
    checked_path(video, "video")
    for name, value in (("start", start), ("stop", 0 if stop is None else stop)):
        if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 0:
            raise InputError(f"{name} must be a frame's number, counted from 0, not {value!r:.80}.")
    info = probe(video)  # an unreadable video is an error at once, not at the first frame
    box = None if region is None else as_box(region, info.width, info.height)
    most = most_animals(placer, animals)
    tracker = Tracker(placer, os.fspath(video), int(start), stop, most, box, labels or {})
    if resume is not None:
        tracker.restore(resume)
    elif continuing is not None:
        tracker.take_over(continuing)
    return tracker


def most_animals(placer: Placer, animals: Animals = None) -> int | None:
    """The number that `animals` stands for; None for any."""
    if animals is None:
        return placer.localiser.poses.fullest or None
    if isinstance(animals, Integral) and not isinstance(animals, bool) and int(animals) > 0:
        return int(animals)
    if isinstance(animals, str) and animals == "any":
        return None
    raise InputError(f"The number of animals is a whole number from 1, or “any”, not {animals!r:.80}.")


class Tracker(Iterator[tuple[int, dict[str, Placement]]]):
    def __init__(
        self,
        placer: Placer,
        video: str,
        start: int,
        stop: int | None,
        most: int | None,
        region: Box | None,
        labels: Mapping[int, Mapping[str, Points]],
    ) -> None:
        self._placer, self._video, self._start, self._labels = placer, video, start, labels
        self._frames = read_frames(video, start, stop)
        self._animals: list[Animal] = []
        self._roster, self._region = Roster(most), region
        self.warns = False  # in the log, at its end, if an animal was left out
        self._next_sweep = start
        self._glance = GLANCE
        self._seen_at = start  # the frame of the last check for motion, its picture, and who was where
        self._seen: Pyramid | None = None
        self._seen_animals: list[list[float]] = []

    @property
    def animals(self) -> int | None:
        """The most tracks that it makes; None for any number."""
        return self._roster.most

    @property
    def left_out(self) -> LeftOut | None:
        """Set once more sure animals than that have stayed for a while."""
        return self._roster.left_out

    def __next__(self) -> tuple[int, dict[str, Placement]]:
        if (read := next(self._frames, None)) is None:
            if self.warns and self.animals and (left_out := self.left_out):
                advice = f"Pass animals={left_out.animals} to track them all."
                logging.getLogger("homolog").warning("%s %s", left_out.message(self.animals), advice)
            self.warns = False
            raise StopIteration
        frame, pixels = read
        image = Pyramid(pixels)
        for animal in self._animals:
            animal.advance()
        found = follow(self._placer, image, self._animals)
        for box in self._worth_searching(frame, image, found):
            if (box := clipped(box or image_box(image.width, image.height), image, self._region)) is None:
                continue
            there = finish(objects.find_objects(self._placer, image, (), box, list(found.values())))
            found = {animal: each for animal, each in found.items() if each in there}
            new = there[len(found) :]
            found |= self._identify(image, new, found)
            self._glance = GLANCE if new else self._glance
        found = {animal: each for animal, each in found.items() if objects.is_inside(each, self._region)}
        for points in self._labels.get(frame, {}).values():
            self._hold(image, points, found)
        for animal, detection in found.items():
            animal.see(image, detection)
        self._check_colours(image, list(found))
        remembered = [animal for animal in self._animals if animal.missing <= MEMORY]
        self._animals = self._roster.seat(frame, remembered, list(found))
        placements = {animal.name: each.placement for animal, each in found.items() if animal.name}
        return frame, {name: placements[name] for name in natural_order(placements)}

    def state(self) -> dict[str, Any]:
        """All that is needed to go on after the last frame yielded, as JSON."""
        counts = self._next_sweep, self._glance, self._seen_at
        return {
            "animals": [a.to_json() for a in self._animals],
            "counts": list(counts),
            "roster": self._roster.state(),
            "seen": self._seen_animals,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._animals = [Animal.from_json(record, self._placer.names) for record in state["animals"]]
        self._roster.restore(state["roster"])
        self._next_sweep, self._glance, self._seen_at = state["counts"]
        self._seen_animals = state["seen"]
        with suppress(ImageError):
            self._seen = Pyramid(read_frame(self._video, self._seen_at))

    def take_over(self, tracks: Tracks) -> None:
        frame = self._start if tracks.is_searched(self._start) else self._start - 1
        with suppress(ImageError):
            image = Pyramid(read_frame(self._video, max(frame, 0)))
            for name, pose in tracks.at(frame).items():
                positions = as_positions(pose[:, :2].astype(float))
                if np.isfinite(positions).sum() > 1 and (posed := self._placer.pose_of(positions)):
                    self._animals.append(Animal(name, posed, positions, colours_of(image, posed)))
        taken = tracks.track_names if self._start else [animal.name for animal in self._animals]
        self._roster.last_number = max((int(name) for name in taken if name.isdecimal()), default=0)

    def _worth_searching(
        self, frame: int, image: Pyramid, found: Mapping[Animal, Detection]
    ) -> list[Box | None]:
        """Where animals may be that were not followed; None stands for the whole frame."""
        lost = [animal for animal in self._animals if animal not in found]
        is_sweep, is_sudden = frame >= self._next_sweep, any(animal.missing == 1 for animal in lost)
        boxes: list[Box | None] = []
        if is_sweep or is_sudden or frame >= self._seen_at + self._glance:
            here = [[d.pose.centre.real, d.pose.centre.imag, abs(d.pose.turn)] for d in found.values()]
            known = [(complex(x, y), length) for x, y, length in here + self._seen_animals]
            length = float(np.median([a.length for a in self._animals] or [image.size / 8]))
            if is_sweep or self._seen is None:
                boxes, self._next_sweep = [None], frame + SWEEP
            elif box := unexplained_motion(self._seen, image, known, length):
                boxes, self._glance = [box], min(2 * self._glance, LONGEST_GLANCE)
            else:
                self._glance = GLANCE
            self._seen_at, self._seen, self._seen_animals = frame, image, here
        for animal in lost if boxes != [None] else ():
            if animal.missing <= COAST and animal.missing.bit_count() == 1:  # after 1, 2, 4... frames
                (x, y), reach = (animal.pose.centre.real, animal.pose.centre.imag), 1.5 * animal.length
                boxes += filter(None, [clipped((x - reach, y - reach, x + reach, y + reach), image)])
        return boxes

    def _identify(
        self, image: Pyramid, new: list[Detection], found: Mapping[Animal, Detection]
    ) -> dict[Animal, Detection]:
        """Give each new detection to the missing animal that it is most like, or else to a new one."""
        lost = [animal for animal in self._animals if animal not in found]
        colours = [colours_of(image, detection.pose) for detection in new]
        costs, unlike = np.zeros((2, len(new), len(lost)))
        for row, detection in enumerate(new):
            for column, animal in enumerate(lost):
                reach = ASTRAY + WANDER * animal.missing
                strayed = objects.distance(animal.pose, detection.pose) / reach
                unlike[row, column] = animal.unlikeness(colours[row])
                costs[row, column] = (
                    2 * np.log(reach) + 2 * np.log1p(strayed**2) + unlike[row, column] / UNLIKE
                )
        rows, columns = linear_sum_assignment(costs)
        owners = {
            row: lost[column]
            for row, column in zip(rows, columns, strict=True)
            if unlike[row, column] < STRANGER
        }
        for row in sorted(range(len(new)), key=lambda row: new[row].pose.centre.real):
            if row not in owners:
                positions = as_positions(new[row].placement.points)
                owners[row] = Animal("", new[row].pose, positions, colours[row])
                self._animals.append(owners[row])
        return {animal: new[row] for row, animal in owners.items()}

    def _hold(self, image: Pyramid, points: Points, found: dict[Animal, Detection]) -> None:
        """Make the animal that has these labels agree with them."""
        labels = objects.given_positions(points, self._placer.names)
        if not np.isfinite(labels).any():
            return
        owner = min(found, key=lambda animal: objects.apart(labels, found[animal]), default=None)
        is_few = np.isfinite(labels).mean() < 0.5
        if owner is not None and objects.apart(labels, found[owner]) > (ASTRAY if is_few else objects.ON_TOP):
            owner = None
        start = found[owner].pose if owner is not None and is_few else None
        if held := objects.from_labels(self._placer, image, labels, start):
            # It may have been found back to front.
            owner = owner or next(
                (a for a in found if abs(found[a].pose.centre - held.pose.centre) < objects.SAME * a.length),
                None,
            )
            found |= self._identify(image, [held], found) if owner is None else {owner: held}

    def _check_colours(self, image: Pyramid, present: list[Animal]) -> None:
        """Two that have lain on each other are told apart by their colours once they have parted."""
        nearest = dict.fromkeys(present, np.inf)
        for pair in combinations(present, 2):
            for animal in pair:
                nearest[animal] = min(
                    nearest[animal], abs(pair[0].pose.centre - pair[1].pose.centre) / animal.length
                )
        clear = {animal: colours_of(image, animal.pose) for animal in present if nearest[animal] > CLEAR}
        for a, b in combinations([animal for animal in clear if animal.entangled], 2):
            kept, swapped = (a.unlikeness(clear[x]) + b.unlikeness(clear[y]) for x, y in ((a, b), (b, a)))
            if swapped < SWAPPED * kept:
                a.name, a.colours, b.name, b.colours = b.name, b.colours, a.name, a.colours
        for animal in present:
            animal.entangled = animal not in clear and (animal.entangled or nearest[animal] < ENTANGLED)
            if animal in clear:
                animal.remember(clear[animal])
