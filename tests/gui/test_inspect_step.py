from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui_support import click_image, click_step, hover_image, settle
from homolog.model import untrained_model
from homolog.project import InstanceKey, edits
from homolog.training.unseen import fingerprint
from homolog_gui.panels.inspect.patches import PatchView, cut_patch
from homolog_gui.widgets.canvas import CanvasPicture
from step_support import cell_centre, click, click_cell, few_leaves, open_step, painted, pick, relabelled


@pytest.fixture
def project(leaves):
    """The second test leaf has its apex and base swapped."""
    project = few_leaves(leaves)
    key = project.pairs[0].b
    pairs = (*project.pairs, replace(project.pairs[0], b=project.pairs[1].a))
    return edits.reassign(replace(project, pairs=pairs[::-1]), key, "apex", "base")


@pytest.fixture
def panel(qtbot, window, project, leaf_model):
    return open_step(qtbot, window, project, "Inspect", leaf_model).matching


@pytest.fixture
def document(window):
    return window.workspace.document


def keys(table):
    return [row.key for row in table.rows]


def test_the_worst_pair_comes_first_until_it_is_mended(qtbot, window, panel, project, document):
    assert keys(panel.pairs) == [project.pairs[-1], project.pairs[0]]
    click_cell(panel.pairs, 0)
    settle(qtbot, window)
    assert {row.key for row in panel.links.table.rows if row.warns} == {"apex", "base"}
    assert panel.summary.text() == "9 of 11 links right"
    untouched = next(score for score in panel.scoreboard.scores if score.pair == project.pairs[0])
    document.apply("Swap", edits.reassign(project, project.pairs[-1].b, "apex", "base"))
    settle(qtbot, window)
    assert panel.summary.text() == "11 of 11 links right" and untouched in panel.scoreboard.scores
    pick(panel.scope, "all")
    settle(qtbot, window)
    assert set(keys(panel.pairs)) == set(project.pairs)


def test_pairs_that_taught_the_model_are_listed_but_not_scored(qtbot, window, project, leaf_model):
    taught = {fingerprint(key) for pair in project.pairs if pair.split == "train" for key in (pair.a, pair.b)}
    model = replace(leaf_model, report={**leaf_model.report, "train": 100, "unseen": {"taught": [*taught]}})
    panel = open_step(qtbot, window, project, "Inspect", model).matching
    pick(panel.scope, "all")
    settle(qtbot, window)
    assert "on 2 test pairs. The model learned from 3 pairs here" in panel.total.text()
    assert all((row.values[2] is None) == (row.key.split == "train") for row in panel.pairs.rows)


def test_a_confusion_cell_opens_its_cases(qtbot, window, panel, project, document):
    panel.bottom.setCurrentWidget(panel.keypoints)
    assert set(keys(panel.keypoints.accuracy)[:2]) == {"apex", "base"}
    names = panel.keypoints.matrix.counts.names
    click_cell(panel.keypoints.matrix, names.index("apex"), names.index("base"))
    assert keys(panel.keypoints.cases) == [(project.pairs[-1], "apex")]
    assert (document.pair, document.keypoint) == (project.pairs[-1], "apex")
    click_cell(panel.keypoints.accuracy, keys(panel.keypoints.accuracy).index("base"))
    assert document.keypoint == "base"


def test_the_table_and_the_canvas_follow_each_other(window, panel, document):
    table, canvas, leaf = panel.links.table, window.workspace.canvas, document.instance
    click_cell(table, keys(table).index("apex"))
    assert canvas.selection == (0, "apex")
    click_image(window, 1, *document.project.instances[document.view[1]].labels["stalk end"][:2])
    assert table.rows[table.currentIndex().row()].key == "stalk end"

    hover_image(window, 0, *leaf.labels["left tip"][:2])
    patches = panel.links.patches
    assert [patch.name for patch in patches.ends] == ["left tip", "left tip"]
    chances = document.prediction.matches.probabilities[list(leaf.labels).index("left tip")]
    ranked = np.array(list(document.prediction.b.labels))[np.argsort(-chances, kind="stable")]
    assert [patch.name for patch in patches.runners_up] == list(canvas.candidates) == ranked[1:4].tolist()
    QTest.mouseMove(table.viewport(), cell_centre(table, keys(table).index("base")))
    assert canvas.hovered_link == patches.ends[0].name == "base"


def test_a_heading_sorts_the_links_and_keeps_the_selection(panel, document):
    table = panel.links.table
    document.select("apex", 0)
    table.horizontalHeader().setSortIndicator(3, Qt.SortOrder.AscendingOrder)
    confidences = [row.values[3] for row in table.rows]
    assert confidences == sorted(100 * document.prediction.matches.confidence)
    assert table.rows[table.currentIndex().row()].key == "apex"


def test_the_slider_thins_the_links_in_this_step_only(qtbot, window, project, document):
    panel = open_step(qtbot, window, project, "Inspect", untrained_model()).matching
    sure, canvas = document.prediction.matches.confidence, window.workspace.canvas
    percent = int(100 * sure.min()) + 1
    panel.threshold.setValue(percent)
    assert len(panel.links.table.rows) == (sure >= percent / 100).sum() < len(sure)
    assert canvas.threshold == percent / 100
    click_step(window, "Train")
    assert canvas.threshold == 0


def test_the_score_is_plotted_against_rotation(qtbot, panel, document):
    curve, found = panel.links.rotation.lines
    assert np.array_equal(np.array(curve.points)[:, 1], document.prediction.matches.angle_scores)
    assert found.points[0][0] == document.prediction.matches.rotation
    assert painted(qtbot, panel.links.rotation, curve.colour) > 50


def test_a_patch_is_centred_on_its_point_and_turned(qtbot):
    pixels = np.zeros((60, 90, 3), np.uint8)
    pixels[18:23, 78:83] = 255, 0, 0  # 10 pixels to the right of the point
    view = PatchView()
    qtbot.addWidget(view)
    view.resize(250, 400)
    view.show_patches(
        [cut_patch(CanvasPicture(pixels), (70, 20), np.array([[0, -1], [1, 0]]) / 20, "", "")], []
    )
    image, top = view.grab().toImage(), view.fontMetrics().height() + 4
    assert image.pixelColor(60, top + 90).name() == "#ff0000"
    assert image.pixelColor(90, top + 60).name() == "#000000"


def test_own_links_are_listed_and_overlaid_without_a_model(qtbot, window, project, document):
    panel = open_step(qtbot, window, project, "Inspect").matching
    assert keys(panel.links.table) == project.links(project.pairs[0]) and not panel.threshold.isVisible()
    click(panel.overlay.modes.buttons[2])
    settle(qtbot, window)
    assert window.workspace.canvas.overlay is not None
    document.apply("Clear", relabelled(project, document.view[1], {}))
    assert window.workspace.canvas.overlay is None
    assert "Link at least two points" in panel.overlay.modes.buttons[2].toolTip()


def test_predicted_links_become_labels_in_one_step(qtbot, window, leaves, leaf_model, document):
    project = few_leaves(leaves)
    pair = project.pairs[0]
    true = project.instances[pair.b].labels
    project = relabelled(project, pair.b, {f"p{n}": point for n, point in enumerate(true.values())})
    panel = open_step(qtbot, window, project, "Inspect", leaf_model).matching
    click(panel.keep_button)
    kept = document.project.instances[pair.b].labels
    assert [kept[name] for name in leaves.links(pair)] == [true[name] for name in leaves.links(pair)]
    document.undo()
    assert document.project == project


def test_a_missing_image_spoils_only_its_own_pairs(qtbot, window, project, leaf_model, tmp_path):
    gone = InstanceKey(str(tmp_path / "gone.png"))
    instances = {**project.instances, gone: replace(project.instances[project.pairs[0].a], key=gone)}
    project = replace(project, instances=instances, pairs=(replace(project.pairs[0], b=gone), *project.pairs))
    panel = open_step(qtbot, window, project, "Inspect", leaf_model).matching
    assert "on 2 test pairs" in panel.total.text() and "1 image could not be read" in panel.total.text()


def test_scores_outlast_a_visit_to_another_step_but_not_their_image(qtbot, window, panel, project, document):
    scores = set(panel.scoreboard.scores)
    click_step(window, "Label")
    click_step(window, "Inspect")
    assert len(panel.pairs.rows) == len(scores)
    settle(qtbot, window)
    assert set(panel.scoreboard.scores) == scores
    gone = project.pairs[-1].b
    document.apply("Remove", edits.remove_instances(project, [gone]))
    assert project.pairs[-1] not in keys(panel.pairs)
    settle(qtbot, window)
    assert keys(panel.pairs) == [project.pairs[0]]
