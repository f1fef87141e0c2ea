"""Long names and paths never push a control or a message out of sight."""

from gui_support import click_step, settle
from homolog.project import edits
from homolog.project.relinking import relink
from step_support import click, few_leaves, open_step

LONG = "Specimen_2024_collected_at_the_northern_site" + "x" * 120


def fits(panel):
    return panel.width() <= panel.parentWidget().width()


def test_a_long_name_widens_no_panel(qtbot, window, leaves, tmp_path):
    project = few_leaves(leaves)
    project = relink(project, {project.pairs[-1].b.image: str(tmp_path / f"{LONG}.jpg")})
    project = edits.move_name(edits.add_names(project, [LONG]), LONG, 0)
    width = window.width()
    panel = open_step(qtbot, window, project, "Train")
    click(panel.train_button)
    settle(qtbot, window)
    assert LONG in panel.result.skipped.text() and fits(panel)
    assert LONG in window.banners.text("missing")
    for step in ("Pairs", "Label", "Inspect", "Export"):
        click_step(window, step)
        settle(qtbot, window)
        assert fits(window.steps.panel(step)) and window.width() == width


def test_a_message_stays_in_sight_when_the_canvas_shrinks(qtbot, sample_window):
    workspace = sample_window.workspace
    workspace.document.notify(f"Saved {LONG}")
    click_step(sample_window, "Train")
    settle(qtbot, sample_window)
    assert workspace.canvas.rect().contains(sample_window.toast.geometry())
