"""Telling when the matcher is lost: whether an answer agrees as well as those on held-out pairs did.

Link confidence compares the answers that are on offer, so it is high for the best of a bad lot. But the
best answer for two unrelated objects agrees about equally badly whatever they are. So an answer has a

    standing = (its agreement − that of chance) / (the usual agreement − that of chance),

which is near 1 for a usual pair and near 0 for another object.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from homolog.arrays import Bools, Ints
from homolog.features import polar
from homolog.tasks.matching.evidence import GEOMETRY, TOKENS
from homolog.tasks.matching.links import Linking
from homolog.tasks.matching.recipe import DoubtRecipe
from homolog.tasks.matching.search import Search

_LOOKS = (*polar.GROUPS[:-2], TOKENS)
_TRUSTED = (0.25, 0.5)  # the range within which training sets the least standing that costs no confidence


class Agreement(NamedTuple):
    """The mean evidence of an answer's links, under the untrained weights.

    Learned weights would not do: they ignore whatever held on every training link.
    """

    geometry: float = 0.0
    looks: float = 0.0  # how much more alike linked points look than any two
    names: float = 0.0  # belief that they have one name
    recognition: float = 0.0  # how much each looks like the landmark that its partner is taken for
    linked: float = 0.0  # the share of the smaller side

    def total(self, weights: Sequence[float]) -> float:
        return float(np.dot(weights, self))

    @classmethod
    def of(
        cls, search: Search, pose: int, partner: Ints, real: tuple[Bools, Bools] | None = None
    ) -> "Agreement":
        """`real` says which points of A and of B count, where some are guessed."""
        features, pair = search.features[pose], search.problem
        assert isinstance(pair, Linking)
        real_a, real_b = real or (np.ones(count, bool) for count in features.shape[1:])
        rows = np.flatnonzero(real_a & (partner >= 0) & real_b[partner])
        if not len(rows):
            return cls()
        evidence = features[:, rows, partner[rows]].mean(axis=1)
        excess = (evidence - features.mean(axis=(1, 2)))[[name in _LOOKS for name in search.names]]
        names, recognition = pair.named_alike(rows, partner[rows])
        geometry = {name: each[-1] for name, each in search.recipe.evidence.linking if name in GEOMETRY}
        return cls(
            float(evidence @ [geometry.get(name, 0.0) for name in search.names]),
            search.recipe.doubt.looks_weight * float(excess.sum()),
            names,
            recognition,
            len(rows) / min(real_a.sum(), real_b.sum()),
        )


@dataclass(frozen=True)
class UsualAgreement:
    """`share`, below, is the smaller side's count of points over the larger's."""

    median: float
    nameless_median: float  # without the atlas's part, for points that it could not name
    trusted: float  # the least standing that costs no confidence
    recipe: DoubtRecipe

    @classmethod
    def of(
        cls, held_out: Sequence[Agreement], right: Sequence[float], recipe: DoubtRecipe
    ) -> "UsualAgreement":
        """`right` is each pair's share of right answers.

        Trust reaches as low as good answers went, and lower if few pairs showed what is usual.
        """
        weights = recipe.agreement_weights
        totals = [
            (each.total(weights), each._replace(names=0, recognition=0).total(weights)) for each in held_out
        ]
        median, nameless = np.median(totals, axis=0).tolist()
        usual = cls(median, nameless, 0.0, recipe)
        good = [usual.standing(each) for each, share in zip(held_out, right, strict=True) if share >= 0.8]
        trusted = float(np.clip(np.quantile(good or [1.0], 0.05), *_TRUSTED))
        return cls(median, nameless, trusted * len(totals) / (len(totals) + 1), recipe)

    def standing(self, found: Agreement) -> float:
        return (found.total(self.recipe.agreement_weights) - self.recipe.chance) / self._range(found)

    def trust(self, found: Agreement, share: float = 1.0) -> float:
        """1 for a usual answer, and e times less for each unit of agreement that it falls short.

        A few points can pick their partners, so they must agree better.
        """
        least = self.trusted * (2 - share)
        return float(np.exp(min(self.standing(found) - least, 0) * self._range(found)))

    def doubts(self, found: Agreement, share: float = 1.0) -> bool:
        return self.standing(found) < self.recipe.doubtful * (2 - share)

    def trust_unmirrored(self, found: Agreement, mirrored: Agreement) -> float:
        """From the agreement as it is, and with B flipped. On a symmetric object the two are alike."""
        lead = self.standing(found) - self.standing(mirrored)
        return float(expit((lead + self.recipe.mirror_gain) / self.recipe.mirror_blur))

    def _range(self, found: Agreement) -> float:
        usual = self.median if found.names else self.nameless_median
        return max(usual - self.recipe.chance, self.recipe.least_range)
