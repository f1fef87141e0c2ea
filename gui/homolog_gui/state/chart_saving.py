"""Saving a chart from its menu."""

import re
from functools import partial

from PySide6.QtWidgets import QWidget

from homolog.formats.spreadsheet import write_csv
from homolog_gui.state.outputs import RESULT, one_step, save, save_at_once
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.charts import ChartView
from homolog_gui.widgets.charts.controls import FILES


def offer_chart_saving(workspace: Workspace, *holders: QWidget) -> None:
    """Answer the menus of all the charts inside these widgets."""
    for holder in holders:
        for chart in holder.findChildren(ChartView):
            chart.save_requested.connect(partial(_save, workspace))


def _save(workspace: Workspace, chart: ChartView, suffix: str) -> None:
    name = "-".join(re.findall(r"\w+", chart.accessibleName().lower())) + suffix
    rows = chart.rows() if suffix == ".csv" else None  # now, as a run may go on behind the dialog
    if not (path := workspace.ask_save_path("Save the chart", name, f"{FILES[suffix]} (*{suffix})")):
        return
    if rows is None:
        save_at_once(workspace, path, chart.save)
    else:
        save(workspace, path, one_step(write_csv, path, rows), RESULT)
