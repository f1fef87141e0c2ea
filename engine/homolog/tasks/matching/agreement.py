"""Telling when the matcher is lost: whether an answer agrees as well as those on held-out pairs did.

Link confidence compares the answers that are on offer, so it is high for the best of a bad lot.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from homolog.arrays import Bools, Floats, Ints
from homolog.features import polar
from homolog.tasks.matching.evidence import GEOMETRY, SAME_NAME, linking_priors
from homolog.tasks.matching.search import Search

_UNTRAINED = linking_priors(names=False, tokens=False)
_WEIGHTS = {name: _UNTRAINED[name][-1] for name in (*GEOMETRY, *polar.GROUPS[:-2]) if name in _UNTRAINED}
_WEIGHTS[SAME_NAME[1]] = 4.0
_UNNAMED = 0.3
_LINKED_WEIGHT = 2.0
_NO_LINKS = -100.0
_MIRROR_GAIN, _MIRROR_BLUR = 1.25, 0.3  # in agreement: the gain at which a flipped B is as likely as not
# Near copies in training must not make every new pair look strange. Names widen the range of agreement.
_LEAST_SPREAD, _LEAST_SPREAD_WITH_NAMES = 0.5, 0.85
# In spreads: how far below the usual agreement trust is one half, how far above that it is full, and
# how gradually it falls.
_LOST, _SURE, _BLUR = 3.0, 2.25, 0.4


class Agreement(NamedTuple):
    """The mean evidence of an answer's links, under fixed weights.

    Learned weights would not do: they ignore whatever held on every training link.
    """

    geometry: float
    likeness: float  # of appearance and names, plus the share of the smaller side that is linked

    @property
    def total(self) -> float:
        return self.geometry + self.likeness

    @classmethod
    def of(
        cls, search: Search, pose: int, partner: Ints, real: tuple[Bools, Bools] | None = None
    ) -> "Agreement":
        """`real` says which points of A and of B count, where some are guessed."""
        real_a, real_b = real or (np.ones(count, bool) for count in search.features.shape[2:])
        rows = np.flatnonzero(real_a & (partner >= 0) & real_b[partner])
        if not len(rows):
            return cls(0.0, _NO_LINKS)
        weights = [_WEIGHTS.get(name, 0.0) for name in search.names]
        evidence = search.features[pose][:, rows, partner[rows]].mean(axis=1) * weights
        geometric, linked = np.isin(search.names, GEOMETRY), len(rows) / min(real_a.sum(), real_b.sum())
        if SAME_NAME[1] in search.names:  # they are surer than geometry, which varies between true pairs
            evidence[geometric] /= 2
            column = search.names.index(SAME_NAME[1])
            if (search.features[pose, column] == 1).all():  # the points could not be named
                evidence[column] *= _UNNAMED
        return cls(
            float(evidence[geometric].sum()), float(evidence[~geometric].sum() + _LINKED_WEIGHT * linked)
        )


@dataclass(frozen=True)
class UsualAgreement:
    median: float
    spread: float

    @classmethod
    def of(cls, agreements: Sequence[float], *, names: bool) -> "UsualAgreement | None":
        """From held-out pairs. The fewer they are, the more room is left for pairs unlike them."""
        known: Floats = np.array([each for each in agreements if each > _NO_LINKS])
        if not len(known):
            return None
        low, median = np.quantile(known, [0.16, 0.5])
        least = _LEAST_SPREAD_WITH_NAMES if names else _LEAST_SPREAD
        return cls(float(median), max(float(median - low), least) * (1 + 2 / len(known)))

    def trust(self, found: float, share: float = 1.0) -> float:
        """Near 1 for a usual answer, and near 0 for one to another object.

        `share` is the smaller side's count over the larger's. A few points can pick their partners, so
        they must agree better.
        """
        return float(expit(((found - self.median) / self.spread + _LOST * share) / _BLUR))

    def doubts(self, found: float, share: float = 1.0) -> bool:
        return found < self.median + self.spread * (_SURE - _LOST * share)


def trust_unmirrored(found: float, mirrored: float) -> float:
    """From the agreement as it is, and with B flipped. On a symmetric object the two are alike."""
    return float(expit((found - mirrored + _MIRROR_GAIN) / _MIRROR_BLUR))
