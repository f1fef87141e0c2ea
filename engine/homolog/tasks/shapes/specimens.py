"""Which specimens and points can be analysed, and what to say about the rest."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Complex
from homolog.errors import InputError
from homolog.geometry.positions import as_positions, centroid_size
from homolog.project import Instance, Project
from homolog.project.curves import has_length
from homolog.project.predictions import (
    predicted_points,
    rests_on_predictions,
    suggested_curves,
    suggested_points,
    with_suggestions,
    with_tracks_as_suggestions,
)
from homolog.project.study import without_excluded
from homolog.tasks.shapes.layout import Layout

FEWEST_SPECIMENS = FEWEST_POINTS = 3
MOST_POINTS = 1_000  # estimating and sliding are cubic in them


class Specimens(NamedTuple):
    instances: list[Instance]
    layout: Layout
    shapes: Complex  # (n, k) in pixels, NaN where missing
    notes: list[str]


def named(instances: Sequence[Instance], chosen: Bools) -> str:
    """Such as "a.png, b.png and 7 more"."""
    titles = [instances[row].key.title for row in np.flatnonzero(chosen)[:2].tolist()]
    more = int(chosen.sum()) - len(titles)
    return f"{', '.join(titles)} and {more:,} more" if more else " and ".join(titles)


def _included(project: Project) -> tuple[Project, list[str]]:
    instances = list(project.instances.values())
    is_out = np.array([each.specimen.excluded is not None for each in instances], bool)
    notes = [f"Excluded in the specimen table: {named(instances, is_out)}."] if is_out.any() else []
    return without_excluded(project), notes


def analysed_part(project: Project, predictions: bool | None, curves: bool) -> tuple[Project, list[str]]:
    """The project with its predictions among the labels if they count, and notes that say so."""
    project, notes = _included(project)
    lines = suggested_curves(project) if curves else 0
    is_wanted = rests_on_predictions(project) if predictions is None else predictions
    if is_wanted:
        project = with_suggestions(with_tracks_as_suggestions(project))
    elif suggested_points(project) or lines or project.tracks:
        notes.append(
            "Predictions that nobody has accepted are left out. Ask for “predictions” to analyse them too."
        )
    for what, count in (("points", predicted_points(project)), ("curves", lines * is_wanted)):
        if count:
            notes.append(f"Predicted {what} that nobody has checked are analysed too: {count:,}.")
    return project, notes


def gather(project: Project, curves: bool) -> Specimens:
    """The labelled instances. Suggestions are not data until they are accepted."""
    project, excluded = _included(project)
    instances = [each for each in project.instances.values() if each.labels or (curves and each.curves)]
    _require_specimens(len(instances), excluded)
    layout, notes = _layout(project, instances, curves)
    notes = excluded + notes
    shapes = as_positions(layout.points(instances))
    for name in layout.curves:
        flat = np.array([name in each.curves and not has_length(each.curves[name]) for each in instances])
        if flat.any():
            notes.append(
                f"“{name}” has no length on {named(instances, flat)}, and counts as missing. Redraw it."
            )
    known = np.isfinite(shapes)
    # A curve counts once, however many semilandmarks stand for it.
    parts = known[:, [*range(len(layout.landmarks)), *(chain[1] for chain in layout.chains.values())]]
    sparse = (known.sum(axis=1) < FEWEST_POINTS) | (parts.mean(axis=1) < 0.5)
    collapsed = np.zeros_like(sparse)
    collapsed[~sparse] = centroid_size(shapes[~sparse]) < 1e-9
    if sparse.any():
        notes.append(f"Left out, with too few of the points labelled: {named(instances, sparse)}.")
    if collapsed.any():
        notes.append(f"Left out, because all points coincide: {named(instances, collapsed)}.")
    kept = ~(sparse | collapsed)
    instances, shapes = [instances[row] for row in np.flatnonzero(kept).tolist()], shapes[kept]
    _require_specimens(len(instances), notes)
    if len(lost := np.flatnonzero(~known[kept].any(axis=0))):
        raise InputError(
            f"“{layout.names[lost[0]]}” is only on specimens that cannot be analysed. " + " ".join(notes)
        )
    return Specimens(instances, layout, shapes, notes + _coincident(instances, layout, shapes))


def _require_specimens(count: int, notes: Sequence[str]) -> None:
    if count < FEWEST_SPECIMENS:
        have = {0: "none", 1: "only one", 2: "only two"}[count]
        advice = " ".join(notes) or "Label more, or accept the model's suggestions."
        raise InputError(f"Shape analysis needs three labelled specimens or more, and has {have}. {advice}")


def _layout(project: Project, instances: Sequence[Instance], curves: bool) -> tuple[Layout, list[str]]:
    uses: Counter[str] = Counter()
    for each in instances:
        uses.update([*each.labels, *each.curves])
    offered = [*project.names, *(project.curves if curves else ())]
    rare = [name for name in offered if uses[name] < max(FEWEST_SPECIMENS, len(instances) / 2)]
    layout = Layout(
        [name for name in project.names if name not in rare],
        {name: each for name, each in project.curves.items() if curves and name not in rare},
    )
    listed = ", ".join(f"“{name}”" for name in rare[:5]) + (
        f" and {len(rare) - 5:,} more" if rare[5:] else ""
    )
    notes = [f"Left out, because too few specimens have them: {listed}."] if rare else []
    if len(layout.names) < FEWEST_POINTS:
        raise InputError(
            " ".join(["A shape needs three landmarks, or a curve, that most specimens have.", *notes])
        )
    if len(layout.names) > MOST_POINTS:
        raise InputError(
            f"These shapes have {len(layout.names):,} points; the limit is {MOST_POINTS:,}. "
            "Use fewer landmarks or semilandmarks."
        )
    return layout, notes


def _coincident(instances: Sequence[Instance], layout: Layout, shapes: Complex) -> list[str]:
    landmarks = shapes[:, : len(layout.landmarks)]
    order = np.argsort(landmarks, axis=1, kind="stable")
    same = np.diff(np.take_along_axis(landmarks, order, axis=1), axis=1) == 0
    if not same.any():
        return []
    row, place = np.argwhere(same)[0]
    first, second = (layout.names[each] for each in order[row, place : place + 2])
    return [
        f"Two landmarks coincide on {named(instances, same.any(axis=1))}, such as “{first}” and “{second}”."
    ]
