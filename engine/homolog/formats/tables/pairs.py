"""The pairs file: which images go together."""

from collections.abc import Iterator

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import Convention
from homolog.formats.common.output import Output, pairs_to_write
from homolog.formats.spreadsheet import csv_line
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table, find_columns
from homolog.project import InstanceKey, Pair, Project, Split

_COLUMNS = {
    "image_a": ("imagea", "image1", "sourceimage", "movingimage"),
    "image_b": ("imageb", "image2", "targetimage", "fixedimage"),
    "instance_a": ("instancea",),
    "instance_b": ("instanceb",),
    "split": ("split",),
}
_SPLITS: dict[str, Split] = {"": "train", "train": "train", "test": "test"}


def _table(source: Source) -> Table | None:
    return Table.find(source, lambda cells: {"image_a", "image_b"} <= find_columns(cells, _COLUMNS).keys())


def _read(source: Source, found: Findings) -> Iterator[None]:
    """Instances that `found` already has are the ones that get paired."""
    table = Table.required(_table(source), source, "the columns image_a and image_b")
    columns = table.columns(_COLUMNS)
    rows = list(table.rows())
    images = yield from found.locate(row.cell(columns[f"image_{side}"]) for row in rows for side in "ab")
    known: dict[str, list[str]] = {}
    for key in found.drafts:
        known.setdefault(key.image, []).append(key.name)
    for row in rows:
        sides = []
        for side in "ab":
            written = table.text(row, columns[f"image_{side}"])
            if not written:
                raise table.error(f"image_{side} is empty. Name both images of the pair.", row)
            image, name = images[written], table.text(row, columns.get(f"instance_{side}"))
            is_named = name or (f"instance_{side}" in columns and "" in known.get(image, ()))
            sides.append([InstanceKey(image, n) for n in ([name] if is_named else known.get(image, [""]))])
        split = _SPLITS.get(row.cell(columns.get("split")).lower())
        if split is None:
            raise table.error("the split must be train or test. Correct it.", row)
        for a, b in _partners(sides[0], sides[1], table, row):
            _add(Pair(a, b, split), row, found, bool(known))
        yield
    found.remark_on_table(table, columns.values())


def _partners(
    left: list[InstanceKey], right: list[InstanceKey], table: Table, row: Row
) -> list[tuple[InstanceKey, InstanceKey]]:
    """Where an image has several instances and the row names none, those of the same name go together."""
    partners = [(a, b) for a in left for b in right if a.name == b.name or len(left) == len(right) == 1]
    if not partners:
        cause = "these images have several instances. Say which to pair in columns instance_a and instance_b."
        raise table.error(cause, row)
    return partners


def _add(pair: Pair, row: Row, found: Findings, has_labels: bool) -> None:
    if pair.a == pair.b:
        found.remark("Pairs of an image with itself skipped", row.where)
    elif found.pairs.setdefault((pair.a, pair.b), pair) is not pair:
        found.remark("Repeated pairs skipped", row.where)
    else:
        for key in (pair.a, pair.b):
            if has_labels and key not in found.drafts:
                found.remark("Paired images that the labels do not mention", row.where)
            found.instance(*key)


def _write(project: Project, out: Output) -> Iterator[None]:
    pairs, lines = pairs_to_write(project), out.file()
    header = ["image_a", "image_b"]
    if any(pair.a.name or pair.b.name for pair in pairs):
        header += ["instance_a", "instance_b"]
    if any(pair.split == "test" for pair in pairs):
        header.append("split")
    lines.append(csv_line(header))
    for pair in pairs:
        images = out.relative(pair.a.image), out.relative(pair.b.image)
        values = dict(zip(_COLUMNS, [*images, pair.a.name, pair.b.name, pair.split], strict=True))
        lines.append(csv_line(values[column] for column in header))
        yield


FORMAT = Format(
    key="pairs",
    title="Pairs CSV",
    suffix=".csv",
    description="Which images are paired, and whether for training or testing. It goes with a label file.",
    holds=Holds.PAIRS | Holds.FRAMES,
    convention=Convention(orientation_tag="obeyed"),
    recognises=_table,
    read=_read,
    write=_write,
)
