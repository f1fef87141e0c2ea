"""Columns for the specimen table that are cut out of the images' folders and file names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from homolog.project.groups import folders
from homolog.project.records import InstanceKey, Project
from homolog.project.references import file_of
from homolog.project.specimen_table import TableCell, TableField, field_titled


class NamePart(NamedTuple):
    text: str
    mark: str  # what stands between it and the part before


@dataclass(frozen=True)
class Cutting:
    of_folders: bool = False  # or else of the file's name, without its ending
    separators: str = "_- "
    at_digits: bool = False  # also where digits and letters meet
    from_end: bool = False  # names with fewer parts lack the first ones, not the last


def name_parts(keys: Sequence[InstanceKey], cutting: Cutting) -> list[list[NamePart]]:
    """For each specimen the same number of parts, of which those that it lacks are empty."""
    if cutting.of_folders:
        rows = [_cut(folder, "/", at_digits=False) for folder in folders(keys)]
    else:
        stems = (os.path.splitext(os.path.basename(file_of(key.image)))[0] for key in keys)
        rows = [_cut(stem, cutting.separators, at_digits=cutting.at_digits) for stem in stems]
    most = max(map(len, rows), default=0)
    gaps = ([NamePart("", "")] * (most - len(row)) for row in rows)
    return [gap + row if cutting.from_end else row + gap for row, gap in zip(rows, gaps, strict=True)]


def _cut(name: str, separators: str, *, at_digits: bool) -> list[NamePart]:
    """Two separators in a row hold an empty part, so that a value left out does not shift the others."""
    cuts = [f" *[{re.escape(marks)}] *" for marks in [separators.replace(" ", "")] if marks]
    cuts = cuts if " " in separators else [cut.strip(" *") for cut in cuts]
    cuts += [" +"] * (" " in separators)
    cuts += [r"(?<=\d)(?=[^\W\d_])|(?<=[^\W\d_])(?=\d)"] * at_digits
    pieces = ["", *re.split(f"({'|'.join(cuts)})", name)] if cuts else ["", name]
    return [NamePart(text, mark) for mark, text in zip(pieces[::2], pieces[1::2], strict=True)]


def cells_from_parts(
    project: Project, keys: Sequence[InstanceKey], cutting: Cutting, titles: Mapping[int, str]
) -> Iterator[TableCell]:
    """`titles` gives the column for each wanted part. Parts with one title are joined as they stood."""
    places: dict[TableField, list[int]] = {}
    spellings: dict[str, str] = {}
    for place, title in sorted(titles.items()):
        if title := title.strip():
            field = field_titled(project, spellings.setdefault(title.casefold(), title))
            places.setdefault(field, []).append(place)
    for key, parts in zip(keys, name_parts(keys, cutting), strict=True):
        for field, own in places.items():
            first, *rest = [parts[place] for place in own if parts[place].text] or [NamePart("", "")]
            if first.text:
                yield key, field, first.text + "".join(part.mark + part.text for part in rest)
