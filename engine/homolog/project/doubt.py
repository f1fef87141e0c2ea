"""Which suggestions deserve a second look."""

from homolog.project.records import Curve, Keypoint

SURE = 0.8


def is_doubtful(suggestion: Keypoint | Curve) -> bool:
    return suggestion.confidence is not None and suggestion.confidence < SURE
