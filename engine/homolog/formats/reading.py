"""Read labels from a file, several files or a folder."""

import logging
import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from homolog.checks import checked_path
from homolog.errors import InputError
from homolog.formats.common.findings import Findings, FoundInstance, size_if_readable
from homolog.formats.common.flips import check_direction
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.misfits import check_fit
from homolog.formats.common.naming import set_names
from homolog.formats.common.options import (
    Columns,
    Convention,
    MissingOption,
    Options,
    how_to_give,
    least_confidence,
    path_list,
)
from homolog.formats.common.pixels import to_pixels
from homolog.formats.common.poses import tracked_frames
from homolog.formats.folders import choose_in_folder
from homolog.formats.pose.deeplabcut_writing import FRAMES_FOLDER
from homolog.formats.project_file import is_project_file, load_project
from homolog.formats.registry import FORMATS, format_named, open_source, recognise
from homolog.formats.tables import curves as curves_file
from homolog.formats.tables import pairs as pairs_file
from homolog.formats.text.source import Source
from homolog.learning.progress import finish
from homolog.project import Instance, Project
from homolog.project.pairing import automatic_pairs
from homolog.project.predictions import (
    HOW_TO_ACCEPT,
    has_predictions,
    suggested_curves,
    suggested_points,
    with_accepted,
    with_predictions_apart,
)
from homolog.project.relinking import missing_images
from homolog.project.resizing import describe_resized, resized_images

FilePath: TypeAlias = str | os.PathLike[str]

_SETTINGS_SUFFIXES = (".yaml", ".yml")
LABEL_SUFFIXES = (
    *dict.fromkeys(format.suffix for format in FORMATS.values() if format.suffix),
    *(".tsv", ".xlsx", ".xlsm", ".h5", ".zip"),
)
OPENED_SUFFIXES = (*LABEL_SUFFIXES, *_SETTINGS_SUFFIXES)
_log = logging.getLogger("homolog")


@dataclass(frozen=True)
class Reading:
    format: Format | None  # None for a project file
    project: Project  # with only the pairs that the files give, and a table's predictions among its labels
    remarks: tuple[str, ...] = ()  # what was skipped or assumed, and why
    missing_images: Sequence[str] = ()
    assumed: frozenset[str] = frozenset()  # the options that would replace a guess
    convention: Convention | None = None  # None for a project file
    columns: Columns | None = None  # of a table, where the user may assign them otherwise
    is_per_image: bool = False  # so the other images' files are likely beside it
    alarms: tuple[str, ...] = ()  # those of the remarks that say the points may be in the wrong places
    given: frozenset[str] = frozenset()  # the options that it was read with

    @property
    def notes(self) -> list[str]:
        """For a terminal or a log: the remarks, and how to replace the guesses among them."""
        untried = sorted(self.assumed - self.given)
        hint = f"If a guess above is wrong: {how_to_give(untried)}"
        return [*self.remarks, hint] if untried else list(self.remarks)

    @property
    def names_its_pairs(self) -> bool:
        return self.format is None or Holds.PAIRS in self.format.holds


def read_labels(
    path: FilePath | Sequence[FilePath],
    pairs: FilePath | None = None,
    curves: FilePath | None = None,
    y_up: bool = False,
    *,
    accept: bool | float = False,
    **options: Any,
) -> Project:
    """Read a `.homolog` project, or labels in any supported format.

    Whatever was skipped or assumed is logged as a warning to the logger "homolog".

    Parameters
    ----------
    path
        A file, a folder of label files, or a list of them.
    pairs
        A CSV with the columns `image_a,image_b`. Without it, and if the labels name no pairs themselves,
        instances that share names are paired.
    curves
        A CSV with the columns `image,curve,x,y`, in order along each curve.
    y_up
        Whether y counts up from the bottom of the image, in a file that does not say so itself.
    accept
        True makes accepted labels of all predictions. A number from 0 to 1 does so for those of at least
        that confidence, which no curve has.
    format : str, optional
        A key such as "tps". By default the format is recognised from the content.
    images_folder : path, optional
        Where the images are, if not where the file says.
    images : sequence of paths, optional
        BigWarp's moving and fixed image, or the one image of a list of points.
    image_width, image_height : int, optional
        In pixels, for images that are not at hand.
    pixel_size : float or (float, float), optional
        The side of a pixel in the file's unit. BigWarp takes the moving and the fixed image's.
    unit : str, optional
        The file's unit, such as "mm". With `pixel_size` it becomes the images' scale.
    ignore_orientation : bool, optional
        Whether the positions were taken on the pixels as stored, ignoring a photo's orientation tag.
    columns : mapping, optional
        For a table whose titles do not tell: the title, or the number from 1, of "image", "keypoint", "x",
        "y", "instance", "frame", "visible", "confidence" or "origin".
    encoding : str, optional
        For text that is neither Unicode nor Western, such as "cp1251".

    Returns
    -------
    Project
        Its points are in pixels after EXIF rotation: y down, (0, 0) at the centre of the top-left pixel.
        Predictions are suggestions or a video's tracks, and not labels.
    """
    if not isinstance(pairs, str | os.PathLike | None):
        raise InputError("pairs must be the path of a CSV with the columns image_a,image_b.")
    paths, least = path_list(path, "path"), least_confidence(accept)
    reading = read_and_log(paths, pairs, Options.of(options | {"y_up": y_up}), curves)
    project = (
        with_predictions_apart(reading.project) if least is None else with_accepted(reading.project, least)[0]
    )
    if reading.format and least is None and has_predictions(project):
        _log.warning("%s: %s %s", paths[0], _not_labels(project), HOW_TO_ACCEPT)
    return as_project(replace(reading, project=project), pair=pairs is None)


def _not_labels(project: Project) -> str:
    counts = {
        "points": suggested_points(project),
        "curves": suggested_curves(project),
        "frames": tracked_frames(project),
    }
    text = "Predicted {}, which are read as suggestions and not as labels: {:,}."
    return " ".join(text.format(what, count) for what, count in counts.items() if count)


def read_and_log(
    paths: Sequence[FilePath], pairs: FilePath | None, options: Options, curves: FilePath | None = None
) -> Reading:
    reading = finish(read_steps(paths, pairs, options, curves))
    for note in reading.notes:
        _log.warning("%s: %s", paths[0], note)
    return reading


def as_project(reading: Reading, *, pair: bool) -> Project:
    """With predictions as suggestions. `pair` adds automatic pairs, if the format has no room for any."""
    project = with_predictions_apart(reading.project)
    if reading.names_its_pairs or not pair:
        return project
    return replace(project, pairs=automatic_pairs(project))


def read_steps(
    path: FilePath | Sequence[FilePath],
    pairs: FilePath | None,
    options: Options,
    curves: FilePath | None = None,
) -> Generator[None, None, Reading]:
    """Yields after each record. May raise a `MissingOption`, to be answered in `options`."""
    if options.images_folder is not None and not os.path.isdir(options.images_folder):
        raise InputError(f"{options.images_folder} is not a folder. Give the folder that holds the images.")
    given = path_list(path, "path")
    reading = None
    if len(given) == 1 and is_project_file(given[0]):
        if options.y_up and curves is None:
            raise InputError(
                f"{given[0]} is a project, whose y counts down. y_up is for the file it was read from."
            )
        project = load_project(given[0])
        resized = resized_images(project, size_if_readable)
        advice = "Rescale the labels in the window, or with homolog convert --rescale."
        remarks = (f"{describe_resized(resized)} {advice}",) if resized else ()
        reading = Reading(None, project, remarks, missing_images(project), alarms=remarks)
    try:
        reading = reading or (yield from _read_files(given, options))
        if curves is not None:
            reading = yield from with_curves(reading, checked_path(curves, "curves"), options)
    except MissingOption as question:
        question.leave_unadvised(options.given)
        raise
    return (
        reading if pairs is None else (yield from with_pairs(reading, checked_path(pairs, "pairs"), options))
    )


def with_curves(reading: Reading, path: FilePath, options: Options) -> Generator[None, None, Reading]:
    """Add the curves of a curves table, which is in the same units as the labels."""
    drawn = yield from _read_files([path], replace(options, format="curves", columns={}))
    project = curves_file.joined(reading.project, drawn.project)
    remarks = (*reading.remarks, *(f"In {Path(path).name}: {remark}" for remark in drawn.remarks))
    return replace(reading, project=project, remarks=remarks, missing_images=missing_images(project))


def with_pairs(reading: Reading, path: FilePath, options: Options) -> Generator[None, None, Reading]:
    """Replace the pairs by those of a pairs file."""
    found = Findings(options)
    found.drafts = {key: FoundInstance(key, found.convention) for key in reading.project.instances}
    yield from _read_source(open_source(path, options, found), pairs_file.FORMAT, found)
    instances = {key: reading.project.instances.get(key) or Instance(key) for key in found.drafts}
    project = replace(reading.project, instances=instances, pairs=tuple(found.pairs.values()))
    remarks = (*reading.remarks, *(f"In {Path(path).name}: {remark}" for remark in found.remarks()))
    return replace(reading, project=project, remarks=remarks, missing_images=missing_images(project))


def _read_files(given: Sequence[FilePath], options: Options) -> Generator[None, None, Reading]:
    format = format_named(options.format or "csv", "read") if options.format or options.columns else None
    is_named = format is not None
    paths: list[FilePath] = []
    skipped: list[Path] = []
    for path in given:
        if is_project_file(path):
            raise InputError(f"{path} is a project, and cannot be read with other files. Give it by itself.")
        if folder := _folder_of_labels(Path(path)):
            format, chosen = yield from choose_in_folder(folder, LABEL_SUFFIXES, format, options, skipped)
            paths += chosen
        else:
            paths.append(path)
    found = Findings(options, several_files=len(paths) > 1)
    format = yield from _read_all(paths, format, is_named, found)
    if found.has_conflicts and Holds.NAMES not in format.holds and (sets := set_names(found.named_after)):
        found = Findings(options, several_files=True)
        found.set_names = sets
        yield from _read_all(paths, format, is_named, found)
        found.remark("Some images have several files, so each is a set of points, named after its file.")
    found.several_files = False  # the remaining remarks are not about the file read last
    for other in skipped:
        found.remark(f"Files skipped for not being readable as {format.title}", other.name)
    yield from to_pixels(found)
    yield from check_fit(found)
    yield from check_direction(found)
    project = found.finish()
    remarks, missing = found.remarks(), missing_images(project)
    return Reading(
        format,
        project,
        remarks,
        missing,
        frozenset(found.assumed),
        found.convention,
        found.columns,
        found.is_per_image or format.file_for_each == "image",
        found.remarks(only_alarms=True),
        options.given,
    )


def _read_all(
    paths: Sequence[FilePath], format: Format | None, is_named: bool, found: Findings
) -> Generator[None, None, Format]:
    for path in paths:
        source = open_source(path, found.options, found)
        own = format if format and is_named else recognise(source)
        if not own.goes_with(format := format or own):
            raise source.error(f"is {own.title}, but the others are {format.title}. Import it by itself.")
        yield from _read_source(source, own, found)
    if format is None:
        raise InputError("No label file was given. Name at least one.")
    return format


def _folder_of_labels(path: Path) -> Path | None:
    """A dataset's YAML stands for its folder. In a DeepLabCut project, only the labels are wanted."""
    folder = path.parent if path.suffix.lower() in _SETTINGS_SUFFIXES and os.path.isfile(path) else path
    return next(filter(os.path.isdir, (folder / FRAMES_FOLDER, folder)), None)


def _read_source(source: Source, format: Format, found: Findings) -> Iterator[None]:
    if source.kind not in format.kinds:
        raise source.error(f"is not a {format.title} file. Choose another format.")
    found.source, found.convention = source, format.convention
    if source.encoding == "cp1252" and not found.options.encoding:
        found.doubt(
            "The text is not UTF-8, and is read as Western Windows text. Check accented names.", "encoding"
        )
    yield from format.read(source, found) if format.read else ()
