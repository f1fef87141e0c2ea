"""Training several learners and losses on one split by image, and ranking them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from homolog.errors import InputError, TrainingError
from homolog.learning.folds import evenly
from homolog.learning.progress import yielding
from homolog.project import Project
from homolog.project.splitting import leaked_images, split_pairs
from homolog.settings import Settings
from homolog.tasks.matching.selection import select, unreadable_images
from homolog.training import train_steps
from homolog.training.evaluation import PairResult, evaluate_steps, f1

MOST_TEST_PAIRS = 60
TRAINING_SHARE = 0.8  # of the time that one entry takes


@dataclass(frozen=True, order=True)
class Figure:
    value: float
    spread: float  # the standard error; NaN where one pair is all there is

    def __str__(self) -> str:
        spread = "" if np.isnan(self.spread) else f" ± {self.spread:.1f}"
        return "–" if np.isnan(self.value) else f"{self.value:.1f}{spread}"


@dataclass(frozen=True, eq=False)
class Entry:
    """How one choice of settings did on the held-out pairs."""

    settings: Settings
    accuracy: Figure  # F1 of the links, in %
    error: Figure  # mean pixels from the chosen partner to the right one


@dataclass(frozen=True)
class Comparison:
    """Everything so far, so a consumer may skip records."""

    ranking: tuple[Entry, ...] = ()  # best first
    fraction: float = 0.0
    training: Settings | None = None  # what is under way
    judged_on: str = ""

    @property
    def is_close(self) -> bool:
        """Whether the runner-up is within the winner's spread."""
        if len(self.ranking) < 2:
            return False
        first, second = (entry.accuracy for entry in self.ranking[:2])
        return not first.value - second.value > first.spread


def compare_steps(project: Project, choices: Sequence[Settings]) -> Iterator[Comparison]:
    """Train each choice and rank by held-out accuracy, then by pixel error. Ties keep the order given."""
    state = Comparison()
    if not choices:
        raise InputError("There is nothing to compare. Choose at least one learner and one loss.")
    unreadable = yield from yielding(state, unreadable_images(project))
    project, judged_on = held_out_split(project, unreadable, choices[0].seed)
    pairs = evenly([pair for pair in project.pairs if pair.split == "test"], MOST_TEST_PAIRS)
    state = replace(state, judged_on=f"Measured on {len(pairs)} pair{'s' * (len(pairs) > 1)} {judged_on}.")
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
        entry = Entry(settings, jackknife(results, _accuracy), jackknife(results, _pixel_error))
        state = replace(state, ranking=tuple(sorted((*state.ranking, entry), key=_rank)))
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


def jackknife(results: Sequence[PairResult], measure: Callable[[Sequence[PairResult]], float]) -> Figure:
    """The measure and its standard error. Pairs share images, so images are left out in turn, not pairs."""
    ends = [{result.pair.a.image, result.pair.b.image} for result in results]
    remainders = {tuple(image not in each for each in ends) for image in set().union(*ends)}
    values = [measure(list(compress(results, kept))) for kept in sorted(remainders) if any(kept)]
    spread = np.std(values) * np.sqrt(len(values) - 1) if len(values) > 1 else np.nan
    return Figure(measure(results), float(spread))


def _accuracy(results: Sequence[PairResult]) -> float:
    return f1([result.counts for result in results])


def _pixel_error(results: Sequence[PairResult]) -> float:
    errors = np.concatenate([result.error for result in results])
    return np.nan if np.isnan(errors).all() else float(np.nanmean(errors))


def _rank(entry: Entry) -> tuple[float, float]:
    return -entry.accuracy.value, float(np.nan_to_num(entry.error.value, nan=np.inf))
