"""The charts of a run, which the window and the report both draw."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from homolog.tasks.matching.records import PAPER_PHASE
from homolog.training import Report
from homolog.training.images import Task

BLUE, ORANGE, GREY, GREEN, PINK = "#2f8fdd", "#e69f00", "#8a929e", "#009e73", "#cc79a7"
STEP, LAMBDA = "step", "log₁₀ λ"
OBJECTIVE = "Objective"
_MINIMISED = (
    "What the learner minimises on the training images. Its scale depends on the learner and the loss."
)
_WANDERING = (
    "The paper preset takes a fixed number of steps of a set size, and by default samples the wrong "
    "matchings anew for each. So its objective need not fall from one step to the next."
)
_WEIGHT_TITLES = {"Same name": "Predicted same landmark", "Same name, log": "Predicted same landmark, log"}
_SMOOTHING = "A small λ follows the labels closely, and a large one smooths over them."


class Series(NamedTuple):
    curve: str  # its key in a run's curves
    name: str
    colour: str
    style: str = "solid"  # or "dashed" or "dotted"


class Chart(NamedTuple):
    title: str
    x_label: str
    series: tuple[Series, ...]
    explanation: str
    is_length: bool = False  # in the unit of placing's errors, which may span several powers of ten
    from_zero: bool = False  # so that a difference which does not matter looks small
    source: str = ""  # what the first series was measured on, if runs can differ in that


class Phase(NamedTuple):
    """The steps up to `last` that one stage of the fit made."""

    name: str
    first: int
    last: int


def charts(task: Task, report: Report) -> tuple[Chart, ...]:
    """The task's main measure comes first."""
    return _placing_charts(report) if task == "placing" else _matching_charts(report)


def _placing_charts(report: Report) -> tuple[Chart, ...]:
    unit, rough = (
        report.unit,
        ", flattered" * (report.lacks_own_labels or report.has_copies),
    )
    return (
        Chart(
            f"Held-out error ({unit}){rough}",
            STEP,
            (
                Series("placing_mean", "Mean", BLUE),
                Series("placing_median", "Median", ORANGE, "dashed"),
                Series("placing_test", "Test mean", GREY, "dotted"),
            ),
            "From each placed keypoint to its label, on images that the detectors did not see. They also "
            "tuned the learner's few weights; test images took no part."
            + " Accepted labels copy those images, so the true errors may be larger."
            * bool(rough),
            is_length=True,
        ),
        Chart(
            f"Held-out PCK (%){rough}",
            STEP,
            (Series("placing_pck", f"Within {report.within}".replace("the object's ", ""), BLUE),),
            f"The keypoints that land within {report.within} of their label.",
        ),
        Chart(
            "Own confidence (%)",
            "unlabelled images learned from",
            (Series("placing_unlabelled", "On unlabelled images", PINK),),
            "How sure the model is of its own answers on unlabelled images, as it learns from more of them. "
            "Nobody has checked those. With two labelled images or more, the held-out curves show the "
            "measured gain, in their phase “Unlabelled images”.",
            from_zero=True,
        ),
        Chart(OBJECTIVE, STEP, (Series("placing_objective", "Lower is better", GREEN),), _MINIMISED),
        Chart(
            "Would more labels help?",
            "labelled images",
            (Series("placing_learning", f"Median error ({unit})", BLUE),),
            "If the held-out error is still falling at the right end, labelling more images will help.",
            from_zero=True,
        ),
    )


def _matching_charts(report: Report) -> tuple[Chart, ...]:
    result = report.matching
    measure, source = (result.lambda_measure, result.source) if result else ("", "")
    is_tested = result is not None and result.test_name == "Test"
    fewer = source if is_tested else "some held-out pairs"
    objective = Chart(OBJECTIVE, STEP, (Series("objective", "Lower is better", GREEN),), _MINIMISED)
    if PAPER_PHASE in report.phases.get("matching", ()):
        wandering = Series("objective", "Noisy, and need not fall", GREEN)
        objective = Chart(OBJECTIVE, STEP, (wandering,), _WANDERING, from_zero=True)
    return (
        Chart(
            "Links right (%)",
            STEP,
            (
                Series("test", source.capitalize(), BLUE),
                Series("train", "Train", ORANGE, "dashed"),
                Series("baseline", result.baseline_name if result else "Untrained", GREY, "dotted"),
            ),
            "F1 of the links. Test pairs took no part in training. Validation pairs were left out of the "
            "fit, but helped to choose its settings.",
            source=source,
        ),
        objective,
        Chart(
            "Would more labels help?",
            "labelled images",
            (Series("learning", f"{fewer.capitalize()}, % right", BLUE),),
            "If the curve is still rising at its right end, labelling more images will help.",
            source=fewer,
        ),
        Chart(
            "Held-out loss by λ",
            LAMBDA,
            (Series("lambda_path", measure or "Lower is better", PINK),),
            _SMOOTHING,
        ),
    )


def titled_weights(weights: Sequence[tuple[str, float]]) -> list[tuple[str, float]]:
    """A run stores the names of the evidence. "Same name" would read as if the labels' names were seen."""
    return [(_WEIGHT_TITLES.get(name, name), value) for name, value in weights]


def phases_of(names: Sequence[str]) -> list[Phase]:
    """From the name of each step's phase."""
    runs = ([step for step, _ in run] for _, run in groupby(enumerate(names), key=lambda each: each[1]))
    return [Phase(names[steps[0]], steps[0], steps[-1]) for steps in runs]
