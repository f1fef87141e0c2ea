"""`homolog place`."""

import argparse
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, check_outputs, count_bar, warn
from homolog.errors import HomologError, ImageError, InputError, ModelError, SaveError

if TYPE_CHECKING:
    from homolog.batch import Journal
    from homolog.tasks.placing import Placer

SOME_SKIPPED = 3


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "place",
        "find the model's keypoints on images that have none",
        "After an interruption, the same command goes on where it stopped. An image that cannot be read is "
        f"reported and skipped, and the exit status is then {SOME_SKIPPED}.",
        "homolog place model.npz photos -o placed.csv",
    )
    parser.add_argument("model", metavar="MODEL", help="a model from 'homolog train' or from the window")
    parser.add_argument(
        "images", nargs="+", metavar="IMAGE_OR_FOLDER", help="folders include their subfolders"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the labels to write")
    parser.add_argument("--to", metavar="FORMAT", help="as for 'homolog convert' (default: by FILE's ending)")
    parser.add_argument("--jobs", type=int, metavar="N", help="images at a time (default: one for each core)")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE even if it holds other labels")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.batch import open_journal, write_outcomes
    from homolog.images.loading import find_images

    images = find_images(args.images)
    _check(args, images)
    model = open_model(args)
    if model.placer is None:
        raise ModelError(f"{args.model} cannot place keypoints. {model.why_no_placer}")
    with open_journal(args.output, model.placer) as journal:
        skipped = _place_the_rest(model.placer, images, journal, args.jobs)
        if skipped < len(images):
            for remark in write_outcomes(journal.read(images), model.placer.names, args.output, args.to):
                warn(remark)
    if skipped == len(images):
        raise ImageError(f"No image could be read, so {args.output} was not written.")
    print(f"Placed keypoints on {len(images) - skipped:,} of {len(images):,} images. Wrote {args.output}.")
    return SOME_SKIPPED if skipped else 0


def _place_the_rest(placer: "Placer", images: Sequence[str], journal: "Journal", jobs: int | None) -> int:
    """Returns how many were skipped."""
    from homolog.batch import place_images

    rest, skipped = [image for image in images if image not in journal], 0
    if len(rest) < len(images):
        warn(f"Resuming: {len(images) - len(rest):,} of {len(images):,} images are already done.")
    with (
        count_bar("Placing", len(rest), "image") as bar,
        closing(place_images(placer, rest, jobs)) as outcomes,
    ):
        for outcome in outcomes:
            if outcome.problem:
                skipped += 1
                warn(f"Skipped an image. {outcome.problem}")
            else:
                journal.add(outcome)
                if not outcome.points:
                    warn(f"No keypoint was found on {outcome.image}.")
            bar.update()
    return skipped


def _check(args: argparse.Namespace, images: Sequence[str]) -> None:
    from homolog.formats.writing import format_key

    if args.jobs is not None and args.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {args.jobs}.")
    if not images:
        raise InputError(
            f"There are no images in {', '.join(args.images)}. Give images, or a folder of them."
        )
    format_key(args.output, args.to)
    if not (args.to and os.path.isdir(args.output) and args.overwrite):  # some formats fill a folder
        check_outputs([args.output], [args.model, *images])
    if not args.overwrite and _holds_other_labels(args.output):
        raise SaveError(
            f"{args.output} holds labels that may be yours. Choose another name, or add --overwrite."
        )


def _holds_other_labels(path: str) -> bool:
    """Whether the file has labels without a confidence, as those that a person placed are."""
    from homolog.batch import COLUMNS
    from homolog.formats import read_labels

    with suppress(OSError, HomologError):
        if not os.path.isfile(path):
            return False
        with open(path, "rb") as file:
            if file.readline(100).decode(errors="replace").strip() == ",".join(COLUMNS):
                return any(line.rstrip().endswith(b",") for line in file)
        instances = read_labels(path).instances.values()
        return any(point.confidence is None for instance in instances for point in instance.labels.values())
    return False
