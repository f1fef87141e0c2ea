"""Predictions beside labels: among them for a file or an analysis, apart from them, or accepted."""

from dataclasses import replace

import numpy as np

from homolog.errors import TrainingError
from homolog.project.frames import with_frames, with_predictions_as_tracks
from homolog.project.recordings import videos_of
from homolog.project.records import Project
from homolog.project.rewriting import without
from homolog.project.suggestions import accept

HOW_TO_ACCEPT = (
    "To use those that you have checked, accept them in the window, with 'homolog convert IN OUT --accept', "
    "or with read_labels(path, accept=True)."
)


def with_suggestions(project: Project) -> Project:
    """Suggestions among the labels, wherever the user has placed none. Points are marked as predicted."""
    instances = {
        key: replace(
            each,
            labels={
                **{n: p._replace(unchecked=True) for n, p in each.suggestions.items()},
                **each.labels,
            },
            curves={**each.suggested_curves, **each.curves},
            suggestions={},
            suggested_curves={},
        )
        if each.suggestions or each.suggested_curves
        else each
        for key, each in project.instances.items()
    }
    return replace(project, instances=instances)


def with_predictions_apart(project: Project) -> Project:
    """The reverse of `with_suggestions`: the points that a file marks as predicted are no labels.

    A video's go into its tracks, since a frame that has only suggestions is not kept.
    """
    if not predicted_points(project):
        return project
    for video in videos_of(project):
        project = with_predictions_as_tracks(project, video)
    instances = dict(project.instances)
    for key, each in project.instances.items():
        predicted = {n: p._replace(unchecked=False) for n, p in each.labels.items() if p.is_prediction}
        if predicted:
            labels = without(each.labels, *predicted)
            instances[key] = replace(each, labels=labels, suggestions={**each.suggestions, **predicted})
    return replace(project, instances=instances)


def without_predictions(project: Project) -> Project:
    instances = {
        key: replace(each, suggestions={}, suggested_curves={})
        if each.suggestions or each.suggested_curves
        else each
        for key, each in project.instances.items()
    }
    return replace(project, instances=instances, tracks={})


def with_tracks_as_suggestions(project: Project, least: float = 0.0) -> Project:
    """With instances on each tracked frame that has a point of at least this confidence."""
    for video, tracks in project.tracks.items():
        frames = (
            frame
            for frame, poses in tracks.frames()
            if any(np.any(np.nan_to_num(pose[:, 2]).round(3) >= least) for pose in poses.values())
        )
        project = with_frames(project, video, frames)
    return project


def with_accepted(project: Project, least: float) -> tuple[Project, int]:
    """Every prediction of at least this confidence as an accepted label, and how many those are."""
    project = with_tracks_as_suggestions(with_predictions_apart(project), least)
    return accept(project, project.instances, least)


def predicted_points(project: Project) -> int:
    """How many of the points among the labels are predicted."""
    return sum(p.is_prediction for each in project.instances.values() for p in each.labels.values())


def suggested_points(project: Project) -> int:
    return sum(len(each.suggestions.keys() - each.labels.keys()) for each in project.instances.values())


def suggested_curves(project: Project) -> int:
    return sum(len(each.suggested_curves.keys() - each.curves.keys()) for each in project.instances.values())


def has_predictions(project: Project) -> bool:
    """Apart from the labels."""
    return bool(project.tracks or suggested_points(project) or suggested_curves(project))


def refuse_only_predictions(project: Project, source: str) -> None:
    """For work that needs labels. `source` names where the project came from."""
    if has_predictions(project) and not any(each.is_labelled for each in project.instances.values()):
        raise TrainingError(f"{source} holds only predictions, and those are not labels. {HOW_TO_ACCEPT}")


def rests_on_predictions(project: Project) -> bool:
    """Whether there are predictions, and no landmark would be left without them."""
    instances = project.instances.values()
    if any(each.labels for each in instances):
        return False
    is_drawn = any(each.curves for each in instances)
    return bool(project.tracks or suggested_points(project)) if is_drawn else has_predictions(project)
