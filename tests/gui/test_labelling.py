from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication

from gui_support import choose, click_image, click_row, drag_image, hover_image, press, settle, take_dialogs
from homolog.project import Keypoint, Pair, Proposal, edits, ties
from homolog_gui.widgets.canvas import Ghost
from homolog_gui.widgets.naming import landmark_colours

SPOTS = [(15.25 + 15 * number, 20.5 + 7 * number) for number in range(12)]


def labels(window, side=0):
    document = window.workspace.document
    return document.project.instances[document.view[side]].labels


def positions(window, side=0):
    return {name: point[:2] for name, point in labels(window, side).items()}


def add_names(qtbot, window, text):
    press(window, "N")
    qtbot.keyClicks(window.focusWidget(), text)
    press(window, "Return", "Esc")


def suggest(window, **points):
    document = window.workspace.document
    instance = replace(document.instance, suggestions={n: Keypoint(*p, True, 0.8) for n, p in points.items()})
    instances = {**document.project.instances, instance.key: instance}
    document.amend(replace(document.project, instances=instances))


@pytest.fixture
def named(qtbot, bare_window):
    add_names(qtbot, bare_window, "base, tip, notch")
    return bare_window


@pytest.fixture
def pair_window(qtbot, bare_window):
    document = bare_window.workspace.document
    first, second, *_ = document.project.instances
    document.apply("Pair", edits.add_pairs(document.project, [(first, second)]))
    press(bare_window, "2")
    settle(qtbot, bare_window)
    return bare_window


def test_twelve_landmarks_take_twelve_clicks_on_every_image(qtbot, bare_window):
    for _ in range(2):
        for spot in SPOTS:
            click_image(bare_window, 0, *spot)
        assert positions(bare_window) == {str(number): spot for number, spot in enumerate(SPOTS, 1)}
        press(bare_window, "D")
        settle(qtbot, bare_window)
    press(bare_window, "A")
    click_image(bare_window, 0, 20, 100)
    assert len(labels(bare_window)) == len(bare_window.workspace.document.project.names) == 12
    assert not take_dialogs(bare_window)


def test_skip_go_back_and_occluded(named):
    press(named, "S")
    click_image(named, 0, 20, 20, modifier="ShiftModifier")
    click_image(named, 0, 40, 20)
    press(named, "O", "W")
    click_image(named, 0, 60, 20)
    assert labels(named) == {
        "tip": Keypoint(20, 20, False),
        "notch": Keypoint(40, 20, False),
        "base": Keypoint(60, 20),
    }


def test_an_undone_landmark_is_the_next_to_place(named):
    click_image(named, 0, 20, 20)
    press(named, "S")
    click_image(named, 0, 40, 20)
    press(named, "Ctrl+Z", "Ctrl+Z")
    click_image(named, 0, 60, 20)
    assert positions(named) == {"base": (60, 20)}


@pytest.mark.parametrize("zooms", [0, 5])
def test_arrows_nudge_by_image_pixels_as_one_undo_step(named, zooms):
    click_image(named, 0, 10, 10)
    press(named, *["+"] * zooms, "Right")
    assert positions(named) == {"base": (11, 10)}
    press(named, "Shift+Down", "Ctrl+Left")
    assert positions(named) == {"base": (10.9, 20)}
    press(named, "Ctrl+Z")
    assert positions(named) == {"base": (10, 10)}


def test_labelling_needs_no_mouse(named):
    press(named, "Space", "Up", "Space", "Shift+Right", "Q", "Del")
    assert positions(named) == {"tip": (109.5, 59.5)}


def test_a_drag_is_one_step_and_escape_gives_it_up(qtbot, named):
    click_image(named, 0, 20, 20)
    drag_image(named, 0, (20.5, 20), (90.5, 70))
    assert positions(named) == {"base": (90, 70)}
    drag_image(named, 0, (90, 70), (5, 5), release=False)
    with qtbot.waitSignal(named.workspace.canvas.drag_abandoned):
        press(named, "Esc")
    assert named.workspace.canvas.panes[0].points.tolist() == [[90, 70]]
    press(named, "Ctrl+Z")
    assert positions(named) == {"base": (20, 20)}


def test_a_drag_beside_the_points_pans_and_places_nothing(named):
    drag_image(named, 0, (100, 60), (120, 60))
    assert not labels(named)
    assert named.workspace.canvas.panes[0].centre.tolist() == pytest.approx([79.5, 59.5])


def test_tie_points_link_across_and_come_back_with_their_link(pair_window):
    document = pair_window.workspace.document
    for side, x in ((0, 20), (1, 30), (1, 130), (0, 120)):
        click_image(pair_window, side, x, 50)
    assert positions(pair_window, 0) == {"p1": (20, 50), "p2": (120, 50)}
    assert positions(pair_window, 1) == {"p1": (30, 50), "p2": (130, 50)}
    press(pair_window, "Backspace")
    assert document.project.links(document.pair) == ["p1"]
    press(pair_window, "Ctrl+Z")
    assert (document.project.links(document.pair), document.project.names) == (["p1", "p2"], ())


def test_two_points_are_linked_by_clicks_and_unlinked_from_the_menu(pair_window):
    document = pair_window.workspace.document
    click_image(pair_window, 0, 20, 50)
    press(pair_window, "Esc")
    click_image(pair_window, 1, 90, 50)
    assert not document.project.links(document.pair)
    click_image(pair_window, 0, 20, 50)
    assert len(document.project.links(document.pair)) == 1
    click_image(pair_window, 1, 90, 50, button="RightButton")
    choose(QApplication.activePopupWidget(), "Unlink")
    assert not document.project.links(document.pair)
    assert list(positions(pair_window, 1).values()) == [(90, 50)]


def test_the_tie_list_shows_how_far_a_link_is_from_the_others_fit(qtbot, pair_window):
    pair_window.workspace.document.show_tab("Points")
    ties = pair_window.steps.panel("Label").ties
    for x, y, stray in ((20, 20, 0), (150, 20, 0), (20, 90, 0), (150, 90, 0), (60, 70, 0), (100, 40, 12)):
        click_image(pair_window, 0, x, y)
        click_image(pair_window, 1, 0.8 * x + 0.2 * y, y + 5 + stray)
    click_image(pair_window, 0, 180, 50)
    assert (ties.note(5), ties.note(6)) == ("12.0 px", "no partner")
    click_row(qtbot, ties, 5)
    assert pair_window.workspace.canvas.selection == (0, "p6")


def test_each_side_of_a_pair_keeps_its_own_place_among_the_landmarks(qtbot, pair_window):
    add_names(qtbot, pair_window, "base,tip")
    for side, x in ((0, 20), (0, 60), (1, 30), (1, 70)):
        click_image(pair_window, side, x, 50)
    assert positions(pair_window, 1) == {"base": (30, 50), "tip": (70, 50)}


def test_enter_accepts_the_ghost(pair_window):
    canvas = pair_window.workspace.canvas
    click_image(pair_window, 0, 20, 50)
    canvas.set_ghost(Ghost(1, "p1", 33.5, 44.5))
    assert not labels(pair_window, 1)
    press(pair_window, "Return")
    assert (positions(pair_window, 1), canvas.ghost) == ({"p1": (33.5, 44.5)}, None)
    assert labels(pair_window, 1)["p1"].origin == "accepted"


def test_enter_and_a_drag_never_accept_half_of_another_pair_s_tie_point(pair_window):
    document = pair_window.workspace.document
    reference, other = document.view[0], list(document.project.instances)[2]
    document.amend(
        ties.suggest_ties(document.project, (reference, other), [(Keypoint(60, 60), Keypoint(9, 9))])
    )
    press(pair_window, "Return")
    assert not labels(pair_window)
    drag_image(pair_window, 0, (60, 60), (70, 65))
    assert document.project.links(Pair(reference, other)) == ["p1"]


def test_skipping_a_landmark_that_was_added_later_judges_it_absent(qtbot, named):
    for spot in SPOTS[::4]:
        click_image(named, 0, *spot)
    add_names(qtbot, named, "stalk")
    assert named.workspace.document.instance.is_undecided("stalk")
    press(named, "S")
    assert named.workspace.document.instance.is_absent("stalk")


def test_a_suggestion_becomes_a_label_only_when_dragged_or_accepted(qtbot, named):
    suggest(named, base=(20, 20), tip=(60, 60), notch=(100, 100))
    with qtbot.waitSignal(named.workspace.canvas.suggestion_dragged):
        drag_image(named, 0, (60, 60), (70, 65))
    press(named, "Return")
    assert labels(named) == {
        "tip": Keypoint(70, 65, origin="corrected", proposed=Proposal(60, 60, 0.8)),
        "base": Keypoint(20, 20, origin="accepted", proposed=Proposal(20, 20, 0.8)),
    }
    assert list(named.workspace.document.instance.suggestions) == ["notch"]


def test_a_click_corrects_the_suggestion_selected_by_key_or_else_the_next_in_order(named):
    suggest(named, base=(20, 20), tip=(60, 60), notch=(100, 100))
    click_image(named, 0, 70, 60)
    press(named, "E", "E")
    click_image(named, 0, 30, 20)
    assert positions(named) == {"base": (70, 60), "notch": (30, 20)}


def test_a_click_beside_the_ghost_is_not_lost(pair_window):
    click_image(pair_window, 0, 20, 50)
    pair_window.workspace.canvas.set_ghost(Ghost(1, "p1", 33, 44))
    click_image(pair_window, 1, 34, 45)
    assert positions(pair_window, 1) == {"p1": (34, 45)}


def test_the_guide_shows_the_next_landmark_on_the_last_labelled_image(qtbot, named):
    canvas = named.workspace.canvas
    for spot in SPOTS[::4]:
        click_image(named, 0, *spot)
    press(named, "D")
    settle(qtbot, named)
    click_image(named, 0, 150, 20)
    image = canvas.grab().toImage()
    x, y = canvas.guide.to_screen(SPOTS[4])
    assert (
        image.pixelColor(int(x), int(y)).name() == landmark_colours(named.workspace.document.project)["tip"]
    )


def test_swapped_landmarks_are_mended_from_the_menu(named):
    click_image(named, 0, 20, 20)
    click_image(named, 0, 60, 60)
    click_image(named, 0, 20, 20, button="RightButton")
    choose(choose(QApplication.activePopupWidget(), "This is really"), "tip")
    assert positions(named) == {"tip": (20, 20), "base": (60, 60)}


def test_names_are_renamed_reordered_joined_and_deleted_without_losing_points(qtbot, named):
    document, landmarks = named.workspace.document, named.steps.panel("Label").landmarks
    for spot in SPOTS[:3]:
        click_image(named, 0, *spot)
    add_names(qtbot, named, "<b>vein")
    click_row(qtbot, landmarks.list, 1)
    choose(landmarks.more.menu(), "Rename")
    qtbot.keyClicks(named.focusWidget(), "apex")
    press(named, "Return")
    qtbot.waitUntil(lambda: "apex" in document.project.names)
    landmarks.up.click()
    choose(choose(landmarks.more.menu(), "Join"), "notch")
    assert (document.project.names, document.project.skeleton) == (
        ("apex", "base", "notch", "<b>vein"),
        (("apex", "notch"),),
    )
    assert positions(named) == dict(zip(("base", "apex", "notch"), SPOTS, strict=False))
    assert "&lt;b&gt;vein: next" in landmarks.list.index(3).data(3)
    choose(landmarks.more.menu(), "Delete")
    assert list(labels(named)) == ["base", "notch"]


def test_a_name_in_use_is_refused_with_the_reason(qtbot, named):
    add_names(qtbot, named, "tip")
    assert "already a landmark" in named.toast.text()
    assert len(named.workspace.document.project.names) == 3


def test_a_second_instance_has_its_own_points(qtbot, named):
    document = named.workspace.document
    click_image(named, 0, 20, 20)
    press(named, "I")
    click_image(named, 0, 80, 80)
    first, second, *_ = document.project.instances.values()
    assert (first.image, first.labels["base"][:2], second.labels["base"][:2]) == (
        second.image,
        (20, 20),
        (80, 80),
    )
    named.steps.panel("Label").remove_instance.click()
    assert document.view == (first.key,)


def test_next_unlabelled_passes_over_labelled_images(qtbot, named):
    keys = list(named.workspace.document.project.instances)
    press(named, "D")
    settle(qtbot, named)
    click_image(named, 0, 20, 20)
    press(named, "A", "U")
    assert named.workspace.document.view == (keys[2],)


def test_a_row_of_the_list_centres_both_zoomed_panes_on_its_link(qtbot, pair_window):
    add_names(qtbot, pair_window, "base")
    click_image(pair_window, 0, 20, 50)
    click_image(pair_window, 1, 170, 90)
    press(pair_window, "Esc", "+", "+")
    hover_image(pair_window, 0, 100, 60)
    click_row(qtbot, pair_window.steps.panel("Label").landmarks.list, 0)
    assert [pane.centre.tolist() for pane in pair_window.workspace.canvas.panes] == [[20, 50], [170, 90]]
