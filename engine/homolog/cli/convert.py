"""`homolog convert`: rewrite labels in another format."""

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from homolog.cli.terminal import Subparsers, add_command, check_outputs, warn
from homolog.errors import SaveError

if TYPE_CHECKING:
    from homolog.formats.common.options import Options
    from homolog.formats.reading import Reading
    from homolog.project import Project

_FORMATS = (
    "csv, wide, tps, morphoj, stereomorph, coco, yolo, sleap, deeplabcut, deeplabcut-project, "
    "deeplabcut-predictions, deeplabcut-h5, cvat, labelme, dlib, imagej, bigwarp, hugin, curves, pairs"
)


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "convert",
        "rewrite labels in another format",
        "The input's format is recognised from its content. Whatever is skipped, assumed or left out is "
        "reported, and a file that is replaced is kept as NAME.bak. For a format with many files, "
        "OUT is a folder.",
        "homolog convert wings.tps wings.csv",
    )
    add = parser.add_argument
    add("inputs", metavar="IN", nargs="+", help="a project, a label file, several of them, or their folder")
    add("output", metavar="OUT", help="by default .csv is the plain table and .json is COCO")
    add("--to", metavar="FORMAT", help=f"the format to write: {_FORMATS} or homolog")
    add("--from", metavar="FORMAT", dest="format", help="the format to read, if it is not recognised")
    add("--pairs", metavar="FILE", help="a CSV with the columns image_a,image_b")
    add("--curves", metavar="FILE", help="a CSV with the columns image,curve,x,y")
    add("--specimens", metavar="FILE", help="a CSV or workbook with IDs, groups, scales and exclusions")
    add("--rescale", action="store_true", help="move the labels of images that were resized since labelling")
    add("--overwrite", action="store_true", help="replace files in a folder OUT, or an OUT among many inputs")
    add = parser.add_argument_group("what a file may leave unsaid").add_argument
    add("--y-up", action="store_true", help="y counts up from the bottom of the image")
    add("--columns", metavar="ROLE=TITLE", nargs="+", default=(), help="such as image=photo x=3 y=4")
    add("--ignore-orientation", action="store_true", help="IN's tool ignored the photos' orientation tags")
    add("--images-folder", metavar="FOLDER", help="where the images are, if not where the file says")
    add("--images", metavar="IMAGE", nargs="+", default=(), help="the file's image or video; BigWarp's two")
    add("--image-height", metavar="PIXELS", type=int, help="for images that are not at hand")
    add("--image-width", metavar="PIXELS", type=int, help="for images that are not at hand")
    add("--pixel-size", metavar="SIZE", type=float, nargs="+", help="a pixel's side in the file's unit")
    add("--unit", metavar="UNIT", help="the unit of --pixel-size or of TPS's SCALE, such as mm")
    add("--encoding", metavar="NAME", help="for text that is neither Unicode nor Western, such as cp1251")
    add = parser.add_argument_group("what to write").add_argument
    add("--predictions", action="store_true", default=None, help="suggestions and tracks too, unaccepted")
    text = "make labels of the predictions: of all, or of those with at least this confidence, from 0 to 1"
    add("--accept", metavar="LEAST_CONFIDENCE", type=float, nargs="?", const=0.0, help=text)
    text = "leave out the specimens that have no points (default: for tps and morphoj)"
    add("--labelled-only", action=argparse.BooleanOptionalAction, help=text)
    text = "write every labelling of the specimens that have several, with specimen and observer"
    add("--replicates", action="store_true", help=text)
    add("--semilandmarks", metavar="N", type=int, help="resample each curve to this many points")
    parser.set_defaults(run=run)


def with_bare_accept_filled(words: Sequence[str]) -> list[str]:
    """argparse would take the file after a bare --accept for its number."""
    return [
        "--accept=0" if word == "--accept" and not re.fullmatch(r"[-+0-9.,%eE]*[0-9][.%]?", after) else word
        for word, after in pairwise([*words, ""])
    ]


def run(args: argparse.Namespace) -> int:
    from homolog.formats.common.options import Options, least_confidence
    from homolog.formats.common.poses import tracked_frames
    from homolog.formats.reading import as_project, read_steps
    from homolog.formats.specimens.reading import with_specimen_table
    from homolog.formats.writing import PROJECT_FORMAT, format_key
    from homolog.learning.progress import finish

    key, least = format_key(args.output, args.to), least_confidence(args.accept)
    if not args.overwrite:
        _refuse_forgotten_output(args.inputs, args.output)
    columns = dict(each.partition("=")[::2] for each in args.columns)
    given = {name: getattr(args, name) for name in Options.__dataclass_fields__}
    options = Options.of(given | {"columns": columns})
    reading = finish(read_steps(args.inputs, args.pairs, options, args.curves))
    if args.rescale:
        reading = _rescaled(reading)
    project, table_notes = with_specimen_table(reading.project, args.specimens)
    for note in (*reading.notes, *table_notes):
        warn(note)
    if missing := reading.missing_images:
        warn(f"Images not found, whose paths are kept: {len(missing):,}, such as {missing[0]}.")
    project, options = _with_chosen_predictions(project, key, least, options)
    if key == PROJECT_FORMAT:
        project = as_project(replace(reading, project=project), pair=args.pairs is None)
        if project.pairs and not reading.project.pairs:  # nobody asked for these, so they are not the job
            is_video = any(each.track is not None for each in project.instances.values())
            project = replace(project, workflow="video" if is_video else "specimens")
    if reading.convention and reading.convention.units != "pixels" and key != "bigwarp":
        options = replace(options, pixel_size=None)  # it told of IN's unit
    destination = _write(project, key, replace(options, ignore_orientation=False), args)
    instances = reading.project.instances
    labels, images = sum(len(i.labels) for i in instances.values()), len({key.image for key in instances})
    source = reading.format.title if reading.format else "a project"
    read = [f"{_count(labels, 'keypoint')} on {_count(images, 'image')}"]
    if frames := tracked_frames(reading.project):
        read = [*(read if labels else []), f"tracks through {_count(frames, 'frame')}"]
    print(f"Read {' and '.join(read)} ({source}). Wrote {destination}.")
    return 0


def _with_chosen_predictions(
    project: "Project", key: str, least: float | None, options: "Options"
) -> tuple["Project", "Options"]:
    """A table's predictions are written beside its labels, unless they were just found too unsure to accept
    and would pass for labels all the same."""
    from homolog.formats.registry import FORMATS
    from homolog.project.predictions import predicted_points, with_accepted

    writes_both: bool | None = bool(predicted_points(project)) or None
    if least is not None:
        project, count = with_accepted(project, least)
        print(f"Accepted {_count(count, 'prediction')}.")
        if key in FORMATS and not least:
            project = replace(project, tracks={})  # all that they hold is among the labels now
        if key in FORMATS and not FORMATS[key].tells_predictions:
            writes_both = False
    return project, replace(options, predictions=options.predictions or writes_both)


def _rescaled(reading: "Reading") -> "Reading":
    from homolog.formats.common.findings import size_if_readable
    from homolog.project.resizing import rescale, resized_images

    resized = resized_images(reading.project, size_if_readable)
    done = f"Rescaled the labels of {_count(len(resized), 'image')}."
    if not all(each.keeps_proportions for each in resized.values()):
        done += " Some changed their proportions, and rescaling cannot mend a crop or a turn."
    remarks = (*(reading.remarks if reading.format else ()), done)
    return replace(reading, project=rescale(reading.project, resized), remarks=remarks)


def _refuse_forgotten_output(inputs: list[str], output: str) -> None:
    """The shell turns `convert *.csv` into a command whose OUT is the last of the user's label files."""
    target = Path(os.path.realpath(output))
    if os.path.isfile(target) and (len(inputs) > 1 or Path(os.path.realpath(inputs[0])) in target.parents):
        raise SaveError(
            f"{output} exists, and may be one of the files to convert. End the command with a new name "
            "for the output, or replace this file with --overwrite."
        )


def _write(project: "Project", key: str, options: "Options", args: argparse.Namespace) -> str:
    from homolog.formats.registry import FORMATS
    from homolog.formats.writing import PROJECT_FORMAT, prepare_export, write_labels
    from homolog.learning.progress import finish

    inputs = [*args.inputs, args.pairs, args.curves, args.specimens, *project.files()]
    if key == PROJECT_FORMAT:
        check_outputs([args.output], inputs, what=None)
        for note in write_labels(project, args.output, key):
            warn(note)
        return str(args.output)
    export = finish(prepare_export(project, args.output, FORMATS[key], options))
    if export.folder is None:
        check_outputs([args.output, *map(str, list(export.files)[1:])], inputs, what="a label file")
    elif not args.overwrite and (taken := [path for path in export.files if os.path.exists(path)]):
        raise SaveError(
            f"{export.folder} already has {_count(len(taken), 'file')} of the same name, such as "
            f"{taken[0].name}. Choose another folder, or replace them with --overwrite."
        )
    for remark in [*export.remarks, *finish(export.write_steps())]:
        warn(remark)
    return f"{_count(len(export.files), 'file')} in {export.folder}" if export.folder else str(args.output)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
