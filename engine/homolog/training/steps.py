"""The run from start to end."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import fields, replace
from typing import Any

from homolog.errors import InputError
from homolog.learning.progress import finish
from homolog.model import Model
from homolog.project import Project
from homolog.settings import Settings
from homolog.structured.losses import Loss
from homolog.tasks.matching.cloud import forget_clouds
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.selection import PAIRED_BY_NAME, select, unreadable_images
from homolog.tasks.placing.studies import CACHE as VIEW_CACHE
from homolog.training.placing import Placing, learn_placing
from homolog.training.records import Progress, Recorder


def train(
    project: Project,
    method: str = "ssvm",
    loss: str | Loss | None = None,
    features: str = "sift",
    seed: int = 0,
    **options: Any,
) -> Model:
    """Train on a project's labelled pairs; one is enough.

    `method` is "ssvm" or "krr", `features` is "sift" or "dinov2", and `loss` is a key of `LOSSES` or a
    loss. docs/python.md lists the other options. Whatever had to be skipped is logged as a warning.
    """
    if not isinstance(project, Project):
        raise InputError("train needs a project: call homolog.read_labels on the label file first.")
    if unknown := sorted(options.keys() - {each.name for each in fields(Settings)}):
        raise InputError(f"train has no option {unknown[0]!r}. Check its spelling.")
    settings = Settings(method, loss, features, seed, **options)
    last = next(each for each in train_steps(project, settings, learning_curve=False) if each.done)
    assert last.model is not None and last.report is not None
    log = logging.getLogger("homolog")
    if project.pairs and PAIRED_BY_NAME in last.report.notes:
        log.warning(PAIRED_BY_NAME)
    for reason in last.report.skipped:
        log.warning("Skipped in training: %s", reason)
    return last.model


def train_steps(
    project: Project, settings: Settings, *, learning_curve: bool = True, placer_first: bool = False
) -> Iterator[Progress]:
    """Train, yielding often. Stopping is not asking for the next record; the last one has the best model.

    `placer_first` is for someone who waits for suggestions rather than links. The model is the same.
    """
    recorder = Recorder()
    placing_stage = _fit_placer(project, settings, recorder)
    placing = (yield from placing_stage) if placer_first else None
    start, matcher, report = recorder.latest.fraction, None, None
    for each in matching_steps(project, settings, learning_curve=learning_curve):
        if each.matcher and each.report and (each.matcher is not matcher or each.report is not report):
            matcher, report = each.matcher, each.report
            recorder.publish(Model(settings, matcher), report)
        recorder.latest = replace(
            recorder.latest, stage=each.stage, fraction=start + 0.8 * each.fraction, curves=each.curves
        )
        yield recorder.latest
    placing = placing or (yield from placing_stage)
    assert recorder.latest.model is not None and recorder.latest.report is not None
    recorder.publish(*placing.explained_in(recorder.latest.model, recorder.latest.report))
    yield replace(recorder.latest, stage="Done", fraction=1.0, done=True)


def forget_images() -> None:
    """Free what training keeps of its images to make the next run quick."""
    forget_clouds()
    VIEW_CACHE.clear()


def _fit_placer(
    project: Project, settings: Settings, recorder: Recorder
) -> Generator[Progress, None, Placing]:
    steps = learn_placing(
        select(project, finish(unreadable_images(project))).instances, project.names, settings
    )
    placing = yield from recorder.during("Learning to place keypoints", 0.2, steps)
    recorder.latest = replace(recorder.latest, placer=placing.placer)
    return placing
