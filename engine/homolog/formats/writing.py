"""Write a project's labels in any format."""

import os
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from homolog.errors import InputError, SaveError
from homolog.formats import project_file
from homolog.formats.common.interface import Format
from homolog.formats.common.omissions import left_out, take_inventory
from homolog.formats.common.options import Options
from homolog.formats.common.output import Output
from homolog.formats.reading import FilePath, as_options
from homolog.formats.registry import FORMATS, format_named
from homolog.formats.spreadsheet import write_text
from homolog.learning.progress import finish
from homolog.project import Project

PROJECT_FORMAT = "homolog"
_BY_SUFFIX = {".csv": "csv", ".json": "coco", ".tps": "tps", ".pto": "hugin", project_file.SUFFIX: "homolog"}


@dataclass(frozen=True)
class Export:
    """The files' text, ready to be written."""

    files: dict[Path, list[str]]
    left_out: list[str]
    advice: list[str]
    folder: Path | None  # to be made, for a format with a file for each image or pair

    @property
    def remarks(self) -> list[str]:
        return [*(f"Left out: {what[0].lower()}{what[1:]}." for what in self.left_out), *self.advice]

    def write_steps(self) -> Generator[None, None, None]:
        if self.folder:
            try:
                self.folder.mkdir(exist_ok=True)
            except OSError as error:
                raise SaveError(f"Could not make {self.folder}: {error.strerror}. Choose another.") from error
        for path, text in self.files.items():
            write_text(path, text)
            yield


def write_labels(project: Project, path: FilePath, format: str | None = None, **options: Any) -> list[str]:
    """Write a project's labels, whole or not at all.

    Parameters
    ----------
    project
        As `read_labels` returns it.
    path
        The file to write. Formats with a file for each image or pair write into it as a folder.
    format
        A key such as "tps"; docs/formats.md lists them. By default the path's ending decides.
    image_width, image_height : int, optional
        In pixels, for images that are not at hand.
    pixel_size : float or (float, float), optional
        The side of a pixel in BigWarp's unit: one for both images, or the moving and the fixed image's.

    Returns
    -------
    list of str
        A sentence for each thing that the format could not hold, and advice on using the file.
    """
    if not isinstance(project, Project):
        raise InputError("write_labels takes a project from homolog.read_labels first, and then the path.")
    key = format_key(path, format)
    if key == PROJECT_FORMAT:
        project_file.save_project(project, path)
        return []
    export = finish(prepare_export(project, path, FORMATS[key], as_options(options)))
    finish(export.write_steps())
    return export.remarks


def format_key(path: FilePath, format: str | None) -> str:
    if format is not None:
        return PROJECT_FORMAT if format.lower() == PROJECT_FORMAT else format_named(format).key
    key = _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
    if key is None:
        raise InputError(
            f"The name {path} does not say which format to write. End it with {', '.join(_BY_SUFFIX)}, "
            f"or name one of the formats {', '.join(FORMATS)}."
        )
    return key


def prepare_export(
    project: Project, path: FilePath, format: Format, options: Options
) -> Generator[None, None, Export]:
    """Touches no file. May raise a `Question`, to be answered in `options`."""
    inventory = yield from take_inventory(project)
    out = Output(path, format.suffix, options)
    yield from format.write(project, out)
    if not out.files:
        raise SaveError(f"There is nothing to write to {path}. Label an image first.")
    first = next(iter(out.files))
    omitted = [*left_out(inventory, format), *out.left_out]
    return Export(out.files, omitted, list(out.advice), None if first == out.path else first.parent)
