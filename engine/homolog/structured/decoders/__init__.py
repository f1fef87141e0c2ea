"""Decoders: argmin_y Σ α_i Δ(y, y_i) for each kind of output."""

from homolog.structured.decoders.base import Decoder, Vectors
from homolog.structured.decoders.candidates import Finite, Interval, Plane
from homolog.structured.decoders.combinatorial import Assignments, Histograms, Rankings

__all__ = ["Assignments", "Decoder", "Finite", "Histograms", "Interval", "Plane", "Rankings", "Vectors"]
