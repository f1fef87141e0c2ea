"""The stages that turn described pairs into a matcher."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.geometry.fits import Mirror, fit_similarity
from homolog.project import Pair
from homolog.settings import Settings
from homolog.tasks.matching.atlas import Atlas, fit_atlas
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.dataset import Dataset
from homolog.tasks.matching.examples import Example, Learner, Step
from homolog.tasks.matching.links import Linking, untrained_guide
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import link_counts
from homolog.tasks.matching.ridge_learner import RidgeLearner
from homolog.tasks.matching.scorers import Candidates, LinearScorer, Scorer
from homolog.tasks.matching.search import LabelledSearch, Search, fit_guide, turn_on_side
from homolog.tasks.matching.ssvm_learner import SsvmLearner

_STIFFNESS = 1.0  # of the pull towards the untrained weights


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that comes before the learner. `matcher` scores links by its guide until the learner has run."""

    matcher: Matcher
    learner: Learner
    examples: Sequence[Example]  # one for each of the folds' pairs


def fit_names(dataset: Dataset) -> Generator[None, None, tuple[Atlas | None, dict[Cloud, Floats]]]:
    wanted = [specimen for pair in dataset.splits.pairs for specimen in dataset.ends(pair)]
    fitted = yield from fit_atlas(list(dataset.specimens.values()), wanted)
    if fitted is None:
        return None, {}
    return fitted[0], {specimen.cloud: beliefs for specimen, beliefs in zip(wanted, fitted[1], strict=True)}


def prepare(
    dataset: Dataset, settings: Settings, atlas: Atlas | None, names: dict[Cloud, Floats]
) -> Generator[None, None, Prepared]:
    """Learn to search the poses, and leave every training pair searched."""
    folds, labelled, loss = dataset.splits, [], settings.chosen_loss()
    prior = untrained_guide(names=atlas is not None, tokens=dataset.describer.views > 0)
    for pair, held_out in zip(folds.pairs, folds.held_out, strict=True):
        yield
        (a, b), partner = (specimen.cloud for specimen in dataset.ends(pair)), dataset.truth(pair)
        linked = partner >= 0
        mirror: Mirror = "if better" if settings.mirror else "never"
        fit = fit_similarity(a.points[linked], b.points[partner[linked]], mirror=mirror)
        turn, side = complex(turn_on_side(fit)), int(fit.mirrored)
        search = Search(Linking(a, b, None if atlas is None else (names[a], names[b])), prior.names)
        labelled.append(LabelledSearch(search, partner, turn, side, held_out))
    guides = yield from fit_guide(labelled, prior, _STIFFNESS, folds.subsets)

    examples = []
    for pair, example in zip(folds.pairs, labelled, strict=True):
        yield
        target = dataset.specimen(pair.b)
        table = loss.table(target.cloud.points.view(float).reshape(-1, 2), target.names)
        examples.append(
            Example.priced(
                Candidates(example.search, guides[example.subset].weights[-1]), example.partner, table
            )
        )
    learner: Learner = SsvmLearner(prior.weights[-1], settings.chosen_objective(), settings.seed)
    if settings.method == "krr":
        learner = RidgeLearner(settings.kernel, settings.regularisation, settings.seed)
    scorer = LinearScorer(np.append(guides[0].weights[-1], 1.0))
    confidence = Confidence.uncalibrated(len(scorer.weights), settings.seed)
    return Prepared(Matcher(dataset.describer, atlas, guides[0], scorer, confidence), learner, examples)


def search_pairs(
    dataset: Dataset, pairs: Sequence[Pair], matcher: Matcher
) -> Generator[None, None, list[Candidates]]:
    names: dict[Cloud, Floats] = {}
    found = []
    for pair in pairs:
        yield
        a, b = (specimen.cloud for specimen in dataset.ends(pair))
        if matcher.atlas is not None:
            names |= {cloud: matcher.atlas.name(cloud) for cloud in (a, b) if cloud not in names}
        found.append(matcher.candidates(a, b, (names[a], names[b]) if names else None))
    return found


def count_links(scorer: Scorer, searched: Sequence[Candidates], truths: Sequence[Ints]) -> list[Ints]:
    return [link_counts(scorer.decode(each)[0], truth) for each, truth in zip(searched, truths, strict=True)]


@dataclass(frozen=True, eq=False)
class Trial:
    """One step of one option, judged on the held-out pairs."""

    loss: float
    counts: list[Ints]  # for each held-out pair, in order
    scorers: list[Scorer]  # the scorer that had not seen each of them


def validate(prepared: Prepared, dataset: Dataset, option: float) -> Generator[None, None, list[Trial]]:
    """Learn twice, each time without half of the folds, and judge every step on those."""
    held_out = np.array(dataset.splits.held_out)
    used = np.unique(held_out[held_out > 0])
    paths: dict[int, list[Step]] = {}
    for half in (used[::2], used[1::2]):
        seen = dataset.splits.subsets[half].all(axis=0)
        path = []
        for step in prepared.learner.steps(list(compress(prepared.examples, seen)), option):
            yield
            if step is not None:
                path.append(step)
        paths |= dict.fromkeys(np.flatnonzero(np.isin(held_out, half)).tolist(), path)
    judged = [(prepared.examples[index], paths[index]) for index in sorted(paths)]
    trials = []
    for number in range(max(len(path) for _, path in judged)):
        yield
        scorers = [path[min(number, len(path) - 1)].scorer for _, path in judged]
        losses, counts = [], []
        for (example, _), scorer in zip(judged, scorers, strict=True):
            answer = scorer.decode(example.candidates)[0]
            losses.append(example.held_out_loss(scorer, answer))
            counts.append(link_counts(answer, example.partner))
        trials.append(Trial(float(np.mean(losses)), counts, scorers))
    return trials


def calibrate(prepared: Prepared, dataset: Dataset, trial: Trial) -> Generator[None, None, Matcher]:
    """The matcher with its confidence fitted to the held-out answers."""
    examples = [each for each, fold in zip(prepared.examples, dataset.splits.held_out, strict=True) if fold]
    confidence, signals, right = prepared.matcher.confidence, [], []
    for example, scorer in zip(examples, trial.scorers, strict=True):
        yield
        answer = scorer.decode(example.candidates)[0]
        signals.append(confidence.signals(example.candidates, scorer, answer))
        right.append(answer == example.partner)
    return replace(prepared.matcher, confidence=confidence.calibrated(signals, right))
