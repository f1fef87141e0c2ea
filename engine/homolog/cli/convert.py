"""`homolog convert`: rewrite labels in another format."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from homolog.cli.terminal import Subparsers, add_command, check_outputs, warn
from homolog.errors import SaveError

if TYPE_CHECKING:
    from homolog.formats.common.options import Options
    from homolog.project import Project

_FORMATS = "csv, wide, coco, labelme, deeplabcut, tps, imagej, bigwarp, hugin, pairs"


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "convert",
        "rewrite labels in another format",
        "The input's format is recognised from its content. Whatever is skipped, assumed or left out is "
        "reported. labelme, ImageJ and BigWarp have a file for each image or pair, so OUT is then a folder.",
        "homolog convert wings.tps wings.csv",
    )
    add = parser.add_argument
    add("inputs", metavar="IN", nargs="+", help="a project, a label file, several of them, or their folder")
    add("output", metavar="OUT", help="by default .csv is the plain table and .json is COCO")
    add("--to", metavar="FORMAT", help=f"the format to write: {_FORMATS} or homolog")
    add("--from", metavar="FORMAT", dest="format", help="the format to read, if it is not recognised")
    add("--pairs", metavar="FILE", help="a CSV with the columns image_a,image_b")
    add("--overwrite", action="store_true", help="replace files in a folder OUT, or an OUT among many inputs")
    add = parser.add_argument_group("what a file may leave unsaid").add_argument
    add("--images-folder", metavar="FOLDER", help="where the images are, if not where the file says")
    add("--images", metavar="IMAGE", nargs="+", default=(), help="BigWarp: moving, fixed. ImageJ: the image")
    add("--image-height", metavar="PIXELS", type=int, help="for TPS and Hugin, without the images")
    add("--image-width", metavar="PIXELS", type=int, help="for Hugin, without the images")
    add("--pixel-size", metavar="SIZE", type=float, nargs="+", help="BigWarp: one, or moving and fixed")
    add("--encoding", metavar="NAME", help="for text that is neither Unicode nor Western, such as cp1251")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.formats.common.options import Options
    from homolog.formats.reading import paired, read_steps
    from homolog.formats.writing import PROJECT_FORMAT, format_key
    from homolog.learning.progress import finish

    key = format_key(args.output, args.to)
    if not args.overwrite:
        _refuse_forgotten_output(args.inputs, args.output)
    options = Options(**{name: getattr(args, name) for name in Options.__dataclass_fields__})
    reading = finish(read_steps(args.inputs, args.pairs, options))
    for remark in reading.remarks:
        warn(remark)
    if missing := reading.missing_images:
        warn(f"Images not found, whose paths are kept: {len(missing):,}, such as {missing[0]}.")
    project = paired(reading) if key == PROJECT_FORMAT and args.pairs is None else reading.project
    destination = _write(project, key, options, args)
    instances = reading.project.instances
    labels, images = sum(len(i.labels) for i in instances.values()), len({key.image for key in instances})
    source = reading.format.title if reading.format else "a project"
    print(f"Read {_count(labels, 'keypoint')} on {_count(images, 'image')} ({source}). Wrote {destination}.")
    return 0


def _refuse_forgotten_output(inputs: list[str], output: str) -> None:
    """The shell turns `convert *.csv` into a command whose OUT is the last of the user's label files."""
    target = Path(os.path.realpath(output))
    if os.path.isfile(target) and (len(inputs) > 1 or Path(os.path.realpath(inputs[0])) in target.parents):
        raise SaveError(
            f"{output} exists, and may be one of the files to convert. End the command with a new name "
            "for the output, or replace this file with --overwrite."
        )


def _write(project: "Project", key: str, options: "Options", args: argparse.Namespace) -> str:
    from homolog.formats.project_file import save_project
    from homolog.formats.registry import FORMATS
    from homolog.formats.writing import PROJECT_FORMAT, prepare_export
    from homolog.learning.progress import finish

    inputs = [*args.inputs, args.pairs, *{key.image for key in project.instances}]
    if key == PROJECT_FORMAT:
        check_outputs([args.output], inputs)
        save_project(project, args.output)
        return str(args.output)
    export = finish(prepare_export(project, args.output, FORMATS[key], options))
    if export.folder is None:
        check_outputs([args.output], inputs)
    elif not args.overwrite and (taken := [path for path in export.files if os.path.exists(path)]):
        raise SaveError(
            f"{export.folder} already has {_count(len(taken), 'file')} of the same name, such as "
            f"{taken[0].name}. Choose another folder, or replace them with --overwrite."
        )
    finish(export.write_steps())
    for remark in export.remarks:
        warn(remark)
    return f"{_count(len(export.files), 'file')} in {export.folder}" if export.folder else str(args.output)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
