"""The order of a run. Each task fits itself; this puts their results in one model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from homolog.errors import ImageError, TrainingError
from homolog.images.video_changes import refuse_changed_videos
from homolog.learning.progress import yielding
from homolog.project import Project
from homolog.project.tolerance import tolerance_in_force, tolerance_text
from homolog.settings import Settings
from homolog.tasks.tracking import taught_by_false_tracks
from homolog.training.choosing import FeatureChooser
from homolog.training.images import leading_task, split_instances
from homolog.training.ledger import Ledger
from homolog.training.matching_stages import MatchingStages
from homolog.training.placing_stages import PlacingStages
from homolog.training.records import STOPPED, Progress, Report
from homolog.training.unseen import Unseen

_MATCHING_ONLY = "It was trained for matching only. Train it again with placing on."
_QUICK = "This quick run learned only to place. Press Train to learn matching too."


def train_steps(
    project: Project,
    settings: Settings,
    *,
    learning_curve: bool = True,
    placer_first: bool = False,
    match: bool = True,
    unlabelled: Sequence[str] = (),
    download: bool = False,
) -> Iterator[Progress]:
    """Train, yielding often. Stopping is not asking for the next record; the last one has the best model.

    Each task is learned, and then improved: with other features if they are automatic, and for placing from
    the project's images without labels and the files in `unlabelled`. Automatic features fetch their
    weights only with `download`. The task that the project is for comes first, and the order does not
    change the model. `placer_first` and `match=False` are for someone who waits for suggestions; then
    nothing is improved until everything is learned. A task without labels is left untrained; if that is
    every task, this raises TrainingError or ImageError. So does a video that has changed.
    """
    refuse_changed_videos(project)
    settings = settings.with_tolerance_of(project)
    within = tolerance_text(tolerance_in_force(project))
    report = Report(why_no_placer=STOPPED if settings.place else _MATCHING_ONLY, within=within)
    ledger = Ledger(settings, report, Unseen.of(split_instances(project)[0], []))
    chooser = FeatureChooser(project, settings, download=download, learning_curve=learning_curve)
    matching = MatchingStages(project, settings, ledger, chooser, learning_curve)
    placing = PlacingStages(project, settings, ledger, chooser, learning_curve, unlabelled)
    tasks = [task for task, is_wanted in ((matching, match), (placing, settings.place)) if is_wanted]
    if placer_first or leading_task(project) == "placing":
        tasks.reverse()
    stages = [(task, is_further) for task in tasks for is_further in (False, True)]
    if placer_first:
        stages.sort(key=lambda stage: stage[1])
    work = [task.further_work if is_further else 1.0 for task, is_further in stages]
    for index, (task, is_further) in enumerate(stages):
        if work[index]:
            if ledger.last.model is not None and all(each for _, each in stages[index:]):
                ledger.publish({}, why_no_matcher=str(matching.obstacle or _QUICK))
                ledger.note(is_improving=True)
            yield from (task.improve if is_further else task.learn)(sum(work[: index + 1]) / sum(work))
    if project.false_tracks and (placer := ledger.model.placer):
        at = ledger.at("Learning from the false tracks", ledger.last.fraction)
        ledger.publish({"placer": (yield from yielding(at, taught_by_false_tracks(placer, project)))})
    yield _finished(ledger, matching.obstacle)


def _finished(ledger: Ledger, obstacle: Exception | None) -> Progress:
    """`obstacle` is what kept matching from being learned."""
    if ledger.last.model is None:
        failures = [reason for skipped, _ in ledger.remarks.values() for reason in skipped]
        if isinstance(obstacle, ImageError) or (obstacle and not failures):
            raise obstacle
        raise TrainingError(failures[0] if failures else ledger.last.report.why_no_placer)
    ledger.publish({}, why_no_matcher=str(obstacle or _QUICK))
    return replace(ledger.at("Done", 1.0), done=True, is_improving=False)
