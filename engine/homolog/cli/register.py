"""`homolog register`."""

import argparse
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, advance, check_outputs, fraction_bar, warn
from homolog.errors import InputError

if TYPE_CHECKING:
    from homolog.arrays import Floats

T = TypeVar("T")


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "register",
        "find matches between two bare images, and align them",
        "A is moved onto B. If no alignment can be trusted, nothing is written and the exit status is 1.",
        "homolog register stain.tif section.tif -o links.csv --warped aligned.tif --transform field.tif",
    )
    add = parser.add_argument
    add("a", metavar="A", help="the moving image")
    add("b", metavar="B", help="the fixed image")
    add("-o", "--output", metavar="FILE", help="write the tie points as CSV (default: print them)")
    add(
        "--kind",
        choices=("similarity", "affine", "homography", "smooth"),
        default="smooth",
        help="default: smooth",
    )
    add("--warped", metavar="FILE", help="write A in B's frame; a .tif keeps depth, channels and pixel size")
    text = (
        "write the matrix from A to B (.json, .csv, .txt), or the displacement field (.tif); may be repeated"
    )
    add("--transform", metavar="FILE", action="append", default=[], help=text)
    add("--bigwarp", metavar="FILE", help="write the tie points as BigWarp's landmarks")
    for flag, what in (
        ("--channel", "another channel of A"),
        ("--mask", "a mask of A, without interpolating"),
    ):
        add(
            flag,
            nargs=2,
            metavar=("IN", "OUT"),
            action="append",
            default=[],
            help=f"also warp {what}; may be repeated",
        )
    add(
        "--links",
        metavar="FILE",
        help="known links, which guide the search: a CSV with columns x_a,y_a,x_b,y_b",
    )
    add("--model", metavar="MODEL", help="a model trained on tie points, to score those that are found")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from homolog.formats.spreadsheet import csv_line
    from homolog.images.loading import image_size, writable_suffix
    from homolog.project import Instance, InstanceKey, Keypoint, image_key
    from homolog.reports import aligned
    from homolog.reports.links import Link, PairLinks, link_rows, write_links
    from homolog.reports.overlay import Overlaid
    from homolog.tasks.registration import register_steps

    images: list[tuple[str | None, str, bool]] = [(None, args.warped, False)] if args.warped else []
    images += [(image, path, False) for image, path in args.channel]
    images += [(image, path, True) for image, path in args.mask]
    outputs = [args.output, args.bigwarp, *args.transform, *(path for _, path, _ in images)]
    check_outputs(outputs, [args.a, args.b, args.links, args.model, *(image for image, _, _ in images)])
    for path in args.transform:
        aligned.transform_suffix(path)
    for image, path, _ in images:
        writable_suffix(path)
        aligned.check_companion(image or args.a, args.a)
    links, model = _read_links(args.links) if args.links else None, open_model(args) if args.model else None
    found = _with_bar("Aligning", register_steps(args.a, args.b, links, args.kind, model))
    if not found.aligned:
        raise InputError(
            f"{args.a} and {args.b} could not be aligned. If they do show the same thing, give three or more "
            "known links with --links, or link them in the window."
        )
    names = [f"p{number + 1}" for number in range(len(found.points_a))]
    a, b = (
        Instance(
            InstanceKey(image_key(image)),
            {n: Keypoint(*xy) for n, xy in zip(names, points.round(3).tolist(), strict=True)},
        )
        for image, points in ((args.a, found.points_a), (args.b, found.points_b))
    )
    pair = Overlaid(a.key, b.key, names, found.points_a, found.points_b, args.kind, found.warp.inverse())
    if len(pair.folds(np.array(image_size(args.a)), np.array(image_size(args.b)))[0]):
        warn("The warp folds over itself. Check the links, or choose another --kind.")
    for image, path, nearest in images:
        _write(path, aligned.write_warped(path, pair, {}, image, nearest=nearest))
    for path in args.transform:
        _write(path, aligned.write_transform(path, pair))
    if args.bigwarp:
        _write(args.bigwarp, aligned.write_bigwarp(args.bigwarp, pair))
    errors = np.linalg.norm(found.warp(found.points_a) - found.points_b, axis=1).tolist()
    rows = zip(names, found.confidence.tolist(), errors, strict=True)
    ties = PairLinks(a, b, tuple(Link(name, name, "predicted", sure, error) for name, sure, error in rows))
    if args.output:
        write_links(args.output, [ties])
    elif not any(outputs):
        sys.stdout.writelines(map(csv_line, link_rows([ties], Path.cwd())))
    mirror = " B is mirrored." if found.mirrored else ""
    print(f"Aligned, with {len(names)} tie points.{mirror}", file=sys.stdout if any(outputs) else sys.stderr)
    return 0


def _write(path: str, steps: Generator[float, None, str | None]) -> None:
    if lacks := _with_bar(f"Writing {Path(path).name}", steps):
        warn(f"{path}: {lacks}")


def _with_bar(title: str, steps: Generator[float, None, T]) -> T:
    from homolog.learning.progress import finish, forward

    with fraction_bar(title) as bar:
        return finish(forward(steps, lambda fraction: advance(bar, fraction)))


def _read_links(path: str) -> "tuple[Floats, Floats]":
    import numpy as np

    from homolog.formats.text.source import Source
    from homolog.formats.text.table import Table, find_columns

    source, titles = Source(path), {title: (title,) for title in ("xa", "ya", "xb", "yb")}
    found = Table.find(source, lambda cells: len(find_columns(cells, titles)) == len(titles))
    table = Table.required(found, source, "x_a, y_a, x_b and y_b")
    xa, ya, xb, yb = table.columns(titles).values()
    ends = [(table.position(row, xa, ya), table.position(row, xb, yb)) for row in table.rows()]
    links = np.array([both for both in ends if all(both)]).reshape(-1, 2, 2)
    return links[:, 0], links[:, 1]
