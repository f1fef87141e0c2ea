"""Measurement error: how well two or more labellings of the same specimens agree."""

from homolog.tasks.agreement.figures import LabelAgreement, agreement_of
from homolog.tasks.agreement.files import compare_projects

__all__ = ["LabelAgreement", "agreement_of", "compare_projects"]
