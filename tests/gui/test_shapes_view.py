"""The Shapes view of Inspect."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

import homolog
from gui_support import choose, click_step, settle, take_dialogs
from homolog.project import edits
from homolog_gui.widgets import theme
from step_support import click_chart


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


def test_a_column_of_a_table_colours_the_dots(qtbot, window, panel, tmp_path, monkeypatch):
    table, titles = tmp_path / "groups.csv", [key.title for key in panel.analysis.specimens]
    monkeypatch.setattr(type(window.workspace), "ask_open_path", lambda *_: table)
    for text in ("image,sex\nother.png,f\n", f"image,sex\n{titles[0]},f\n{titles[1]},m\n"):
        table.write_text(text)
        panel.colour.set_value("table")
        panel.colour.activated.emit(panel.colour.currentIndex())
    assert "names none of the specimens" in take_dialogs(window)[0]
    plot = panel.centre.components
    assert [text for text, _ in plot.colouring.key] == ["f (1)", "m (1)", f"not listed ({len(titles) - 2})"]
    assert plot.colouring.colours[:2] == list(theme.SERIES[:2])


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
