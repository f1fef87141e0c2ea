"""What the learning of a placer tells about itself."""

from dataclasses import dataclass
from typing import NamedTuple

from homolog.arrays import Floats
from homolog.project import InstanceKey
from homolog.structured.losses import Loss
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.training_set import TrainingSet


class HeldOut(NamedTuple):
    """Labelled instances, each placed as a new image is, by detectors that have not seen its image."""

    keys: tuple[InstanceKey, ...]
    names: tuple[str, ...]
    points: Floats  # (instances, names, 2) pixels; NaN where absent
    confidence: Floats  # (instances, names)
    expected_error: Floats  # (instances, names) pixels


class PlacingStep(NamedTuple):
    phase: str
    objective: float | None  # of the learner, in its own steps
    held_out: HeldOut  # the same instances at every step
    loss_maps: Floats | None = None  # (names, rows, columns) in [0, 1], on the first of them
    to_image: Floats | None = None  # 2 × 3, from a map's (column, row) to that image


class PlacingProgress(NamedTuple):
    stage: str
    fraction: float
    steps: tuple[PlacingStep, ...] = ()
    placer: Placer | None = None  # the best so far


class Round(NamedTuple):
    """Of learning from unlabelled images."""

    images: int  # whose guesses were learned from
    confidence: float  # the placer's own, on average over unlabelled images


@dataclass(frozen=True, eq=False)
class Placing:
    """A placer, or the reason for having none."""

    placer: Placer | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    steps: tuple[PlacingStep, ...] = ()
    held_out: HeldOut | None = None  # of the finished placer
    measured_on: str = ""  # a warning, where `held_out` is not what new images will give
    weights: tuple[tuple[str, float], ...] = ()  # by names for the user
    loss: Loss | None = None  # the chosen one, or else the one that validated best
    regularisation: float | None = None  # λ
    learning: tuple[tuple[int, HeldOut], ...] = ()  # by the number of labelled images
    rounds: tuple[Round, ...] = ()  # from that of the labels alone; none without unlabelled images
    training: TrainingSet | None = None  # its labels, to learn on from
