"""`homolog series`."""

import argparse
import os
from pathlib import Path

from homolog.atomic import current_guard, identity
from homolog.cli.register import add_alignment_options, with_bar
from homolog.cli.terminal import Subparsers, add_command, warn
from homolog.errors import InputError, SaveError
from homolog.project import file_of, image_key


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "series",
        "align sections or staining rounds to one of them",
        "An image that does not match the reference goes through its neighbours. One that cannot be aligned "
        "is named and left out. The exit status is 1 if none could be.",
        "homolog series sections/*.tif -o aligned --reference sections/05.tif --carry tumour.geojson regions",
    )
    add = parser.add_argument
    add(
        "images",
        metavar="IMAGE",
        nargs="+",
        help="in the order of the series; a folder stands for its images",
    )
    text = "where to write the aligned images, their transforms and the report"
    add("-o", "--output", metavar="FOLDER", required=True, help=text)
    add("--reference", metavar="IMAGE", help="the image that stays as it is (default: the first)")
    add_alignment_options(parser)
    add(
        "--stack",
        action="store_true",
        help="write one OME-TIFF with every channel, not a file for each image",
    )
    add("--fields", action="store_true", help="also write each image's displacement field")
    text = "carry GeoJSON or points to the other images, a file for each in the folder OUT; may be repeated"
    add("--carry", nargs=2, metavar=("IN", "OUT"), action="append", default=[], help=text)
    add("--drawn-on", metavar="IMAGE", help="the image that those were drawn on (default: the reference)")
    add("--jobs", type=int, metavar="N", help="how many pairs to align at once (default: one for each core)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.reports.carried import Drawings
    from homolog.reports.series import AlignedSeries, carry_steps, export_steps
    from homolog.tasks.registration.series import series_steps

    images = _listed(args)
    reference = _place_of(args.reference, images)
    source = reference if args.drawn_on is None else _place_of(args.drawn_on, images)
    current_guard().protect([*map(file_of, images), *(path for path, _ in args.carry)])
    _check_folders(args)
    carried = [(Drawings.read(path, images[source]), Path(out)) for path, out in args.carry]
    found = with_bar("Aligning", series_steps(images, reference, args.by_channel, args.kind, args.jobs))
    routes = {
        each.route.image: each.route for each in sorted(found, key=lambda r: len(r.through)) if each.route
    }
    reasons = {place: each.reason for place, each in enumerate(found)}
    series = AlignedSeries(images, reference, {reference: routes[reference]} | routes, args.kind, reasons)
    for each in series.standings:
        if each.remark:
            warn(f"{images[each.place]}{' is not aligned' * (each.place not in routes)}. {each.remark}")
    if len(routes) == 1:
        raise InputError(f"No image could be aligned to {images[reference]}. Link them in the window.")
    notes = with_bar("Writing", export_steps(Path(args.output), series, stack=args.stack, fields=args.fields))
    for each in series.standings:
        cells = (
            series.title(each.place),
            each.quality,
            series.length_text(each),
            series.route_text(each.place),
        )
        print(f"{cells[0]:<32} {cells[1]:<12} {cells[2]:>10}  {cells[3]}".rstrip())
    print(f"Aligned {len(routes)} of {len(images)} images. See {os.path.join(args.output, 'report.html')}.")
    if carried and source not in routes:
        raise InputError(f"{images[source]} is not aligned, so what was drawn on it cannot be carried.")
    for drawings, folder in carried:
        suffix = ".csv" if drawings.marked else ".geojson"
        notes += filter(None, [drawings.misfit(images[source])])
        drawings = drawings.sought(found[source].apply, routes[source].lookup)
        notes += with_bar("Carrying", carry_steps(folder, series, drawings, source, suffix))
    for note in notes:
        warn(note)
    return 0


def _listed(args: argparse.Namespace) -> list[str]:
    """A reference that is not among the images comes first."""
    from homolog.images.listing import list_images

    images, output = [], os.path.join(image_key(args.output), "")
    for given in args.images:
        listing = list_images(given)
        images += [path for path in listing.found if not (os.path.isdir(given) and path.startswith(output))]
        if listing.note:
            warn(listing.note)
    if args.reference and os.path.isfile(file_of(args.reference)) and not _places(args.reference, images):
        images.insert(0, image_key(args.reference))
    if len(images) < 2:
        where = ", outside the folder that is written" * any(map(os.path.isdir, args.images))
        raise InputError(f"A series needs two or more images{where}. Found {'one' if images else 'none'}.")
    return images


def _places(name: str, images: list[str]) -> list[int]:
    return [place for place, image in enumerate(images) if identity(image) == identity(name)]


def _place_of(name: str | None, images: list[str]) -> int:
    from homolog.tasks.registration.series import place_named

    if (place := 0 if name is None else place_named(name, images)) is not None:
        return place
    raise InputError(f"{name} is not one of the images of the series. Give the path of one.")


def _check_folders(args: argparse.Namespace) -> None:
    outs = [os.path.abspath(out) for _, out in args.carry]
    if len(set(outs)) < len(outs):
        raise SaveError("Each --carry needs a folder of its own, since its files are named after the images.")
    for folder in (os.path.abspath(args.output), *outs):
        if os.path.isfile(folder) or folder.lower().endswith((".geojson", ".json", ".csv", ".tif")):
            raise SaveError(f"{folder} names a file. Give a folder, which gets a file for each image.")
        if not os.path.isdir(parent := os.path.dirname(folder)) and parent != os.path.abspath(args.output):
            raise SaveError(
                f"Could not make {folder}: its folder does not exist. Make it, or choose another."
            )
