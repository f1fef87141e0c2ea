"""The built-in synthetic samples. Each is drawn when first opened; `catalogue` lists them."""

from homolog.sample.leaves import draw_leaf, leaf_curves, sample_project, specimens_project
from homolog.sample.shape import NAMES

__all__ = ["NAMES", "draw_leaf", "leaf_curves", "sample_project", "specimens_project"]
