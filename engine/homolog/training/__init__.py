"""Training: one generator of progress records, for the window, the command line and `train` alike."""

from homolog.training.entry import train
from homolog.training.records import Progress, Report
from homolog.training.runs import labels_digest, make_run
from homolog.training.steps import train_steps

__all__ = ["Progress", "Report", "labels_digest", "make_run", "train", "train_steps"]
