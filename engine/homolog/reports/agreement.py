"""An agreement as text, as JSON and as a table."""

import math
import os
from typing import Any

from homolog.formats.spreadsheet import write_csv
from homolog.tasks.agreement.anova import ProcrustesAnova
from homolog.tasks.agreement.figures import LabelAgreement
from homolog.tasks.agreement.intervals import Estimate
from homolog.training.placing_report import length_text

SHAPE_FIGURES = ("variance_kept", "repeatability", "mean_shift")


def error_span(mean: Estimate, unit: str) -> str:
    return f"{length_text(mean.low, '').strip()} to {length_text(mean.high, unit)}"


def main_figures(agreement: LabelAgreement) -> list[tuple[str, str, str]]:
    """Each one's name, value and 95% interval."""
    shape, unit = agreement.shape, agreement.unit
    patterns = {
        "Repeatability": (shape.repeatability, "{:.3f}" if shape.repeatability.value > 0.985 else "{:.2f}"),
        "Variance kept": (shape.variance_kept, "{:.0%}"),
        "Shift of the mean": (shape.mean_shift, "{:.4f}"),
    }
    return [
        ("Mean error", length_text(agreement.mean.value, unit), error_span(agreement.mean, unit)),
        *((name, pattern.format(e.value), e.span(pattern)) for name, (e, pattern) in patterns.items()),
    ]


def anova_cells(anova: ProcrustesAnova) -> list[tuple[str, ...]]:
    """The header first."""
    rows = (
        (e.effect, f"{e.df:,}", f"{e.ss:.3g}", f"{e.ms:.3g}", f"{e.share:.3f}", f"{e.f:,.1f}" if e.f else "")
        for e in anova.rows
    )
    return [("Effect", "df", "SS", "MS", "Rsq", "F"), *rows]


def landmark_cells(agreement: LabelAgreement) -> list[tuple[str, ...]]:
    """The header first, and then the worst."""
    rows = (
        (
            name,
            *(
                "" if e is None else length_text(e, agreement.unit)
                for e in (each.mean, each.median, each.bias)
            ),
            "" if each.repeatability is None else f"{each.repeatability:.2f}",
        )
        for name, each in agreement.worst_first()
    )
    return [("Landmark", "Mean", "Median", "Bias", "Repeatability"), *rows]


def agreement_json(agreement: LabelAgreement) -> dict[str, Any]:
    shape = agreement.shape
    figures: dict[str, Estimate] = {name: getattr(shape, name) for name in SHAPE_FIGURES}
    return {
        "specimens": len(agreement.specimens),
        "points": agreement.points,
        "mean_px": agreement.mean_px.value,
        "median_px": agreement.median_px,
        "unit": agreement.unit,
        "mean": agreement.mean.value,
        "median": agreement.median,
        "by_keypoint": {name: _finite(each._asdict()) for name, each in agreement.worst_first()},
        "shape": {name: each.value for name, each in figures.items()},
        "shape_of": {"specimens": len(shape.specimens), "keypoints": list(shape.names)},
        "intervals": {
            name: [each.low, each.high]
            for name, each in {"mean_px": agreement.mean_px, "mean": agreement.mean, **figures}.items()
        },
        "anova": [row._asdict() for row in shape.anova.rows],
    }


def _finite(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value if value is None or math.isfinite(value) else None for name, value in values.items()}


def write_anova(path: str | os.PathLike[str], anova: ProcrustesAnova) -> None:
    write_csv(path, [("effect", "df", "SS", "MS", "Rsq", "F"), *anova.rows])


def write_landmark_errors(path: str | os.PathLike[str], agreement: LabelAgreement) -> None:
    lengths = (f"{title} ({agreement.unit})" for title in ("mean", "median", "bias"))
    rows = (
        (name, each.compared, each.mean, each.median, each.bias, each.repeatability)
        for name, each in agreement.landmarks.items()
    )
    write_csv(path, [("landmark", "specimens", *lengths, "repeatability"), *rows])
