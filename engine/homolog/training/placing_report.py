"""What placing achieved, as curves and in the user's words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from homolog.project import Curves, Project
from homolog.settings import Settings
from homolog.tasks.placing import HeldOut, Placing, PlacingStep
from homolog.training.placing_errors import Figures, PlacingErrors

GOOD_PCK, POOR_PCK = 90.0, 75.0
_STILL_FALLING = 0.93  # of the error before the learning curve's last stretch


@dataclass(frozen=True)
class PlacingReport:
    """`mean` and `median` are in `unit`. `pck` is the % within 5% of the object's length."""

    mean: float
    median: float
    pck: float
    mean_px: float
    median_px: float
    unit: str
    verdict: str
    advice: str  # what to try; empty where the error is good
    judged_on: str
    loss: str  # its title
    regularisation: float | None
    weights: tuple[tuple[str, float], ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"weights": [list(each) for each in self.weights]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "PlacingReport":
        known = {each.name: stored[each.name] for each in fields(cls)}
        known["weights"] = tuple(map(tuple, stored["weights"]))
        return cls(**known)


def length_text(length: float, unit: str) -> str:
    """Two significant figures: an error is known no better."""
    decimals = min(max(1 - math.floor(math.log10(length)), 0), 5) if length > 0 else 0
    return f"{length:,.{decimals}f} {unit}"


def figures_text(median: float, mean: float, pck: float, unit: str) -> str:
    return f"Median error {length_text(median, unit)}, mean {length_text(mean, unit)}, PCK {pck:.1f}%."


def images_text(errors: PlacingErrors) -> str:
    return f"{errors.images:,} image{'s' * (errors.images != 1)}"


def placing_verdict(errors: PlacingErrors) -> str:
    verdict = f"Expect about {length_text(errors.figures().median, errors.unit)}"
    (name, worst), *others = errors.by_landmark().items()
    if others:
        name = name if name[:1].isalpha() else f"“{name}”"  # or a number would read as a figure
        verdict += f"; the worst landmark is {name}, at {length_text(worst.mean, errors.unit)} on average"
    return f"{verdict}."


def measured(project: Project, held_out: HeldOut) -> PlacingErrors:
    return PlacingErrors.of(project, held_out.keys, held_out.names, held_out.points)


def step_curves(steps: Sequence[PlacingStep], figures: Sequence[Figures]) -> Curves:
    curves = {
        f"placing_{name}": tuple((float(step), getattr(each, name)) for step, each in enumerate(figures))
        for name in ("mean", "median", "pck")
    }
    objective = [
        (float(x), float(step.objective)) for x, step in enumerate(steps) if step.objective is not None
    ]
    return curves | {"placing_objective": tuple(objective)}


def final_curves(project: Project, placing: Placing) -> Curves:
    learning = [(float(count), measured(project, held_out)) for count, held_out in placing.learning]
    return {
        "placing_lambda_path": tuple((float(x), float(y)) for x, y in placing.lambda_path),
        "placing_learning": tuple(
            (count, errors.figures().mean) for count, errors in learning if errors.keys
        ),
    }


def labels_would_help(curves: Curves) -> bool | None:
    """By the learning curve's last stretch; None without one."""
    curve = curves.get("placing_learning", ())
    return None if len(curve) < 2 else curve[-1][1] < _STILL_FALLING * curve[-2][1]


def placing_report(
    errors: PlacingErrors, judged_on: str, placing: Placing, settings: Settings, curves: Curves
) -> PlacingReport:
    figures = errors.figures()
    return PlacingReport(
        *figures[:5],
        errors.unit,
        placing_verdict(errors),
        "" if figures.pck >= GOOD_PCK else _advice(settings, labels_would_help(curves)),
        f"{judged_on} {errors.note}".strip(),
        (placing.loss or settings.chosen_loss()).title,
        placing.regularisation,
        tuple((name, float(value)) for name, value in placing.weights),
    )


def _advice(settings: Settings, labels_help: bool | None) -> str:
    network = "" if settings.chosen_features().backbone else ", or try the DINOv2 features"
    if labels_help is False:
        return f"More labels add little here. Check those of the worst images{network}."
    return f"{'The error still falls with more labels. ' * bool(labels_help)}Label more images{network}."
