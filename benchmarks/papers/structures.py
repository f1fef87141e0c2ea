"""The SSVM's three objectives on synthetic trees, DAGs and sets, after Bello and Honorio."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import Table, seconds
from benchmarks.papers.summary import mean_and_error
from homolog.structured import Dags, PartsProblem, Sets, Trees, finish, fit_ssvm, sample_count
from homolog.structured.ssvm import OBJECTIVES
from homolog.structured.ssvm.structures import Structure

EXAMPLES = 100
FEATURES = 20
TRIALS = 5
TIMED_EXAMPLES = 10
COMPARED = {
    "Trees of 4 nodes": Trees(4),
    "DAGs of 4 nodes, 2 parents": Dags(4, 2),
    "Sets, 3 of 9": Sets(9, 3),
}
GROWING = {
    **{f"Trees of {nodes} nodes": Trees(nodes) for nodes in (4, 5, 6, 7, 8)},
    **{f"DAGs of {nodes} nodes, 2 parents": Dags(nodes, 2) for nodes in (4, 5, 6, 7)},
    **{f"Sets, {chosen} of {3 * chosen}": Sets(3 * chosen, chosen) for chosen in (3, 4, 5, 6, 7, 8)},
}


def examples(structure: Structure, count: int, seed: int) -> list[PartsProblem]:
    """Gaussian features and uniform positions, labelled by exact inference under planted weights."""
    rng = np.random.default_rng(seed)
    planted, found = np.append(rng.normal(size=FEATURES), 10.0), []
    for _ in range(count):
        inputs = rng.normal(size=(structure.parts, FEATURES)), rng.random(structure.parts)
        found.append(PartsProblem(structure, *inputs, PartsProblem(structure, *inputs).predict(planted)))
    return found


def train(problems: list[PartsProblem], objective: str, steps: int = 30) -> np.ndarray:
    samples = sample_count(EXAMPLES, problems[0].structure.beta)
    options = {"objective": objective, "solver": "subgradient", "samples": samples, "steps": steps}
    return finish(fit_ssvm(problems, np.zeros(FEATURES + 1), **options)).weights


def distortion(structure: Structure, objective: str, seed: int) -> float:
    problems = examples(structure, 3 * EXAMPLES, seed)
    weights = train(problems[:EXAMPLES], objective)
    return 100 * np.mean(
        [structure.distortion(each.right, each.predict(weights)) for each in problems[EXAMPLES:]]
    )


def accuracy_table() -> Table:
    rows = [
        [
            name,
            *(
                mean_and_error([distortion(structure, o, seed) for seed in range(TRIALS)], 1)
                for o in OBJECTIVES
            ),
        ]
        for name, structure in COMPARED.items()
    ]
    method = (
        f"Test distortion in % under exact inference, ± its standard error over {TRIALS} trials of "
        f"{EXAMPLES} training and {2 * EXAMPLES} test examples. λ = 1/n and 30 steps of 1/√t. The feature "
        f"map is that of `PartsProblem`, with {FEATURES} Gaussian features a part and planted weights."
    )
    return Table("SSVM objectives: distortion", method, ["Structure", "Margin", "Slack", "Sampled"], rows)


def time_table() -> Table:
    rows, steps = [], 3
    for name, structure in GROWING.items():
        problems = examples(structure, TIMED_EXAMPLES, seed=0)
        margin, slack, sampled = (
            1000 * seconds(partial(train, problems, objective, steps)) / (TIMED_EXAMPLES * (steps + 1))
            for objective in OBJECTIVES
        )
        times = (f"{each:.2f}" for each in (margin, slack, sampled))
        rows.append([name, f"{structure.count:,}", *times, f"{slack / sampled:.1f}x"])
    method = (
        "Milliseconds of training for one example in one step. Margin and slack score every output, from a "
        f"list that is made beforehand and not timed. Sampled draws as many as {EXAMPLES} examples call for."
    )
    header = ["Structure", "Outputs", "Margin", "Slack", "Sampled", "Slack over sampled"]
    return Table("SSVM objectives: time", method, header, rows)


def run(data: Path) -> list[Table]:
    return [accuracy_table(), time_table()]
