"""A run that learns to match, from start to end. Each thing that is learned is a phase of its own."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from homolog.arrays import Ints
from homolog.geometry.positions import as_points
from homolog.learning.progress import yielding
from homolog.project import Project
from homolog.project.positions import positions_of
from homolog.settings import Settings
from homolog.tasks.matching.baseline import Baseline
from homolog.tasks.matching.dataset import Dataset, gather
from homolog.tasks.matching.fitting import Fitting, ValidatedStep, count_links
from homolog.tasks.matching.learning_curve import plot_learning_curve
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import JudgedPair, f1, true_partners
from homolog.tasks.matching.paper_run import fit_paper_preset
from homolog.tasks.matching.recipe import MATCHING_RECIPE, MatchingRecipe
from homolog.tasks.matching.records import MatchingProgress, MatchingReport, MatchingStep, Recorder, Result
from homolog.tasks.matching.scorers import LinearScorer, SearchedPair
from homolog.tasks.matching.ssvm_learner import bound
from homolog.tasks.matching.verdict import Judge, judging_pairs

_BEFORE_LEARNING_CURVE = 0.62  # of a run's time


def matching_steps(
    project: Project,
    settings: Settings,
    *,
    learning_curve: bool = False,
    recipe: MatchingRecipe = MATCHING_RECIPE,
) -> Iterator[MatchingProgress]:
    """Learn to match from the project's labelled pairs, yielding often. The last record is the result.

    Raises TrainingError or ImageError if there is no pair to learn from.
    """
    recorder = Recorder()
    share = _BEFORE_LEARNING_CURVE if learning_curve and not settings.preset else 1.0

    def during(
        stage: str, end: float, steps: Generator[float | None, None, Result], usual_steps: int = 30
    ) -> Generator[MatchingProgress, None, Result]:
        return recorder.during(stage, share * end, steps, usual_steps)

    dataset = yield from during("Reading the images", 0.1, gather(project, settings, recipe))
    judge = yield from during(
        "Measuring the untrained baseline", 0.2, _baseline(project, dataset, settings, recorder)
    )
    if settings.preset:
        yield from during("Training", 1.0, fit_paper_preset(project, judge, settings, recorder))
    else:
        run, tests = _MatchingRun(Fitting(dataset, settings), judge, recorder), len(dataset.test)
        yield from during(
            "Learning the landmarks and usual rotations", 0.42, run.prepare_evidence(), 300 + tests
        )
        yield from during("Learning to find rotation and scale", 0.75, run.fit_search(), 800 + tests)
        if recipe.training.final_score:
            if any(dataset.splits.held_out):
                yield from during("Choosing λ on held-back images", 0.82, run.validate(), 200)
            yield from during("Learning the final score", 0.88, run.fit_scorer(), 60)
        if doubtful := (yield from during("Measuring the matcher", 0.9, run.judge_pairs(project))):
            yield from during("Looking again at doubtful pairs", 1.0, run.look_again(project, doubtful))
        if learning_curve:
            curve = plot_learning_curve(project, run.fitting, run.option, recorder)
            yield from recorder.during("Asking whether more labels would help", 1.0, curve)
    yield replace(recorder.latest, fraction=1.0)


def _baseline(
    project: Project, dataset: Dataset, settings: Settings, recorder: Recorder
) -> Generator[float, None, Judge]:
    matcher, pairs, baseline = Matcher.untrained(dataset.describer), judging_pairs(dataset), Baseline()
    for done, pair in enumerate(pairs, 1):
        a, b = dataset.ends(pair)
        baseline = baseline.with_pair(matcher, a.cloud, b.cloud, dataset.truth(pair))
        recorder.draw("baseline", [(0, baseline.accuracy)])
        yield done / len(pairs)
    judge = Judge(project, dataset, baseline, bool(settings.preset))
    report = judge.report(f1(baseline.untrained), baseline.untrained)
    recorder.add_step(MatchingStep("Untrained", matcher), report)
    recorder.publish(matcher, replace(report, verdict="Not trained yet: this is the untrained search."))
    return judge


def _counts(judged: Sequence[JudgedPair]) -> list[Ints]:
    return [each.counts for each in judged]


class _MatchingRun:
    """Fits each part, and measures the whole matcher as it then is."""

    def __init__(self, fitting: Fitting, judge: Judge, recorder: Recorder) -> None:
        self.fitting, self._judge, self._recorder = fitting, judge, recorder
        self.option = fitting.learner.options[0]
        self._truths = [fitting.dataset.truth(pair) for pair in judging_pairs(fitting.dataset)]
        self._judged: Sequence[SearchedPair] = ()
        self._trials: Sequence[ValidatedStep] = ()
        self._validated: ValidatedStep | None = None  # whose figure is shown, for want of test pairs

    def prepare_evidence(self) -> Generator[None, None, None]:
        fitting = self.fitting
        yield from fitting.prepare_evidence()
        judged = yield from fitting.search_test_pairs() if fitting.dataset.test else fitting.search_unfitted()
        counts = count_links(fitting.matcher.scorer, judged, self._truths)
        report = self._judge.report(f1(counts), counts)
        phase = "Landmarks" if fitting.matcher.atlas else "Usual rotations"
        self._recorder.add_step(MatchingStep(phase, fitting.matcher), report)
        self._recorder.publish(fitting.matcher, report)

    def fit_search(self) -> Generator[None, None, None]:
        fitting = self.fitting
        yield from fitting.fit_search()
        tested = yield from fitting.search_test_pairs()
        self._judged = tested or [each.candidates for each in fitting.held_out or fitting.real]
        report = self._report(fitting.matcher)
        step = MatchingStep(f"{fitting.learner.title}: search", fitting.matcher)
        self._recorder.add_step(step, report, train=report.train)
        self._recorder.publish(fitting.matcher, report)

    def validate(self) -> Generator[None, None, None]:
        """Choose the option with the least held-out loss, and calibrate the confidence under it."""
        learner = self.fitting.learner
        paths: dict[float, list[ValidatedStep]] = {}
        for option in learner.options:
            trials = yield from self.fitting.validate(option)
            stop = min(trials, key=lambda trial: trial.loss) if learner.stops_early else trials[-1]
            paths[option] = trials
            if not self._trials or stop.loss < self._trials[-1].loss:
                self.option, self._trials = option, trials[: trials.index(stop) + 1]
            drawn = paths[self.option] if learner.stops_early else [path[-1] for path in paths.values()]
            self._recorder.draw("lambda_path", sorted((math.log10(x.regularisation), x.loss) for x in drawn))
        self._recorder.latest = replace(self._recorder.latest, validated=tuple(self._trials[-1].counts))
        yield from self.fitting.calibrate(self._trials[-1])

    def fit_scorer(self) -> Generator[None, None, None]:
        """The final fit, on all the training pairs."""
        fitting, recorder, trials, number = self.fitting, self._recorder, self._trials, 0
        learner = fitting.learner
        for step in learner.steps(fitting.examples, self.option):
            yield
            if step is None:
                continue
            number += 1
            matcher = replace(fitting.matcher, scorer=step.scorer)
            if trials and not fitting.dataset.test:
                self._validated = trials[min(number, len(trials)) - 1]
            report = self._report(matcher, self._validated.counts if self._validated else None)
            report = replace(report, regularisation=step.regularisation, lambda_measure=learner.measure)
            reached = MatchingStep(f"{learner.title}: final score", matcher)
            recorder.add_step(reached, report, train=report.train, objective=step.objective)
            # Stop keeps the published matcher, so an early step that is worse than the last is only plotted.
            if recorder.latest.report is None or report.train >= recorder.latest.report.train:
                recorder.publish(matcher, report)
            if learner.stops_early and number == len(trials):
                break
        recorder.publish(matcher, report)
        if isinstance(matcher.scorer, LinearScorer):
            measured = yield from bound(fitting.real, matcher.scorer)
            recorder.publish(matcher, replace(report, bound=measured.sentence))

    def judge_pairs(self, project: Project) -> Generator[None, None, list[int]]:
        """Record the last figure pair by pair. Returns the test pairs that are due a second look."""
        matcher, dataset, judged, doubtful = self._recorder.latest.matcher, self.fitting.dataset, [], []
        assert isinstance(matcher, Matcher)
        for index, pair in enumerate(judging_pairs(dataset)):
            yield
            searched, truth = self._judged[index], self._truths[index]
            scorer = self._validated.scorers[index] if self._validated else matcher.scorer
            a, b = project.instances[pair.a].labels, project.instances[pair.b].labels
            points = as_points(positions_of(b, dataset.specimen(pair.b).names))
            judged.append(JudgedPair.of(pair, scorer.decode(searched)[0], truth, points))
            if dataset.test and matcher.wants_second_look(searched.agreement(scorer), len(a), len(b)):
                doubtful.append(index)
        self._recorder.latest = replace(self._recorder.latest, judged=tuple(judged))
        return doubtful

    def look_again(self, project: Project, doubtful: Sequence[int]) -> Generator[float, None, None]:
        """The test figure with the matcher's second look, which is no learner's gain.

        Its step is drawn a little further with each pair.
        """
        recorder, start = self._recorder, self._recorder.latest
        matcher, report, judged = start.matcher, start.report, list(start.judged)
        assert isinstance(matcher, Matcher) and report is not None
        recorder.add_step(MatchingStep("Second look", matcher), report, train=report.train)
        for done, index in enumerate(doubtful):
            pair, share = judged[index].pair, done / len(doubtful)
            recorder.draw(
                "test", [*start.curves["test"], (len(start.steps) - 1 + share, f1(_counts(judged)))]
            )
            recorder.publish(matcher, report)
            a, b = project.instances[pair.a], project.instances[pair.b]
            found = yield from yielding(share, matcher.match_steps(a.image, a.points(), b.image, b.points()))
            judged[index] = JudgedPair.of(pair, found.partner, true_partners(a.labels, b.labels), b.points())
            now = self._judge.report(report.train, _counts(judged))
            report = replace(report, test=now.test, better=now.better, verdict=now.verdict)
        recorder.draw("test", [*start.curves["test"], (len(start.steps), f1(_counts(judged)))])
        recorder.publish(matcher, report)
        recorder.latest = replace(recorder.latest, judged=tuple(judged))

    def _report(self, matcher: Matcher, counts: Sequence[Ints] | None = None) -> MatchingReport:
        searched, truths = zip(*self.fitting.real, strict=True)
        train = f1(count_links(matcher.scorer, searched, [each.partner for each in truths]))
        counts = counts or count_links(matcher.scorer, self._judged, self._truths)
        return replace(self._judge.report(train, counts), weights=matcher.named_weights())
