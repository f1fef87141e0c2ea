"""A landmark or a curve that is added after the specimens were done is suggested on all of them."""

from math import dist

import pytest

from gui_support import click_image, click_step, look_at_sheet, press, settle
from homolog.project import Instance, Keypoint, Project, edits, suggestions
from homolog.tasks.review.subjects import Subject
from homolog.tasks.suggesting.proposer import _by_shape
from step_support import click

LATE, ABSENT = "left tip", "base"


@pytest.fixture
def whole(leaves):
    return [each for each in leaves.instances.values() if len(each.labels) == len(leaves.names)][:5]


def test_a_late_landmark_and_curve_are_suggested_when_shown_by_suggest_all_and_on_the_sheet(
    qtbot, window, leaves, whole
):
    document, progress = window.workspace.document, window.workspace.progress
    window.workspace.settings.setValue("assist/automatic_placing", True)
    done = Project({each.key: Instance(each.key, each.labels) for each in whole}, names=leaves.names)
    done = edits.remove_name(done, LATE)
    for each in whole[:2]:
        done = edits.remove_keypoint(done, each.key, ABSENT)
    document.open(done)
    click_step(window, "Label")
    settle(qtbot, window)
    advice = window.assembly.assist_panel

    qtbot.keyClicks(window.steps.panel("Label").landmarks.entry, f"{LATE}\r")
    assert advice.status.text().startswith(f"Place “{LATE}” on one specimen")
    click_image(window, 0, *whole[0].labels[LATE][:2])
    assert LATE in document.instance.labels and document.instance.is_absent(ABSENT)
    assert (progress.states["incomplete"], progress.examples, progress.missing(LATE)) == (4, 5, 0)
    document.show_tab("Curves")
    qtbot.waitUntil(lambda: window.workspace.canvas.tool is not None)
    for name in ("midrib fork", "apex"):
        click_image(window, 0, *whole[0].labels[name][:2])
    press(window, "Return")
    document.show_tab("Landmarks")

    def suggested():
        settle(qtbot, window)
        instances = document.project.instances.values()
        return [[*each.suggestions, *each.suggested_curves] for each in instances]

    press(window, "U")
    qtbot.waitUntil(lambda: bool(document.instance.suggested_curves), timeout=120_000)
    both = [LATE, "curve 1"]
    assert suggested() == [[], both, [], [], []]
    assert advice.first.text() == "Suggest the other 3"
    click(advice.first)
    assert suggested() == [[], *[both] * 4]
    for each in whole[1:]:
        assert dist(document.project.instances[each.key].suggestions[LATE][:2], each.labels[LATE][:2]) < 15

    advice.assistant.discard_all.trigger()
    assert progress.to_suggest == 4
    click_step(window, "Review")
    assert suggested() == [[], *[both] * 4]
    sheet = window.assembly.review_panel.sheet
    for subject in (Subject("landmark", LATE), Subject("curve", "curve 1")):
        sheet.show_subject(subject)
        look_at_sheet(qtbot, window)
        click(sheet.accept)
    assert progress.sentence().split() == ["1", "labelled,", "4", "checked"]


def test_suggestions_that_are_older_than_a_landmark_do_not_judge_it_absent(whole):
    key = whole[0].key
    project = suggestions.suggest(Project({key: Instance(key)}, names=("a",)), {key: {"a": Keypoint(1, 2)}})
    accepted, _ = suggestions.accept(edits.add_names(project, ["b"]), [key])
    assert accepted.instances[key].is_undecided("b")


def test_a_late_landmark_that_the_model_takes_for_hidden_is_offered_by_the_shape(whole, leaf_model):
    labels = dict(whole[0].labels)
    truth = labels.pop(LATE)
    [(name, point)] = _by_shape(
        leaf_model.placer, Instance(whole[0].key, labels, unlooked=frozenset([LATE])), labels
    ).items()
    assert (name, point.confidence) == (LATE, 0) and dist(point[:2], truth[:2]) < 40
