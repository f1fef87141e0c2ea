"""What every chart can do, through real events."""

import csv
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import SIGNAL, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollArea

from gui_support import choose, settle, take_dialogs
from homolog.compare import Comparison, Entry, Figure
from homolog.reports.charts import BLUE, ORANGE
from homolog.settings import Settings
from homolog.structured.losses import LOSSES
from homolog_gui.panels.train.losses.ranking import Ranking
from homolog_gui.panels.train.weights import WeightBars
from homolog_gui.panels.video.time_plot import TimePlot, TrackPath
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.charts import ChartView, Line, Plot
from step_support import click_chart, painted

Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier
RED, NAME = "#d01010", "=<b>wing</b> & co"
POINTS = [(0, 100.0), (1, 10.0), (2, 1.0), (3, 40.0), (4, 20.0)]


def new_plot():
    plot = Plot("Error", "step")
    plot.set_lines([Line(NAME, POINTS, RED)])
    plot.set_phases([("First", 0, 1), ("Second", 2, 4)], named=True)
    plot.resize(400, 300)
    return plot


@pytest.fixture
def plot(qtbot):
    qtbot.addWidget(plot := new_plot())
    plot.show()
    plot.settle()
    return plot


def picture(chart):
    chart.settle()
    return chart.viewport().grab().toImage()


def at(chart, point):
    return QPointF(*chart.to_screen(point))


def move(chart, position, held=Button.NoButton):
    event = QMouseEvent(QEvent.Type.MouseMove, position, position, Button.NoButton, held, Modifier.NoModifier)
    QApplication.sendEvent(chart.viewport(), event)


def drag(chart, start, end):
    QTest.mousePress(chart.viewport(), Button.LeftButton, pos=start.toPoint())
    for share in (0.5, 1):
        move(chart, start + (end - start) * share, Button.LeftButton)
    QTest.mouseRelease(chart.viewport(), Button.LeftButton, pos=end.toPoint())
    chart.settle()


def wheel(chart, position, notches, modifier=Modifier.NoModifier):
    """Returns whether the chart took it. Qt hands on to the parent what it does not."""
    turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(position, position, QPoint(), turn, Button.NoButton, modifier, phase, False)
    QApplication.sendEvent(chart.viewport(), event)
    chart.settle()
    return event.isAccepted()


def test_a_curve_paints_pixels_where_its_points_are(qtbot, plot):
    plot.set_lines([Line("", POINTS, RED, dots=False)])
    plot.set_phases((), named=False)
    before = plot.viewport().grab().toImage()
    qtbot.waitUntil(lambda: plot.viewport().grab().toImage() != before)  # it redraws by itself
    image = plot.viewport().grab().toImage()
    between = at(plot, (3.5, 30)).toPoint()
    assert RED in {image.pixelColor(between + QPoint(0, dy)).name() for dy in (-1, 0, 1)}
    assert image.pixelColor(at(plot, (3.5, 70)).toPoint()).name() != RED and painted(qtbot, plot, RED) > 200


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(plot):
    whole, spot = plot.visible_range(), at(plot, (3, 40))
    wheel(plot, spot, 3)
    assert np.ptp(plot.visible_range(), axis=0) == pytest.approx(np.ptp(whole, axis=0) / 1.25**3)
    assert plot.to_screen((3, 40)) == pytest.approx(spot.toTuple(), abs=4)  # the ticks may be narrower
    start = QPointF(200, 150)
    grabbed = plot.to_data(start)
    drag(plot, start, start + QPointF(40, -30))
    assert plot.to_screen(grabbed) == pytest.approx((240, 120), abs=4)


@pytest.mark.parametrize("way", ["button", "double click", "menu", "wheel"])
def test_there_are_four_ways_back_to_the_whole(plot, way):
    whole = plot.visible_range()
    assert not plot.controls.reset.isVisible()
    choose(plot.controls.menu, "Zoom in")
    plot.settle()
    assert plot.controls.reset.isVisible() and plot.visible_range() != pytest.approx(whole)
    if way == "button":
        QTest.mouseClick(plot.controls.reset, Button.LeftButton)
    elif way == "double click":
        QTest.mouseDClick(plot.viewport(), Button.LeftButton)
    elif way == "menu":
        choose(plot.controls.menu, "Show all")
    else:
        wheel(plot, plot.area.center(), -9)
    plot.settle()
    assert plot.visible_range() == pytest.approx(whole) and not plot.controls.reset.isVisible()


def test_a_live_chart_keeps_the_zoom_and_its_items(plot):
    wheel(plot, at(plot, (3, 40)), 2)
    seen, items = plot.visible_range(), set(plot.scene().items())
    plot.may_be_log = True
    plot.set_lines([Line(NAME, [*POINTS, (5, 900.0)], RED)])
    plot.settle()
    assert plot.visible_range() == pytest.approx(seen) and set(plot.scene().items()) == items
    QTest.mouseClick(plot.controls.reset, Button.LeftButton)
    assert plot.area.contains(at(plot, (5, np.log10(900) if plot.is_log else 900)))


def test_a_click_or_a_drag_picks_a_step_but_a_pan_does_not(plot):
    picked = []
    plot.picked.connect(picked.append)
    plot.set_steps(5, None)
    drag(plot, at(plot, (0, 50)), at(plot, (2, 50)))
    assert picked == [1, 2] and plot.zoom is None
    wheel(plot, at(plot, (3, 40)), 2)
    drag(plot, at(plot, (3, 40)), at(plot, (2.5, 40)))
    click_chart(plot, (3.2, 40))
    assert picked == [1, 2, 3]


def test_the_wheel_scrolls_a_side_panel_unless_ctrl_is_held(qtbot):
    plot, panel = new_plot(), QScrollArea(widgetResizable=True)
    qtbot.addWidget(panel)
    plot.setMinimumHeight(600)
    panel.setWidget(parts.holder(parts.column(plot)))
    panel.resize(300, 200)
    panel.show()
    assert not wheel(plot, QPointF(150, 100), 1) and plot.zoom is None
    assert wheel(plot, QPointF(150, 100), 1, Modifier.ControlModifier) and plot.zoom is not None


def test_the_pointer_shows_the_values_as_plain_text(plot):
    move(plot, at(plot, (2.8, 70)))
    values = plot.controls.values
    assert values.isVisible() and values.text() == f"step 3, Second\n{NAME}: 40"
    assert values.textFormat() == Qt.TextFormat.PlainText and plot.rect().contains(values.geometry())
    move(plot, QPointF(2, 2))
    assert not values.isVisible()


def test_a_logarithmic_axis_spaces_powers_evenly_and_needs_positive_values(plot):
    choose(plot.controls.menu, "Logarithmic")
    image = picture(plot)
    heights = [
        np.mean([y for y in range(45, 290) if image.pixelColor(round(at(plot, (x, 0)).x()), y).name() == RED])
        for x in range(3)
    ]
    assert heights[1] == pytest.approx((heights[0] + heights[2]) / 2, abs=2)
    assert {"1", "10", "100"} <= {text for _, text in plot.y_axis.ticks}
    plot.set_lines([Line(NAME, [*POINTS, (5, 0.0)], RED)])
    plot.controls.menu.aboutToShow.emit()
    assert not any("Logarithmic" in action.text() for action in plot.controls.menu.actions())


@pytest.mark.parametrize("level", [0.0, 100.0])
def test_a_flat_curve_has_no_impossible_tick(plot, level):
    plot.set_lines([Line("Test", [(0, level), (1, level)], RED)])
    plot.settle()
    values = [value for value, _ in plot.y_axis.ticks]
    assert level in values and 0 <= min(values) < max(values) <= 100


def test_the_menu_saves_three_files_on_white(qtbot, window, tmp_path, monkeypatch, request):
    folder = tmp_path
    monkeypatch.setattr(type(window.workspace), "ask_save_path", lambda _, __, name, *___: folder / name)
    qtbot.addWidget(holder := parts.holder(parts.column(plot := new_plot())))
    offer_chart_saving(window.workspace, holder)
    holder.show()
    request.addfinalizer(lambda: theme.apply("light"))
    theme.apply("dark")
    before = picture(plot)
    for kind in ("PNG", "SVG", "CSV"):
        choose(plot.controls.menu, f"Save as {kind}")
    settle(qtbot, window)
    assert picture(plot) == before and plot.colours is theme.DARK

    image = QImage(str(folder / "error.png")).convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(-1, 4)
    assert (pixels[0] == 255).all() and (pixels == QColor(RED).getRgb()).all(axis=1).sum() > 2000
    drawing = list(ElementTree.parse(folder / "error.svg").iter())
    assert {"Error", NAME, "Second", "step", "100"} <= {(each.text or "").strip() for each in drawing}
    assert any(each.get("stroke") == RED for each in drawing)
    assert not any(each.tag.endswith("image") for each in drawing)
    header, *rows = csv.reader((folder / "error.csv").read_text().splitlines())
    assert header == ["step", "phase", f"Error: {NAME}"] and rows[1:3] == [
        ["1", "First", "10"],
        ["2", "Second", "1"],
    ]

    folder = tmp_path / "missing"
    choose(plot.controls.menu, "Save as PNG")
    settle(qtbot, window)
    assert "error.png" in take_dialogs(window)[0]


def test_a_weight_is_read_at_its_bar_and_the_table_has_those_that_do_not_fit(qtbot):
    qtbot.addWidget(bars := WeightBars())
    bars.resize(300, 120)
    bars.show()
    bars.show_weights([(f"w{n}", (-1) ** n * n) for n in range(30)], "Weights", "")
    image = picture(bars)
    for colour, text in ((ORANGE, "w29: −29"), (BLUE, "w28: 28")):
        move(bars, QPointF(150, next(y for y in range(120) if image.pixelColor(150, y).name() == colour)))
        assert bars.controls.values.text() == text
    assert len(list(bars.rows())) == 31


def test_the_rankings_bars_stay_beside_their_rows_as_it_scrolls(qtbot):
    state = Comparison("matching")
    for number, loss in enumerate(LOSSES):
        state = state.including(Entry(Settings(loss=loss), Figure(50.0 + number), Figure(1.0)))
    qtbot.addWidget(table := Ranking("matching"))
    table.resize(760, 160)
    table.show()
    table.show_ranking(state)
    table.scrollToBottom()
    last, chart = len(LOSSES) - 1, table.chart
    beside = table.viewport().y() + table.rowViewportPosition(last) + table.rowHeight(last) / 2 - chart.y()
    assert (
        chart.to_screen((50, last + 0.5))[1] == pytest.approx(beside, abs=1) and beside < chart.area.bottom()
    )
    click_chart(chart, (50, last + 0.5))
    assert table.selected.accuracy.value == 50 == list(chart.rows())[-1][2]


def test_a_spike_of_one_frame_shows_in_a_long_video_and_is_found_by_zooming(qtbot, window):
    path = np.full((50_000, 2), 100.0)
    path[30_001], path[:500] = 900, np.nan
    qtbot.addWidget(plot := TimePlot(window.assembly.frame_cursor, window.assembly.player, 0))
    plot.resize(300, 200)
    plot.show()
    path = np.c_[path, np.ones(len(path))]
    plot.show_paths({NAME: TrackPath(RED, path, path)}, 10)
    spike = at(plot, (30_011, 800)).toPoint()
    assert RED in {picture(plot).pixelColor(spike + QPoint(dx, 0)).name() for dx in range(-2, 3)}
    wheel(plot, at(plot, (30_011, 800)), 40)
    move(plot, at(plot, (30_011, 800)))
    assert plot.controls.values.text() == f"frame 30,011\n{NAME}: 900.0 px"
    assert "30,010" in dict(plot.x_axis.ticks).values() and list(plot.rows())[30_002] == (30_011, 900)


def test_every_chart_in_the_window_can_be_saved(window):
    built = window.assembly
    panels = built.train_panel, built.inspect_panel, built.shapes_panel.centre, built.paths_panel
    charts = [chart for panel in panels for chart in panel.findChildren(ChartView)]
    assert len(charts) == 14
    assert all(chart.receivers(SIGNAL("save_requested(PyObject,QString)")) == 1 for chart in charts)
    for panel in (*panels, built.shapes_panel):
        panel.setParent(window)  # which deletes them


def test_launch_does_not_import_pyqtgraph():
    code = "import sys, homolog_gui.shell.main_window; sys.exit('pyqtgraph' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
