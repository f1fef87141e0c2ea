"""The parts of fitting a matcher: the evidence, the search, the final score and the confidence."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.geometry.fits import Mirror, fit_similarity
from homolog.geometry.positions import as_points
from homolog.learning.folds import evenly
from homolog.learning.progress import finish
from homolog.project import Pair
from homolog.settings import Settings
from homolog.tasks.matching.agreement import Agreement, UsualAgreement
from homolog.tasks.matching.atlas import fit_atlas
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.dataset import Dataset
from homolog.tasks.matching.examples import Learner, PairExample, ScorerStep, StageExample, Truth
from homolog.tasks.matching.links import Linking, Names, untrained_guide
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import link_counts
from homolog.tasks.matching.ridge_learner import RidgeLearner
from homolog.tasks.matching.scorers import LinearScorer, Scorer, SearchedPair
from homolog.tasks.matching.search import Guide, Search, turn_on_side
from homolog.tasks.matching.ssvm_learner import SsvmLearner
from homolog.tasks.matching.stages import LabelledSearch, fit_stages, usual_rotations


@dataclass(frozen=True, eq=False)
class ValidatedStep:
    """One step of one option, judged on the held-out pairs."""

    loss: float
    regularisation: float
    counts: list[Ints]  # for each held-out pair, in order
    scorers: list[Scorer]  # the scorer that had not seen each of them


class Fitting:
    """A matcher in the making. Its methods are called in the order in which they stand."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self.settings, self.splits = dataset, settings, dataset.splits.halved()
        self.recipe = dataset.recipe
        self.matcher = Matcher.untrained(dataset.describer, self.recipe)
        self.examples: list[PairExample] = []  # one for each training pair, then the backward ones
        self._subsets = self.splits.subsets
        self._labelled: list[LabelledSearch] = []
        self._names: dict[Cloud, Names] = {}  # of a training image, by an atlas that did not see it

    @property
    def learner(self) -> Learner:
        settings, strength = self.settings, self.settings.regularisation
        if settings.method == "krr":
            return RidgeLearner(settings.kernel, strength, settings.seed)
        prior = self._untrained_guide()
        chosen = None if isinstance(strength, str) else strength
        return SsvmLearner(prior.weights[-1], settings.chosen_objective(), settings.seed, chosen)

    def prepare_evidence(self) -> Generator[None, None, None]:
        """Learn the names and the usual rotations. Every weight of a link stays untrained."""
        dataset, atlas = self.dataset, None
        wanted = [specimen for pair in self.splits.pairs for specimen in dataset.ends(pair)]
        if fitted := (yield from fit_atlas(list(dataset.specimens.values()), wanted, self.recipe)):
            atlas, self._names = fitted[0], dict(zip((each.cloud for each in wanted), fitted[1], strict=True))
        prior = self._untrained_guide()
        self._labelled = yield from self._started(self.splits.pairs, self.splits.held_out)
        guide = usual_rotations(self._labelled, prior, self.splits.subsets[:1])[0]
        scorer = LinearScorer(np.append(prior.weights[-1], 1.0))
        confidence = Confidence.uncalibrated(len(scorer.weights), self.settings.seed)
        self.matcher = Matcher(self.recipe, dataset.describer, atlas, guide, scorer, confidence)

    def search_unfitted(self) -> Generator[None, None, list[SearchedPair]]:
        """The held-out pairs, or all if there are none, by evidence that did not see them."""
        guides, found = self._unfitted_guides(), []
        for each in [each for each in self._labelled if each.subset] or self._labelled:
            yield
            guide = guides[each.subset]
            found.append(SearchedPair(finish(each.search.copy().steps(guide)), guide.weights[-1]))
        return found

    def fit_search(self) -> Generator[None, None, None]:
        """The learner fits each stage, which leaves every training pair searched.

        Where pairs are few, each is also shown backwards, or the weights would suit only one way round.
        """
        learner = self.learner

        def fit(
            examples: Sequence[StageExample], prior: Floats, subsets: Bools
        ) -> Generator[None, None, Sequence[Floats]]:
            fitted = []
            for subset in subsets:
                seen = list(compress(examples, subset))
                fitted.append((yield from learner.fit_stage(seen, prior)) if seen else prior)
            return fitted

        pairs, folds = list(self.splits.pairs), list(self.splits.held_out)
        copied = evenly(range(len(pairs)), self.dataset.room)
        backward, backward_folds = [Pair(pairs[i].b, pairs[i].a) for i in copied], [folds[i] for i in copied]
        labelled = self._labelled + (yield from self._started(backward, backward_folds))
        self._subsets = self.splits.subsets[:, [*range(len(pairs)), *copied]]
        fit_stage = fit if self.recipe.training.stages else None
        guides = yield from fit_stages(labelled, self._unfitted_guides(), self._subsets, fit_stage)
        if (kept := _true_poses_kept(labelled)) < len(labelled) / 2:
            # One hard pair can teach weights that lead every search astray.
            plain = yield from self._started(pairs + backward, folds + backward_folds)
            unfitted = yield from fit_stages(plain, self._unfitted_guides(), self._subsets, None)
            if _true_poses_kept(plain) > kept:
                labelled, guides = plain, unfitted
        self.matcher = replace(self.matcher, guide=guides[0])
        self.examples = [
            PairExample(SearchedPair(each.search, guides[each.subset].weights[-1]), each.truth)
            for each in labelled
        ]
        judged = self.held_out or self.real
        scorers = [LinearScorer(np.append(each.candidates.guide_weights, 1.0)) for each in judged]
        self.matcher = replace(self.matcher, usual=_usual_agreement(judged, scorers))

    @property
    def real(self) -> list[PairExample]:
        return self.examples[: len(self.splits.pairs)]

    @property
    def held_out(self) -> list[PairExample]:
        return list(compress(self.examples, self.splits.held_out))

    def validate(self, option: float) -> Generator[None, None, list[ValidatedStep]]:
        """Fit the final score without each half of the folds, and judge every step on that half."""
        learner = self.learner
        paths: list[list[ScorerStep]] = []
        for subset in self._subsets[1:]:
            paths.append([])
            for step in learner.steps(list(compress(self.examples, subset)), option):
                yield
                paths[-1] += [step] if step else []
        trials = []
        for number in range(max(map(len, paths))):
            yield
            steps = [path[min(number, len(path) - 1)] for path in paths]
            scorers = [steps[half - 1].scorer for half in self.splits.held_out if half]
            losses, counts = [], []
            for example, scorer in zip(self.held_out, scorers, strict=True):
                answer = scorer.decode(example.candidates)[0]
                losses.append(learner.held_out_loss(example, scorer, answer))
                counts.append(link_counts(answer, example.truth.partner))
            trials.append(
                ValidatedStep(
                    float(np.mean(losses)), learner.strength(self.examples, option, steps[0]), counts, scorers
                )
            )
        return trials

    def calibrate(self, trial: ValidatedStep) -> Generator[None, None, None]:
        """Fit the confidence, and the usual agreement, to the held-out answers."""
        confidence, usual = self.matcher.confidence, _usual_agreement(self.held_out, trial.scorers)
        signals, right = [], []
        for (candidates, truth), scorer in zip(self.held_out, trial.scorers, strict=True):
            yield
            if usual.trust(candidates.agreement(scorer)) < 0.8:
                continue  # such a pair is doubted as a whole, and its mistakes must not count twice
            answer = scorer.decode(candidates)[0]
            signals.append(confidence.signals(candidates, scorer, answer))
            right.append(answer == truth.partner)
        if signals:
            confidence = confidence.calibrated(signals, right)
        self.matcher = replace(self.matcher, confidence=confidence, usual=usual)

    def search_test_pairs(self) -> Generator[None, None, list[SearchedPair]]:
        found = []
        for pair in self.dataset.test:
            yield
            a, b = self.dataset.ends(pair)
            found.append(self.matcher.candidates(a.cloud, b.cloud))
        return found

    def _untrained_guide(self) -> Guide:
        return untrained_guide(self.recipe, names=bool(self._names), tokens=self.dataset.describer.views > 0)

    def _unfitted_guides(self) -> list[Guide]:
        return usual_rotations(self._labelled, self.matcher.guide, self.splits.subsets)

    def _started(
        self, pairs: Sequence[Pair], folds: Sequence[int]
    ) -> Generator[None, None, list[LabelledSearch]]:
        evidence, started = self._untrained_guide().names, []
        for pair, fold in zip(pairs, folds, strict=True):
            yield
            started.append(self._start(pair, evidence, fold))
        return started

    def _start(self, pair: Pair, evidence: tuple[str, ...], fold: int) -> LabelledSearch:
        (source, target), partner = self.dataset.ends(pair), self.dataset.truth(pair)
        a, b, linked = source.cloud, target.cloud, partner >= 0
        mirror: Mirror = "if better" if self.settings.mirror else "never"
        fit = fit_similarity(a.points[linked], b.points[partner[linked]], mirror=mirror)
        names = (self._names[a], self._names[b]) if self._names else None
        search = Search(Linking(a, b, names, self.recipe), evidence)
        truth = Truth.priced(partner, self.settings.chosen_loss().table(as_points(b.points), target.names))
        return LabelledSearch(search, truth, complex(turn_on_side(fit)), int(fit.mirrored), fold)


def _true_poses_kept(labelled: Sequence[LabelledSearch]) -> int:
    return sum(each.example() is not None for each in labelled)


def _usual_agreement(examples: Sequence[PairExample], scorers: Sequence[Scorer]) -> UsualAgreement:
    agreements, right = [], []
    for (candidates, truth), scorer in zip(examples, scorers, strict=True):
        partner, pose = scorer.decode(candidates)
        agreements.append(Agreement.of(candidates.search, pose, partner))
        right.append(float(np.mean(partner == truth.partner)))
    return UsualAgreement.of(agreements, right, examples[0].candidates.search.recipe.doubt)


def count_links(scorer: Scorer, searched: Sequence[SearchedPair], truths: Sequence[Ints]) -> list[Ints]:
    return [link_counts(scorer.decode(each)[0], truth) for each, truth in zip(searched, truths, strict=True)]
