"""How high "Check my labels" ranks planted mistakes."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import Table
from benchmarks.placers import fit_placer
from homolog.formats import read_labels
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project
from homolog.project.edits import reassign, set_label
from homolog.settings import Settings
from homolog.tasks.label_check import Finding, check_steps
from homolog.training.checking import label_check_steps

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
        project = whole_set(data / name)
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
    return [Table("Check my labels: geometry alone", method, columns, rows), with_the_images(data)]


def whole_set(folder: Path) -> Project:
    train, test = (read_labels(folder / f"{split}.csv") for split in ("train", "test"))
    return Project({**train.instances, **test.instances}, names=train.names)


def both_checks(project: Project) -> tuple[list[Finding], list[Finding]]:
    *_, last = label_check_steps(project, Settings())
    return finish(check_steps(project)), last.findings or []


def small_errors(project: Project, pixels: float, share: float, trials: int = 5) -> list[float]:
    """For each check, the % of planted errors in the first tenth as many rows as there are images."""
    instances, hits = list(project.instances.values()), []
    for seed in range(trials):
        rng, spoiled, planted = np.random.default_rng(seed), project, []
        for index in rng.choice(len(instances), round(share * len(instances)), replace=False):
            key, name = instances[index].key, str(rng.choice(list(instances[index].labels)))
            z = complex(*instances[index].labels[name][:2]) + pixels * np.exp(2j * np.pi * rng.random())
            spoiled = set_label(spoiled, key, name, Keypoint(z.real, z.imag))
            planted.append((key, (name,)))
        tops = [{(f.key, f.names) for f in found[: len(instances) // 10]} for found in both_checks(spoiled)]
        hits += [[mistake in top for top in tops] for mistake in planted]
    return list(100 * np.mean(hits, axis=0))


def accepted_errors(project: Project, shots: int, pixels: float) -> list[str]:
    """Accept all that a model suggests, and count the wrong points that each check then lists."""
    instances, wrong = list(project.instances.values()), set()
    placer = finish(fit_placer(instances[:shots], project.names))
    for index, truth in enumerate(instances[shots:], shots):
        placed = placer.place(truth.image)
        rows = zip(placed.names, placed.points.tolist(), strict=True)
        labels = {name: Keypoint(x, y, origin="accepted") for name, (x, y) in rows if np.isfinite(x)}
        known = labels.keys() & truth.labels.keys()
        wrong |= {(truth.key, n) for n in known if math.dist(labels[n][:2], truth.labels[n][:2]) > pixels}
        instances[index] = Instance(truth.key, labels)
    checks = both_checks(Project({each.key: each for each in instances}, names=project.names))
    listed = [{(each.key, name) for each in found for name in each.names} for found in checks]
    return [f"{len(points & wrong)} of {len(wrong)}, among {len(points)} listed" for points in listed]


def with_the_images(data: Path) -> Table:
    planted = small_errors(whole_set(data / "wings"), 12, SHARE)
    rows = [
        ("wings: 12 px errors in the first n/10 rows", *(f"{share:.0f}%" for share in planted)),
        ("mouse: accepted points over 20 px off", *accepted_errors(whole_set(data / "mouse"), 20, 20)),
    ]
    method = (
        "On wings, one label is moved by 12 px in 5% of the 58 images, over 5 seeds. On mouse, a model "
        "learns from 20 frames, and all that it suggests on the other 70 is accepted."
    )
    return Table("Check my labels", method, ("Mistakes", "Geometry alone", "With the images"), rows)
