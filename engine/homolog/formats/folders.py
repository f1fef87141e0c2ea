"""Which files of a folder hold its labels."""

import os
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path

from homolog.errors import FormatError
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format
from homolog.formats.common.options import (
    Options,
)
from homolog.formats.registry import open_source, recognise
from homolog.formats.tables import curves as curves_file
from homolog.formats.tables import pairs as pairs_file
from homolog.formats.text.table import Table
from homolog.images.listing import find_files


def choose_in_folder(
    folder: Path, suffixes: tuple[str, ...], format: Format | None, options: Options, skipped: list[Path]
) -> Generator[None, None, tuple[Format, list[Path]]]:
    """The files of the format that the folder has most of."""
    formats: dict[Path, Format | None] = {}
    for path in map(Path, find_files([folder, *_dotted_files(folder, suffixes)], suffixes)):
        try:
            source = open_source(path, options, Findings(options))
            formats[path] = format if options.columns and Table.any(source) else recognise(source)
        except FormatError:
            formats[path] = None
        yield
    counts = Counter(own for own in formats.values() if own and own is not pairs_file.FORMAT)
    if len(counts) > 1:
        del counts[curves_file.FORMAT]
    format = format or max(counts, key=counts.__getitem__, default=None)
    if format is None or format not in formats.values():
        raise FormatError(f"{folder} holds no {format.title if format else 'label'} files. Choose another.")
    chosen = [path for path, own in formats.items() if own is format]
    # DeepLabCut keeps each table twice, and itself goes by the H5.
    twins = {path.with_suffix(".csv") for path in chosen if path.suffix == ".h5"}
    stems = {path.with_suffix("") for path in chosen}
    for path, own in formats.items():
        if (
            own
            and own is not format
            and own.goes_with(format)
            and not options.format
            and path.with_suffix("") not in stems
        ):
            chosen.append(path)
        elif own is not format and not path.name.startswith("."):
            skipped.append(path)
    return format, [path for path in chosen if path not in twins]


def _dotted_files(top: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    """A label file is named after its image, whose name may start with a dot."""
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        dotted = (name for name in names if name.startswith(".") and name.lower().endswith(suffixes))
        yield from (os.path.join(folder, name) for name in dotted)
