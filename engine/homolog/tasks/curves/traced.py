"""A placement with its curves, and how sure each of those is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from homolog.arrays import Floats
from homolog.tasks.curves.doubt import TracedCurve
from homolog.tasks.placing import Placement


@dataclass(frozen=True, eq=False)
class TracedPlacement(Placement):
    """A `Placement` with the doubt of its curves.

    Attributes
    ----------
    curve_confidence : {name: float}
        The chance that the curve stays within the model's tolerance of a person's drawing, all along.
    curve_error : {name: (m,) array}
        How many pixels from that drawing each of its points is expected to lie.
    """

    curve_confidence: Mapping[str, float] = field(default_factory=dict)
    curve_error: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, placed: Placement, curves: Mapping[str, TracedCurve]) -> "TracedPlacement":
        known = {each.name: getattr(placed, each.name) for each in fields(Placement)}
        known["curves"] = {name: each.points for name, each in curves.items()}
        return cls(
            **known,
            curve_confidence={name: each.confidence for name, each in curves.items()},
            curve_error={name: each.errors for name, each in curves.items()},
        )
