"""`homolog evaluate`."""

import argparse
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, count_bar, warn
from homolog.cli.train import add_label_arguments, open_labels
from homolog.errors import ImageError, InputError

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.project import Pair, Project
    from homolog.reports.scores import Tally

WORST_SHOWN = 5


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "evaluate",
        "measure a model's links against labels",
        "It uses the test pairs if some are marked so, and otherwise all pairs. "
        "Accuracy is the F1 of the links.",
        "homolog evaluate model.npz test.csv --pairs test-pairs.csv",
    )
    parser.add_argument("model", metavar="MODEL", help="a model from 'homolog train' or from the window")
    add_label_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.model import untrained_model
    from homolog.reports.scores import pairs_to_judge

    model = open_model(args)
    project = open_labels(args)
    pairs = pairs_to_judge(project)
    if not pairs:
        raise InputError(
            f"{args.labels} has no labelled pair: no two images share a keypoint name. Label some."
        )
    tally = _tally("Matching", model, project, pairs)
    if not tally.judged:
        raise ImageError(f"No pair could be matched. {next(iter(tally.problems))}")
    for problem in tally.problems:
        warn(f"Skipped: {problem}")
    baseline = _tally("Matching untrained", untrained_model(), project, pairs).accuracy
    if args.json:
        print(json.dumps(_figures(tally, baseline, project.names), indent=2))
    else:
        _print(tally, baseline)
    return 0


def _tally(title: str, model: "Model", project: "Project", pairs: Sequence["Pair"]) -> "Tally":
    from homolog.reports.scores import Tally, score_steps

    tally = Tally()
    with count_bar(title, len(pairs), "pair") as bar:
        for score in score_steps(model, project, pairs):
            tally.add(score)
            bar.update()
    return tally


def _figures(tally: "Tally", baseline: float, landmarks: Sequence[str]) -> dict[str, Any]:
    right, made, labelled = (sum(int(score.counts[index]) for score in tally.judged) for index in range(3))
    return {
        "pairs": len(tally.judged),
        "accuracy": tally.accuracy,
        "baseline_accuracy": baseline,
        "mean_error_px": tally.mean_error,
        "links": {"right": right, "made": made, "labelled": labelled},
        "by_keypoint": {
            name: tally.keypoint_accuracy(name) for name in tally.names(landmarks) if tally.attempts[name]
        },
        "by_pair": [
            {"image_a": score.pair.a.image, "image_b": score.pair.b.image, "accuracy": score.accuracy}
            for score in tally.worst_first()
        ],
        "skipped": list(tally.problems),
    }


def _print(tally: "Tally", baseline: float) -> None:
    from homolog.reports.links import pair_title

    print(f"Pairs        {len(tally.judged)}")
    print(f"Links right  {tally.accuracy:.1f}%  (untrained: {baseline:.1f}%)")
    if tally.mean_error is not None:
        print(f"Mean error   {tally.mean_error:.1f} px")
    keypoints = sorted((tally.keypoint_accuracy(name), name) for name in tally.attempts)
    pairs = [(score.accuracy or 0.0, pair_title(score.pair)) for score in tally.worst_first()]
    for title, ranked in (("Worst keypoints", keypoints), ("Worst pairs", pairs)):
        if lines := [
            f"  {accuracy:5.1f}%  {name}" for accuracy, name in ranked[:WORST_SHOWN] if accuracy < 100
        ]:
            print(f"\n{title}", *lines, sep="\n")
