"""Losses. One table of prices among keypoints serves both learners, so a new loss touches neither."""

from homolog.structured.losses.base import Loss, Parameter
from homolog.structured.losses.catalogue import HINGE, LOSSES, as_loss, loss_from_json
from homolog.structured.losses.kinds import DistanceLoss, FunctionLoss, TableLoss

__all__ = [
    "HINGE",
    "LOSSES",
    "DistanceLoss",
    "FunctionLoss",
    "Loss",
    "Parameter",
    "TableLoss",
    "as_loss",
    "loss_from_json",
]
