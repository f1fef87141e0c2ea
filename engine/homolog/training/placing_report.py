"""What placing achieved, as curves and in the user's words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

from homolog.features import BUILT_IN
from homolog.project import Curves, Project, Scale
from homolog.settings import Settings
from homolog.tasks.placing import HeldOut, Placing, PlacingStep
from homolog.training.copies import has_many_copies
from homolog.training.placing_errors import FEWEST_IMAGES, Figures, PlacingErrors

GOOD_PCK, POOR_PCK = 90.0, 75.0
_UNCHECKED = "Trained, but no image was spare to check it on. Its error and confidence are not yet measured."
TOO_LITTLE = (
    "Its error and confidence are not yet measured: too few of the labels are a person's own. "
    f"Place {FEWEST_IMAGES} images with the suggestions hidden."
)
_ALIKE = 0.75  # two medians within this ratio make no range
_STILL_FALLING = 0.93  # of the error before the learning curve's last stretch


@dataclass(frozen=True)
class PlacingReport:
    """`mean` and `median` are in `unit`. `pck` is the % within the tolerance."""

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
    is_settled: bool = True  # if not, the figures promise nothing, and are not shown

    @property
    def is_good(self) -> bool:
        return self.pck >= GOOD_PCK and self.is_settled

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"weights": [list(each) for each in self.weights]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "PlacingReport":
        known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        known["weights"] = tuple(map(tuple, stored["weights"]))
        return cls(**known)


def length_text(length: float, unit: str) -> str:
    """Two significant figures: an error is known no better."""
    decimals = min(max(1 - math.floor(math.log10(float(f"{length:.2g}"))), 0), 5) if length > 0 else 0
    return f"{length:,.{decimals}f} {unit}"


class Length(NamedTuple):
    """Sorts as a number, and reads with its unit."""

    value: float
    unit: str

    @classmethod
    def of(cls, pixels: float | None, scale: Scale | None) -> "Length | None":
        per_pixel, unit = scale or (1.0, "px")
        return None if pixels is None else cls(pixels * per_pixel, unit or "units")

    def __str__(self) -> str:
        return length_text(*self)


def figures_text(figures: Figures | PlacingReport, unit: str, within: str) -> str:
    median, mean = length_text(figures.median, unit), length_text(figures.mean, unit)
    return f"Median error {median}, mean {mean}, PCK {figures.pck:.1f}% within {within}."


def images_text(errors: PlacingErrors) -> str:
    return f"{errors.images:,} image{'s' * (errors.images != 1)}"


def placing_verdict(errors: PlacingErrors, at_best: float | None = None) -> str:
    """`at_best` is a median that flatters the model, where `errors` are on the cautious side."""
    if not errors.is_settled:
        return TOO_LITTLE
    median, missed = errors.figures().median, 100 - errors.figures().pck
    if at_best is not None and at_best < _ALIKE * median:
        low, high = (length_text(each, errors.unit) for each in (at_best, median))
        return f"Expect between {low} and {high}. The figures below are the cautious end."
    verdict = f"Expect about {length_text(median, errors.unit)}"
    (name, worst), *others = errors.by_landmark().items()
    if others:
        name = name if name[:1].isalpha() else f"“{name}”"  # or a number would read as a figure
        verdict += f"; the worst landmark is {name}, at {length_text(worst.mean, errors.unit)} on average"
    return f"{verdict}." + f" But {missed:.0f}% of keypoints miss the tolerance." * (missed > 100 - GOOD_PCK)


def measured(project: Project, held_out: HeldOut) -> PlacingErrors:
    return PlacingErrors.of(project, held_out.keys, held_out.names, held_out.points)


def step_curves(steps: Sequence[PlacingStep], figures: Sequence[Figures | None]) -> Curves:
    known = [(float(step), each) for step, each in enumerate(figures) if each]
    curves = {
        f"placing_{name}": tuple((step, getattr(each, name)) for step, each in known)
        for name in ("mean", "median", "pck")
    }
    objective = [
        (float(x), float(step.objective)) for x, step in enumerate(steps) if step.objective is not None
    ]
    return curves | {"placing_objective": tuple(objective)}


def final_curves(project: Project, placing: Placing) -> Curves:
    learning = [(float(count), measured(project, held_out)) for count, held_out in placing.learning]
    return {
        "placing_learning": tuple(
            (count, errors.figures().median) for count, errors in learning if errors.keys
        ),
    }


def unlabelled_curves(placing: Placing) -> Curves:
    return {
        "placing_unlabelled": tuple((float(each.images), 100 * each.confidence) for each in placing.rounds)
    }


def labels_would_help(curves: Curves) -> bool | None:
    """By the learning curve's last stretch; None without one, or where it rises and so is only noise."""
    curve = curves.get("placing_learning", ())
    if len(curve) < 2 or _STILL_FALLING * curve[-1][1] > curve[-2][1]:
        return None
    return curve[-1][1] < _STILL_FALLING * curve[-2][1]


def placing_report(
    errors: PlacingErrors,
    placing: Placing,
    settings: Settings,
    curves: Curves,
    *,
    is_tested: bool = False,
    labelled: int = 0,
) -> PlacingReport:
    """`errors` are of the images kept back for testing if `is_tested`, and else of `placing.held_out`.

    `labelled` counts the images that it was given.
    """
    figures, is_of_copies = errors.figures(), bool(placing.measured_on) and not is_tested
    at_best = None
    source = placing.measured_on or f"Measured on {images_text(errors)}, held out in turn."
    if is_tested:
        source = f"Measured on {images_text(errors)} kept for testing."
    elif has_many_copies(placing):
        at_best = next((median for _, median in reversed(curves.get("placing_median", ()))), None)
        source = f"Measured on {images_text(errors)}, held out in turn, with only their labels to learn from."
    if not errors.is_settled:
        source = f"It has {images_text(errors)} to go by."
    source += f" {_learned_from(placing, labelled)}" * bool(placing.training)
    return PlacingReport(
        *figures[:5],
        errors.unit,
        _UNCHECKED if is_of_copies and errors.is_settled else placing_verdict(errors, at_best),
        ""
        if figures.pck >= GOOD_PCK or not errors.is_settled
        else _advice(settings, labels_would_help(curves)),
        f"{source} {errors.note}".strip(),
        (placing.loss or settings.chosen_loss()).title,
        placing.regularisation,
        tuple((name, float(value)) for name, value in placing.weights),
        errors.is_settled and not is_of_copies,
    )


def _learned_from(placing: Placing, labelled: int) -> str:
    used = len({each.key.image for each in placing.training.examples}) if placing.training else 0
    text = f"It learned from {_images(used, 'labelled')}"
    if guessed := placing.rounds and placing.rounds[-1].images:
        text += f", and from its own guesses on {_images(guessed, 'unlabelled')}"
    left = f" It left out {labelled - used:,} as unfinished, repeated or accepted without a change."
    return f"{text}." + left * (labelled > used)


def _images(count: int, kind: str) -> str:
    return f"{count:,} {kind} image{'s' * (count != 1)}"


def _advice(settings: Settings, labels_help: bool | None) -> str:
    network = ", or try the DINOv2 features" * (settings.features == BUILT_IN.name)
    if labels_help is False:
        return f"More labels add little here. Check the worst images' labels{network}."
    return f"{'The error still falls with more labels. ' * bool(labels_help)}Label more images{network}."
