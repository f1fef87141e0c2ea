"""Write a project's labels in any format."""

import os
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from homolog.atomic import Guard, current_guard
from homolog.checks import checked_path
from homolog.errors import InputError, SaveError
from homolog.formats import project_file
from homolog.formats.common.findings import header_if_readable, size_if_readable
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.omissions import left_out, take_inventory
from homolog.formats.common.options import Options
from homolog.formats.common.output import Content, Output
from homolog.formats.common.pixels import as_stored
from homolog.formats.common.poses import tracked_frames
from homolog.formats.morphometrics.specimens import identifiers
from homolog.formats.reading import FilePath
from homolog.formats.registry import FORMATS, WRITTEN, format_named
from homolog.formats.spreadsheet import write_steps
from homolog.images.video_changes import changed_videos, describe_changed, refuse_changed_videos
from homolog.learning.progress import finish
from homolog.project import Project, image_title
from homolog.project.predictions import (
    predicted_points,
    rests_on_predictions,
    suggested_curves,
    suggested_points,
    with_suggestions,
    with_tracks_as_suggestions,
    without_predictions,
)
from homolog.project.replicate_rows import as_replicates
from homolog.project.resizing import describe_resized, marked_images, resized_images
from homolog.project.rewriting import with_only
from homolog.project.specimen_table import exclusion_note
from homolog.project.study import without_excluded

PROJECT_FORMAT = "homolog"
_BY_SUFFIX = {
    ".csv": "csv",
    ".json": "coco",
    ".tps": "tps",
    ".pto": "hugin",
    ".slp": "sleap",
    ".h5": "deeplabcut-h5",
    project_file.SUFFIX: PROJECT_FORMAT,
}


@dataclass(frozen=True)
class Export:
    """The files, ready to be written."""

    files: dict[Path, Content]
    left_out: list[str]
    warnings: list[str]
    advice: list[str]
    folder: Path | None  # to be made, for a format that writes into one
    sources: list[str]  # the images and videos, which no file may replace

    @property
    def remarks(self) -> list[str]:
        left_out = (f"Left out: {what[0].lower()}{what[1:]}." for what in self.left_out)
        return [*self.warnings, *left_out, *self.advice]

    def write_steps(self) -> Generator[None, None, list[str]]:
        """Returns a sentence on the backups, if any file was replaced."""
        guard = Guard(self.sources)
        yield from guard.steps(self._write_files())
        return guard.notes

    def _write_files(self) -> Generator[None, None, None]:
        for path in self.files:
            current_guard().check(path)
        for folder in [self.folder, *sorted({path.parent for path in self.files})] if self.folder else ():
            try:
                folder.mkdir(parents=folder != self.folder, exist_ok=True)
            except OSError as error:
                raise SaveError(f"Could not make {folder}: {error.strerror}. Choose another.") from error
        for path, content in self.files.items():
            yield from write_steps(path, content() if callable(content) else content)


def write_labels(project: Project, path: FilePath, format: str | None = None, **options: Any) -> list[str]:
    """Write a project's labels, whole or not at all. A file that is replaced is kept beside it as NAME.bak.

    Parameters
    ----------
    project
        As `read_labels` returns it.
    path
        The file to write. Formats with a file for each image or pair write into it as a folder.
    format
        A key such as "tps"; docs/formats.md lists them. By default the path's ending decides.
    predictions : bool, optional
        Also write suggestions and a video's tracks, with their confidence. By default, only if the project
        has no labels.
    labelled_only : bool, optional
        Leave out the images and instances that have no points. By default, TPS and MorphoJ do.
    replicates : bool, optional
        Write every labelling of the specimens that have several, with its specimen and observer.
    semilandmarks : int, optional
        How many evenly spaced points each curve becomes. By default TPS takes each curve's own number.
    ignore_orientation : bool, optional
        Write positions in the pixels as stored, for a tool that ignores a photo's orientation tag.
    image_width, image_height : int, optional
        In pixels, for images that are not at hand.
    pixel_size : float or (float, float), optional
        The side of a pixel in BigWarp's unit: one for both images, or the moving and the fixed image's.

    Returns
    -------
    list of str
        A sentence for each thing that the format could not hold, then advice, and any backup's name.
    """
    if not isinstance(project, Project):
        raise InputError("write_labels takes a project from homolog.read_labels first, and then the path.")
    path = checked_path(path, "path")
    key, settings = format_key(path, format), Options.of(options | {"format": format})
    if settings.y_up:
        raise InputError("y_up is for reading. To write y counted up, choose TPS.")
    if key == PROJECT_FORMAT:
        with Guard([*project.files(), *project.tracks]) as guard:
            project_file.save_project(project, path)
        return guard.notes
    export = finish(prepare_export(project, path, FORMATS[key], settings))
    return [*export.remarks, *finish(export.write_steps())]


def format_key(path: FilePath, format: str | None) -> str:
    if format is not None:
        return PROJECT_FORMAT if str(format).lower() == PROJECT_FORMAT else format_named(format, "write").key
    key = _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
    if key is None:
        raise InputError(
            f"The name {path} does not say which format to write. End it with {', '.join(_BY_SUFFIX)}, "
            f"or name one of the formats {', '.join(WRITTEN)}."
        )
    return key


def prepare_export(
    project: Project, path: FilePath, format: Format, options: Options
) -> Generator[None, None, Export]:
    """Touches no file. May raise a `MissingOption`, to be answered in `options`."""
    if (
        format.key == "deeplabcut"
        and not Path(path).name.startswith("CollectedData")
        and _is_predicted(project, options)
    ):
        format = FORMATS["deeplabcut-predictions"]
    out, sources = Output(path, format.suffix, options), [*project.files(), *project.tracks]
    project = _included_part(project, out)
    if options.replicates:
        project = _replicates(project, out)
    project = _chosen_part(project, format, out)
    if format.is_dataset:  # its copies of the frames would carry the fault into another tool
        refuse_changed_videos(project)
    elif changed := changed_videos(project):
        out.warn(f"{describe_changed(changed)} The frames' numbers are those of the original.")
    inventory = yield from take_inventory(project)
    if resized := resized_images(project, size_if_readable):
        out.warn(f"{describe_resized(resized)} They are written for the old size, unless you rescale them.")
    yield
    project = yield from _in_the_tools_frame(project, format, out)
    yield from format.write(project, out) if format.write else ()
    if not out.files:
        raise SaveError(f"There is nothing to write to {path}. Label an image first.")
    omitted = [*left_out(inventory, format), *out.left_out]
    return Export(out.files, omitted, list(out.warnings), list(out.advice), out.folder, sources)


def _is_predicted(project: Project, options: Options) -> bool:
    """Whether what will be written is a model's work rather than labels to train on."""
    points = [point for each in project.instances.values() for point in each.labels.values()]
    if project.tracks or any(each.suggestions for each in project.instances.values()):
        return bool(options.predictions) or not points
    return bool(points) and all(point.is_prediction for point in points)


def _included_part(project: Project, out: Output) -> Project:
    included = without_excluded(project)
    if included is not project and not included.instances:
        raise SaveError(
            f"Every specimen is excluded, so {out.path} would be empty. Include some in the table."
        )
    if included is not project:
        out.omit(f"Excluded in the specimen table: {exclusion_note(project)}")
    return included


def _replicates(project: Project, out: Output) -> Project:
    rows = as_replicates(project, identifiers(list(project.instances.values()), out))
    if lacking := project.curves.keys() - rows.curves.keys():
        out.omit(f"Curves that some replicates lack: {len(lacking):,}")
    return rows


def _chosen_part(project: Project, format: Format, out: Output) -> Project:
    """The project with or without its predictions and its unlabelled instances, as the options say."""
    predictions = out.options.predictions
    if predictions is None:
        only_predictions = Holds.TRACKS in format.holds and format.file_for_each == "video"
        predictions = only_predictions or rests_on_predictions(project)
    if not predictions:
        suggested = suggested_points(project) + suggested_curves(project)
        tracked = tracked_frames(project)
        for what, count in (
            ("Suggestions not yet accepted", suggested),
            ("Frames with predictions", tracked),
        ):
            if count:
                out.omit(f"{what}: {count:,}")
        project = without_predictions(project)
    elif (
        Holds.TRACKS not in format.holds
        and format.key not in ("pairs", "curves")
        and rests_on_predictions(project)
    ):
        project = replace(with_tracks_as_suggestions(project), tracks={})  # or the file would be empty
    if passing := _passing_for_labels(project, format):
        out.warn(
            f"Predictions are included, and this format cannot tell them from labels: {passing:,}. "
            "Other tools will take them as checked."
        )
    if Holds.SUGGESTIONS not in format.holds:
        project = with_suggestions(project)
    labelled_only = out.options.labelled_only
    if labelled_only is None:
        labelled_only = format.is_for_analysis and any(i.is_labelled for i in project.instances.values())
    if labelled_only:
        kept = {key: each for key, each in project.instances.items() if not each.is_empty}
        if dropped := len(project.instances) - len(kept):
            out.omit(f"Images or instances with no labels: {dropped:,}")
        project = with_only(project, kept)
    if Holds.FRAMES not in format.holds and any(i.track is not None for i in project.instances.values()):
        out.warn("This format has no frames of videos. They are named like clip.mp4#12, for Homolog alone.")
    return project


def _passing_for_labels(project: Project, format: Format) -> int:
    """How many predicted points and curves the format would write with no mark."""
    if format.tells_predictions or format.key == "pairs":
        return 0
    curves = suggested_curves(project) if Holds.CURVES in format.holds else 0
    return predicted_points(project) + suggested_points(project) + curves


def _in_the_tools_frame(project: Project, format: Format, out: Output) -> Generator[None, None, Project]:
    if format.convention.orientation_tag == "ignored" or out.options.ignore_orientation:
        return as_stored(project)
    for image in marked_images(project).values() if format.convention.orientation_tag == "unsaid" else ():
        if (header := header_if_readable(image)) and header.orientation != 1:
            out.warn(
                f"Some photos have an orientation tag, such as {image_title(image)}. Positions are in the "
                "upright picture, and a tool that ignores the tag, like geomorph's, misplaces them."
            )
            break
        yield
    return project
