"""Curves: learned from a few specimens and traced on others, and snapped to the image while they are drawn.

The landmarks say roughly where a curve runs (`prior`). A band around that is straightened and scored by a
learned `response`, and the likeliest `path` through it corrects the guess, from coarse to fine (`tracer`).
Tracers that have not seen a specimen (`validation`) show how far off it will be (`doubt`).
The `recipe` holds the settings of them all.
"""

from homolog.tasks.curves.fitting import Tracing, learn_curves
from homolog.tasks.curves.tracer import Tracer

__all__ = ["Tracer", "Tracing", "learn_curves"]
