"""Ranking with the pairwise loss, after Ciliberto et al., on synthetic ratings."""

from pathlib import Path

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import mean_and_error
from homolog.structured import Rankings, StructuredRidge

TRIALS = 10
ITEMS = 8
TRAINING = 500


def ratings(rng: np.random.Generator, users: int, selective: bool) -> tuple[np.ndarray, np.ndarray]:
    """Users' traits and their 1 to 5 stars. If `selective`, generous and harsh users rate different items."""
    traits, generosity = rng.normal(size=(users, 3)), rng.normal(size=(users, 1))
    liking = 0.5 * rng.normal(size=ITEMS) + np.tanh(traits @ rng.normal(0, 0.6, (3, ITEMS)))
    stars = np.clip(np.rint(3 + liking + 0.8 * generosity + rng.normal(0, 0.4, liking.shape)), 1, 5)
    rated = rng.logistic(size=stars.shape) < 0.5 + 2 * selective * generosity * rng.normal(size=ITEMS)
    return traits, np.where(rated, stars, np.nan)


def trial(seed: int, selective: bool) -> list[float]:
    traits, stars = ratings(np.random.default_rng(seed), 3 * TRAINING, selective)
    known, given, new = traits[:TRAINING], stars[:TRAINING], traits[TRAINING:]
    means = np.nanmean(given, axis=0)
    personal = [
        mean + StructuredRidge().fit(known[rated], item[rated] - mean).predict(new)
        for item, rated, mean in zip(given.T, ~np.isnan(given.T), means, strict=True)
    ]
    orders = (
        StructuredRidge(Rankings()).fit(known, given).predict(new),
        np.argsort(-np.transpose(personal)),
        np.tile(np.argsort(-means), (len(new), 1)),
    )
    return [float(Rankings().losses(order, stars[TRAINING:]).mean()) for order in orders]


def run(data: Path) -> list[Table]:
    rows = [
        [name, *map(mean_and_error, np.transpose([trial(seed, selective) for seed in range(TRIALS)]))]
        for name, selective in (("At random", False), ("By the user's generosity", True))
    ]
    method = (
        f"Synthetic users with three traits give 1 to 5 stars to some of {ITEMS} items; {TRAINING} train and "
        f"{2 * TRAINING} test. Mean pairwise loss ± its standard error over {TRIALS} trials. The predicted "
        "score is one kernel ridge regression for each item."
    )
    header = ["Ratings missing", "Pairwise loss", "By predicted score", "By mean score"]
    return [Table("Ranking", method, header, rows)]
