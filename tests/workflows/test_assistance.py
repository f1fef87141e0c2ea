from dataclasses import replace
from math import dist

import numpy as np
import pytest
from PySide6.QtCore import Qt

from gui_support import choose, click_image, click_step, drag_image, press, settle, take_dialogs
from homolog.images.loading import load_image, write_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, edits, suggestions
from homolog.sample import draw_leaf
from step_support import Hold


class Bench:
    """The Label step on a given project."""

    def __init__(self, qtbot, window, project, model=None):
        self.qtbot, self.window = qtbot, window
        self.document, self.canvas = window.workspace.document, window.workspace.canvas
        self.trainer = window.workspace.trainer
        self.document.open(project)
        self.trainer.set_model(model)
        click_step(window, "Label")
        self.panel = window.assembly.assist_panel
        self.assistant = self.panel.assistant
        self.show(*self.document.view)

    def show(self, *keys):
        self.document.show(keys)
        self.canvas.setFocus()
        self.settle()

    def settle(self):
        settle(self.qtbot, self.window)

    def choose(self, action):
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def click(self, button):
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.settle()

    def press(self, *keys):
        press(self.window, *keys)
        self.settle()

    def __getitem__(self, key):
        return self.document.project.instances[key]

    def labels(self):
        return {key: dict(each.labels) for key, each in self.document.project.instances.items()}


@pytest.fixture
def bench(qtbot, sample_window):
    return lambda project, model=None: Bench(qtbot, sample_window, project, model)


@pytest.fixture
def few(leaves):
    """Three labelled leaves and two bare ones, with the labels that those two should get."""
    whole = [each for each in leaves.instances.values() if each.labels][:5]
    bare = [Instance(each.key) for each in whole[3:]]
    project = Project({each.key: each for each in whole[:3] + bare}, names=leaves.names)
    return project, {each.key: each.labels for each in whole[3:]}


@pytest.fixture
def turned_pair(tmp_path):
    """A bare leaf and the same, a quarter turn on: (x, y) goes to (y, 199 - x)."""
    pixels, points = draw_leaf(3, 200)
    keys = [InstanceKey(str(tmp_path / name)) for name in ("a.png", "b.png")]
    for key, image in zip(keys, (pixels, np.rot90(pixels).copy()), strict=True):
        write_image(key.image, image)
    return Project({key: Instance(key) for key in keys}, (Pair(*keys),)), keys, list(points.values())


def median_miss(points, truth):
    return np.median([dist(point[:2], truth[name][:2]) for name, point in points.items() if name in truth])


def test_a_click_brings_its_partner_before_any_training(bench, turned_pair):
    project, (a, b), points = turned_pair
    ui = bench(project)
    ui.assistant.partner.trigger()
    x, y = points[0]
    click_image(ui.window, 0, x, y)
    ui.settle()
    assert ui.canvas.ghost[2:] == pytest.approx((y, 199 - x), abs=1)
    assert not ui[b].labels
    ui.press("Return")
    (name,) = ui[a].labels
    assert ui[b].labels[name][:2] == pytest.approx((y, 199 - x), abs=1)
    assert ui.canvas.ghost is None

    click_image(ui.window, 0, *points[3])
    ui.settle()
    ui.press("Esc", "Return")
    assert list(ui[b].labels) == [name]

    click_image(ui.window, 0, *points[6])
    ui.settle()
    beside = (ui.canvas.ghost.x + 1, ui.canvas.ghost.y)
    click_image(ui.window, 1, *beside)
    assert list(ui[b].labels.values())[-1][:2] == pytest.approx(beside, abs=0.01)

    ui.choose(ui.assistant.suggest)
    (left,) = ui[b].suggestions.values()
    assert left[:2] == pytest.approx((points[3][1], 199 - points[3][0]), abs=1.5)
    assert ui.trainer.model is None


def test_suggesting_trains_first_and_never_touches_a_label(bench, few):
    project, truth = few
    ui = bench(project)
    before = ui.labels()
    ui.choose(ui.assistant.suggest_all)
    assert ui.labels() == before
    assert {key for key in before if ui[key].suggestions} == set(truth)
    assert ui.document.step == "Label"

    fourth = next(iter(truth))
    ui.show(fourth)
    suggested = ui[fourth].suggestions
    ui.press("Shift+Return")
    assert ui.labels() == {
        **before,
        fourth: {
            n: p._replace(confidence=None, origin="accepted", proposed=(p.x, p.y, p.confidence, p.error))
            for n, p in suggested.items()
        },
    }
    ui.press("Ctrl+Z")
    assert (ui.labels(), ui[fourth].suggestions) == (before, suggested)

    name, point = next(iter(suggested.items()))
    drag_image(ui.window, 0, point[:2], (point.x + 6, point.y))
    ui.settle()
    label, run = ui[fourth].labels[name], ui.trainer.run.id
    assert (label.origin, label.run, label.proposed[:2]) == ("corrected", run, point[:2])
    ui.press("Shift+Return")
    accepted = [each for each in ui[fourth].labels.values() if each.origin == "accepted"]
    assert accepted and all((each.run, each.proposed[:2]) == (run, each[:2]) for each in accepted)


@pytest.mark.parametrize("ending", ["release", "cancel"])
def test_suggestions_come_before_the_matcher_is_trained(qtbot, bench, few, monkeypatch, ending):
    project, truth = few
    ui = bench(project)
    hold = Hold(monkeypatch, lambda progress: progress.placer_is_final)
    ui.assistant.suggest_all.trigger()
    qtbot.waitUntil(lambda: all(ui[key].suggestions for key in truth), timeout=120_000)
    early = ui.trainer.placer
    assert ui.trainer.run is None
    if ending == "release":
        hold.release()
        ui.settle()
        assert ui.trainer.run and ui.trainer.placer is early
        assert {point.run for key in truth for point in ui[key].suggestions.values()} == {ui.trainer.run.id}
    else:
        ui.trainer.runner.cancel()
        ui.settle()
        assert ui.trainer.model is None


def test_accepting_one_or_all_confident_ones_is_one_step_each(bench, few, leaf_model):
    project, truth = few
    first, second = truth
    name = next(iter(truth[first]))
    ui = bench(edits.set_label(project, first, name, truth[first][name]), leaf_model)
    ui.show(first, second)
    ui.press("G")
    assert name not in ui[first].suggestions
    assert all(median_miss(ui[key].suggestions, truth[key]) < 10 for key in truth)
    before, steps = ui.labels(), len(ui.document.history.done)

    chosen = list(ui[second].suggestions)[2]
    click_image(ui.window, 1, *ui[second].suggestions[chosen][:2])
    ui.press("Return")
    assert list(ui[second].labels) == [chosen]

    spread = {n: p._replace(confidence=i / 10) for i, (n, p) in enumerate(ui[first].suggestions.items())}
    instances = {**ui.document.project.instances, first: replace(ui[first], suggestions=spread)}
    ui.document.amend(replace(ui.document.project, instances=instances))
    choose(ui.assistant.accept_above, "50%")
    assert list(ui[first].suggestions) == list(spread)[:5]
    assert set(ui[first].labels) == {name, *list(spread)[5:]}
    assert ui[first].labels[name] == truth[first][name]
    assert len(ui.document.history.done) == steps + 2

    ui.assistant.discard_all.trigger()
    assert not ui.assistant.accept_above.menuAction().isEnabled()
    ui.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (ui.labels(), ui[first].suggestions) == (before, spread)


@pytest.fixture
def two_leaves(few, tmp_path):
    """A project of one image with a leaf in each half, and the true labels of each."""
    project, truth = few
    key = InstanceKey(str(tmp_path / "two.png"))
    left, right = (load_image(each.image) for each in truth)
    write_image(key.image, np.hstack([left, right]))
    first, second = truth.values()
    moved = {name: Keypoint(point.x + left.shape[1], point.y) for name, point in second.items()}
    return Project({key: Instance(key)}, names=project.names), key, (first, moved)


def test_a_region_picks_one_of_two_objects(bench, two_leaves, leaf_model):
    project, key, truths = two_leaves
    ui = bench(project, leaf_model)
    for left, truth in zip((2, 514), truths, strict=True):
        ui.choose(ui.assistant.region)
        drag_image(ui.window, 0, (left, 2), (left + 506, 508))
        ui.settle()
        assert median_miss(ui[key].suggestions, truth) < 10
        ui.choose(ui.assistant.region)
        assert ui.canvas.panes[0].region is None


def test_each_instance_of_a_shared_image_keeps_to_its_own_object(bench, two_leaves, leaf_model):
    project, first, truths = two_leaves
    project, second = edits.add_instance(project, first.image)
    guesses = {first: truths[0], second: truths[1]}
    ui = bench(suggestions.suggest(project, guesses), leaf_model)
    ui.choose(ui.assistant.suggest_all)
    assert all(0 < median_miss(ui[key].suggestions, truth) < 10 for key, truth in guesses.items())
    for key, truth in guesses.items():
        ui.show(key)
        ui.press("G")
        assert 0 < median_miss(ui[key].suggestions, truth) < 10


def test_suggest_finds_each_object_once(bench, two_leaves, leaf_model):
    project, key, truths = two_leaves
    ui = bench(project, leaf_model)
    ui.choose(ui.assistant.several)
    ui.press("Shift+G")
    found = [each.suggestions for each in ui.document.project.instances.values()]
    assert sorted([median_miss(points, truth) < 10 for truth in truths] for points in found) == [
        [False, True],
        [True, False],
    ]
    ui.press("Shift+Return")
    ui.choose(ui.assistant.discard_all)
    ui.press("G")
    assert len(ui.document.project.instances) == 2 and ui.document.view != (key,)
    assert median_miss(ui.document.instance.suggestions, found[1]) < 2


def test_stop_ends_the_batch_early(bench, few, leaf_model):
    ui = bench(few[0], leaf_model)
    press(ui.window, "Shift+G")
    assert ui.panel.second.text() == "Stop"
    ui.click(ui.panel.second)
    assert not all(ui[key].suggestions for key in few[1])
    assert "Stop" not in ui.panel.second.text()


def test_dragging_one_suggestion_to_the_other_object_takes_the_rest_along(bench, two_leaves, leaf_model):
    project, key, truths = two_leaves
    ui = bench(project, leaf_model)
    ui.choose(ui.assistant.suggest)
    start = ui[key].suggestions
    _, other = sorted(truths, key=lambda truth: median_miss(start, truth))
    name = next(name for name in start if name in other)
    drag_image(ui.window, 0, start[name][:2], other[name][:2])
    ui.settle()
    assert list(ui[key].labels) == [name]
    assert median_miss(ui[key].suggestions, other) < 10
    ui.press("Ctrl+Z")
    assert not ui[key].labels
    assert median_miss(ui[key].suggestions, start) < 1


def test_a_label_placed_during_the_batch_wins_and_a_bad_image_is_named(bench, few, leaf_model, tmp_path):
    project, truth = few
    (tmp_path / "empty.png").touch()
    first, second = truth
    ui = bench(edits.add_images(project, [tmp_path / "empty.png"]), leaf_model)
    ui.show(first)
    press(ui.window, "Shift+G")
    assert ui.panel.second.text() == "Stop"
    click_image(ui.window, 0, 100, 120)
    ui.settle()
    assert [point[:2] for point in ui[first].labels.values()] == [pytest.approx((100, 120), abs=0.01)]
    assert not ui[first].suggestions.keys() & ui[first].labels.keys()
    assert ui[second].suggestions
    assert "Could not read empty.png" in ui.window.toast.text()
    assert not take_dialogs(ui.window)


def test_the_loss_map_glows_at_the_selected_keypoint(bench, few, leaf_model, monkeypatch):
    ui = bench(few[0], leaf_model)
    maps = []
    draw = ui.canvas.set_heat
    monkeypatch.setattr(ui.canvas, "set_heat", lambda *given: (maps.append(given), draw(*given)))
    name, point = next(iter(ui.document.instance.labels.items()))
    click_image(ui.window, 0, point.x, point.y)
    ui.press("M")
    _, glow, transform = maps[-1]
    row, column = np.unravel_index(glow.argmax(), glow.shape)
    assert dist(transform @ [column, row, 1], point[:2]) < 12
    assert name in ui.panel.status.text()
    ui.press("M")
    assert ui.canvas.panes[0].heat is None


def test_a_model_older_than_a_name_is_flagged(bench, few, leaf_model):
    project, truth = few
    ui = bench(project, leaf_model)
    old, before = project.names[0], ui.labels()
    ui.document.apply("Rename", edits.rename(edits.add_names(project, ["<b>new"]), old, "renamed"))
    assert ui.panel.status.text() == "Place “<b>new” on one specimen, and Homolog suggests it on the others."
    click_image(ui.window, 0, 20, 20)
    assert ui.panel.status.text() == "The model does not know “<b>new”."
    assert ui.panel.first.text() == "Retrain"
    ui.press("Ctrl+Z")
    ui.show(next(iter(truth)))
    ui.choose(ui.assistant.suggest)
    suggested = set(ui.document.instance.suggestions)
    assert "renamed" in suggested
    assert suggested.isdisjoint({old, "<b>new"})
    assert all(list(ui[key].labels.values()) == list(before[key].values()) for key in before)
    ui.press("Shift+Return")
    assert ui.document.instance.is_undecided("<b>new")


def test_corrections_retrain_the_model_once_the_image_is_left(bench, few, leaf_model):
    project, truth = few
    first, second = truth
    ui = bench(project, leaf_model)
    ui.assistant.automatic.trigger()
    ui.show(first)
    assert ui[first].suggestions
    click_image(ui.window, 0, *next(iter(ui[first].suggestions.values()))[:2])
    ui.press("Return")
    assert ui.trainer.model is leaf_model
    ui.press("Shift+Return", "D")
    assert ui.trainer.model is not leaf_model
    assert len(ui.document.project.runs) == 1
    assert ui[second].suggestions
    assert not ui.trainer.is_behind


def test_the_next_image_is_an_unlabelled_one_unlike_the_labelled(bench, few, tmp_path):
    project, _ = few
    labelled = [each for each in project.instances.values() if each.labels]
    write_image(tmp_path / "copy.png", load_image(labelled[0].image))
    write_image(tmp_path / "novel.png", 255 - draw_leaf(77)[0])
    project = replace(project, instances={each.key: each for each in labelled})
    ui = bench(edits.add_images(project, [tmp_path / "copy.png", tmp_path / "novel.png"]))
    ui.choose(ui.assistant.next_image)
    assert ui.document.view == (InstanceKey(str(tmp_path / "novel.png")),)


def test_a_planted_swap_is_listed_first_and_mended_in_two_clicks(bench, leaves):
    labelled = [each for each in leaves.instances.values() if each.labels][:8]
    leaves, victim = Project({each.key: each for each in labelled}, names=leaves.names), labelled[7]
    first, second = list(victim.labels)[1:3]
    ui = bench(edits.reassign(leaves, victim.key, first, second))
    ui.choose(ui.assistant.check)
    checker = ui.assistant.checker
    assert "look swapped" in checker.list.text(0)
    assert not checker.swap.isEnabled()
    top = checker.list.visualRect(checker.list.index(0)).center()
    ui.qtbot.mouseClick(checker.list.viewport(), Qt.MouseButton.LeftButton, pos=top)
    assert ui.document.view == (victim.key,)
    assert ui.document.keypoint in (first, second)
    ui.click(checker.swap)
    assert ui[victim.key].labels == victim.labels
    assert not checker.swap.isEnabled()
    ui.press("Ctrl+Z")
    assert checker.swap.isEnabled()
    ui.click(checker.dismiss)
    assert not checker.isVisible()


def test_controls_that_cannot_work_yet_say_why(bench, turned_pair):
    ui = bench(replace(turned_pair[0], pairs=()))
    assert not ui.panel.first.isVisible()
    for key in ("G", "Shift+G", "R"):
        ui.window.toast.clear()
        ui.press(key)
        assert "one image" in ui.window.toast.text()


@pytest.mark.parametrize("key_pressed", ["Esc", "D"])
def test_giving_up_a_drag_puts_the_other_suggestions_back(bench, two_leaves, few, leaf_model, key_pressed):
    project, key, truths = two_leaves
    ui = bench(replace(project, instances={**project.instances, **few[0].instances}), leaf_model)
    ui.choose(ui.assistant.suggest)
    start = ui[key].suggestions
    _, other = sorted(truths, key=lambda truth: median_miss(start, truth))
    name = next(name for name in start if name in other)
    drag_image(ui.window, 0, start[name][:2], other[name][:2], release=False)
    ui.settle()
    assert ui[key].suggestions != start
    ui.press(key_pressed)
    assert ui[key].suggestions == start and not ui[key].labels


def test_a_model_of_other_landmarks_does_not_claim_to_have_suggested(bench, few, leaf_model):
    bare = {key: Instance(key) for key in few[1]}
    ui = bench(Project(bare, names=("nose", "tail")), leaf_model)
    ui.choose(ui.assistant.suggest_all)
    assert "knows none of this project's landmarks" in ui.window.toast.text()
