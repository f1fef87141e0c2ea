"""`homolog place`."""

import argparse
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from homolog.atomic import current_guard
from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, check_outputs, count_bar, warn
from homolog.errors import HomologError, ImageError, InputError, ModelError, SaveError

if TYPE_CHECKING:
    from homolog.batch.journal import Journal
    from homolog.batch.pieces import Request
    from homolog.project import Smoothing

SOME_SKIPPED = 3


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "place",
        "find the model's keypoints on images, or track them through videos",
        "After an interruption, the same command goes on where it stopped. A file that cannot be read is "
        f"reported and skipped, and the exit status is then {SOME_SKIPPED}.",
        "homolog place model.npz photos -o placed.csv",
    )
    parser.add_argument("model", metavar="MODEL", help="a model from 'homolog train' or from the window")
    parser.add_argument(
        "images", nargs="+", metavar="IMAGE_FOLDER_OR_VIDEO", help="folders include their subfolders"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the labels to write")
    parser.add_argument("--all", action="store_true", help="find every object of an image, not just one")
    parser.add_argument(
        "--as-video",
        action="store_true",
        help="track through a folder's numbered frames, or a z-stack's slices",
    )
    parser.add_argument(
        "--animals",
        type=_animals,
        metavar="N|any",
        help="how many to track in a video (default: as many as the fullest labelled frame has)",
    )
    parser.add_argument(
        "--region",
        type=float,
        nargs=4,
        metavar=("X0", "Y0", "X1", "Y1"),
        help="look only in this box, in pixels",
    )
    parser.add_argument(
        "--smooth", action="store_true", help="drop doubtful points of tracks, fill gaps, and smooth"
    )
    parser.add_argument(
        "--cut-off", type=float, metavar="CONFIDENCE", help="with --smooth: the least kept (0.3)"
    )
    parser.add_argument(
        "--longest-gap", type=int, metavar="FRAMES", help="with --smooth: the longest filled (5)"
    )
    parser.add_argument(
        "--window", type=int, metavar="FRAMES", help="with --smooth: an odd number to smooth over (5)"
    )
    parser.add_argument("--to", metavar="FORMAT", help="as for 'homolog convert' (default: by FILE's ending)")
    parser.add_argument(
        "--jobs",
        type=int,
        metavar="N",
        help="images, or pieces of videos, at a time (default: one for each core)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE even if it holds other labels")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def _animals(text: str) -> int | str:
    if text.lower() != "any" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"give a whole number from 1, or 'any', not '{text}'")
    return int(text) if text.isdecimal() else "any"


def run(args: argparse.Namespace) -> int:
    from homolog.batch.journal import open_journal
    from homolog.batch.output import write_outcomes
    from homolog.batch.pieces import Request
    from homolog.batch.seams import joined
    from homolog.images.video_listing import list_as_videos
    from homolog.model.file import to_bytes
    from homolog.tasks.tracking import most_animals

    request = Request(args.all, args.animals, args.region and tuple(args.region), args.as_video)
    files = list_as_videos(args.images) if args.as_video else _files(args.images)
    videos = set(filter(request.is_video, files))
    _check(args, files, bool(videos))
    smoothing = _smoothing(args, bool(videos))
    if not args.overwrite and _holds_other_labels(args.output):
        raise SaveError(
            f"{args.output} holds labels that may be yours. Choose another name, or add --overwrite."
        )
    model, has_videos = open_model(args), bool(videos)
    if model.placer is None and (model.tracer is None or has_videos or args.all):
        raise ModelError(f"{args.model} cannot place keypoints. {model.why_no_placer}")
    stored, sizes = to_bytes(model), {path: _frames(path) if path in videos else 1 for path in files}
    extras = ["frame"] * has_videos + ["instance"] * (has_videos or args.all) + ["confidence"]
    with open_journal(args.output, stored, request) as journal:
        skipped = _place_the_rest(stored, model.settings.features_folder, sizes, journal, request, args)
        if most := most_animals(model.required_placer(), args.animals) if has_videos else None:
            _tell_left_out(journal, videos, most)
        if journal.pictures:
            summary = _summary(journal, sizes, videos, most)
            placed = joined(journal.read(files), most)
            for remark in write_outcomes(placed, videos, model, args.output, args.to, extras, smoothing):
                warn(remark)
    if not journal.pictures:
        raise ImageError(f"No image could be read, so {args.output} was not written.")
    print(f"{summary} Wrote {args.output}.")
    return SOME_SKIPPED if skipped or journal.pictures < sum(sizes.values()) else 0


def _smoothing(args: argparse.Namespace, has_videos: bool) -> "Smoothing | None":
    from homolog.project import Smoothing, study

    given = {
        name: n for name in ("cut_off", "longest_gap", "window") if (n := getattr(args, name)) is not None
    }
    if not args.smooth:
        if given:
            raise InputError("--cut-off, --longest-gap and --window say how to smooth. Add --smooth.")
        return None
    if not has_videos:
        raise InputError("--smooth is for the tracks of videos.")
    study.check_smoothing(smoothing := Smoothing(**given))
    return smoothing


def _files(given: Sequence[str]) -> list[str]:
    """A folder's videos count only where there are no images: beside them, they are often their source."""
    from homolog.images.listing import is_image_name, list_images

    listing = list_images(given)
    if not any(map(is_image_name, listing.found)):
        listing = list_images(given, videos=True)
    if listing.note:
        warn(listing.note)
    return listing.found


def _frames(path: str) -> int:
    """A video that its worker will refuse counts as one."""
    from homolog.images.video import probe

    with suppress(ImageError):
        video = probe(path)
        if video.problem:
            warn(video.problem)
        return video.frames
    return 1


def _place_the_rest(
    model: bytes,
    folder: str | None,
    sizes: dict[str, int],
    journal: "Journal",
    request: "Request",
    args: argparse.Namespace,
) -> int:
    """Returns how many files were skipped."""
    from homolog.batch.cluster import cluster_workers
    from homolog.batch.pieces import pieces_of
    from homolog.batch.workers import local_workers, outcomes

    pieces = [each for path, size in sizes.items() for each in pieces_of(path, size) if not journal.has(each)]
    total, skipped = sum(sizes.values()), set[str]()
    unit = "frame" if any(map(request.is_video, sizes)) else "image"
    if journal.pictures:
        warn(f"Resuming: {journal.pictures:,} of {total:,} {unit}s are already done.")
    if args.scheduler is None:
        starting = local_workers(model, folder, pieces, request, args.jobs)
    else:
        starting = cluster_workers(model, folder, args.scheduler, request)
    with starting as workers, count_bar("Placing", total - journal.pictures, unit) as bar:
        for outcome in outcomes(workers, pieces):
            if outcome.problem:
                kind = "a video" if request.is_video(outcome.path) else "an image"
                if outcome.path not in skipped:
                    warn(f"Skipped {kind}. {outcome.problem}")
                skipped.add(outcome.path)
            else:
                journal.add(outcome)
                if not (outcome.objects or request.is_video(outcome.path)):
                    warn(f"No object was found on {outcome.path}, so it has no keypoints.")
            bar.update(outcome.pictures or 1)
    return len(skipped)


def _tell_left_out(journal: "Journal", videos: set[str], most: int) -> None:
    from homolog.tasks.tracking.roster import left_out_in

    for path in sorted(videos):
        if left_out := left_out_in(frame for each in journal.read([path]) for frame in each.crowded):
            warn(f"{path}: {left_out.message(most)} Give --animals {left_out.animals} to track them all.")


def _summary(journal: "Journal", sizes: dict[str, int], videos: set[str], most: int | None) -> str:
    """Only what has points counts as placed."""
    from homolog.batch.seams import joined

    parts = []
    for unit in ("images", "frames"):
        if files := [path for path in sizes if (path in videos) == (unit == "frames")]:
            placed = sum(
                len({found.frame for found in each.objects}) for each in joined(journal.read(files), most)
            )
            parts.append(f"{placed:,} of {sum(sizes[path] for path in files):,} {unit}")
    return f"Placed keypoints on {' and '.join(parts)}."


def _check(args: argparse.Namespace, files: Sequence[str], has_videos: bool) -> None:
    from homolog.formats.writing import PROJECT_FORMAT, format_key

    if args.jobs is not None and args.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {args.jobs}.")
    if args.scheduler is not None and (args.jobs or not args.scheduler.strip()):
        raise InputError("--scheduler takes the address that 'dask scheduler' prints, and no --jobs.")
    if not files:
        raise InputError(
            f"There are no images in {', '.join(args.images)}. Give images, videos, or a folder of them."
        )
    if args.animals is not None and not has_videos:
        raise InputError(
            "--animals is for videos. If the images are a video's frames, add --as-video. "
            "To find every object of an image, give --all."
        )
    if args.region and not (args.region[0] < args.region[2] and args.region[1] < args.region[3]):
        raise InputError("--region takes the top left corner and then the bottom right one, in pixels.")
    if format_key(args.output, args.to) == "deeplabcut-h5" and not has_videos:
        raise InputError("DeepLabCut's H5 file is for videos. For images, write a CSV file.")
    what = None if format_key(args.output, args.to) == PROJECT_FORMAT else "a label file"
    fills_folder = args.to and os.path.isdir(args.output) and args.overwrite
    check_outputs([] if fills_folder else [args.output], [args.model, *files], what=what)


def _holds_other_labels(path: str) -> bool:
    """Whether the file has points that a person placed or accepted. Any other is replaced, and kept."""
    from homolog.formats.common.options import Options
    from homolog.formats.reading import read_steps
    from homolog.learning.progress import finish

    with suppress(OSError, HomologError):
        if not os.path.isfile(path) or current_guard().has_made(path):
            return False
        with open(path, "rb") as file:  # an earlier run's table may be too long to read whole
            heading = file.readline(100).strip()
            if heading.startswith(b"image,keypoint,x,y,") and heading.endswith(b",confidence"):
                return any(line.rstrip().endswith(b",") for line in file)
        instances = finish(read_steps(path, None, Options())).project.instances.values()
        return any(not point.is_prediction for instance in instances for point in instance.labels.values())
    return False
