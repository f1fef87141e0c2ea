"""What a training run tells about itself."""

from dataclasses import dataclass, field

from homolog.model import Model
from homolog.project import Curves
from homolog.tasks.matching.records import MatchingReport
from homolog.tasks.placing import Placer

Report = MatchingReport


@dataclass(frozen=True, eq=False)
class Progress:
    """Everything so far, so a consumer may skip records. `model` is a new object when it has changed.

    Curves against the step: "objective", and "train", "test" and "baseline" in %. Kernel ridge adds
    "lambda_path", held-out loss against log10 λ, and "learning", held-out % against labelled images.
    """

    stage: str = ""
    fraction: float = 0.0
    curves: Curves = field(default_factory=dict)
    model: Model | None = None
    report: Report | None = None
    placer: Placer | None = None  # as soon as it is learned, which may be before there is a model
    done: bool = False
