"""Automatic features. A task learns with the built-in ones, and again with DINOv2 if there is room to gain.

DINOv2's learner sees the built-in descriptors too, so it is kept unless held-out labels speak against it.
"""

from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from homolog.errors import FeaturesError, ImageError, TrainingError
from homolog.features import BUILT_IN, FEATURES, PRETRAINED
from homolog.learning.noise import is_beyond_noise
from homolog.learning.progress import forward, yielding
from homolog.project import Instance, Project
from homolog.project.doubt import SURE
from homolog.settings import Settings
from homolog.tasks.curves import Tracing, learn_curves
from homolog.tasks.matching.measures import f1
from homolog.tasks.matching.records import MatchingProgress
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.placing import Placer, Placing, learn_placing
from homolog.tasks.placing.comparing import is_worse
from homolog.training.copies import has_many_copies
from homolog.training.placing_report import measured
from homolog.training.unlabelled import unlabelled_steps

ENOUGH = 97.0  # held-out PCK or F1, in %, from which on other features have nothing to add
_LOOKED_AT, _FEWEST_LOOKED_AT = 6, 3  # unlabelled images, where no label can be held out
_NEARLY_ALL = 0.9

_NETWORK = PRETRAINED.title
_TRYING = f"Trying the {_NETWORK} features"

Result = TypeVar("Result")
_Steps = Generator[tuple[str, float], None, Result]  # the stage, and the fraction done


class FeatureChoice(NamedTuple):
    name: str  # a key of FEATURES
    why: str
    lacks_weights: bool = False  # which might have helped

    @property
    def text(self) -> str:
        return f"{FEATURES[self.name].title} features. {self.why}"


UNTRIED = FeatureChoice(BUILT_IN.name, f"{_NETWORK} has not been tried yet.")
_MISSING = FeatureChoice(BUILT_IN.name, f"{_NETWORK} may do better, but was not on this computer.", True)


class _Unusable(Exception):
    """Ends a try of DINOv2."""

    def __init__(self, choice: FeatureChoice) -> None:
        self.choice = choice


class FeatureChooser:
    """Each method is given what the built-in features learned, and returns what to keep and why."""

    def __init__(
        self, project: Project, settings: Settings, *, download: bool = False, learning_curve: bool = False
    ) -> None:
        self._project, self._settings = project, settings.using(PRETRAINED.name)
        self._may_download, self._learning_curve = download, learning_curve
        self._missing = _MISSING

    def for_placing(
        self, first: Placing, instances: Sequence[Instance], unlabelled: Sequence[str] = ()
    ) -> _Steps[tuple[Placing, FeatureChoice]]:
        assert first.placer is not None and first.held_out is not None
        is_fair = not (first.measured_on or has_many_copies(first))
        is_measured = is_fair and measured(self._project, first.held_out).is_settled
        if not is_measured:
            looking = self._sure_share(first.placer, unlabelled)
            if (sure := (yield from yielding(("Trying unlabelled images", 0.0), looking))) >= _NEARLY_ALL:
                return first, _built_in(f"They were sure of {sure:.0%} of keypoints on unlabelled images.")
        elif (pck := self._pck(first)) >= ENOUGH:
            return first, _built_in(
                f"With a held-out PCK of {pck:.1f}%, they leave {_NETWORK} little to add."
            )
        steps = learn_placing(
            instances, self._project.names, self._settings, learning_curve=self._learning_curve
        )
        try:
            second = yield from self._tried(forward(steps, lambda each: each.fraction))
        except _Unusable as unusable:
            return first, unusable.choice
        if second.placer is None:
            return first, _failed(second.reason)
        if first.measured_on:
            return second, _pretrained("One labelled image cannot test them, but they usually do better.")
        if not is_measured:
            if is_worse(second, first):
                return first, _built_in(f"They missed your own points by less than {_NETWORK}.")
            return second, _pretrained("Too few labels can test them, but they usually do better.")
        choice = _compared("Held-out PCK", pck, self._pck(second), is_worse(second, first))
        return first if choice.name == BUILT_IN.name else second, choice

    def for_matching(self, first: MatchingProgress) -> _Steps[tuple[MatchingProgress, FeatureChoice]]:
        """By the validation pairs alone, so that test pairs take no part."""
        if first.validated and (figure := f1(first.validated)) >= ENOUGH:
            why = f"With {figure:.1f}% of links right in validation, they leave {_NETWORK} little to add."
            return first, _built_in(why)
        try:
            second = yield from self._tried(self._matched())
        except _Unusable as unusable:
            return first, unusable.choice
        if not first.validated or len(first.validated) != len(second.validated):
            return second, _pretrained("No pair was spare to test them, but they usually do better.")
        leads = [f1([a]) - f1([b]) for a, b in zip(first.validated, second.validated, strict=True)]
        choice = _compared("Links right in validation", figure, f1(second.validated), is_beyond_noise(leads))
        return first if choice.name == BUILT_IN.name else second, choice

    def for_curves(
        self, first: Tracing, instances: Sequence[Instance], placing: Placing
    ) -> _Steps[tuple[Tracing, FeatureChoice]]:
        """For a tracer with a guide, which is a placer of its own. The two are not compared."""
        try:
            second = yield from self._tried(
                learn_curves(
                    instances, self._project.curves, self._settings, placing.placer, placing.held_out
                )
            )
        except _Unusable as unusable:
            return first, unusable.choice
        if second.tracer is None:
            return first, _failed(" ".join(second.skipped))
        return second, _pretrained("They usually find curves better.")

    def _tried(self, learning: Generator[float, None, Result]) -> _Steps[Result]:
        features = self._settings.chosen_features()
        assert features.backbone is not None
        if self._may_download and features.folder is None:
            self._may_download = False  # one failure is enough
            try:
                for fraction in features.backbone.weights.download_steps():
                    yield f"Downloading {_NETWORK}, {fraction:.0%}", 0.0
            except FeaturesError:
                self._missing = _MISSING._replace(why=f"{_NETWORK} may do better, but its download failed.")
        if not features.is_available():
            raise _Unusable(self._missing)
        try:
            return (yield from forward(learning, lambda fraction: (_TRYING, fraction)))
        except (FeaturesError, ImageError, TrainingError) as error:
            raise _Unusable(_failed(str(error))) from error

    def _matched(self) -> Generator[float, None, MatchingProgress]:
        for last in matching_steps(self._project, self._settings, learning_curve=self._learning_curve):
            yield last.fraction
        return last

    def _pck(self, placing: Placing) -> float:
        assert placing.held_out is not None
        errors = measured(self._project, placing.held_out)
        return errors.figures().pck if errors.keys else 0.0

    def _sure_share(self, placer: Placer, unlabelled: Sequence[str]) -> Generator[None, None, float]:
        """Of the keypoints on a few unlabelled images. It gives up once nearly all are out of reach."""
        images, doubts = (yield from unlabelled_steps(self._project, unlabelled, _LOOKED_AT)), []
        for image in images:
            with suppress(ImageError):
                placed = (yield from placer.analyse_steps(image)).solve()
                doubts.append(float(np.mean(placed.confidence < SURE)))
            if sum(doubts) > (1 - _NEARLY_ALL) * len(images):
                return 0.0
        return 1 - float(np.mean(doubts)) if len(doubts) >= _FEWEST_LOOKED_AT else 0.0


def chosen_placing(
    project: Project, instances: Sequence[Instance], settings: Settings
) -> Generator[float, None, Placing]:
    """`learn_placing`, with the features that a run would keep. Nothing is downloaded."""
    share = 0.4 if settings.chooses_features else 1.0
    learning = learn_placing(instances, project.names, settings)
    placing = yield from forward(learning, lambda each: share * each.fraction)
    if settings.chooses_features and placing.placer is not None:
        choosing = FeatureChooser(project, settings).for_placing(placing, instances)
        placing, _ = yield from forward(choosing, lambda step: share + (1 - share) * step[1])
    return placing


def _built_in(why: str) -> FeatureChoice:
    return FeatureChoice(BUILT_IN.name, why)


def _pretrained(why: str) -> FeatureChoice:
    return FeatureChoice(PRETRAINED.name, why)


def _failed(reason: str) -> FeatureChoice:
    return _built_in(f"{_NETWORK} could not be used. {reason}")


def _compared(measure: str, built_in: float, pretrained: float, has_lost: bool) -> FeatureChoice:
    if has_lost:
        why = f"They missed by less than {_NETWORK}. {measure}: {built_in:.1f}% against {pretrained:.1f}%."
        return _built_in(why)
    chance = ", whose lead may be chance" * (built_in > pretrained)
    return _pretrained(
        f"{measure}: {pretrained:.1f}%, against {built_in:.1f}% with the built-in ones{chance}."
    )
