"""Shape analysis, for checking and a first look: Procrustes superimposition and principal components."""

from homolog.tasks.shapes.analysis import ShapeAnalysis, analyse_shapes, analysis_steps
from homolog.tasks.shapes.layout import Layout

__all__ = ["Layout", "ShapeAnalysis", "analyse_shapes", "analysis_steps"]
