"""The latent structured SVM of Bello and Honorio (2018), over any problem that gives its oracles."""

from homolog.structured.ssvm.bound import Bound, measure_bound, pac_bayes_bound
from homolog.structured.ssvm.learner import SsvmStep, fit_ssvm
from homolog.structured.ssvm.matchings import all_matchings, sample_matchings
from homolog.structured.ssvm.objectives import OBJECTIVES, sample_count
from homolog.structured.ssvm.problem import LatentProblem, Rival, Rivals

__all__ = [
    "OBJECTIVES",
    "Bound",
    "LatentProblem",
    "Rival",
    "Rivals",
    "SsvmStep",
    "all_matchings",
    "fit_ssvm",
    "measure_bound",
    "pac_bayes_bound",
    "sample_count",
    "sample_matchings",
]
