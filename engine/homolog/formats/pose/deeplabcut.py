"""DeepLabCut's CSV: a row for each image under three header rows, or four with several animals."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, takewhile

from homolog.formats.common.axes import IDENTITY, FileAxes
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.common.options import Convention
from homolog.formats.common.pixels import uncropped
from homolog.formats.common.poses import TrackGatherer
from homolog.formats.pose.deeplabcut_crops import analysed_crop
from homolog.formats.pose.deeplabcut_writing import (
    SCORER_NOTE,
    project_root,
    write_predictions,
    write_project,
    write_table,
)
from homolog.formats.tables.columns import keypoint
from homolog.formats.text.markup import read_yaml
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table
from homolog.images.listing import is_image_name
from homolog.project import Keypoint

_LEVELS = ("scorer", "individuals", "bodyparts", "coords")
_ROLES = {"x": "x", "y": "y", "likelihood": "confidence"}
_NO_ROW = Row(0, [])


@dataclass
class _Header:
    levels: dict[str, Row]
    index: list[int]  # the columns that spell the image's path, in order
    keypoints: dict[tuple[str, str], dict[str, int]]  # (individual, body part) -> role -> column
    crop: FileAxes = IDENTITY

    @property
    def used_columns(self) -> list[int]:
        return [*self.index, *(column for roles in self.keypoints.values() for column in roles.values())]

    @cached_property
    def scorer(self) -> str:
        columns = self.used_columns[len(self.index) :]
        return next(filter(None, map(self.levels.get("scorer", _NO_ROW).cell, columns)), "")

    def path(self, row: Row) -> str:
        return "/".join(filter(None, map(row.cell, self.index)))

    def rows(self, table: Table) -> Iterator[Row]:
        for row in table.rows(len(self.levels), max(len(level.cells) for level in self.levels.values())):
            level = self.levels.get(row.cell(self.index[0]).lower())
            if level is None:
                yield row
            elif row.cells != level.cells:
                raise table.error("a second, different header starts here. Import each part by itself.", row)


def _table(source: Source) -> Table | None:
    """A plain table may have a column called "scorer" too, but no "coords" row below it."""
    table = Table.find(source, lambda cells: len(cells) > 1 and any(c.lower() in _LEVELS for c in cells))
    return table if table and _title_column(table) is not None else None


def _title_column(table: Table) -> int | None:
    column = next(n for n, cell in enumerate(table.header.cells) if cell.lower() in _LEVELS)
    columns = [column, len(table.header.cells) - 1]
    for row in islice(table.all_rows(), 1, len(_LEVELS)):
        titles = [cell.lower() for cell in row.cells]
        for column in columns if "x" in titles else ():
            if row.cell(column).lower() == "coords" and not set(_LEVELS[:3]) & {titles[0]}:
                return column
    return None


def _header(table: Table) -> _Header:
    titles = _title_column(table) or 0
    levels: dict[str, Row] = {}
    for row in table.all_rows():
        level = row.cell(titles).lower()
        if level not in _LEVELS or (level == "coords" and "bodyparts" not in levels):
            cause = "the header's rows must be scorer, bodyparts and coords. Correct this row's title."
            raise table.error(cause, row)
        levels[level] = row
        if level == "coords":
            break
    # With the path in three cells, the header has two blank ones next to the titles.
    width = max(len(row.cells) for row in levels.values())
    blank = {column for column in range(width) if not any(row.cell(column) for row in levels.values())}
    step = 1 if titles + 1 in blank else -1
    index = [titles, *takewhile(blank.__contains__, count(titles + step, step))]
    return _Header(levels, index, _keypoint_columns(table, levels, titles))


def _keypoint_columns(
    table: Table, levels: dict[str, Row], titles: int
) -> dict[tuple[str, str], dict[str, int]]:
    keypoints: dict[tuple[str, str], dict[str, int]] = {}
    individual = part = ""
    coords = levels["coords"].cells
    for column in sorted(range(len(coords)), key=lambda column: abs(column - titles)):
        if role := _ROLES.get(coords[column].lower()):
            # A spreadsheet that merges equal header cells leaves all but the first blank.
            individual = table.text(levels.get("individuals", _NO_ROW), column) or individual
            part = table.text(levels["bodyparts"], column) or part
            if keypoints.setdefault((individual, part), {}).setdefault(role, column) != column:
                raise table.error(f"“{part}” is there twice. Keep one scorer's columns.", levels["bodyparts"])
    for (_, part), roles in keypoints.items():
        if not (part and {"x", "y"} <= roles.keys()):
            raise table.error(f"“{part}” needs both an x and a y column, spelled alike.", levels["bodyparts"])
    return keypoints


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the rows scorer, bodyparts and coords")
    header = _header(table)
    found.declare(part for _, part in header.keypoints)
    if header.scorer != "homolog" and any("confidence" in roles for roles in header.keypoints.values()):
        header.crop = analysed_crop(found)  # our own predictions are always of the whole picture
    written: dict[str, None] = {}
    for row in header.rows(table):
        written[header.path(row)] = None
        yield
    root = project_root(source.folder)
    if written and all(map(is_whole_number, written)):
        yield from _read_frames(table, header, found)
    else:
        images = yield from found.locate(written, [root, source.folder.parent.parent], loosely=True)
        for row in header.rows(table):
            _read_row(table, header, row, images[header.path(row)], found)
            yield
    edges = found.once(read_yaml, root / "config.yaml").get("skeleton") if root != source.folder else None
    parts = [part for _, part in header.keypoints]
    for edge in edges if isinstance(edges, list) else ():
        if isinstance(edge, list) and len(edge) == 2 and all(end in parts for end in edge):
            found.skeleton[edge[0], edge[1]] = None
    found.remark_on_table(table, header.used_columns)


def _poses(table: Table, header: _Header, row: Row, found: Findings) -> dict[str, Mapping[str, Keypoint]]:
    """By individual. Where it found nothing, DeepLabCut predicts -1, -1, or zeros with a likelihood of 0."""
    poses: dict[str, dict[str, Keypoint]] = {}
    has_gaps = False
    for (individual, part), roles in header.keypoints.items():
        if position := table.position(row, roles["x"], roles["y"]):
            point = keypoint(table, row, position, roles)
            if position == (-1, -1) or (position == (0, 0) and point.confidence == 0):
                has_gaps = True
            else:
                poses.setdefault(individual, {})[part] = point
    if has_gaps:
        found.remark("Rows with zeros or -1 for what was not found, which are taken as absent", row.where)
    return {individual: uncropped(points, header.crop) for individual, points in poses.items()}


def _read_frames(table: Table, header: _Header, found: Findings) -> Iterator[None]:
    """Predictions. Their file is named after the video, followed by the network: "clipDLC_resnet50_…"."""
    stem = re.split("DLC|DeepCut", found.source.path.stem)[0].rstrip("_")
    named = None if found.options.images else found.image_named(stem, video=True)
    video = named or found.only_image(video=True)
    predictions = TrackGatherer(tuple(dict.fromkeys(part for _, part in header.keypoints)), found)
    for row in header.rows(table):
        poses = {name or "1": points for name, points in _poses(table, header, row, found).items()}
        predictions.add(video, int(header.path(row)), poses)
        yield
    predictions.finish()


def _read_row(table: Table, header: _Header, row: Row, image: str, found: Findings) -> None:
    poses, path = _poses(table, header, row, found), header.path(row)
    if not poses and not is_image_name(path):
        found.remark("Rows skipped for having no image and no points", row.where)
        return
    if not path or path.isdigit():
        raise table.error("the row names no image, though others do. Fill it in.", row)
    for individual, points in poses.items():
        draft = found.instance(image, individual)
        for part, point in points.items():
            found.add(draft, part, point, row.where)
        if header.scorer:
            draft.notes[SCORER_NOTE] = header.scorer
    if not poses:
        found.instance(image)


FORMAT = Format(
    key="deeplabcut",
    title="DeepLabCut CSV",
    suffix=".csv",
    description="A CollectedData table, for one animal or several. Occluded keypoints are left blank.",
    holds=Holds.NAMED_COLUMNS,
    recognises=_table,
    read=_read,
    write=write_table,
    convention=Convention(placeholders=True),
    note_prefix="DeepLabCut",
)
PROJECT = Format(
    key="deeplabcut-project",
    title="DeepLabCut project",
    suffix="",
    description="A whole project folder, ready to train: config.yaml, the labelled images and their tables.",
    holds=Holds.NAMES | Holds.UNUSED_NAMES | Holds.INSTANCE_NAMES | Holds.SKELETON | Holds.FRAMES,
    write=write_project,
    is_dataset=True,
    convention=Convention(orientation_tag="obeyed"),  # the copies are upright
    note_prefix="DeepLabCut",
)
PREDICTIONS = Format(
    key="deeplabcut-predictions",
    title="DeepLabCut predictions",
    suffix=".csv",
    description="A row for every frame of a video, with x, y and likelihood. For SimBA, B-SOiD and others.",
    holds=Holds.NAMED_COLUMNS | Holds.CONFIDENCE | Holds.FRAMES | Holds.TRACKS,
    write=write_predictions,
    note_prefix="DeepLabCut",
    file_for_each="video",
)
