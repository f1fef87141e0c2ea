"""The words and charts by which the window and the report both describe a run."""

import math
from datetime import datetime
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features import FEATURES
from homolog.project import Run
from homolog.settings import Settings

TITLES = {
    "ssvm": "Latent SSVM",
    "krr": "Kernel ridge",
    **{name: features.title for name, features in FEATURES.items()},
    "margin": "Margin rescaling",
    "slack": "Slack rescaling",
    "sampled": "Slack rescaling, sampled",
    "gaussian": "Gaussian",
    "laplacian": "Laplacian",
    "linear": "Linear",
    "auto": "Chosen by validation",
    "n^-1/4": "λ = n^(−1/4)",
    "n^-1/2": "λ = n^(−1/2)",
}
"""For each value that a setting can take."""


class Series(NamedTuple):
    curve: str  # its key in a run's curves
    name: str
    colour: str


class Chart(NamedTuple):
    title: str
    x_label: str
    series: tuple[Series, ...]
    explanation: str


CHARTS = (
    Chart(
        "Links right (%)",
        "step",
        (
            Series("test", "Test", "#2f8fdd"),
            Series("train", "Train", "#e69f00"),
            Series("baseline", "Untrained", "#8a929e"),
        ),
        "Test pairs are never trained on, so they show how the model will do on new images.",
    ),
    Chart(
        "Objective",
        "step",
        (Series("objective", "Lower is better", "#009e73"),),
        "What the learner minimises. Its scale depends on the learner and the loss.",
    ),
    Chart(
        "Held-out loss by λ",
        "log₁₀ λ",
        (Series("lambda_path", "Lower is better", "#cc79a7"),),
        "A small λ follows the labels closely and a large one smooths them. The lowest point is used.",
    ),
    Chart(
        "Would more labels help?",
        "labelled images",
        (Series("learning", "Held-out links right (%)", "#2f8fdd"),),
        "If the curve is still rising at its right end, labelling more images will help.",
    ),
)


def settings_title(settings: Settings) -> str:
    learner = "Paper preset" if settings.preset else TITLES[settings.method]
    features = settings.chosen_features()
    return f"{learner}, {settings.chosen_loss().title}" + f", {features.title}" * bool(features.backbone)


def describe_settings(settings: Settings) -> list[tuple[str, str]]:
    """The settings that had an effect, as (name, value)."""
    loss = settings.chosen_loss()
    parameter = f", {loss.parameter.name} {loss.parameter.value:g}" if loss.parameter else ""
    rows = [("Learner", TITLES[settings.method] + ", paper preset" * bool(settings.preset))]
    rows += [("Loss", loss.title + parameter), ("Features", TITLES[settings.features])]
    if settings.method == "ssvm":
        rows.append(("Objective", TITLES[settings.chosen_objective()]))
    else:
        rows += [("Kernel", TITLES[settings.kernel]), ("Regularisation", TITLES[settings.regularisation])]
    return [*rows, ("Mirror images", "Allowed" if settings.mirror else "No"), ("Seed", str(settings.seed))]


def created_text(run: Run) -> str:
    try:
        return f"{datetime.fromisoformat(run.created):%d %b %Y, %H:%M}"
    except ValueError:
        return run.created


def axis_limits(points: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest (x, y) of a chart of these points, with room above and below."""
    (left, low), (right, high) = points.min(axis=0), points.max(axis=0)
    room = max(0.08 * (high - low), 0.01 * abs(high)) or 0.1
    return np.array([left, low - room]), np.array([max(right, left + 1), high + room])


def round_ticks(low: float, high: float, least_step: float = 0.0) -> list[tuple[float, str]]:
    """Up to six round values between `low` and `high`, with their texts."""
    rough = max((high - low) / 5, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [(n * step, f"{n * step:.4g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def value_ticks(points: Floats) -> list[tuple[float, str]]:
    """Ticks for a chart's y axis. The room around a curve is not marked 100.5%, or with a negative loss."""
    (_, low), (_, high) = axis_limits(points)
    floor, ceiling = (0 if points[:, 1].min() >= 0 else low), (100 if points[:, 1].max() <= 100 else high)
    return [tick for tick in round_ticks(low, high) if floor <= tick[0] <= ceiling]
