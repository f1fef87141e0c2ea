"""`homolog.train`."""

import logging
from dataclasses import replace

from homolog.errors import InputError
from homolog.features import PRETRAINED
from homolog.images.listing import Paths
from homolog.model import Model
from homolog.project import Project
from homolog.project.predictions import refuse_only_predictions
from homolog.project.protocol import protocol_of
from homolog.project.tolerance import with_tolerance
from homolog.settings import Settings
from homolog.structured.losses import Loss
from homolog.tasks.matching.selection import PAIRED_BY_NAME
from homolog.training.steps import train_steps
from homolog.training.unlabelled import unlabelled_files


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
    regularisation: str | float = "auto",
    features_folder: str | None = None,
    unlabelled: Paths | None = None,
    tolerance: float | None = None,
    **unknown: object,
) -> Model:
    """Learn to match and to place from a project's labels. What had to be skipped is logged as a warning.

    Parameters
    ----------
    project : Project
        From `read_labels`. One labelled image is enough to place, and one labelled pair to match.
    method : {"ssvm", "krr"}
        The latent structured SVM, or kernel ridge.
    loss : str or Loss, optional
        A key of `LOSSES`, or a loss. By default, the learner's own.
    features : {"sift", "dinov2", "auto"}
        The built-in descriptors, a pretrained network, or for each task whichever does better. The last two
        may download the network; without it, "auto" carries on with the built-in ones.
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
    regularisation : {"auto", "n^-1/4", "n^-1/2"} or float
        λ: chosen by validation, by one of kernel ridge's theoretical schedules, or given.
    features_folder : path, optional
        Where the network's weights are, in place of the download.
    unlabelled : paths, optional
        Images, folders or videos without labels. Placing learns from these, as it does from the project's.
    tolerance : float, optional
        What "right" means, as a share of the object's length. Confidence and PCK follow it. By default the
        project's, which is 0.05 unless it was changed in the window.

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
    refuse_only_predictions(project, "The project")
    project = with_tolerance(project, tolerance)
    if settings.chooses_features and settings.features_folder:
        settings.using(PRETRAINED.name).chosen_features().load()  # a wrong folder is an error
    files = unlabelled_files(unlabelled)
    steps = train_steps(project, settings, learning_curve=False, unlabelled=files, download=True)
    last = next(each for each in steps if each.done)
    assert last.model is not None
    log = logging.getLogger("homolog")
    if project.pairs and PAIRED_BY_NAME in last.report.notes:
        log.warning(PAIRED_BY_NAME)
    if last.report.matching is None and project.pairs:
        log.warning("Matching was not learned. %s", last.report.why_no_matcher)
    for text in {each.text for each in last.report.features.values() if each.lacks_weights}:
        log.warning(text)
    for reason in last.report.skipped:
        log.warning("Skipped in training: %s", reason)
    return replace(last.model, guides=protocol_of(project))
