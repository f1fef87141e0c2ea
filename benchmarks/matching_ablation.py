"""What each part of matching earns: trained again without it, and judged within the training split."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from homolog.features import polar
from homolog.learning.folds import evenly
from homolog.learning.progress import finish
from homolog.project import Pair, Project
from homolog.settings import Settings
from homolog.tasks.matching import evidence
from homolog.tasks.matching.measures import f1, link_counts, true_partners
from homolog.tasks.matching.recipe import MATCHING_RECIPE, MatchingRecipe
from homolog.tasks.matching.run import matching_steps

SETS = ("duck-turned", "leaves", "mouse", "cars-clutter", "buffy")
CHOICES = 3
TRAINING_IMAGES, TRAINING_PAIRS, JUDGED_PAIRS = 6, 6, 16


def _with(part: str, **changes: Any) -> MatchingRecipe:
    return replace(MATCHING_RECIPE, **{part: replace(getattr(MATCHING_RECIPE, part), **changes)})


def _without(*names: str) -> MatchingRecipe:
    """Neither links nor the atlas use this evidence."""
    tables = {table: getattr(MATCHING_RECIPE.evidence, table) for table in ("linking", "naming")}
    return _with(
        "evidence", **{t: tuple(row for row in rows if row[0] not in names) for t, rows in tables.items()}
    )


BACKWARD = {"Backward pairs": _with("training", backward_pairs=False)}
LEARNING = {
    "Learned stages": _with("training", stages=False),
    "Learned final score": _with("training", final_score=False),
    **BACKWARD,
}
PARTS = {
    "ssvm": {
        "Looks": _without(
            *polar.GROUPS[:-2], *evidence.SAME_VIEW, *evidence.ASPECTS[:3], evidence.ALL_ASPECTS
        ),
        "Same view": _without(*evidence.SAME_VIEW),
        "Other points": _without(*polar.GROUPS[-2:], evidence.ASPECTS[3]),
        "Place": _without(*evidence.PLACE),
        "Unmoved": _without(*evidence.STILLNESS),
        "Warps": _without(*evidence.WARPS, *evidence.REVERSE_WARPS),
        "Reverse warps": _without(*evidence.REVERSE_WARPS),
        "Votes": _without(*evidence.VOTES),
        "Names": _with("training", names=False),
        "The atlas's frame": _without(*evidence.IN_FRAME, *evidence.PLACE_IN_FRAME),
        "The atlas's bending": _with("training", atlas_bending=False),
        "The atlas's weights": _with("training", atlas_weights=False),
        "Many starts": _with("search", rotations=1),
        "Three poses": _with("search", kept_poses=1),
        "Tilt": _with("search", tilt=False),
        "Repeats": _with("search", repeats=0),
        "Usual rotations": _with("training", usual_rotations=False),
        "Rotations count by the link": _with("search", odds_per_link=0.0),
        "Second look": _with("completion", tries=0),
        **LEARNING,
    },
    "krr": LEARNING,
}


def divided(project: Project, choice: int, one_pair: bool) -> tuple[Project, list[Pair]]:
    """A few pairs to train on, and pairs of other images to judge by."""
    rng, pairs = np.random.default_rng(choice), project.pairs
    keys = list(dict.fromkeys(key for pair in pairs for key in (pair.a, pair.b)))
    images, run = (2, 1) if one_pair else (TRAINING_IMAGES, TRAINING_PAIRS)
    if len(pairs) > 2 * len(keys):  # every image is paired with every other
        chosen = {keys[index] for index in rng.permutation(len(keys))[:images]}
    else:  # a run of pairs, since neighbours in the list may be neighbouring frames
        first = choice * len(pairs) // CHOICES
        chosen = {key for pair in (2 * pairs)[first : first + run] for key in (pair.a, pair.b)}
    training = tuple(pair for pair in pairs if {pair.a, pair.b} <= chosen)
    seen = {key.image for key in chosen}
    judged = evenly([pair for pair in pairs if seen.isdisjoint((pair.a.image, pair.b.image))], JUDGED_PAIRS)
    instances = {key: project.instances[key] for key in keys if key in chosen}
    return replace(project, instances=instances, pairs=training), judged


def accuracy(project: Project, choice: int, method: str, recipe: MatchingRecipe, one_pair: bool) -> float:
    training, judged = divided(project, choice, one_pair)
    *_, last = matching_steps(training, Settings(method), recipe=recipe)
    counts = []
    for pair in judged:
        a, b = project.instances[pair.a], project.instances[pair.b]
        found = finish(last.matcher.match_steps(a.image, a.points(), b.image, b.points()))
        counts.append(link_counts(found.partner, true_partners(a.labels, b.labels)))
    return f1(counts)


def _rows(projects: Sequence[Project], method: str, one_pair: bool) -> Iterator[list[str]]:
    def figures(recipe: MatchingRecipe) -> np.ndarray:
        return np.array(
            [[accuracy(each, n, method, recipe, one_pair) for n in range(CHOICES)] for each in projects]
        )

    whole = figures(MATCHING_RECIPE)
    heading = f"**F1 of `{method}`{' from one pair' * one_pair}**"
    yield [heading, *(f"{each:.1f}" for each in whole.mean(axis=1)), f"{whole.mean():.1f}"]
    for title, recipe in (BACKWARD if one_pair else PARTS[method]).items():
        lost = whole - figures(recipe)
        mean = f"{lost.mean():+.1f} ± {lost.std(ddof=1) / np.sqrt(lost.size):.1f}"
        yield [title, *(f"{each:+.1f}" for each in lost.mean(axis=1)), mean]


def run(data: Path) -> list[Table]:
    projects = [read_split(data / name, "train") for name in SETS]
    method = (
        "Points of F1 that are lost when the matcher is trained again without one part. It learns from "
        f"{TRAINING_IMAGES} images of a training split, or {TRAINING_PAIRS} pairs where pairs are given, and "
        f"is judged on up to {JUDGED_PAIRS} pairs of that split's other images. Each set has {CHOICES} "
        "choices of images. The last column is the paired mean over all of them, with its standard error."
    )
    rows = [
        row for one_pair in (False, True) for learner in PARTS for row in _rows(projects, learner, one_pair)
    ]
    return [Table("What each part of matching earns", method, ["Part", *SETS, "Mean"], rows)]
