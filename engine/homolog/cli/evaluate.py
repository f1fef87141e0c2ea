"""`homolog evaluate`."""

import argparse
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from homolog.cli.features import add_feature_options, open_model
from homolog.cli.terminal import Subparsers, add_command, count_bar, warn
from homolog.cli.train import add_label_arguments, add_tolerance_option, open_labels
from homolog.errors import ImageError, InputError

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.project import Pair, Project
    from homolog.reports.scores import Tally
    from homolog.tasks.matching.baseline import Baseline
    from homolog.training.curve_errors import CurveErrors
    from homolog.training.placing_errors import PlacingErrors

WORST_SHOWN = 5
_NOTHING_NEW = "No image that is new to the model has landmarks that a person placed."


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "evaluate",
        "measure a model's keypoints, curves and links against labels",
        "It uses the test pairs and their images if some are marked so, and otherwise all. Pairs that the "
        "model learned from are left out. Accuracy is "
        "the F1 of the links, and PCK the share of keypoints within the tolerance.",
        "homolog evaluate model.npz test.csv --pairs test-pairs.csv",
    )
    parser.add_argument("model", metavar="MODEL", help="a model from 'homolog train' or from the window")
    add_label_arguments(parser)
    parser.add_argument("--curves", metavar="FILE", help="a CSV with the columns image,curve,x,y")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    add_tolerance_option(parser, "the project's if it has one, or the model's")
    add_feature_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from homolog.images.video_changes import refuse_changed_videos
    from homolog.project.tolerance import with_tolerance
    from homolog.reports.scores import pairs_to_judge
    from homolog.training.images import tasks_in_order
    from homolog.training.updating import update_note, with_model_s_tolerance

    model = open_model(args)
    project = with_tolerance(with_model_s_tolerance(open_labels(args, args.curves), model), args.tolerance)
    refuse_changed_videos(project)
    listed = pairs_to_judge(project)
    pairs = _new_pairs(model, listed)
    learned = len(listed) - len(pairs)
    errors, problems = _place(model, project)
    curves, untraced = _trace(model, project)
    tally = _tally(model, project, pairs)
    problems = list(dict.fromkeys([*tally.problems, *problems, *untraced]))
    if errors is None and curves is None and not tally.judged:
        if problems:
            raise ImageError(
                f"No {'pair could be matched' if pairs else 'image could be placed'}. {problems[0]}"
            )
        if not learned:
            raise InputError(
                f"{args.labels} has no labelled pair, and no new image on which a person placed "
                "the model's landmarks."
            )
    for problem in problems:
        warn(f"Skipped: {problem}")
    baseline = _baseline(model, project, tally)
    if note := update_note(model):
        warn(note)
    if args.json:
        figures = _link_figures(tally, baseline, project.names) | {"pairs_learned_from": learned}
        figures["curves"] = curves and curves.figures() | {"unit": curves.unit, "by_curve": curves.by_curve()}
        print(
            json.dumps(
                figures | {"placing": errors and _placing_figures(errors), "skipped": problems}, indent=2
            )
        )
        return 0
    parts = {
        "placing": _placing_lines(errors)
        if errors
        else [f"Placing was not measured. {_NOTHING_NEW if model.placer else model.why_no_placer}"],
        "matching": [
            *(_link_lines(tally, baseline) if baseline else []),
            *_left_out_lines(model, learned, tally),
        ],
    }
    if model.tracer:
        parts["placing"] += _curve_lines(curves)
    print("\n\n".join("\n".join(parts[task]) for task in tasks_in_order(project) if parts[task]))
    return 0


def _place(model: "Model", project: "Project") -> tuple["PlacingErrors | None", list[str]]:
    """The errors, if there are any to measure, and why some images could not be read."""
    from homolog.training.unseen import UNKNOWN, Unseen, errors_of, instances_to_judge, unseen_steps

    if model.placer is None:
        return None, []
    instances, unseen, placed = instances_to_judge(project, model.placer.names), Unseen.in_model(model), []
    with count_bar("Placing", len(instances), "image") as bar:
        for instance in instances:
            placed += [each for each in unseen_steps(model.placer, unseen, project, [instance]) if each]
            bar.update()
    errors = errors_of(project, model.placer.names, placed)
    for note in filter(None, (errors.note, "" if unseen.taught else UNKNOWN)):
        warn(note)
    return errors if errors.keys else None, [each.problem for each in placed if each.problem]


def _trace(model: "Model", project: "Project") -> tuple["CurveErrors | None", list[str]]:
    """As `_place`, for the curves."""
    from homolog.training.curve_errors import CurveErrors, specimens_to_judge, unseen_curves
    from homolog.training.unseen import Unseen

    if model.tracer is None:
        return None, []
    instances, unseen, traced = specimens_to_judge(project, model.tracer.names), Unseen.in_model(model), []
    with count_bar("Tracing", len(instances), "image") as bar:
        for instance in instances:
            if found := unseen_curves(model, unseen, project, instance):
                traced.append(found)
            bar.update()
    errors = CurveErrors.of(project, model.tracer, traced)
    return errors if errors.misses else None, [each.problem for each in traced if each.problem]


def _curve_lines(errors: "CurveErrors | None") -> list[str]:
    from homolog.training.placing_report import length_text

    if errors is None:
        return ["Curves were not measured. They need new specimens on which a person drew them."]
    worst = list(errors.by_curve().items())[:WORST_SHOWN]
    lines = [f"  {length_text(each['mean'], errors.unit):>10}  {name}" for name, each in worst]
    return [errors.verdict(), "  Worst curves, by mean error", *lines]


def _new_pairs(model: "Model", pairs: Sequence["Pair"]) -> list["Pair"]:
    """Those with a side that did not teach the matcher."""
    from homolog.reports.scores import learned_sides
    from homolog.training.unseen import UNKNOWN, Unseen

    is_unknown = "train" in model.report and not Unseen.in_model(model).taught
    if pairs and is_unknown and model.placer is None:  # with a placer, `_place` says so
        warn(UNKNOWN)
    seen = learned_sides(model, pairs)
    if half := sum((pair.a in seen) != (pair.b in seen) for pair in pairs):
        warn(f"Pairs with one image that the model learned from, which may flatter its links: {half:,}.")
    return [pair for pair in pairs if not {pair.a, pair.b} <= seen]


def _left_out_lines(model: "Model", learned: int, tally: "Tally") -> list[str]:
    if not learned:
        return []
    if tally.judged:
        return [f"  Pairs left out, as the model learned from them: {learned:,}."]
    return [
        "Matching was not measured. The model learned from every pair that could be judged.",
        f"  Its run said: {model.report['verdict']}",
    ]


def _baseline(model: "Model", project: "Project", tally: "Tally") -> "Baseline | None":
    from homolog.learning.progress import finish
    from homolog.tasks.matching.baseline import baseline_steps
    from homolog.tasks.matching.cloud import Describer

    if not (pairs := [score.pair for score in tally.judged]):
        return None
    return finish(baseline_steps(project, pairs, getattr(model.matcher, "describer", Describer())))


def _tally(model: "Model", project: "Project", pairs: Sequence["Pair"]) -> "Tally":
    from homolog.reports.scores import Tally, score_steps

    tally = Tally()
    with count_bar("Matching", len(pairs), "pair") as bar:
        for score in score_steps(model, project, pairs):
            tally.add(score)
            bar.update()
    return tally


def _link_figures(tally: "Tally", baseline: "Baseline | None", landmarks: Sequence[str]) -> dict[str, Any]:
    right, made, labelled = (sum(int(score.counts[index]) for score in tally.judged) for index in range(3))
    return {
        "pairs": len(tally.judged),
        "accuracy": baseline and tally.accuracy,
        "baseline": baseline and baseline.name,
        "baseline_accuracy": baseline and baseline.accuracy,
        "mean_error_px": tally.mean_error,
        "links": {"right": right, "made": made, "labelled": labelled},
        "by_keypoint": {
            name: tally.keypoint_accuracy(name) for name in tally.names(landmarks) if tally.attempts[name]
        },
        "by_pair": [
            {"image_a": score.pair.a.image, "image_b": score.pair.b.image, "accuracy": score.accuracy}
            for score in tally.worst_first()
        ],
    }


def _placing_figures(errors: "PlacingErrors") -> dict[str, Any]:
    return errors.figures()._asdict() | {
        "unit": errors.unit,
        "images": errors.images,
        "within": errors.within,
        "settled": errors.is_settled,
        "by_keypoint": {name: each._asdict() for name, each in errors.by_landmark().items()},
        "by_image": [
            {"image": key.image, "instance": key.name} | each._asdict()
            for key, each in errors.by_image().items()
        ],
    }


def _placing_lines(errors: "PlacingErrors") -> list[str]:
    from homolog.training.placing_report import figures_text, images_text, length_text, placing_verdict

    if not errors.is_settled:
        return [f"Placing: {placing_verdict(errors)}"]
    lines = [
        f"Placing: {placing_verdict(errors)}",
        f"  {figures_text(errors.figures(), errors.unit, errors.within)}",
        f"  Measured on {images_text(errors)}.",
    ]
    by_image = [(key.title, each) for key, each in errors.by_image().items()]
    for title, ranked in (("landmarks", list(errors.by_landmark().items())), ("images", by_image)):
        lines += [f"  Worst {title}, by mean error"]
        lines += [
            f"  {length_text(each.mean, errors.unit):>10}  {name}" for name, each in ranked[:WORST_SHOWN]
        ]
    return lines


def _link_lines(tally: "Tally", baseline: "Baseline") -> list[str]:
    from homolog.reports.links import pair_title

    count = len(tally.judged)
    lines = [
        f"Matching: {tally.accuracy:.1f}% of links are right. {baseline.name}: {baseline.accuracy:.1f}%.",
        *([] if tally.mean_error is None else [f"  Mean error {tally.mean_error:.1f} px."]),
        f"  Measured on {count} pair{'s' * (count > 1)}.",
    ]
    keypoints = sorted((tally.keypoint_accuracy(name), name) for name in tally.attempts)
    pairs = [(score.accuracy or 0.0, pair_title(score.pair)) for score in tally.worst_first()]
    for title, ranked in (("keypoints", keypoints), ("pairs", pairs)):
        if worst := [
            f"  {accuracy:9.1f}%  {name}" for accuracy, name in ranked[:WORST_SHOWN] if accuracy < 100
        ]:
            lines += [f"  Worst {title}", *worst]
    return lines
