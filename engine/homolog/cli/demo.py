"""`homolog demo`."""

import argparse
from dataclasses import replace
from pathlib import Path

from homolog.cli.terminal import Subparsers, add_command, check_outputs, warn
from homolog.cli.train import print_result, train_aloud
from homolog.project import Project
from homolog.settings import Settings


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "demo",
        "train on the built-in sample and draw its matches",
        "The sample is 24 synthetic leaves. It needs no display and no download.",
        "homolog demo -o leaves.png",
    )
    parser.add_argument(
        "-o",
        "--output",
        default="homolog-demo.png",
        metavar="PICTURE",
        help="the picture (default: %(default)s)",
    )
    parser.add_argument(
        "--folder", help="also leave the leaves, train.csv and test.csv here, to try the other commands on"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.images.loading import writable_suffix, write_image
    from homolog.reports.links import pair_title
    from homolog.reports.pictures import draw_links
    from homolog.reports.scores import pairs_to_judge, score_steps
    from homolog.sample import sample_project

    writable_suffix(args.output)
    project = sample_project(args.folder)
    check_outputs([args.output], project.files())
    project = replace(project, pairs=tuple(filter(project.is_labelled, project.pairs)))
    if args.folder is not None:
        _leave_labels(project, Path(args.folder))
    print(
        f"Training on the synthetic sample: {len(project.instances)} leaves, {len(project.names)} landmarks."
    )
    last = train_aloud(project, Settings(place=False), learning_curve=False)
    print_result(last.report, "matching")
    model = last.model
    assert model is not None
    score = next(score_steps(model, project, pairs_to_judge(project)))
    write_image(args.output, draw_links(score.found))
    print(f"Drew the first test pair, {pair_title(score.pair)}, in {args.output}")
    return 0


def _leave_labels(project: Project, folder: Path) -> None:
    from homolog.formats import write_labels

    for split in ("train", "test"):
        path = folder / f"{split}.csv"
        if path.exists():
            warn(f"{path} exists already, and is left as it is.")
            continue
        keys = sorted({key for pair in project.pairs if pair.split == split for key in (pair.a, pair.b)})
        write_labels(Project({key: project.instances[key] for key in keys}, names=project.names), path)
