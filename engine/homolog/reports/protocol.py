"""The landmark protocol as a page to hand to a colleague, and as a figure and a table for a paper."""

import base64
import os

import numpy as np

from homolog.atomic import atomic_write
from homolog.errors import ImageError, InputError
from homolog.formats.spreadsheet import write_csv
from homolog.images.loading import write_image
from homolog.project import Instance, Project
from homolog.project.protocol import guide_of, protocol_numbers
from homolog.reports.protocol_pictures import EXAMPLE_SIDE, numbered_figure
from homolog.reports.rendering import PAGES, embedded_jpeg
from homolog.version import __version__

NO_SPECIMEN = "The numbered figure needs a labelled specimen. Label one, or accept its suggestions."


def write_protocol_table(path: str | os.PathLike[str], project: Project) -> None:
    numbers = protocol_numbers(project).items()
    rows = ([number, name, guide_of(project, name).definition] for name, number in numbers)
    write_csv(path, [["number", "name", "definition"], *rows])


def write_protocol_figure(path: str | os.PathLike[str], project: Project, specimen: Instance | None) -> str:
    """Returns what the figure lacks."""
    if specimen is None:
        raise InputError(NO_SPECIMEN)
    write_image(path, np.asarray(numbered_figure(project, specimen)))
    return _not_shown(project, specimen)


def write_protocol_page(path: str | os.PathLike[str], project: Project, specimen: Instance | None) -> str:
    """One HTML file with its pictures inside. Returns what it lacks."""
    figure, lacks = None, NO_SPECIMEN
    if specimen is not None:
        try:
            figure = embedded_jpeg(np.asarray(numbered_figure(project, specimen)))
            lacks = _not_shown(project, specimen)
        except ImageError as error:
            lacks = f"It has no figure. {error}"
    guides = ((number, name, guide_of(project, name)) for name, number in protocol_numbers(project).items())
    page = PAGES.get_template("protocol.html").render(
        rows=[(*row, base64.b64encode(row[2].picture).decode()) for row in guides],
        side=EXAMPLE_SIDE,
        figure=figure,
        specimen=specimen,
        not_shown=lacks if figure else "",
        version=__version__,
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return lacks


def _not_shown(project: Project, specimen: Instance) -> str:
    numbers = protocol_numbers(project).items()
    absent = [number for name, number in numbers if name not in {**specimen.labels, **specimen.curves}]
    return f"Not in the figure, as {specimen.key.title} lacks them: {', '.join(absent)}." if absent else ""
