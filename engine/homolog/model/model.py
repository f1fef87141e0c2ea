"""A trained model: match, place, transfer and save."""

import logging
import os
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from homolog.atomic import Guard, atomic_write, refuse_project
from homolog.checks import checked_path, checked_points
from homolog.errors import ModelError
from homolog.features import BUILT_IN, Features
from homolog.images.loading import ImageLike
from homolog.learning.progress import finish
from homolog.model.archive import Contents, pack
from homolog.model.pairing import match_steps
from homolog.model.protocol import protocol_contents
from homolog.project.facts import Animals, LandmarkGuide, Region
from homolog.settings import Settings
from homolog.stored import nested
from homolog.tasks.curves import Tracer
from homolog.tasks.curves.traced import TracedPlacement
from homolog.tasks.curves.validation import landmarks_in
from homolog.tasks.matching import Matches
from homolog.tasks.matching.cloud import Describer
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.paper import PaperMatcher
from homolog.tasks.matching.storage import matcher_state
from homolog.tasks.placing import Placement, Placer

if TYPE_CHECKING:
    from homolog.tasks.registration import Transfer
    from homolog.tasks.tracking import Tracker
    from homolog.tasks.transfer import Correspondence, Learned


@dataclass(frozen=True, eq=False)
class Model:
    """Images are paths or RGB arrays. Points are (n, 2) arrays of x and y, nameless and in any order."""

    settings: Settings
    matcher: Matcher | PaperMatcher = field(repr=False)
    placer: Placer | None = field(default=None, repr=False)
    why_no_placer: str = field(
        default="Its training was stopped early. Train again and let it finish.", repr=False
    )
    report: Mapping[str, Any] = field(default_factory=dict, repr=False)
    tracer: Tracer | None = field(default=None, repr=False)  # of curves
    guides: Mapping[str, LandmarkGuide] = field(default_factory=dict, repr=False)  # the landmark protocol

    def match(
        self, image_a: ImageLike, points_a: ArrayLike | None, image_b: ImageLike, points_b: ArrayLike | None
    ) -> Matches:
        """Find each point of A among the points of B.

        Parameters
        ----------
        image_a, image_b : path, or (height, width, 3) RGB array
        points_a, points_b : (n, 2) and (m, 2) arrays, or None
            x and y in pixels, nameless and in any order. On a side without points, the model places its
            landmarks or, if it has none, proposes points itself.

        Returns
        -------
        Matches
            `points_a` and `points_b`, as given or found; `partner`, (n,) indices into B or -1; `confidence`,
            (n,) the chance that each is right; and the pose from A to B, as `rotation` in degrees, `scale`,
            `mirrored` and the (2, 3) `transform`.
        """
        return finish(match_steps(self, image_a, points_a, image_b, points_b))

    def place(
        self,
        image: ImageLike,
        *,
        fixed: Mapping[str, tuple[float, float]] | None = None,
        region: tuple[float, float, float, float] | None = None,
    ) -> TracedPlacement:
        """Find the named keypoints and curves of one object on a bare image.

        Parameters
        ----------
        image : path, or (height, width, 3) RGB array
        fixed : {name: (x, y)}, optional
            Keypoints that are known, in pixels. They come back as given, and the others follow them.
        region : (x0, y0, x1, y1), optional
            The box to look in, in pixels.

        Returns
        -------
        TracedPlacement
            `names`; `points`, (n, 2) pixels, NaN where absent; `confidence` and `expected_error` in pixels,
            both (n,); `curves`, {name: (m, 2) pixels}, with `curve_confidence` and `curve_error`; and
            whether the object is `mirrored`.
        """
        if self.placer is None and self.tracer is not None:
            placed = Placement((), np.zeros((0, 2)), np.zeros(0), np.zeros(0), None)
        else:
            placed = self.required_placer().place(image, fixed=fixed, region=region)
        return self._with_curves(image, placed, fixed)

    def place_all(self, image: ImageLike, *, region: Region | None = None) -> list[TracedPlacement]:
        """A placement for every object of a bare image, or of its `region`, surest first; maybe none."""
        from homolog.tasks.tracking import place_all

        found = place_all(self.required_placer(), image, region=region)
        return [self._with_curves(image, placed) for placed in found]

    def track(
        self,
        video: str | os.PathLike[str],
        start: int = 0,
        stop: int | None = None,
        animals: Animals = None,
        region: Region | None = None,
    ) -> "Tracker":
        """Follow every animal through a video.

        Parameters
        ----------
        video : path
        start, stop : int
            Frames are counted from 0, and `stop` is not included. By default, to the end.
        animals : int, "any" or None
            The most tracks. None is as many as the fullest labelled frame has.
        region : (x0, y0, x1, y1), optional
            The box, in pixels, that an animal's centre must be in.

        Yields
        ------
        The frame's number, and a placement for each track that is in it, by the track's name.
        If more sure animals stay than were asked for, the iterator's `left_out` says so, and so does the log.
        """
        from homolog.tasks.tracking import track

        tracker = track(self.required_placer(), video, start, stop, animals, region)
        tracker.warns = True
        return tracker

    def transfer(
        self,
        image_a: ImageLike,
        points_a: ArrayLike,
        image_b: ImageLike,
        *,
        links: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> "Transfer":
        """Find any points of A on a bare B, which may show the same thing or another object of the kind.

        Parameters
        ----------
        image_a, image_b : path, or (height, width, 3) RGB array
        points_a : (n, 2) array
            x and y in A's pixels.
        links : two (k, 2) arrays, optional
            Points of A, and their known partners in B.

        Returns
        -------
        Transfer
            `points`, (n, 2) in B's pixels, and their `confidence`, (n,).
        """
        points = checked_points(points_a, "points_a")
        return finish(finish(self.correspondence_steps(image_a, image_b, links)).transfer_steps(points))

    def learned(self) -> "Learned":
        """What the model brings to a transfer."""
        from homolog.tasks.transfer import Learned, learned_weights

        return Learned(self.features, self.placer, learned_weights(self.matcher))

    def correspondence_steps(
        self, image_a: ImageLike, image_b: ImageLike, links: tuple[ArrayLike, ArrayLike] | None = None
    ) -> Generator[None, None, "Correspondence"]:
        from homolog.tasks.transfer import correspondence_steps

        return correspondence_steps(image_a, image_b, links, self.learned())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file of arrays and JSON, which needs neither Qt nor the training images.

        A file that is there is kept as NAME.bak, unless it is an untouched model that `save` wrote.
        """
        path = checked_path(path, "The model's file")
        refuse_project(path)
        with Guard(maker="Model.save") as guard, atomic_write(path) as file:
            pack(contents(self), file)
        for note in guard.notes:
            logging.getLogger("homolog").warning(note)

    @property
    def features(self) -> Features:
        """The built-in ones, unless a part needs a network's weights."""
        placers = self.placer, self.tracer.guide if self.tracer else None
        used = [each.localiser.features for each in placers if each]
        used += [self.matcher.describer.features] if isinstance(self.matcher, Matcher) else []
        name = next((each.name for each in used if each.backbone), BUILT_IN.name)
        return self.settings.using(name).chosen_features()

    def required_placer(self) -> Placer:
        if self.placer is None:
            raise ModelError(f"This model cannot place keypoints. {self.why_no_placer}")
        return self.placer

    def _with_curves(
        self, image: ImageLike, placed: Placement, fixed: Mapping[str, tuple[float, float]] | None = None
    ) -> TracedPlacement:
        if self.tracer is None:
            return TracedPlacement.of(placed, {})
        found, errors = landmarks_in(placed)
        return TracedPlacement.of(placed, self.tracer.trace(image, found, fixed, errors))


def untrained_model(*, mirror: bool = False) -> Model:
    """Matches by geometry and plain descriptor distance. It is the baseline of every run."""
    matcher = Matcher.untrained(Describer(mirror))
    return Model(Settings(mirror=mirror), matcher, why_no_placer="It has not been trained.")


def contents(model: Model) -> Contents:
    if isinstance(model.matcher, Matcher):
        arrays = nested("matcher", matcher_state(model.matcher))
    else:
        arrays = nested("paper", model.matcher.state())
    if model.placer is not None:
        arrays |= nested("placer", model.placer.state())
    if model.tracer is not None:
        arrays |= nested("tracer", model.tracer.state())
    header = {
        "settings": model.settings.to_json(),
        "why_no_placer": model.why_no_placer,
        "report": dict(model.report),
    }
    protocol = protocol_contents(model.guides)
    return Contents(header | protocol.header, {**arrays, **protocol.arrays})
