"""`homolog train`."""

import argparse
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from homolog.cli.features import add_feature_options, ensure_features
from homolog.cli.terminal import (
    Subparsers,
    add_command,
    advance,
    check_outputs,
    fraction_bar,
    run_with_bar,
    warn,
)
from homolog.errors import InputError
from homolog.features import BUILT_IN, PRETRAINED
from homolog.settings import CHOICES, DEFAULT_LOSSES, Settings
from homolog.structured.losses import LOSSES, as_loss

if TYPE_CHECKING:
    from homolog.project import Project
    from homolog.training import Progress, Report
    from homolog.training.images import Task


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "train",
        "train a model on labelled images",
        "One labelled image is enough to place, one pair to match, and every option has a good default.",
        "homolog train labels.csv -o model.npz",
    )
    add_label_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="the model file to write (.npz)"
    )
    parser.add_argument(
        "--curves", metavar="FILE", help="also learn these: a CSV with columns image,curve,x,y"
    )
    parser.add_argument(
        "--unlabelled",
        nargs="+",
        metavar="PATH",
        help="images, folders or videos without labels, to learn from too",
    )
    parser.add_argument("--report", metavar="FILE", help="also write a one-file HTML report of the run")
    add_tolerance_option(parser, "the project's, or 0.05")
    _add_settings(parser)
    add_feature_options(parser)
    parser.set_defaults(run=run)


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels", metavar="LABELS", help="a .homolog project, or labels in any supported format"
    )
    parser.add_argument(
        "--pairs",
        metavar="FILE",
        help="a CSV with columns image_a,image_b (default: the project's pairs, or images that share names)",
    )
    parser.add_argument("--y-up", action="store_true", help="the labels count y from the bottom of the image")


def add_tolerance_option(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="SHARE",
        help=f"a point is right within this share of the object's length (default: {default})",
    )


def _add_settings(parser: argparse.ArgumentParser) -> None:
    def choice(group: argparse._ArgumentGroup, name: str, text: str) -> None:
        group.add_argument(f"--{name}", choices=[each for each in CHOICES[name] if each], help=text)

    defaults = ", ".join(f"{loss} for {method}" for method, loss in DEFAULT_LOSSES.items())
    both = parser.add_argument_group("learning")
    choice(both, "method", "the latent structured SVM (default), or kernel ridge")
    both.add_argument(
        "--loss", choices=LOSSES, metavar="LOSS", help=f"{', '.join(LOSSES)} (default: {defaults})"
    )
    both.add_argument(
        "--loss-parameter", type=float, metavar="X", help="the loss's width or scale, if it has one"
    )
    choice(both, "features", "built-in descriptors (default), a pretrained network, or whichever does better")
    both.add_argument("--mirror", action="store_true", help="objects may appear as their mirror image")
    both.add_argument(
        "--no-place", dest="place", action="store_false", help="learn to match only, which is quicker"
    )
    both.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same model (default: 0)")
    ssvm = parser.add_argument_group("for --method ssvm")
    choice(ssvm, "objective", "margin rescaling (default), or slack rescaling over all or sampled outputs")
    choice(ssvm, "preset", "the features and steps of Bello and Honorio (2018), for comparison")
    both.add_argument(
        "--regularisation",
        type=_regularisation,
        metavar="LAMBDA",
        help="auto (default) to choose by validation, a number, or for krr the theory's n^-1/4 or n^-1/2",
    )
    ridge = parser.add_argument_group("for --method krr")
    choice(ridge, "kernel", "(default: gaussian)")


def _regularisation(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text  # which `Settings` checks


def open_labels(args: argparse.Namespace, curves: str | None = None) -> "Project":
    from homolog.formats import read_labels
    from homolog.project.pairing import automatic_pairs
    from homolog.project.predictions import refuse_only_predictions

    project = read_labels(args.labels, pairs=args.pairs, curves=curves, y_up=args.y_up)
    refuse_only_predictions(project, args.labels)
    if project.names and not (args.pairs or project.workflow) and project.pairs == automatic_pairs(project):
        project = replace(project, workflow="specimens")  # nobody asked for these pairs
    # Other pairs would otherwise stand in for those asked for, and might use images meant for testing.
    if args.pairs and not any(map(project.is_labelled, project.pairs)):
        raise InputError(
            f"No pair in {args.pairs} shares a keypoint name in {args.labels}. Check both files."
        )
    return project


def run(args: argparse.Namespace) -> int:
    from homolog.project.protocol import protocol_of
    from homolog.project.tolerance import with_tolerance
    from homolog.training.images import tasks_in_order
    from homolog.training.unlabelled import unlabelled_files

    settings = _settings(args)
    project = with_tolerance(open_labels(args, args.curves), args.tolerance)
    unlabelled = unlabelled_files(args.unlabelled)
    inputs = [args.labels, args.pairs, args.curves, *project.files(), *unlabelled]
    check_outputs([args.output, args.report], inputs, what="a model")
    needed = settings.using(PRETRAINED.name) if settings.features_folder else settings
    ensure_features(needed.chosen_features(), download=args.download)
    last = train_aloud(
        project,
        settings,
        learning_curve=args.report is not None,
        unlabelled=unlabelled,
        download=args.download,
    )
    assert last.model is not None
    for task in tasks_in_order(project):
        print_result(last.report, task)
    if last.report.lacks_weights and not args.download:
        print(f"Add --download to let it fetch {PRETRAINED.title}, once.")
    replace(last.model, guides=protocol_of(project)).save(args.output)
    print(f"Wrote the model to {args.output}")
    if args.report:
        write_report(args.report, project, last)
    return 0


def _settings(args: argparse.Namespace) -> Settings:
    given = {
        each.name: value for each in fields(Settings) if (value := vars(args).get(each.name)) is not None
    }
    method = given.get("method", "ssvm")
    for name, learner in (("objective", "ssvm"), ("kernel", "krr")):
        if name in given and method != learner:
            raise InputError(f"--{name} has no effect on {method}. Drop it, or use --method {learner}.")
    if method != "krr" and args.regularisation in CHOICES["regularisation"][1:]:
        raise InputError(
            f"{args.regularisation} is a schedule of kernel ridge. Use --method krr, or a number."
        )
    if args.features_folder and args.features in (None, BUILT_IN.name):
        raise InputError(
            "--features-folder holds DINOv2's weights. Drop it, or add --features dinov2 or auto."
        )
    if args.loss_parameter is not None:
        given["loss"] = as_loss(args.loss or DEFAULT_LOSSES[method]).with_parameter(args.loss_parameter)
    return Settings(**given)


def train_aloud(
    project: "Project",
    settings: Settings,
    *,
    learning_curve: bool,
    unlabelled: Sequence[str] = (),
    download: bool = False,
) -> "Progress":
    """Train with a progress bar, print its notes, and return the last record."""
    from homolog.training import train_steps

    with fraction_bar("Training") as bar:
        for last in train_steps(
            project, settings, learning_curve=learning_curve, unlabelled=unlabelled, download=download
        ):
            bar.set_description_str(last.stage, refresh=False)
            if last.report.matching and last.report.matching.test is not None:
                bar.set_postfix_str(f"test {last.report.matching.test:.1f}%", refresh=False)
            advance(bar, last.fraction)
    for text in (*(f"Skipped: {reason}" for reason in last.report.skipped), *last.report.notes):
        warn(text)
    return last


def print_result(report: "Report", task: "Task") -> None:
    print(*filter(None, [*_describe(report, task), report.features_text(task)]), sep="\n  ")


def _describe(report: "Report", task: "Task") -> list[str]:
    from homolog.training.placing_report import figures_text

    if task == "matching" and (matching := report.matching):
        return [f"Matching: {matching.verdict}", matching.judged_on, matching.bound]
    if task == "placing" and (placing := report.placing):
        figures = figures_text(placing, placing.unit, report.within) * placing.is_settled
        return [f"Placing: {placing.verdict}", figures, placing.judged_on, placing.advice, report.tracing]
    return [report.verdict(task), report.tracing if task == "placing" else ""]


def write_report(path: str, project: "Project", last: "Progress") -> None:
    from homolog.reports.page import report_steps
    from homolog.reports.runs import task_title
    from homolog.training import make_run
    from homolog.training.images import leading_task

    assert last.model is not None
    finished = make_run(project, last, task_title(last.model.settings, last.report, leading_task(project)))
    run_with_bar("Writing the report", report_steps(path, project, finished, last.model))
    print(f"Wrote the report to {path}")
