"""`homolog register`."""

import argparse
import sys
from collections.abc import Generator
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, advance, check_outputs, fraction_bar, warn
from homolog.errors import InputError

if TYPE_CHECKING:
    from homolog.arrays import Floats
    from homolog.geometry.warp import Warp
    from homolog.reports.links import PairLinks
    from homolog.reports.overlay import Overlaid
    from homolog.tasks.registration import Registration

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
    add_alignment_options(parser)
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
    for flag, way in (("--carry", "from A to B"), ("--carry-back", "from B to A")):
        text = f"carry QuPath's GeoJSON, or the points of a label file, {way}; may be repeated"
        add(flag, nargs=2, metavar=("IN", "OUT"), action="append", default=[], help=text)
    add(
        "--links",
        metavar="FILE",
        help="known links, which guide the search: a CSV with columns x_a,y_a,x_b,y_b",
    )
    add("--model", metavar="MODEL", help="a model trained on tie points, to score those that are found")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def add_alignment_options(parser: argparse.ArgumentParser) -> None:
    kinds = ("similarity", "affine", "homography", "smooth")
    parser.add_argument("--kind", choices=kinds, default="smooth", help="default: smooth")
    text = "align by this channel: its name, or its number from 0 (default: find what the images share)"
    parser.add_argument("--by-channel", metavar="NAME", help=text)


def run(args: argparse.Namespace) -> int:
    from homolog.formats.spreadsheet import csv_line
    from homolog.images.loading import writable_suffix
    from homolog.reports import aligned
    from homolog.reports.carried import Drawings
    from homolog.reports.links import link_rows, write_links

    images: list[tuple[str | None, str, bool]] = [(None, args.warped, False)] if args.warped else []
    images += [(image, path, False) for image, path in args.channel]
    images += [(image, path, True) for image, path in args.mask]
    outputs = [args.output, args.bigwarp, *args.transform, *(path for _, path, _ in images)]
    carried = [(path, out, args.a, args.b, False) for path, out in args.carry]
    carried += [(path, out, args.b, args.a, True) for path, out in args.carry_back]
    outputs += [each[1] for each in carried]
    check_outputs(outputs, [args.a, args.b, args.links, args.model, *(each[0] for each in images + carried)])
    drawn = [Drawings.read(path, image) for path, _, image, *_ in carried]
    for drawings, (_, path, *_) in zip(drawn, carried, strict=True):
        drawings.check_output(path)
    for path in args.transform:
        aligned.transform_suffix(path)
    for image, path, _ in images:
        writable_suffix(path)
        aligned.check_companion(image or args.a, args.a)
    pair, ties, warp, found = _align(args)
    for drawings, (_, path, source, target, is_back) in zip(drawn, carried, strict=True):
        if misfit := drawings.misfit(source):
            warn(misfit)
        if found.aligned and not is_back:
            drawings = drawings.sought(found.apply, pair.lookup)
        _write(path, drawings.write_steps(path, [pair.lookup if is_back else warp], target))
    for image, path, nearest in images:
        _write(path, aligned.write_warped(path, pair, {}, image, nearest=nearest))
    for path in args.transform:
        _write(path, aligned.write_transform(path, pair))
    if args.bigwarp:
        _write(args.bigwarp, aligned.write_bigwarp(args.bigwarp, pair))
        if ties.count("predicted"):
            warn(f"{args.bigwarp}: Its format cannot tell the tie points that were found from a person's.")
    if args.output:
        write_links(args.output, [ties])
    elif not any(outputs):
        sys.stdout.writelines(map(csv_line, link_rows([ties], Path.cwd())))
    channel = found.channels[0]
    mirror = " B is mirrored." if pair.lookup.mirrored else ""
    print(
        f"Aligned{f' by {channel}' if channel else ''}, with {len(pair.names)} tie points.{mirror}",
        file=sys.stdout if any(outputs) else sys.stderr,
    )
    return 0


def _align(args: argparse.Namespace) -> "tuple[Overlaid, PairLinks, Warp, Registration]":
    """The pair, the table of the given and the found links, the warp from A to B, and the search."""
    import numpy as np

    from homolog.geometry.warp import fit_warp
    from homolog.images.loading import image_size
    from homolog.project import Instance, InstanceKey, Keypoint, image_key
    from homolog.reports.links import Link, PairLinks
    from homolog.reports.overlay import Overlaid
    from homolog.tasks.registration import register_steps

    given = _read_links(args.links) if args.links else (np.empty((0, 2)), np.empty((0, 2)))
    model, count = open_model(args) if args.model else None, len(given[0])
    found = with_bar("Aligning", register_steps(args.a, args.b, given, args.kind, model, args.by_channel))
    if not found.aligned and count < 3:
        how = f"in {args.links}" if args.links else "with --links"
        raise InputError(
            f"{args.a} and {args.b} could not be aligned. {found.reason} If they do show the same thing, "
            f"give three or more known links {how}, or link them in the window."
        )
    if not found.aligned:
        warn(f"No match could be trusted, so the warp follows your {count} links alone.")
    warp = found.warp if found.aligned else fit_warp(given[0], given[1], args.kind, count)
    here, there = np.r_[given[0], found.points_a].round(3), np.r_[given[1], found.points_b].round(3)
    names = [f"p{number + 1}" for number in range(len(here))]
    a, b = (
        Instance(
            InstanceKey(image_key(image)), dict(zip(names, starmap(Keypoint, points.tolist()), strict=True))
        )
        for image, points in ((args.a, here), (args.b, there))
    )
    pair = Overlaid(a.key, b.key, names, here, there, args.kind, warp.inverse())
    if len(pair.folds(np.array(image_size(args.a)), np.array(image_size(args.b)))[0]):
        warn("The warp folds over itself. Check the links, or choose another --kind.")
    errors = np.linalg.norm(warp(here) - there, axis=1).tolist()
    rows = zip(names, [None] * count + found.confidence.tolist(), errors, strict=True)
    links = (Link(name, name, "predicted" if sure else "labelled", sure, error) for name, sure, error in rows)
    return pair, PairLinks(a, b, tuple(links)), warp, found


def _write(path: str, steps: Generator[float, None, str | None]) -> None:
    if lacks := with_bar(f"Writing {Path(path).name}", steps):
        warn(f"{path}: {lacks}")


def with_bar(title: str, steps: Generator[float, None, T]) -> T:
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
