"""Curves as semilandmarks, and geomorph's sliders file that says how they may slide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from homolog.errors import FormatError
from homolog.formats.common.findings import Findings
from homolog.formats.common.output import Output
from homolog.formats.spreadsheet import csv_line
from homolog.formats.text.table import read_table
from homolog.project import Curve, Instance, Project

if TYPE_CHECKING:
    from homolog.tasks.shapes.layout import Layout

Point = tuple[float, float]
_TITLES = ["before", "slide", "after"]


def sliders_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-sliders.csv")


def layout_of(project: Project, names: Sequence[str], instances: Sequence[Instance], out: Output) -> "Layout":
    """The curves that any specimen has. TPS lists its outlines after its curves."""
    from homolog.tasks.shapes.layout import Layout  # late, as its package loads SciPy

    drawn = {name for each in instances for name in each.curves}
    count = out.options.semilandmarks
    curves = {
        name: replace(each, semilandmarks=count or each.semilandmarks)
        for name, each in sorted(project.curves.items(), key=lambda item: is_outline(item[0]))
        if name in drawn
    }
    return Layout(names, curves)


def is_outline(name: str) -> bool:
    """Only an outline that came from TPS goes back as one, since older readers know only CURVES=."""
    return name.startswith("outline ") and name.removeprefix("outline ").isdigit()


def semilandmarks(layout: "Layout", instance: Instance, name: str, out: Output) -> Sequence[Point | None]:
    """A curve that already has the right points, as one from a TPS file does, is left as it is."""
    curve, definition = instance.curves.get(name), layout.curves[name]
    is_free = not (definition.start or definition.end or out.options.semilandmarks)
    if curve and is_free and not curve.handles and len(curve.points) == definition.semilandmarks:
        return curve.points
    points = layout.semilandmarks(instance, name).round(3).tolist()
    return [(x, y) if x == x else None for x, y in points]


def write_sliders(layout: "Layout", out: Output) -> None:
    if len(layout.sliders):
        path = sliders_path(out.path)
        out.file(path).extend(map(csv_line, [_TITLES, *(layout.sliders + 1).tolist()]))
        counts = ", ".join(f"{name}: {each.semilandmarks}" for name, each in layout.curves.items())
        out.advise(
            f"Curves are written as semilandmarks ({counts}), with a sliders file beside the TPS. "
            "In geomorph, read with readcurves=TRUE, and give gpagen "
            "curves=as.matrix(read.csv('NAME-sliders.csv'))."
        )


def read_sliders(landmarks: int, found: Findings) -> Iterator[None]:
    """From the sliders file, if there is one: which curves are closed, and which end at a landmark."""
    path = sliders_path(found.source.path)
    try:
        titles, rows = (
            read_table(path) if found.curves and not found.several_files and path.is_file() else ([], [])
        )
        neighbours = {int(slide): (int(before), int(after)) for before, slide, after in rows}
    except (FormatError, ValueError):
        return
    last = landmarks
    for name, definition in found.curves.items() if titles == _TITLES else ():
        first, last = last + 1, last + definition.semilandmarks
        before, after = neighbours.get(first, (0, 0))[0], neighbours.get(last, (0, 0))[1]
        start, end = (str(number) if 0 < number <= landmarks else None for number in (before, after))
        closed = definition.closed or (after > 0 and after in (first, before))
        found.curves[name] = replace(definition, closed=closed, start=start, end=None if closed else end)
        for draft in found.drafts.values():
            if name in draft.curves:
                head, tail = (
                    [draft.labels[anchor][:2]] if anchor and anchor in draft.labels else []
                    for anchor in (start, None if closed else end)
                )
                draft.curves[name] = Curve((*head, *draft.curves[name].points, *tail))
        yield
