from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui_support import click_step, settle
from homolog.compare import Comparison, Entry, Figure
from homolog.model import load_model
from homolog.model.file import to_bytes
from homolog.project import Instance, Keypoint, Project, Run, Scale, edits
from homolog.reports.charts import BLUE
from homolog.settings import Settings
from homolog.training import make_run, train_steps
from homolog.training.placing_report import length_text
from homolog_gui.panels.train.losses.ranking import Ranking
from step_support import click, click_cell, click_chart, few_leaves, open_step, painted, pick

VERSION_1 = Path(__file__).parents[1] / "engine" / "models-version-1" / "krr.npz"


@pytest.fixture(scope="module")
def specimens(leaves):
    """Four labelled leaves and a bare one, with a scale and no pairs."""
    instances = dict(list(leaves.instances.items())[:4])
    bare = list(leaves.instances)[-1]
    instances[bare] = Instance(bare)
    return Project(instances, names=leaves.names, scales={key.image: Scale(0.1, "mm") for key in instances})


@pytest.fixture(scope="module")
def records(specimens):
    return list(train_steps(specimens, Settings()))


@pytest.fixture
def panel(qtbot, window, specimens, records, monkeypatch):
    """The Train step after a click on Train, which plays the one real run again."""
    monkeypatch.setattr("homolog.training.train_steps", lambda *_, **__: iter(records))
    panel = open_step(qtbot, window, specimens, "Train")
    assert panel.bottom is None and panel.summary.text() == "4 labelled images to learn from."
    click(panel.train_button)
    settle(qtbot, window)
    qtbot.waitUntil(
        lambda: panel.playhead.is_at_end and panel.curves.plots[0].extent() is not None, timeout=20_000
    )
    return panel


def click_step_of(plot, step):
    click_chart(plot, (step, plot.extent()[:, 1].mean()))


def texts(tiles):
    return [value.text() for value in tiles.values]


def test_placing_is_learned_first_and_shown_in_the_scales_unit(qtbot, panel, records):
    assert next(each for each in records if each.model).report.matching is None
    assert all(each.model.report["unseen"]["taught"] for each in records if each.model)  # even if stopped
    report, plot = records[-1].report.placing, panel.curves.plots[0]
    assert panel.result.verdict.text().startswith(f"Expect about {length_text(report.median_px / 10, 'mm')};")
    assert plot.title == "Held-out error (mm)" and painted(qtbot, plot, plot.lines[0].colour) > 50
    assert plot.lines[0].points[-1][1] == pytest.approx(report.mean, abs=1e-3)
    assert "Latent SSVM" in [name for name, _, _ in plot.phases] and panel.curves.plots[4].lines
    assert panel.form.loss.choice.currentText() == f"Automatic ({report.loss})"
    click(panel.curves.pages.buttons[1])
    assert panel.curves.weights.isVisible() and dict(panel.curves.weights.weights) == dict(report.weights)


def test_a_click_on_a_curve_shows_that_steps_points_or_links(qtbot, window, panel, records, trainer):
    last, plot, document = records[-1], panel.curves.plots[0], window.workspace.document
    assert window.steps.centre is panel.watch
    click_step_of(plot, 0)
    shown = panel.watch.close_ups.close_ups
    held_out = last.placing_steps[0].held_out
    assert all(
        np.array_equal(each.placed, held_out.points[0, held_out.names.index(each.key)]) for each in shown
    )
    QTest.keyClick(plot, Qt.Key.Key_Right)
    assert (
        last.placing_steps[1].phase in panel.watch.heading.text() and panel.watch.close_ups.close_ups[0].heat
    )

    click(panel.switch.buttons[1])
    settle(qtbot, window)
    qtbot.waitUntil(lambda: plot.isVisible() and plot.extent() is not None)
    assert window.steps.centre is window.workspace.canvas and document.prediction.model is trainer.model
    assert panel.result.verdict.text() == last.report.matching.verdict
    click_step_of(plot, 0)
    settle(qtbot, window)
    assert document.prediction.model.matcher is last.matching_steps[0].matcher and trainer.model is last.model
    click_step(window, "Inspect")
    settle(qtbot, window)
    assert document.prediction.model is trainer.model


def test_inspect_gives_the_cards_figures_and_leads_to_a_wrong_label(qtbot, window, panel, specimens):
    click_step(window, "Inspect")
    settle(qtbot, window)
    view, document = window.steps.panel("Inspect").placing, window.workspace.document
    assert texts(view.tiles) == texts(panel.result.tiles) and len(view.images.rows) == 4
    best = view.images.rows[-1].key
    x, y, *_ = specimens.instances[best].labels["base"]
    document.apply("Slip", edits.set_label(document.project, best, "base", Keypoint(x + 4000, y)))
    settle(qtbot, window)
    assert (view.images.rows[0].key, view.bottom.table.rows[0].key) == (best, "base")
    close_ups = view.bottom.close_ups
    QTest.mouseClick(close_ups, Qt.MouseButton.LeftButton, pos=close_ups.squares()[0].center().toPoint())
    settle(qtbot, window)
    assert (document.view, document.keypoint) == ((best,), "base")
    assert "without seeing" in window.assembly.placement.layer.found.caption

    scatter = view.bottom.scatter.scatter
    click_chart(view.bottom.scatter, scatter.mean[scatter.names.index("stalk end")])
    assert {each.key[1] for each in close_ups.close_ups} == {"stalk end"} == {view.bottom.table.selected}
    click_cell(view.images, 1)
    assert document.view == (view.images.rows[1].key,)


def test_without_a_model_inspect_offers_to_train_and_shows_no_empty_tables(
    qtbot, window, specimens, records, monkeypatch
):
    monkeypatch.setattr("homolog.training.train_steps", lambda *_, **__: iter(records))
    inspect = open_step(qtbot, window, specimens, "Inspect")
    assert inspect.bottom is None and not inspect.placing.isVisible()
    click(inspect.train_button)
    settle(qtbot, window)
    assert window.workspace.document.step == "Train" and window.workspace.trainer.model is records[-1].model


def test_the_switch_gives_a_pair_back_on_the_way_out(qtbot, window, leaves):
    panel, document = open_step(qtbot, window, few_leaves(leaves), "Train"), window.workspace.document
    click(panel.switch.buttons[0])
    assert len(document.view) == 1 and panel.form.settings().place
    click_step(window, "Label")
    assert len(document.view) == 2


def test_a_lambda_set_by_hand_reaches_the_settings(qtbot, window, specimens):
    form = open_step(qtbot, window, specimens, "Train").form
    click(form.advanced.header)
    pick(form.regularisation, "by hand")
    QTest.keyClick(form.lambda_value.slider, Qt.Key.Key_PageUp)
    assert form.lambda_value.isVisible() and form.settings().regularisation == 0.1
    form.set_settings(Settings("krr", "cauchy", regularisation=0.0123))
    assert form.settings() == Settings("krr", form.loss.loss(), regularisation=0.0123) and form.loss.loss()


def test_a_run_of_version_1_still_shows(qtbot, window, specimens, records):
    model = load_model(VERSION_1)
    old = Run(
        "1",
        "1. Old",
        "",
        model.settings.to_json(),
        {"test": [(0, 70), (1, 99)]},
        model.report,
        "",
        to_bytes(model),
    )
    runs = (make_run(specimens, records[-1], "2. New"), old)
    panel = open_step(qtbot, window, replace(specimens, runs=runs), "Train")
    window.workspace.trainer.set_model(model, old)
    assert "did not measure" in panel.result.verdict.text()
    click(panel.switch.buttons[1])
    assert panel.result.verdict.text() == model.report["verdict"]
    assert panel.curves.plots[0].lines[0].points == old.curves["test"]


@pytest.mark.parametrize(
    ("pck", "winner", "heading"), [(90, "Cauchy", "PCK: higher"), (100, "Squared", "Median error: lower")]
)
def test_compare_plots_the_measure_that_decides(qtbot, pck, winner, heading):
    state = Comparison("placing")
    for loss, accuracy, error in (("squared", pck, 1.0), ("cauchy", 100, 2.0)):
        state = state.including(
            Entry(Settings(loss=loss), Figure(accuracy), Figure(error, (error - 0.1, error + 0.1)))
        )
    table = Ranking("placing")
    qtbot.addWidget(table)
    table.resize(760, 200)
    table.show()
    table.show_ranking(state)
    table.chart.settle()
    assert table.rows[0].values[1] == winner and table.model().headerData(
        4, Qt.Orientation.Horizontal
    ).startswith(heading)
    image, left = table.grab().toImage(), table.columnViewportPosition(4)
    best, other = (
        np.mean(
            [
                x
                for x in range(left, image.width())
                if image.pixelColor(x, table.viewport().y() + table.rowViewportPosition(row) + 11).name()
                == BLUE
            ]
        )
        for row in (0, 1)
    )
    assert (best > other) == ("higher" in heading)
