"""Structured prediction, free of images: losses, kernel ridge and the latent SSVM."""

from homolog.learning.progress import finish
from homolog.structured.decoders import Assignments, Finite, Histograms, Interval, Plane, Rankings
from homolog.structured.estimator import StructuredRidge
from homolog.structured.losses import HINGE, LOSSES, DistanceLoss, FunctionLoss, Loss, TableLoss
from homolog.structured.ssvm import LatentProblem, Rival, Rivals, fit_ssvm, sample_count
from homolog.structured.ssvm.parts import PartsProblem
from homolog.structured.ssvm.structures import Dags, Sets, Trees

__all__ = [
    "HINGE",
    "LOSSES",
    "Assignments",
    "Dags",
    "DistanceLoss",
    "Finite",
    "FunctionLoss",
    "Histograms",
    "Interval",
    "LatentProblem",
    "Loss",
    "PartsProblem",
    "Plane",
    "Rankings",
    "Rival",
    "Rivals",
    "Sets",
    "StructuredRidge",
    "TableLoss",
    "Trees",
    "finish",
    "fit_ssvm",
    "sample_count",
]
