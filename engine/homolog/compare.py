"""Training several learners and losses, and ranking them on images that they have not seen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from homolog.errors import InputError, TrainingError
from homolog.learning.folds import evenly
from homolog.learning.progress import yielding
from homolog.project import Project
from homolog.project.splitting import leaked_images, split_pairs
from homolog.settings import Settings
from homolog.tasks import placing
from homolog.tasks.matching.selection import select, unreadable_images
from homolog.training import train_steps
from homolog.training.evaluation import PairResult, evaluate_steps, f1
from homolog.training.images import Task, split_instances
from homolog.training.placing_errors import PlacingErrors
from homolog.training.placing_report import images_text, measured

MOST_TEST_PAIRS = 60
TRAINING_SHARE = 0.8  # of the time that one entry of matching takes
_SURE = 1.65  # standard errors: a gain beyond this is chance one time in twenty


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
    """Train each choice, and rank placing by its PCK or matching by its F1."""
    if not choices:
        raise InputError("There is nothing to compare. Choose at least one learner and one loss.")
    unreadable = yield from yielding(Comparison(task), unreadable_images(project))
    yield from (_compare_placing if task == "placing" else _compare_matching)(project, unreadable, choices)


def _compare_placing(
    project: Project, unreadable: Mapping[str, str], choices: Sequence[Settings]
) -> Iterator[Comparison]:
    instances = [each for each in split_instances(project)[0] if each.labels and each.image not in unreadable]
    if len({each.image for each in instances}) < 2:
        raise TrainingError("Comparing needs two labelled images. Label more images, then compare again.")
    state = Comparison("placing")
    for step in placing.compare_steps(instances, project.names, choices):
        if isinstance(step, tuple):
            errors = measured(project, step[1])
            ends = [{key.image} for key in errors.keys]
            pck, median = (
                jackknife(ends, partial(_placing_figure, errors, name)) for name in ("pck", "median")
            )
            source = f"Measured on {images_text(errors)}, each left out of the fit in turn. {errors.note}"
            state = replace(
                state.including(Entry(step[0], pck, median)), judged_on=source.strip(), unit=errors.unit
            )
        else:
            state = replace(state, fraction=max(step, state.fraction))
        yield replace(state, training=choices[min(len(state.ranking), len(choices) - 1)])
    yield replace(state, fraction=1.0)


def _compare_matching(
    project: Project, unreadable: Mapping[str, str], choices: Sequence[Settings]
) -> Iterator[Comparison]:
    project, judged_on = held_out_split(project, unreadable, choices[0].seed)
    pairs = evenly([pair for pair in project.pairs if pair.split == "test"], MOST_TEST_PAIRS)
    state = Comparison(
        "matching", judged_on=f"Measured on {len(pairs)} pair{'s' * (len(pairs) > 1)} {judged_on}."
    )
    ends = [{pair.a.image, pair.b.image} for pair in pairs]
    for done, settings in enumerate(choices):
        for progress in train_steps(project, replace(settings, place=False), learning_curve=False):
            share = TRAINING_SHARE * progress.fraction
            yield replace(state, fraction=(done + share) / len(choices), training=settings)
        assert progress.model is not None
        results: list[PairResult] = []
        for result in evaluate_steps(progress.model, project, pairs):
            results.append(result)
            share = TRAINING_SHARE + (1 - TRAINING_SHARE) * len(results) / len(pairs)
            yield replace(state, fraction=(done + share) / len(choices), training=settings)
        figures = (jackknife(ends, partial(measure, results)) for measure in (_accuracy, _pixel_error))
        state = state.including(Entry(settings, *figures))
    yield replace(state, fraction=1.0)


def held_out_split(project: Project, unreadable: Mapping[str, str], seed: int) -> tuple[Project, str]:
    """The project with test pairs that share no image with training, and where those came from."""
    selection = select(project, unreadable)
    project = replace(project, pairs=selection.train + selection.test)
    if selection.test and not leaked_images(project):
        return project, "marked for testing"
    try:
        return split_pairs(project, seed=seed), "whose images were held back from training"
    except InputError as error:
        raise TrainingError(
            "Comparing needs two labelled pairs with no image in common: one to learn from and one to "
            "test on. Label more images, then compare again."
        ) from error


def jackknife(images: Sequence[set[str]], measure: Callable[[list[int]], float]) -> Figure:
    """A measure of some cases, given by number. Cases share `images`, so it is images that are left out."""
    remainders = {
        tuple(n for n, each in enumerate(images) if image not in each) for image in set().union(*images)
    }
    replicates = tuple(measure(list(kept)) for kept in sorted(remainders) if kept)
    return Figure(measure(list(range(len(images)))), replicates)


def _placing_figure(errors: PlacingErrors, name: str, cases: list[int]) -> float:
    return float(getattr(errors.figures(cases), name))


def _accuracy(results: Sequence[PairResult], cases: list[int]) -> float:
    return f1([results[case].counts for case in cases])


def _pixel_error(results: Sequence[PairResult], cases: list[int]) -> float:
    errors = np.concatenate([results[case].error for case in cases])
    return np.nan if np.isnan(errors).all() else float(np.nanmean(errors))
