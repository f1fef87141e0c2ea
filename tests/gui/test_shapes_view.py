"""The Shapes view of Inspect."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

import homolog
from gui_support import choose, click_step, settle
from homolog.project import edits
from homolog.project.specimen_table import TableField, with_cells
from homolog_gui.widgets import theme
from step_support import click, click_cell, click_chart


@pytest.fixture
def panel(qtbot, window, leaves):
    window.workspace.document.open(replace(leaves, pairs=()))
    click_step(window, "Inspect")
    tabs = window.steps.tabs
    qtbot.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(1).center())
    settle(qtbot, window)
    window.grab()
    return window.steps.panel("Inspect")


def test_specimens_are_ranked_and_a_dot_opens_its_own(qtbot, window, panel):
    document, plot = window.workspace.document, panel.centre.components
    analysis = homolog.analyse_shapes(document.project)
    assert [row.values[1] for row in panel.table.rows] == sorted(analysis.distances, reverse=True)
    row = int(analysis.scores[:, 0].argmax())
    assert plot.dots[:, 0, 0].argmax() == row
    click_chart(plot, plot.dots[row, 0])
    settle(qtbot, window)
    assert document.view == (analysis.specimens[row],)
    assert panel.centre.specimen.panes[0].picture is window.workspace.canvas.panes[0].picture is not None
    panel.centre.edit.click()
    assert document.step == "Label"


def test_the_view_follows_the_labels_and_says_when_they_are_too_few(qtbot, window, panel):
    document = window.workspace.document
    document.apply("Remove", edits.remove_instances(document.project, list(document.project.instances)[2:]))
    settle(qtbot, window)
    assert "three labelled specimens" in panel.centre.notice.text()
    assert not panel.export.isEnabled()
    document.undo()
    settle(qtbot, window)
    assert panel.centre.components.isVisible()


def test_the_specimen_table_colours_the_dots_and_joins_the_scores(
    qtbot, window, panel, tmp_path, monkeypatch
):
    document, keys, plot = window.workspace.document, panel.analysis.specimens, panel.centre.components
    cells = [(key, TableField("column", "sex"), sex) for key, sex in zip(keys, "fmfm", strict=False)]
    document.apply("Fill", with_cells(document.project, cells))
    assert [text for text, _ in plot.colouring.key] == ["f (2)", "m (2)", f"unknown ({len(keys) - 4})"]
    assert plot.colouring.colours[:4] == [*theme.SERIES[:2]] * 2
    monkeypatch.setattr(type(window.workspace), "ask_save_path", lambda _, __, name, ___: tmp_path / name)
    choose(panel.export.menu(), "Sizes")
    settle(qtbot, window)
    rows = [line.split(",") for line in (tmp_path / "shapes.csv").read_text().splitlines()]
    assert [row[3] for row in rows[:6]] == ["sex", "f", "m", "f", "m", ""]
    document.undo()
    assert panel.colour.value() == "folder"


def test_an_outlier_is_excluded_where_it_is_seen(qtbot, window, panel):
    keys = panel.analysis.specimens
    click_cell(panel.table, 0)
    worst = window.workspace.document.view[0]
    click(panel.centre.exclude)
    settle(qtbot, window)
    assert set(keys) - set(panel.analysis.specimens) == {worst} and worst.title in panel.notes.text()


def test_sizes_colour_the_dots_from_dark_to_light(panel):
    panel.colour.set_value("size")
    panel.colour.activated.emit(panel.colour.currentIndex())
    greens = [QColor(each).green() for each in panel.centre.components.colouring.colours]
    rising = [greens[row] for row in panel.analysis.centroid_sizes.argsort()]
    assert rising == sorted(rising)
    assert rising[0] < rising[-1]


def test_every_export_writes_its_file(qtbot, window, panel, tmp_path, monkeypatch):
    monkeypatch.setattr(type(window.workspace), "ask_save_path", lambda _, __, name, ___: tmp_path / name)
    for entry in ("Sizes", "Aligned", "Plot", "Procrustes"):
        choose(panel.export.menu(), entry)
    settle(qtbot, window)
    for name in ("shapes.csv", "aligned.csv"):
        assert len((tmp_path / name).read_text().splitlines()) == len(panel.analysis.specimens) + 1
    assert not any(QImage(str(tmp_path / name)).allGray() for name in ("components.png", "scatter.png"))
    panel.centre.components.save(tmp_path / "plot.svg")
    assert f"PC1 ({panel.analysis.explained[0]:.1%})" in (tmp_path / "plot.svg").read_text()
