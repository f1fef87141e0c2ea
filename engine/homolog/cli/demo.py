"""`homolog demo`."""

import argparse

from homolog.cli.terminal import Subparsers, add_command, check_outputs
from homolog.cli.train import train_aloud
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
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.reports.links import pair_title
    from homolog.reports.pictures import draw_links
    from homolog.reports.scores import pairs_to_judge, score_steps
    from homolog.sample import sample_project
    from homolog.vision.images import write_image

    check_outputs([args.output])
    project = sample_project()
    print(
        f"Training on the synthetic sample: {len(project.instances)} leaves, {len(project.names)} landmarks."
    )
    model = train_aloud(project, Settings(place=False), learning_curve=False).model
    assert model is not None
    score = next(score_steps(model, project, pairs_to_judge(project)))
    write_image(args.output, draw_links(score.found))
    print(f"Drew the first test pair, {pair_title(score.pair.a, score.pair.b)}, in {args.output}")
    return 0
