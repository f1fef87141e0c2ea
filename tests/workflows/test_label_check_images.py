from math import dist

from PySide6.QtCore import Qt

from gui_support import click_step, settle
from homolog.project import Keypoint, Project, edits
from homolog.tasks.label_check import Finding
from homolog.tasks.label_check.disagreement import with_opinions


def test_a_slip_that_the_shape_hides_is_found_from_the_image_and_mended(qtbot, sample_window, leaves):
    labelled = [each for each in leaves.instances.values() if each.labels][:8]
    victim, name = labelled[2], "base"
    truth = victim.labels[name]
    project = Project({each.key: each for each in labelled}, names=leaves.names)
    document = sample_window.workspace.document
    document.open(edits.set_label(project, victim.key, name, Keypoint(truth.x + 9, truth.y - 8)))
    click_step(sample_window, "Label")
    assistant = sample_window.assembly.assistant
    assistant.check.trigger()
    settle(qtbot, sample_window)
    checker = assistant.checker
    assert "8 instances that it had not seen" in checker.summary.text()
    listed = [(each.key, each.names) for each in checker.list.findings[:4]]
    row = checker.list.visualRect(checker.list.index(listed.index((victim.key, (name,)))))
    qtbot.mouseClick(checker.list.viewport(), Qt.MouseButton.LeftButton, pos=row.center())
    qtbot.mouseClick(checker.shift, Qt.MouseButton.LeftButton)
    assert dist(document.project.instances[victim.key].labels[name][:2], truth[:2]) < 3
    assert not checker.shift.isEnabled()


def test_the_image_acquits_an_unusual_shape_and_an_unsure_model_accuses_nobody(leaves):
    labelled = [each for each in leaves.instances.values() if each.labels]
    opinions = {
        each.key: {name: Keypoint(at.x + 1, at.y, error=1.0) for name, at in each.labels.items()}
        for each in labelled
    }
    unusual, unsure, wrong = (each.key for each in labelled[:3])
    for key, error in ((unsure, 20.0), (wrong, 1.0)):
        opinions[key]["base"] = Keypoint(opinions[key]["base"].x + 19, opinions[key]["base"].y, error=error)
    (found,) = with_opinions(leaves, [Finding(unusual, "stray", ("base",), 50.0, "")], opinions)
    assert found.key == wrong and "20.0 px" in found.reason and "1.00 px is usual" in found.reason
