"""Edits to what the user says about specimens, landmarks, videos and the study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf

from homolog.errors import InputError
from homolog.project.facts import LandmarkGuide, Recording, Smoothing, SpecimenFacts, Tolerance
from homolog.project.frames import frames_of
from homolog.project.records import ImageSeries, InstanceKey, Project
from homolog.project.references import image_title
from homolog.project.rewriting import with_instances, with_only

WIDEST_WINDOW = 99


def set_observer(project: Project, observer: str) -> Project:
    """Say who places the labels from now on."""
    return replace(project, observer=observer.strip())


def set_specimens(project: Project, rows: Mapping[InstanceKey, SpecimenFacts]) -> Project:
    instances = ((project.instances[key], row) for key, row in rows.items())
    return with_instances(project, (replace(i, specimen=row) for i, row in instances if i.specimen != row))


def specimen_columns(project: Project) -> list[str]:
    """The titles of the specimens' further columns, in order."""
    filled = (title for each in project.instances.values() for title in each.specimen.columns)
    return list(dict.fromkeys([*project.table_columns, *filled]))


def without_excluded(project: Project) -> Project:
    kept = {key: each for key, each in project.instances.items() if each.specimen.excluded is None}
    return project if len(kept) == len(project.instances) else with_only(project, kept)


def set_guide(project: Project, name: str, guide: LandmarkGuide) -> Project:
    if name not in project.names and name not in project.curves:
        raise InputError(f"There is no landmark or curve named “{name}”.")
    return replace(project, guides={**project.guides, name: guide})


def set_recording(project: Project, video: str, recording: Recording) -> Project:
    if not frames_of(project, video):
        raise InputError(f"{image_title(video)} is not one of the project's videos.")
    check_recording(recording)
    return replace(project, recordings={**project.recordings, video: recording})


def check_recording(recording: Recording) -> None:
    animals, region = recording.animals, recording.region
    if animals not in (None, "any") and not (type(animals) is int and animals > 0):
        raise InputError(f"The number of animals is a whole number from 1, or “any”, not {animals}.")
    if (recording.further or 0) < 0:
        raise InputError(f"Frames are counted from 0, so there is no frame {recording.further}.")
    if region and not (-inf < region[0] < region[2] < inf and -inf < region[1] < region[3] < inf):
        raise InputError("A region is x0, y0, x1, y1, from its top left corner to its bottom right.")


def check_smoothing(smoothing: Smoothing) -> None:
    cut_off, gap, window = smoothing.cut_off, smoothing.longest_gap, smoothing.window
    if not 0 <= cut_off <= 1:
        raise InputError(f"The cut-off is a confidence from 0 to 1, not {cut_off}.")
    if gap < 0:
        raise InputError(f"The longest gap to fill is a number of frames from 0, not {gap}.")
    if window not in range(1, WIDEST_WINDOW + 1, 2):
        raise InputError(f"Smooth over an odd number of frames from 1 to {WIDEST_WINDOW}, not {window}.")


def set_series(
    project: Project, order: Sequence[InstanceKey], reference: InstanceKey, channel: str | int | None = None
) -> Project:
    if len(order) < 2 or len(project.instances.keys() & order) < len(order):
        raise InputError("A series needs two or more of the project's images, each once.")
    if reference not in order:
        raise InputError(f"The reference, {reference.title}, is not in the series. Choose one that is.")
    return replace(project, series=ImageSeries(tuple(order), reference, channel))


def remove_series(project: Project) -> Project:
    return replace(project, series=None)


def set_tolerance(project: Project, tolerance: Tolerance) -> Project:
    if not 0 < tolerance.amount < inf:
        raise InputError("The tolerance must be a number above zero.")
    return replace(project, tolerance=tolerance)
