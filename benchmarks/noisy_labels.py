"""What each robust loss gains over the squared loss when a fifth of the training links are wrong."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

import homolog
from benchmarks.common import Table
from benchmarks.papers.summary import mean_and_error, read_split, tested_f1
from homolog.project import Project

SETS = ("duck-turned", "cars-clutter")
METHODS = ("ssvm", "krr")
ROBUST = ("absolute", "huber", "fair", "l2-l1", "cauchy", "geman-mcclure")
WRONG_LINKS = 0.2
TRIALS = 3
TEST_PAIRS = 30


def mislabelled(project: Project, seed: int) -> Project:
    """Swap keypoints at random. A link is right only if both its ends are, hence the square root."""
    rng, share, instances = np.random.default_rng(seed), 1 - math.sqrt(1 - WRONG_LINKS), {}
    for key, instance in project.instances.items():
        labels = dict(instance.labels)
        swaps = int(share * len(labels) / 2 + rng.random())
        for first, second in rng.permutation(list(labels))[: 2 * swaps].reshape(-1, 2).tolist():
            labels[first], labels[second] = labels[second], labels[first]
        instances[key] = replace(instance, labels=labels)
    return replace(project, instances=instances)


def wrong_share(clean: Project, noisy: Project) -> float:
    def is_moved(key, name):
        return clean.instances[key].labels[name] != noisy.instances[key].labels[name]

    return np.mean(
        [is_moved(p.a, name) or is_moved(p.b, name) for p in clean.pairs for name in clean.links(p)]
    )


def run(data: Path) -> list[Table]:
    columns, shares = {}, []
    for name in SETS:
        clean, test = (read_split(data / name, split) for split in ("train", "test"))
        noisy = [mislabelled(clean, seed) for seed in range(TRIALS)]
        shares += [wrong_share(clean, each) for each in noisy]
        for method in METHODS:
            unspoilt, squared, *robust = (
                np.array(
                    [
                        tested_f1(homolog.train(p, method, loss, place=False), test, TEST_PAIRS)
                        for p in projects
                    ]
                )
                for loss, projects in [
                    ("squared", [clean]),
                    *((loss, noisy) for loss in ("squared", *ROBUST)),
                ]
            )
            gains = (mean_and_error(scores - squared, 1) for scores in robust)
            columns[f"{name}, {method}"] = [f"{unspoilt[0]:.1f}", mean_and_error(squared, 1), *gains]
    titles = ["F1 of squared, clean labels", "F1 of squared", *(f"Gain of {loss}" for loss in ROBUST)]
    method = (
        f"Keypoints of the training images are swapped at random, which makes {np.mean(shares):.0%} of "
        f"the links wrong. F1 in % on up to {TEST_PAIRS} clean test pairs, ± its standard error over "
        f"{TRIALS} such corruptions. A gain is over the squared loss on the same corruption."
    )
    return [
        Table(
            "Wrong training links", method, ["", *columns], list(zip(titles, *columns.values(), strict=True))
        )
    ]
