"""The pair that stands in for a single image while links are shown."""

from gui_support import settle
from homolog.project import Pair, Project
from placing_support import draw_kite, labelled


def test_the_next_project_opens_on_its_pair(qtbot, window, tmp_path):
    kites = [labelled(tmp_path / f"{seed}.png", *draw_kite(seed)) for seed in range(4)]
    first, second = (
        Project({a.key: a, b.key: b}, pairs=(Pair(a.key, b.key),), workflow="pairs")
        for a, b in (kites[:2], kites[2:])
    )
    document = window.workspace.document
    document.open(first)
    document.show((kites[0].key,))
    document.go_to_step("Train")
    assert len(document.view) == 2
    document.open(second)
    settle(qtbot, window)
    assert document.view == (kites[2].key, kites[3].key)
