"""Matching by kernel ridge: a link costs Σ α_i(link) Δ_i over the training links, beyond a prior cost."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.structured.kernels import Kernel, typical_bandwidth
from homolog.structured.ridge import factorise, lambdas_for, solve_ridge
from homolog.tasks.matching.examples import PairExample, ScorerStep, StageExample
from homolog.tasks.matching.scorers import RidgeScorer, Scorer
from homolog.tasks.matching.soft import soft_assign

_LAMBDAS = tuple(np.logspace(-0.5, -5, 10))
_CENTRES = 100
_MOST_LINKS = 6_000
_RIVALS = 4  # wrong links of each point in a stage's regression: those that the untrained weights like best
_STAGE_RIDGE = 15.0  # nλ
_SHARPNESS = 1.7  # of the soft assignment between stages
_WIDEST_GAP = 25.0  # in log odds, between usual right and wrong links; more would saturate the beliefs
_LENIENCE = 1.5  # in log odds; training links fit better than new ones will


@dataclass(frozen=True, eq=False)
class RidgeLearner:
    kernel: str
    regularisation: str | float
    seed: int
    title: str = "Kernel ridge"
    measure: str = "Held-out loss + squared error + wrong share / 10"
    options: Sequence[float] = (2.0, 1.0)  # the bandwidth, against the typical one
    stops_early: bool = True

    def fit_stage(self, examples: Sequence[StageExample], prior: Floats) -> Generator[None, None, Floats]:
        """Ridge with the linear kernel, from a link's evidence to its loss. A low loss is a high score."""
        yield
        evidence, losses, right = _contested_links(examples, prior)
        if not losses.any() or right.all() or not right.any():
            return prior
        shares = np.where(right, 1, 1 / _RIVALS)
        gains = 1 - losses / np.average(losses, weights=shares)
        centred = evidence - np.average(evidence, axis=0, weights=shares)
        untrained = centred @ prior
        start = prior * max(float(untrained * shares @ gains / (untrained**2 @ shares + 1e-9)), 0.0025)
        ridge = _STAGE_RIDGE
        if self.regularisation != "auto":
            ridge = shares.sum() * lambdas_for(self.regularisation, len(losses))[0]
        weighted = centred.T * shares
        weights = start + solve_ridge(weighted @ centred, weighted @ (gains - centred @ start), ridge)
        # To log odds, as if right and wrong links' scores were Gaussian with one variance.
        good, bad = evidence[right] @ weights, evidence[~right] @ weights
        gap = max(good.mean() - bad.mean(), 0.01)
        weights *= min(_SHARPNESS * gap / max((good.var() + bad.var()) / 2, 0.02), _WIDEST_GAP / gap)
        weights[0] -= (
            _threshold(examples, weights, evidence[right] @ weights, evidence[~right] @ weights) - _LENIENCE
        )
        return np.asarray(weights)

    def strength(self, examples: Sequence[PairExample], option: float, step: ScorerStep) -> float:
        return step.regularisation

    def held_out_loss(self, example: PairExample, scorer: Scorer, answer: Ints) -> float:
        """The distortion, with two tie-breakers.

        The squared error tells λ apart where all is right, and a little of the share of wrong answers does
        so where the loss finds near misses almost free.
        """
        assert isinstance(scorer, RidgeScorer)
        misfit = np.mean((scorer.expected_loss(example.candidates) - shortlist_prices(example)) ** 2)
        wrong = np.mean(answer != example.truth.partner)
        return example.truth.distortion(answer) + float(misfit + wrong / 10)

    def steps(
        self, examples: Sequence[PairExample], option: float
    ) -> Generator[ScorerStep | None, None, None]:
        """One step for each λ, from the largest down."""
        inputs, losses, right = self._links(examples)
        kernel = Kernel(self.kernel, option * typical_bandwidth(self.kernel, inputs))
        path = yield from factorise(inputs, kernel, _CENTRES, self.seed)
        usual_loss = float(losses[~right].mean()) if not right.all() else 1.0
        believed = usual_loss * (1 - inputs[:, 0])
        projected = yield from path.project((losses - believed)[:, None])
        path_of_lambdas = _LAMBDAS if len(examples) > 2 else _LAMBDAS[:3]  # one pair cannot validate
        features = path.features(np.arange(len(inputs)))
        for value in lambdas_for(
            path_of_lambdas if self.regularisation == "auto" else self.regularisation, len(inputs)
        ):
            coordinates = projected[:, 0] / path.diagonal(value)
            expected = believed + features @ coordinates
            objective = np.mean((expected - losses) ** 2) + value * coordinates @ coordinates
            yield ScorerStep(
                RidgeScorer(path.model(projected, value), usual_loss, _unmatched_loss(expected, right)),
                float(objective),
                value,
            )

    def _links(self, examples: Sequence[PairExample]) -> tuple[Floats, Floats, Bools]:
        inputs, losses, right = [], [], []
        for example in examples:
            shortlist, summary = example.candidates.shortlist, example.candidates.summary
            inputs.append(summary.reshape(-1, summary.shape[-1]))
            losses.append(shortlist_prices(example).ravel())
            right.append((shortlist == example.truth.partner[:, None]).ravel())
        kept = np.random.default_rng(self.seed).permutation(sum(map(len, losses)))[:_MOST_LINKS]
        return np.concatenate(inputs)[kept], np.concatenate(losses)[kept], np.concatenate(right)[kept]


def shortlist_prices(example: PairExample) -> Floats:
    """The targets of the last regression."""
    return np.take_along_axis(example.truth.prices[None], example.candidates.shortlist, axis=2)


def _contested_links(examples: Sequence[StageExample], prior: Floats) -> tuple[Floats, Floats, Bools]:
    """Each point's likeliest links: their evidence, their loss, and which are right.

    A labelled link that is not among them is left out: it is often a wrong label, and least squares would
    bend to it. The loss is capped at that of a usual near miss, as a stage must tell neighbours apart.
    """
    near = np.concatenate([np.sort(t.prices[t.partner >= 0], axis=1)[:, 1:4].ravel() for _, t in examples])
    cap = near.mean() if near.any() else 1.0
    evidence, losses, right = [], [], []
    for features, truth in examples:
        belief = soft_assign(np.tensordot(prior.astype(np.float32), features, 1))[0]
        is_right = truth.partner[:, None] == np.arange(belief.shape[1])
        kept = np.zeros_like(is_right)
        np.put_along_axis(kept, np.argsort(-belief, axis=1)[:, : _RIVALS + 1], True, axis=1)
        evidence.append(features[:, kept].T)
        losses.append(truth.prices[kept].clip(0, cap))
        right.append(is_right[kept])
    return np.concatenate(evidence, dtype=float), np.concatenate(losses), np.concatenate(right)


def _threshold(
    examples: Sequence[StageExample], weights: Floats, right_scores: Floats, rival_scores: Floats
) -> float:
    """The score that best divides right links from those between two points that have no partner.

    If there are no such points, any link that beats a usual rival is better than none.
    """
    spare = []
    for features, truth in examples:
        free = np.setdiff1d(np.arange(features.shape[2]), truth.partner)
        scores = np.tensordot(weights, features[:, truth.partner < 0][:, :, free], 1)
        spare.append(scores.max(axis=1, initial=-np.inf))
    right_scores, spare_scores = np.sort(right_scores), np.sort(np.concatenate(spare))
    limits = np.append(min(right_scores[0] - _LENIENCE, rival_scores.mean()), right_scores)
    lost, invented = np.searchsorted(right_scores, limits), -np.searchsorted(spare_scores, limits)
    return float(limits[np.argmin(lost + invented / 2)])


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
