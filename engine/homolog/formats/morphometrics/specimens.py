"""What makes a file safe to analyse: specimens with names of their own, one unit, and a word on gaps."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from homolog.formats.common.naming import distinct, is_whole_number
from homolog.formats.common.options import MissingOption
from homolog.formats.common.output import Output, stem_of
from homolog.formats.common.pixels import HEIGHT_NOTE
from homolog.formats.specimens.writing import FactColumns, among
from homolog.formats.spreadsheet import csv_line
from homolog.project import Instance, Project, image_title
from homolog.project.measures import common_unit
from homolog.project.specimen_table import specimen_id


def identifiers(instances: Sequence[Instance], out: Output) -> list[str]:
    """The ID that each has, if no other has it. Otherwise its image's name."""
    given = [specimen_id(each) for each in instances]
    names = ["_".join(filter(None, (stem_of(each.image), each.key.name))) for each in instances]
    given_counts, name_counts = Counter(given), Counter(names)
    if shared := sum(count for text, count in given_counts.items() if text and count > 1):
        out.advise(f"{shared:,} specimens shared an ID, and now have their image's name as theirs.")
    chosen = []
    for instance, own, name in zip(instances, given, names, strict=True):
        folder = os.path.basename(os.path.dirname(instance.image)) + "_" if name_counts[name] > 1 else ""
        chosen.append(own if own and given_counts[own] == 1 else " ".join((folder + name).split()))
    return distinct(chosen)


def write_columns(project: Project, ids: Sequence[str], path: Path, out: Output, separator: str) -> None:
    """The specimen table's columns in a file of their own, under the IDs and in the labels' order."""
    facts, lines = FactColumns(project, among(["id", "image"])), out.file(path)
    lines.append(csv_line(["ID", "image", *facts.titles[1:]], separator=separator))
    for key, name in zip(project.instances, ids, strict=True):
        lines.append(csv_line([name, out.relative(key.image), *facts.cells(key)[1:]], separator=separator))


def scales(project: Project, instances: Sequence[Instance], out: Output) -> list[float | None]:
    """The length of a pixel for each, all in one unit. None where it is not known."""
    if not any(project.scale(each.image) for each in instances):
        out.advise("No specimen has a scale, so sizes will be in pixels.")
        return [None] * len(instances)
    unit, lengths, _ = common_unit(project, [each.image for each in instances])
    own = [project.scale(each.image) for each in instances]
    if unit:
        is_mixed = any(scale and scale.unit != unit for scale in own)
        out.advise(
            f"Sizes will be in {unit}{', to which the other units were converted' if is_mixed else ''}."
        )
    if lacking := [each for each, length in zip(instances, lengths, strict=True) if math.isnan(length)]:
        out.warn(
            f"{len(lacking):,} of {len(instances):,} specimens have no scale{unit and f' in {unit}'}, such "
            f"as {lacking[0].key.title}. Their sizes would be in pixels among real lengths. Set their scale."
        )
    return [None if math.isnan(length) else length for length in lengths.tolist()]


def height(project: Project, instance: Instance, out: Output) -> int:
    """What y is counted up from."""
    if not instance.is_labelled:
        return 0
    if size := out.size(project, instance.image):
        return size[1]
    if is_whole_number(instance.notes.get(HEIGHT_NOTE, "")):
        return int(instance.notes[HEIGHT_NOTE])
    if out.options.image_height:
        return out.options.image_height
    text = (
        f"y counts up from the bottom, but {image_title(instance.image)} cannot be read. "
        "How many pixels high are the images?"
    )
    raise MissingOption(out.path, text, "image_height")


def warn_of_unlabelled(instances: Sequence[Instance], out: Output) -> None:
    if empty := sum(not each.is_labelled for each in instances):
        out.warn(
            f"{empty:,} of {len(instances):,} specimens are not labelled, and are written with every point "
            "missing. Leave them out before you analyse the file."
        )
