"""The order of a run. Each task fits itself; this puts their results in one model."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import replace

from homolog.errors import InputError
from homolog.learning.progress import between, forward, yielding
from homolog.model import Model
from homolog.project import Project
from homolog.settings import Settings
from homolog.structured.losses import Loss
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.selection import PAIRED_BY_NAME, select, unreadable_images
from homolog.tasks.placing import Placing, learn_placing
from homolog.training.records import Progress

_PLACING_SHARE = 0.2  # of a run's time


def train(
    project: Project,
    method: str = "ssvm",
    loss: str | Loss | None = None,
    features: str = "sift",
    seed: int = 0,
    *,
    mirror: bool = False,
    place: bool = True,
    objective: str | None = None,
    preset: str | None = None,
    kernel: str = "gaussian",
    regularisation: str = "auto",
    features_folder: str | None = None,
    **unknown: object,
) -> Model:
    """Learn to match and to place from a project's labels. What had to be skipped is logged as a warning.

    Parameters
    ----------
    project : Project
        From `read_labels`. One labelled pair is enough.
    method : {"ssvm", "krr"}
        The latent structured SVM, or kernel ridge.
    loss : str or Loss, optional
        A key of `LOSSES`, or a loss. By default, the learner's own.
    features : {"sift", "dinov2"}
        The built-in descriptors, or a pretrained network.
    seed : int
        The same labels, settings and seed give the same model.
    mirror : bool
        Whether an object may appear as its mirror image.
    place : bool
        Whether to learn `Model.place` too.
    objective : {"margin", "slack", "sampled"}, optional
        How the SSVM's margin grows with the loss.
    preset : {"paper"}, optional
        The features and steps of Bello and Honorio (2018).
    kernel : {"gaussian", "laplacian", "linear"}
        Of kernel ridge.
    regularisation : {"auto", "n^-1/4", "n^-1/2"}
        Kernel ridge's λ: chosen by validation, or by one of the theory's schedules.
    features_folder : path, optional
        Where the network's weights are, in place of the download.

    Raises
    ------
    InputError, TrainingError, ImageError
        For an unknown option or value; if nothing is labelled; if no labelled image can be read.
    """
    if not isinstance(project, Project):
        raise InputError("train needs a project: call homolog.read_labels on the label file first.")
    if unknown:
        raise InputError(f"train has no option {min(unknown)!r}. Check its spelling.")
    settings = Settings(
        method,
        loss,
        features,
        seed,
        objective,
        preset,
        mirror,
        kernel,
        regularisation,
        place,
        features_folder,
    )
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
    last, placing = Progress(), None
    if placer_first:
        last, placing = yield from _place(project, settings, last)
    start = last.fraction
    for each in matching_steps(project, settings, learning_curve=learning_curve):
        if each.matcher and each.report and not (last.model and each.report is last.report):
            model = Model(settings, each.matcher, last.placer, report=each.report.to_json())
            last = replace(last, model=model, report=each.report)
        fraction = start + (1 - _PLACING_SHARE) * each.fraction
        yield (last := replace(last, stage=each.stage, fraction=fraction, curves=each.curves))
    if placing is None:
        last, placing = yield from _place(project, settings, last)
    assert last.model is not None and last.report is not None
    report = replace(
        last.report, notes=last.report.notes + placing.notes, skipped=last.report.skipped + placing.skipped
    )
    model = replace(last.model, placer=placing.placer, why_no_placer=placing.reason, report=report.to_json())
    yield replace(last, stage="Done", fraction=1.0, model=model, report=report, done=True)


def _place(
    project: Project, settings: Settings, last: Progress
) -> Generator[Progress, None, tuple[Progress, Placing]]:
    last, end = replace(last, stage="Learning to place keypoints"), last.fraction + _PLACING_SHARE
    unreadable = yield from yielding(last, unreadable_images(project))
    steps = learn_placing(select(project, unreadable).instances, project.names, settings)
    placing = yield from forward(
        between(last.fraction, end, steps), lambda done: replace(last, fraction=done)
    )
    return replace(last, fraction=end, placer=placing.placer), placing
