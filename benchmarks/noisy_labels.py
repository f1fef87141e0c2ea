"""The losses compared on a hard set, with clean labels and with a fifth of the training links wrong."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

import homolog
from benchmarks.common import Table
from benchmarks.papers.summary import mean_and_error, read_split, tested_f1
from homolog.project import Project

SET = "cars-clutter"
METHODS = {"ssvm": "SSVM", "krr": "Kernel ridge"}
LOSSES = ("hamming", "cauchy", "squared")
WRONG_LINKS = 0.2
TRIALS = 3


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
    clean, test = (read_split(data / SET, split) for split in ("train", "test"))
    noisy = [mislabelled(clean, seed) for seed in range(TRIALS)]
    rows = []
    for loss in LOSSES:
        row = [loss]
        for method in METHODS:
            models = (homolog.train(each, method, loss, place=False) for each in (clean, *noisy))
            unspoilt, *spoilt = (tested_f1(model, test, len(test.pairs)) for model in models)
            row += [f"{unspoilt:.1f}", mean_and_error(spoilt, 1)]
        rows.append(row)
    method = (
        f"F1 in % on the test pairs of {SET}. For wrong labels, keypoints of the training images are swapped "
        f"at random, which makes {np.mean([wrong_share(clean, each) for each in noisy]):.0%} of the links "
        f"wrong; ± is the standard error over {TRIALS} such corruptions."
    )
    columns = [f"{title}, {labels} labels" for title in METHODS.values() for labels in ("clean", "wrong")]
    return [Table("Losses for matching", method, ["Loss", *columns], rows)]
