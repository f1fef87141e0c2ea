"""Fits, Procrustes analysis, the shape model, warps and curves."""
