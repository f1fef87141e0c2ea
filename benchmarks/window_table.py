"""The scene of benchmarks/window.py for the specimen table."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from benchmarks.common import seconds
from benchmarks.window_timing import Rows, frame_rate, load, ms, pause_row, rest, until
from benchmarks.window_views import suggested_leaves
from homolog.formats.project_file import save_project
from homolog.formats.spreadsheet import write_csv
from homolog.project.specimen_filter import SpecimenFilter
from homolog_gui.shell.main_window import MainWindow

SPECIMENS, COLUMNS = 2000, 8


def _plain_table(rows: list[list[str]], window: MainWindow) -> QTableWidget:
    plain = QTableWidget(len(rows), len(rows[0]))
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            plain.setItem(number, column, QTableWidgetItem(text))
    plain.resize(window.steps.centre.size())
    plain.show()
    return plain


def table(window: MainWindow, folder: Path) -> Rows:
    save_project(suggested_leaves(folder, SPECIMENS), folder / "table.homolog")
    load(window, folder / "table.homolog")
    document, sheet = window.workspace.document, window.assembly.specimens_panel.sheet
    rows = [
        [key.title, f"S{n}", *(f"value {n % (2 + 3 * column)}" for column in range(COLUMNS))]
        for n, key in enumerate(document.project.instances)
    ]
    write_csv(folder / "facts.csv", [["image", "ID", *(f"column {n}" for n in range(COLUMNS))], *rows])
    document.show_tab("Table")
    rest(window)
    grid, cells, turns = sheet.grid, sheet.grid.cells, count()
    filling = until(
        lambda: document.project.table_columns, partial(sheet.table_actions.read_file, folder / "facts.csv")
    )
    title = f"Specimen table, {SPECIMENS:,} rows of {COLUMNS} columns:"
    yield pause_row(f"filling a table of {SPECIMENS:,} specimens from a file", filling)
    rest(window)

    def timed(action: Callable[[], object]) -> str:
        return ms(seconds(lambda: (action(), window.repaint()), 5))

    def narrow() -> None:
        wanted = SpecimenFilter().wanting(cells.fields[2], frozenset([f"value {next(turns) % 2}"]))
        window.workspace.navigator.set_filter(wanted)

    yield f"{title} editing a cell", timed(lambda: cells.setData(cells.index(0, 3), next(turns))), ""
    yield (
        f"{title} sorting",
        timed(lambda: grid.sortByColumn(next(turns) % 2, grid.horizontalHeader().sortIndicatorOrder())),
        "",
    )
    yield f"{title} selecting all", timed(lambda: (grid.clearSelection(), grid.selectAll())), ""
    yield f"{title} filtering", timed(narrow), ""
    ours = frame_rate(lambda n: grid.verticalScrollBar().setValue(3 * n))
    plain = _plain_table(rows, window)
    theirs = frame_rate(lambda n: plain.verticalScrollBar().setValue(3 * n))
    plain.close()
    yield f"{title} scrolling", ours, f"Qt's own table of items: {theirs}"
