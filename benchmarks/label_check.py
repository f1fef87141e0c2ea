"""How high "Check my labels" ranks planted mistakes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import Table
from homolog.formats import read_labels
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project
from homolog.project.edits import reassign, set_label
from homolog.tasks.label_check import check_steps

SETS = ("leaves", "wings", "mouse")
SHARE = 0.05
TRIALS = 20

Plant = Callable[[Project, Instance, np.random.Generator], tuple[Project, set[str]]]


def plant_swap(project: Project, instance: Instance, rng: np.random.Generator) -> tuple[Project, set[str]]:
    names = rng.choice(list(instance.labels), 2, replace=False).tolist()
    return reassign(project, instance.key, *names), set(names)


def plant_near_swap(
    project: Project, instance: Instance, rng: np.random.Generator
) -> tuple[Project, set[str]]:
    names, points = list(instance.labels), instance.points()
    order = np.linalg.norm(points - rng.choice(points), axis=1).argsort()
    return reassign(project, instance.key, names[order[0]], names[order[1]]), {names[i] for i in order[:2]}


def plant_stray(project: Project, instance: Instance, rng: np.random.Generator) -> tuple[Project, set[str]]:
    name = str(rng.choice(list(instance.labels)))
    move = 0.2 * np.ptp(instance.points(), axis=0).max() * np.exp(2j * np.pi * rng.random())
    x, y = instance.labels[name][:2]
    return set_label(project, instance.key, name, Keypoint(x + move.real, y + move.imag)), {name}


def found_early(project: Project, plant: Plant, trials: int = TRIALS) -> float:
    """The % of planted mistakes that are named, rightly, within the first tenth as many rows as images."""
    instances, hits = list(project.instances.values()), []
    for seed in range(trials):
        rng, spoiled = np.random.default_rng(seed), project
        planted: list[tuple[InstanceKey, set[str]]] = []
        for index in rng.choice(len(instances), round(SHARE * len(instances)), replace=False):
            spoiled, names = plant(spoiled, instances[index], rng)
            planted.append((instances[index].key, names))
        top = [(each.key, set(each.names)) for each in finish(check_steps(spoiled))[: len(instances) // 10]]
        hits += [mistake in top for mistake in planted]
    return 100 * float(np.mean(hits))


def run(data: Path) -> list[Table]:
    rows = []
    for name in SETS:
        train, test = (read_labels(data / name / f"{split}.csv") for split in ("train", "test"))
        project = Project({**train.instances, **test.instances}, names=train.names)
        figures = (
            f"{found_early(project, plant):.0f}" for plant in (plant_swap, plant_near_swap, plant_stray)
        )
        rows.append((name, len(project.instances), *figures, len(finish(check_steps(project)))))
    method = (
        f"One mistake is planted in each of {SHARE:.0%} of a set's images, over {TRIALS} seeds. Figures are "
        "the % listed with the right names in the first n/10 rows, for n images. A stray is moved by a fifth "
        "of the instance's size. The last column counts the rows listed for the labels as published."
    )
    columns = ("Set", "Images", "Any two swapped", "Nearest two swapped", "Stray", "Rows, nothing planted")
    return [Table("Check my labels", method, columns, rows)]
