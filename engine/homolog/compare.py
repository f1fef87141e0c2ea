"""Training several learners and losses, and ranking them on images that they have not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter

import numpy as np

from homolog.errors import InputError, TrainingError
from homolog.features import BUILT_IN, FEATURES, Features
from homolog.images.video_changes import refuse_changed_videos
from homolog.learning.progress import between, forward, yielding
from homolog.project import Instance, Project
from homolog.settings import Settings
from homolog.tasks import placing
from homolog.tasks.matching.measures import JudgedPair, f1
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.selection import unreadable_images
from homolog.tasks.placing.evidence import is_own
from homolog.training.choosing import FeatureChooser, chosen_placing
from homolog.training.images import Task, split_instances
from homolog.training.placing_errors import PlacingErrors
from homolog.training.placing_report import images_text, measured

_SURE = 1.65  # standard errors: a gain beyond this is chance one time in twenty
_CHOOSING = 0.3  # of the time, in placing


@dataclass(frozen=True, order=True)
class Figure:
    value: float
    replicates: tuple[float, ...] = field(default=(), repr=False)  # the value without each image in turn

    @property
    def spread(self) -> float:
        """The jackknife's standard error; NaN where one case is all there is."""
        count = len(self.replicates)
        return float(np.std(self.replicates) * np.sqrt(count - 1)) if count > 1 else np.nan

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "–"
        decimals = min(max(2 - int(np.floor(np.log10(self.value))), 1), 6) if 0 < self.value < 5 else 1
        return f"{self.value:.{decimals}f}" + f" ± {self.spread:.{decimals}f}" * (not np.isnan(self.spread))


@dataclass(frozen=True, eq=False)
class Entry:
    """How one choice of settings did on the held-out images."""

    settings: Settings
    accuracy: Figure  # in %: PCK in placing, and F1 of the links in matching
    error: Figure  # from the model's point to the right one: the median in placing, the mean in matching


@dataclass(frozen=True)
class Comparison:
    """Everything so far, so a consumer may skip records."""

    task: Task
    ranking: tuple[Entry, ...] = ()  # best first
    fraction: float = 0.0
    training: Settings | None = None  # what is under way
    judged_on: str = ""
    unit: str = "px"  # of the errors

    @property
    def is_close(self) -> bool:
        """Whether the winner's lead may be chance. Both saw the same images, so their figures are paired."""
        if len(self.ranking) < 2:
            return False
        first, second = (each.accuracy for each in self.ranking[:2])
        if self.task == "placing" and first.value == second.value:
            first, second = (each.error for each in self.ranking[:2])
        gaps = tuple(a - b for a, b in zip(first.replicates, second.replicates, strict=True))
        return not abs(first.value - second.value) > _SURE * Figure(0, gaps).spread

    def including(self, entry: Entry) -> "Comparison":
        """The error breaks a tie in accuracy, and after it the order of arrival."""

        def rank(each: Entry) -> tuple[float, float]:
            return -each.accuracy.value, float(np.nan_to_num(each.error.value, nan=np.inf))

        return replace(self, ranking=tuple(sorted((*self.ranking, entry), key=rank)))


def compare_steps(
    project: Project, choices: Sequence[Settings], task: Task = "matching"
) -> Iterator[Comparison]:
    """Train each choice, and rank placing by its PCK or matching by its F1.

    Automatic features are settled once, with the first choice, so that they do not blur the ranking.
    """
    if not choices:
        raise InputError("There is nothing to compare. Choose at least one learner and one loss.")
    yield from (_compare_placing if task == "placing" else _compare_matching)(project, choices)


def _compare_placing(project: Project, choices: Sequence[Settings]) -> Iterator[Comparison]:
    unreadable = yield from yielding(Comparison("placing"), unreadable_images(project))
    taught, tested = split_instances(project)
    instances = [each for each in taught if is_own(each) and each.image not in unreadable]
    if len({each.image for each in instances}) < 2:
        raise TrainingError(
            "Comparing needs two labelled images with points that you placed or corrected. "
            "Label more images, then compare again."
        )
    state, features = Comparison("placing", training=choices[0]), BUILT_IN
    if choices[0].chooses_features:
        choosing = between(
            0, _CHOOSING, chosen_placing(project, instances, choices[0].with_tolerance_of(project))
        )
        first = yield from forward(choosing, partial(_at, state))
        features = first.placer.localiser.features if first.placer else features
        state = replace(state, fraction=_CHOOSING)
    start = state.fraction
    runs = [each.using(features.name).with_tolerance_of(project) for each in choices]
    for step in placing.compare_steps(instances, project.names, runs):
        if isinstance(step, tuple):
            errors = measured(project, step[1])
            ends = [{key.image} for key in errors.keys]
            pck, median = (
                jackknife(ends, partial(_placing_figure, errors, name)) for name in ("pck", "median")
            )
            state = replace(
                state.including(Entry(choices[len(state.ranking)], pck, median)),
                judged_on=_placing_source(project, errors, tested) + _features_note(choices[0], features),
                unit=errors.unit,
            )
        else:
            state = replace(state, fraction=max(start + (1 - start) * step, state.fraction))
        yield replace(state, training=choices[min(len(state.ranking), len(choices) - 1)])
    yield replace(state, fraction=1.0)


def _placing_source(project: Project, errors: PlacingErrors, tested: Sequence[Instance]) -> str:
    """With whatever will make a run's figures differ from these."""
    sentences = [
        f"Measured on {images_text(errors)}, each left out of the fit in turn.",
        f"PCK is within {errors.within}.",
        errors.note,
        "Too few of the labels are your own for the errors' size to be known." * (not errors.is_settled),
    ]
    if any(each.labels and is_own(each) for each in tested):
        sentences.append(
            "The images kept for testing take no part. A run's card is measured on those instead."
        )
    if not all(map(is_own, project.instances.values())):
        sentences.append(
            "Unlike a run, this learns nothing from images that are unlabelled or accepted whole."
        )
    return " ".join(filter(None, sentences))


def _compare_matching(project: Project, choices: Sequence[Settings]) -> Iterator[Comparison]:
    """Each figure is that of a run, so training with the winner shows it again."""
    refuse_changed_videos(project)
    state, features = Comparison("matching"), BUILT_IN
    for done, settings in enumerate(choices):
        is_choosing = settings.chooses_features and not done
        state, share = replace(state, training=settings), (0.4 if is_choosing else 1) / len(choices)
        for progress in matching_steps(project, settings.using(features.name)):
            if progress.report and progress.report.test is None:
                raise TrainingError(
                    "Comparing needs a labelled pair to learn from and another to test on. "
                    "Label more images, then compare again."
                )
            yield replace(state, fraction=done / len(choices) + share * progress.fraction)
        if is_choosing:
            choosing = forward(FeatureChooser(project, settings).for_matching(progress), itemgetter(1))
            progress, choice = yield from forward(
                between(share, 1 / len(choices), choosing), partial(_at, state)
            )
            features = FEATURES[choice.name]
        assert progress.report is not None
        judged = progress.judged
        ends = [{each.pair.a.image, each.pair.b.image} for each in judged]
        figures = (jackknife(ends, partial(measure, judged)) for measure in (_accuracy, _pixel_error))
        judged_on = progress.report.judged_on + _features_note(settings, features)
        state = replace(state.including(Entry(settings, *figures)), judged_on=judged_on)
    yield replace(state, fraction=1.0, training=None)


def _at(state: Comparison, fraction: float) -> Comparison:
    return replace(state, fraction=fraction)


def _features_note(settings: Settings, features: Features) -> str:
    return f" {features.title} features were chosen for all." * settings.chooses_features


def jackknife(images: Sequence[set[str]], measure: Callable[[list[int]], float]) -> Figure:
    """A measure of some cases, given by number. Cases share `images`, so it is images that are left out."""
    remainders = {
        tuple(n for n, each in enumerate(images) if image not in each) for image in set().union(*images)
    }
    replicates = tuple(measure(list(kept)) for kept in sorted(remainders) if kept)
    return Figure(measure(list(range(len(images)))), replicates)


def _placing_figure(errors: PlacingErrors, name: str, cases: list[int]) -> float:
    return float(getattr(errors.figures(cases), name))


def _accuracy(results: Sequence[JudgedPair], cases: list[int]) -> float:
    return f1([results[case].counts for case in cases])


def _pixel_error(results: Sequence[JudgedPair], cases: list[int]) -> float:
    errors = np.concatenate([results[case].errors for case in cases])
    return np.nan if np.isnan(errors).all() else float(np.nanmean(errors))
