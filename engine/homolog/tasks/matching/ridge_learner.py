"""Matching by kernel ridge: a link costs Σ α_i(link) Δ_i over the training links, beyond a prior cost."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.structured.kernels import Kernel, typical_bandwidth
from homolog.structured.ridge import factorise, lambdas_for
from homolog.tasks.matching.examples import Example, Step
from homolog.tasks.matching.scorers import RidgeScorer

_LAMBDAS = tuple(np.logspace(-0.5, -5, 10))
_CENTRES = 100
_MOST_LINKS = 6_000


@dataclass(frozen=True, eq=False)
class RidgeLearner:
    kernel: str
    regularisation: str
    seed: int
    options: Sequence[float] = (2.0, 1.0)  # the bandwidth, against the typical one
    stops_early: bool = True

    def steps(self, examples: Sequence[Example], option: float) -> Generator[Step | None, None, None]:
        """One step for each λ, from the largest down."""
        inputs, losses, right = self._links(examples)
        kernel = Kernel(self.kernel, option * typical_bandwidth(self.kernel, inputs))
        path = yield from factorise(inputs, kernel, _CENTRES, self.seed)
        usual_loss = float(losses[~right].mean()) if not right.all() else 1.0
        believed = usual_loss * (1 - inputs[:, 0])
        projected = yield from path.project((losses - believed)[:, None])
        path_of_lambdas = (
            _LAMBDAS if len(examples) > 1 else _LAMBDAS[:3]
        )  # one pair leaves none to validate on
        features = path.features(np.arange(len(inputs)))
        for value in lambdas_for(
            path_of_lambdas if self.regularisation == "auto" else self.regularisation, len(inputs)
        ):
            coordinates = projected[:, 0] / path.diagonal(value)
            expected = believed + features @ coordinates
            objective = np.mean((expected - losses) ** 2) + value * coordinates @ coordinates
            yield Step(
                RidgeScorer(path.model(projected, value), usual_loss, _unmatched_loss(expected, right)),
                float(objective),
            )

    def _links(self, examples: Sequence[Example]) -> tuple[Floats, Floats, Bools]:
        inputs, losses, right = [], [], []
        for example in examples:
            shortlist, summary = example.candidates.shortlist, example.candidates.summary
            inputs.append(summary.reshape(-1, summary.shape[-1]))
            losses.append(example.shortlist_prices().ravel())
            right.append((shortlist == example.partner[:, None]).ravel())
        kept = np.random.default_rng(self.seed).permutation(sum(map(len, losses)))[:_MOST_LINKS]
        return np.concatenate(inputs)[kept], np.concatenate(losses)[kept], np.concatenate(right)[kept]


def _unmatched_loss(expected: Floats, right: Bools) -> float:
    """The most lenient limit on a link's expected loss that tells right from wrong links about best.

    Training links fit better than new ones will, so it is at least most of the way to a usual wrong link.
    """
    if right.all() or not right.any():
        return float(expected.max() + 1)
    order = np.argsort(expected)
    f1 = 2 * np.cumsum(right[order]) / (np.arange(1, len(order) + 1) + right.sum())
    last = np.flatnonzero(f1 >= f1.max() - 0.01)[-1]
    limits = np.append(expected[order], expected.max() + 1)
    return float(
        max(limits[last : last + 2].mean(), 0.3 * expected[right].mean() + 0.7 * expected[~right].mean())
    )
