"""Curves: learned from a few specimens and traced on others, and snapped to the image while they are drawn.

The landmarks say roughly where a curve runs (`prior`). A band around that is straightened and scored by a
learned `response`, and the likeliest `path` through it corrects the guess, from coarse to fine (`tracer`).
The `recipe` holds the settings of all four.
"""

from homolog.tasks.curves.fitting import Tracing, learn_curves
from homolog.tasks.curves.tracer import Tracer

__all__ = ["Tracer", "Tracing", "learn_curves"]
