"""The curves table: `image,curve,x,y`, with the rows in order along each curve."""

from collections.abc import Iterator
from dataclasses import replace

from homolog.errors import SaveError
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import UNSAID
from homolog.formats.common.outlines import anchored, curve_points
from homolog.formats.common.output import Output
from homolog.formats.spreadsheet import csv_line
from homolog.formats.tables.columns import COLUMNS, image_of, locate_column, note_unit, origin_in
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table, find_columns
from homolog.project import Instance, InstanceKey, Project
from homolog.project.predictions import with_suggestions
from homolog.project.rewriting import without

_COLUMNS = {"curve": ("curve", "curvename", "outline")} | {
    role: COLUMNS[role] for role in ("image", "x", "y", "instance", "frame", "origin")
}


def _table(source: Source) -> Table | None:
    return Table.find(source, lambda cells: {"curve", "x", "y"} <= find_columns(cells, _COLUMNS).keys())


def _recognises(source: Source) -> bool:
    """Beside a column of keypoints, "curve" only says which curve a semilandmark is on."""
    table = _table(source)
    return table is not None and not find_columns(table.header.cells, {"keypoint": ("keypoint", "landmark")})


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the columns image, curve, x and y")
    columns = table.columns(_COLUMNS)
    if "image" not in columns and (column := table.column_of_images(columns.values())) is not None:
        columns["image"] = column
    note_unit(table.header.cells[columns["x"]], found)
    images = yield from locate_column(table, columns, found)
    curves: dict[tuple[InstanceKey, str], tuple[Row, list[tuple[float, float]]]] = {}
    for row in table.rows():
        position = table.position(row, columns["x"], columns["y"])
        written, name = table.text(row, columns.get("image")), table.text(row, columns["curve"])
        if position is None:
            found.remark("Rows skipped for having no x and y", row.where)
        elif not name or written not in images:
            raise table.error(f"a point has no {'image' if name else 'curve name'}. Fill it in.", row)
        else:
            key = InstanceKey(
                image_of(table, row, images[written], columns, found),
                table.text(row, columns.get("instance")),
            )
            curves.setdefault((key, name), (row, []))[1].append(position)
        yield
    for (key, name), (first, points) in curves.items():
        draft, origin = found.instance(*key), origin_in(table, first, columns.get("origin"), "clicked")
        found.add_curve(draft, name, points, first.where)
        if origin == "predicted":
            draft.predicted_curves.add(name)
        elif name in draft.curves:
            draft.curves[name] = replace(draft.curves[name], origin=origin)
    found.remark_on_table(table, columns.values())


def joined(project: Project, drawn: Project) -> Project:
    """The project with the curves of `drawn`. Those of no named instance go to their image's only one."""
    on_image: dict[str, list[InstanceKey]] = {}
    for key in project.instances:
        on_image.setdefault(key.image, []).append(key)
    instances = dict(project.instances)
    for key, each in drawn.instances.items():
        if not key.name and len(on_image.get(key.image, ())) == 1:
            [key] = on_image[key.image]
        instance = instances.get(key) or Instance(key)
        curves = {**instance.curves, **each.curves}
        suggested = without({**instance.suggested_curves, **each.suggested_curves}, *curves)
        instances[key] = replace(instance, curves=curves, suggested_curves=suggested)
    everything = with_suggestions(replace(project, instances=instances)).instances.values()
    definitions = {name: anchored(name, each, everything) for name, each in drawn.curves.items()}
    return replace(
        project,
        instances=instances,
        curves={**project.curves, **definitions, **project.curves},
        sizes={**drawn.sizes, **project.sizes},
        scales={**drawn.scales, **project.scales},
    )


def _write(project: Project, out: Output) -> Iterator[None]:
    origins = {
        key: dict.fromkeys(each.suggested_curves, "predicted") | {n: c.origin for n, c in each.curves.items()}
        for key, each in project.instances.items()
    }
    titles = ["image", "curve", "x", "y"]
    titles += ["instance"] * any(key.name and own for key, own in origins.items())
    titles += ["origin"] * any(word != "clicked" for own in origins.values() for word in own.values())
    lines = [csv_line(titles)]
    for key, instance in with_suggestions(project).instances.items():
        image = out.relative(key.image)
        for name, points in curve_points(project, instance, out.options.semilandmarks).items():
            extras = [{"instance": key.name, "origin": origins[key][name]}[title] for title in titles[4:]]
            lines += (csv_line([image, name, x, y, *extras]) for x, y in points)
        yield
    if not lines[1:]:
        raise SaveError(f"There is nothing to write to {out.path}. Draw a curve first.")
    out.files[out.path] = lines


FORMAT = Format(
    key="curves",
    title="Curves CSV",
    suffix=".csv",
    description="The points along each curve, in order: image, curve, x, y. It goes with a label file.",
    holds=Holds.CURVES | Holds.FRAMES | Holds.SUGGESTIONS,
    recognises=_recognises,
    read=_read,
    write=_write,
    convention=UNSAID,
)
