"""Following every animal through a video."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from numbers import Integral

import numpy as np

from homolog.arrays import Floats
from homolog.checks import checked_path
from homolog.errors import ImageError, InputError
from homolog.geometry.positions import as_positions
from homolog.images.pyramid import Pyramid
from homolog.images.video import probe, read_frame, read_frames
from homolog.learning.progress import finish
from homolog.project import Tracks
from homolog.project.facts import Animals
from homolog.project.tracks import natural_order
from homolog.tasks.placing import Detection, Placement, Placer, Pose
from homolog.tasks.placing.placement import as_box
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal, colours_of
from homolog.tasks.tracking.following import ASTRAY, COAST, follow, turned_round
from homolog.tasks.tracking.hindsight import Hindsight, SeenFrame
from homolog.tasks.tracking.identifying import MEMORY, recognised, untangle
from homolog.tasks.tracking.lookout import Lookout
from homolog.tasks.tracking.objects import Box, Points
from homolog.tasks.tracking.presence import weighed
from homolog.tasks.tracking.roster import FAIR, LeftOut, Roster, left_out_in
from homolog.tasks.tracking.striding import STRIDE, strides

LABELLED = 12.0  # the belief in an animal that has labels, which outdoes any other


def track(
    placer: Placer,
    video: str | os.PathLike[str],
    start: int = 0,
    stop: int | None = None,
    animals: Animals = None,
    region: Box | None = None,
    *,
    labels: Mapping[int, Mapping[str, Points]] | None = None,
    continuing: Tracks | None = None,
) -> "Tracker":
    """Yield each frame's number, from `start` up to `stop`, with a placement for each track in it.

    Parameters
    ----------
    animals : a number, "any", or None for as many as the placer's fullest labelled frame has
        The most tracks. If there are more sure animals, the result's `left_out` says so.
    region : (x0, y0, x1, y1)
        Only animals with their middle in this box are tracked.
    labels : {frame: {any name: {keypoint: (x, y)}}}
        Points that are known. The animals that have them are held to them.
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
    if continuing is not None:
        tracker.take_over(continuing)
    return tracker


def most_animals(placer: Placer, animals: Animals = None) -> int | None:
    """The number that `animals` stands for; None for any."""
    if animals is None:
        return placer.fullest or None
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
        self._frames, self._region = read_frames(video, start, stop), region
        self._roster, self._lookout = Roster(most, placer.fullest or 1), Lookout(region)
        self._hindsight = Hindsight(placer)
        self._known: list[Animal] = []
        self.warns = False  # in the log, at its end, if an animal was left out
        self.may_stop_at: int | None = None  # from this frame on, it ends once no identity is in doubt

    @property
    def animals(self) -> int | None:
        """The most tracks that it makes; None for any number."""
        return self._roster.most

    @property
    def crowded(self) -> list[tuple[int, int]]:
        """The frames with more sure animals than that, each with their number."""
        return self._roster.crowded

    @property
    def left_out(self) -> LeftOut | None:
        """Set once there are enough of those."""
        return left_out_in(self.crowded)

    def __next__(self) -> tuple[int, dict[str, Placement]]:
        if not self._hindsight.is_full:
            self._stride()
        if not len(self._hindsight):
            if self.warns and self.animals and (left_out := self.left_out):
                advice = f"Pass animals={left_out.animals} to track them all."
                logging.getLogger("homolog").warning("%s %s", left_out.message(self.animals), advice)
            self.warns = False
            raise StopIteration
        moment = self._hindsight.oldest()
        found = {name: moment.found[animal] for animal, name in moment.names.items()}
        return moment.frame, {
            name: weighed(found[name].placement, found[name].odds) for name in natural_order(found)
        }

    def colours(self, pose: Pose) -> Floats:
        """Of the animal in this pose, in the last frame given."""
        assert self._hindsight.given is not None
        return self._colours(self._hindsight.given.image, pose)

    def take_over(self, tracks: Tracks) -> None:
        frame = self._start if tracks.is_searched(self._start) else self._start - 1
        with suppress(ImageError):
            image = Pyramid(read_frame(self._video, max(frame, 0)))
            for name, pose in tracks.at(frame).items():
                positions = as_positions(pose[:, :2].astype(float))
                if np.isfinite(positions).sum() > 1 and (posed := self._placer.pose_of(positions)):
                    self._known.append(Animal(name, posed, positions, self._colours(image, posed)))
        present = [animal.name for animal in self._known]
        taken = tracks.track_names if self._start else present
        self._roster.last_number = max((int(name) for name in taken if name.isdecimal()), default=0)
        self._roster.spare = [name for name in taken if name not in present and self.animals]

    def _stride(self) -> None:
        """Only a few frames are read for each that is given, so that a caller can stop soon."""
        images = {frame: Pyramid(pixels) for frame, pixels in islice(self._frames, STRIDE)}
        ready: list[dict[Animal, Detection]] = [{}] * len(images)
        if (latest := self._hindsight.latest) and not latest.held:
            ready = strides(self._placer, [latest.image, *images.values()], self._known)
        for (frame, image), readings in zip(images.items(), ready, strict=True):
            self._step(frame, image, readings)
            if self.may_stop_at is not None and frame + 1 >= self.may_stop_at and self._is_calm():
                self._frames.close()
                break

    def _step(self, frame: int, image: Pyramid, ready: Mapping[Animal, Detection]) -> None:
        placer, named = self._placer, {animal for animal in self._known if animal.name}
        for animal in self._known:
            animal.advance()
        found = self._inside(follow(placer, image, self._known, ready))
        followed = {animal: each for animal, each in found.items() if animal.missing == 1 and animal in named}
        found |= turned_round(placer, image, found)
        bodies = {animal: placer.body(each.pose) for animal, each in found.items()}
        for box in self._lookout.boxes(frame, image, self._known, bodies, self._roster.is_full(found)):
            found = self._searched(image, box, found)
        held = {self._hold(image, points, found) for points in self._labels.get(frame, {}).values()}
        colours = {animal: self._colours(image, each.pose) for animal, each in found.items()}
        for animal, detection in found.items():
            animal.see(image, detection, colours[animal])
            animal.doubtful = animal.doubtful + 1 if detection.odds < FAIR else 0
            animal.belief = max(animal.belief, LABELLED) if animal in held else animal.belief
        untangle(colours)
        remembered = [each for each in self._known if each.missing <= MEMORY or self.animals]
        self._known = self._roster.seat(frame, remembered, found)
        fresh = {animal for animal, each in found.items() if each is not followed.get(animal)}
        believed = {animal: each._replace(odds=animal.belief) for animal, each in found.items()}
        names = {animal: animal.name for animal in found if animal.name}
        self._hindsight.add(SeenFrame(frame, image, believed, names, set(filter(None, held))), fresh)

    def _is_calm(self) -> bool:
        return not any(each.name and (each.entangled or 0 < each.missing <= COAST) for each in self._known)

    def _inside(self, found: Mapping[Animal, Detection]) -> dict[Animal, Detection]:
        return {a: each for a, each in found.items() if objects.is_inside(self._placer, each, self._region)}

    def _colours(self, image: Pyramid, pose: Pose) -> Floats:
        return colours_of(image, self._placer.body(pose))

    def _searched(
        self, image: Pyramid, box: Box, found: Mapping[Animal, Detection]
    ) -> dict[Animal, Detection]:
        there = finish(objects.find_objects(self._placer, image, (), box, list(found.values())))
        kept = {animal: each for animal, each in found.items() if any(each is other for other in there)}
        new = []
        for each in there[len(kept) :]:
            # A better reading of an animal is still that animal.
            if owner := next((a for a in found if a not in kept and objects.overlap(found[a], each)), None):
                kept[owner], owner.colours = each, self._colours(image, each.pose)
            elif objects.is_inside(self._placer, each, self._region):
                new.append(each)
        if any(each.odds >= FAIR for each in new):
            self._lookout.has_found()
        return kept | self._identify(image, new, kept)

    def _identify(
        self, image: Pyramid, new: list[Detection], found: Mapping[Animal, Detection]
    ) -> dict[Animal, Detection]:
        """Give each new detection to the missing animal that it is most like, or else to a new one."""
        lost, colours = (
            [each for each in self._known if each not in found],
            [self._colours(image, each.pose) for each in new],
        )
        owners = recognised(lost, [each.pose for each in new], colours)
        for row, each in enumerate(new):
            if row not in owners:
                owners[row] = Animal("", each.pose, as_positions(each.placement.points), colours[row])
                self._known.append(owners[row])
            elif owners[row].missing > COAST:  # what was believed of it says little about this reading
                owners[row].seen = 0
        return {animal: new[row] for row, animal in owners.items()}

    def _hold(self, image: Pyramid, points: Points, found: dict[Animal, Detection]) -> Animal | None:
        """Make the animal that has these labels agree with them, and return it."""
        labels = objects.given_positions(points, self._placer.names)
        if not np.isfinite(labels).any():
            return None
        owner = min(found, key=lambda animal: objects.apart(labels, found[animal]), default=None)
        is_few = np.isfinite(labels).mean() < 0.5
        if owner is not None and objects.apart(labels, found[owner]) > (ASTRAY if is_few else objects.ON_TOP):
            owner = None
        start = found[owner].pose if owner is not None and is_few else None
        if held := objects.from_labels(self._placer, image, labels, start):
            # It may have been found back to front.
            owner = owner or next((each for each in found if objects.overlap(found[each], held)), None)
            owner = owner or next(iter(self._identify(image, [held], found)))
            found[owner] = held
        return owner
