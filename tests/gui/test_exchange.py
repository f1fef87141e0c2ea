"""Importing and exporting labels in the window."""

import json
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from formats_support import blank_image, key, read, rows, write
from gui_support import settle, take_dialogs
from homolog.project import Keypoint, edits
from homolog_gui.panels.exchange import ExportDialog, ImportDialog

TABLE = "image,keypoint,x,y\na.png,nose,10,20\na.png,tail,30,40\nb.png,nose,11,21\n"


class User:
    def __init__(self, qtbot, window, monkeypatch):
        self.qtbot, self.window, self.monkeypatch = qtbot, window, monkeypatch
        self.document = window.workspace.document

    def will_choose(self, *paths):
        names = [str(path) for path in paths]
        for method, answer in {
            "getOpenFileNames": (names, ""),
            "getOpenFileName": (names[0], ""),
            "getSaveFileName": (names[0], ""),
            "getExistingDirectory": names[0],
        }.items():
            self.monkeypatch.setattr(QFileDialog, method, lambda *_, answer=answer: answer)

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=widget.rect().topLeft() + QPoint(8, 8))
        settle(self.qtbot, self.window)

    def type(self, dialog, field, text):
        assert field.isVisible()
        self.qtbot.keyClicks(field, text)
        self.qtbot.waitUntil(lambda: not dialog.answers.is_being_typed)
        settle(self.qtbot, self.window)

    def open(self, command, kind):
        self.window.workspace.commands[command].trigger()
        settle(self.qtbot, self.window)
        return next((dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()), None)

    def preview(self, *paths):
        self.will_choose(*paths)
        return self.open("Import labels…", ImportDialog)

    def export_as(self, format):
        dialog = self.open("Export labels…", ExportDialog)
        row = dialog.items[format]
        dialog.formats.scrollToItem(row)
        item = dialog.formats.visualItemRect(row)
        self.qtbot.mouseClick(dialog.formats.viewport(), Qt.MouseButton.LeftButton, pos=item.center())
        settle(self.qtbot, self.window)
        return dialog


@pytest.fixture
def user(qtbot, window, monkeypatch):
    return User(qtbot, window, monkeypatch)


@pytest.fixture
def table(tmp_path):
    for name in "ab":
        blank_image(tmp_path / f"{name}.png")
    return write(tmp_path / "labels.csv", TABLE)


@pytest.fixture
def imported(user, table):
    user.click(user.preview(table).confirm)
    return user.document.project


def drawn(dialog, side=0):
    return [(mark.x, mark.y) for mark in dialog.preview.canvas.panes[side].marks]


def test_the_preview_shows_points_counts_and_what_is_skipped(user, table):
    dialog = user.preview(write(table, "<b>Title</b>\n" + TABLE.replace("x,y", "x,y,<i>note")))
    assert dialog.contents.text().startswith("3 keypoints on 2 images")
    assert "above the header" in dialog.remarks.text() and "<i>note" in dialog.remarks.text()
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in (dialog.remarks, dialog.question))
    assert drawn(dialog) == [(10, 20), (30, 40)] and dialog.preview.canvas.pixels(0).shape == (48, 64, 3)
    user.click(dialog.preview.next)
    assert drawn(dialog) == [(11, 21)]
    user.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert not user.document.project.instances


def test_an_import_is_one_undo_step(user, imported, tmp_path):
    assert len(rows(imported, tmp_path)) == 3 and not imported.pairs
    user.window.workspace.commands["Undo"].trigger()
    assert not user.document.project.instances and not user.document.project.names
    user.window.workspace.commands["Redo"].trigger()
    assert user.document.project == imported


def test_conflicts_are_shown_and_the_user_decides(user, imported, table, tmp_path):
    dialog = user.preview(table)
    assert not dialog.confirm.isEnabled()
    dialog.reject()
    dialog = user.preview(write(table, TABLE.replace("11,21", "14,25")))
    row = dialog.conflicts.table.topLevelItem(0)
    assert [row.text(column) for column in range(5)] == [
        "b.png",
        "nose",
        "11.0, 21.0",
        "14.0, 25.0",
        "5.0 px",
    ]
    dialog.conflicts.table.setCurrentItem(row)
    settle(user.qtbot, user.window)
    assert drawn(dialog) == [(14, 25), (11, 21)] and not dialog.confirm.isEnabled()
    user.click(dialog.conflicts.take)
    user.click(dialog.confirm)
    assert user.document.project.instances[key(tmp_path, "b.png")].labels == {"nose": Keypoint(14, 25)}


SPOTS = {"nose": (5, 20), "ear": (12, 8), "back": (30, 9), "paw": (22, 30), "tail": (44, 24)}


def tps(folder, image, names, identifier, scale, shift=0):
    blank_image(folder / image)
    points = "".join(f"{SPOTS[name][0] + shift} {40 - SPOTS[name][1]}\n" for name in names)
    return f"LM={len(names)}\n{points}IMAGE={image}\nID={identifier}\nSCALE={scale}\n"


@pytest.fixture
def specimen(user, tmp_path):
    """A project of one specimen, with named landmarks, an ID and a scale."""
    user.click(user.preview(write(tmp_path / "first.tps", tps(tmp_path, "a.png", SPOTS, "A7", 0.5))).confirm)
    for number, name in enumerate(SPOTS, 1):
        user.document.apply("Rename", edits.rename(user.document.project, str(number), name))
    return key(tmp_path, "a.png")


def test_ids_and_scales_that_differ_are_listed_and_kept_even_if_the_labels_are_taken(
    user, specimen, tmp_path
):
    text = tps(tmp_path, "a.png", SPOTS, "0", 0.25, shift=1) + tps(tmp_path, "b.png", SPOTS, "A7", 0.25)
    dialog = user.preview(write(tmp_path / "again.tps", text))
    items = map(dialog.details.table.topLevelItem, range(dialog.details.table.topLevelItemCount()))
    assert [[item.text(column) for column in range(4)] for item in items] == [
        ["a.png", "Scale", "0.5 units/px", "0.25 units/px"],
        ["a.png", "TPS ID", "A7", "0"],
        ["ID A7", "Its specimen", "a.png", "b.png"],
    ]

    def facts():
        project = user.document.project
        return [
            (each.notes.get("TPS ID"), project.scale(each.image).per_pixel)
            for each in project.instances.values()
        ]

    nose = user.document.project.instances[specimen].labels["nose"]
    user.click(dialog.conflicts.take)
    user.click(dialog.confirm)
    assert user.document.project.instances[specimen].labels["nose"].x == nose.x + 1
    assert facts() == [("A7", 0.5), (None, 0.25)]
    dialog = user.preview(tmp_path / "again.tps")
    user.click(dialog.details.take)
    user.click(dialog.confirm)
    assert facts() == [("0", 0.25), ("A7", 0.25)]


def test_an_older_tps_comes_in_under_the_names_that_its_shape_has(user, specimen, tmp_path):
    older = ["nose", "back", "paw", "tail"]
    dialog = user.preview(write(tmp_path / "old.tps", tps(tmp_path, "b.png", older, "B", 0.5, shift=3)))
    assert [choice.currentText() for choice in dialog.naming.choices.values()] == older
    assert "“ear”" in dialog.naming.lacking.text()
    user.click(dialog.confirm)
    ours, theirs = user.document.project.instances.values()
    assert {name: (p.x - 3, p.y) for name, p in theirs.labels.items()} == {
        n: ours.labels[n][:2] for n in older
    }
    assert theirs.is_undecided("ear") and user.document.project.names == tuple(SPOTS)


def test_names_that_the_shapes_cannot_tell_wait_for_the_user(user, specimen, tmp_path):
    dialog = user.preview(write(tmp_path / "old.tps", tps(tmp_path, "b.png", ["ear", "nose"], "B", 0.5)))
    assert not dialog.confirm.isEnabled()
    user.qtbot.keyClick(dialog.naming.choices["1"], Qt.Key.Key_Down)
    assert [choice.currentText() for choice in dialog.naming.choices.values()] == ["ear", "nose"]
    user.click(dialog.naming.checked)
    user.click(dialog.confirm)
    ours, theirs = user.document.project.instances.values()
    assert theirs.labels == {name: ours.labels[name] for name in ("ear", "nose")}


def test_a_malformed_file_gets_a_message(user, table):
    assert user.preview(write(table, TABLE + "c.png,nose,abc,1\n")) is None
    [message] = take_dialogs(user.window)
    assert "line 5" in message and "abc" in message


def test_tps_asks_for_the_height_or_the_images(user, tmp_path):
    dialog = user.preview(write(tmp_path / "labels/a.tps", "LM=1\n5 8\nIMAGE=w.png\n"))
    assert "how many pixels high" in dialog.question.text() and not dialog.confirm.isEnabled()
    user.type(dialog, dialog.answers.image_height, "100")
    assert drawn(dialog) == [(5, 92)] and "not found" in dialog.preview.problem.text()
    blank_image(tmp_path / "photos/w.png")
    user.will_choose(tmp_path / "photos")
    user.click(dialog.answers.folder)
    user.click(dialog.confirm)
    assert rows(user.document.project, tmp_path) == [("photos/w.png", "", "1", 5, 40)]


def test_bigwarp_asks_for_its_images_and_their_pixel_size(user, table, tmp_path):
    dialog = user.preview(write(tmp_path / "warp.csv", '"Pt-0","true","5","10","5","10"\n'))
    for button, image in zip(dialog.answers.images[::-1], ("b.png", "a.png"), strict=True):
        assert not dialog.confirm.isEnabled()
        user.will_choose(tmp_path / image)
        user.click(button)
    user.type(dialog, dialog.answers.pixel_sizes[0], "0,5")
    assert (drawn(dialog, 0), drawn(dialog, 1)) == ([(10, 20)], [(5, 10)])
    user.click(dialog.confirm)
    assert rows(user.document.project, tmp_path) == [
        ("a.png", "", "Pt-0", 10, 20),
        ("b.png", "", "Pt-0", 5, 10),
    ]


def test_one_file_of_a_set_offers_the_rest(user, tmp_path):
    for name in "ab":
        blank_image(tmp_path / f"set/{name}.png")
        write(tmp_path / f"set/{name}.csv", ",X,Y\n1,2,3\n")
    dialog = user.preview(tmp_path / "set/a.csv")
    user.click(dialog.whole_folder)
    assert dialog.contents.text().startswith("2 keypoints on 2 images")


def test_the_language_of_old_windows_text_can_be_chosen(user, table):
    dialog = user.preview(write(table, TABLE.replace("nose", "нос"), "cp1251"))
    assert dialog.answers.encoding.isVisible()
    dialog.answers.encoding.setCurrentText("Cyrillic")
    settle(user.qtbot, user.window)
    user.click(dialog.confirm)
    assert user.document.project.names == ("нос", "tail")


def test_a_pairs_file_beside_the_labels_is_used_unless_declined(user, table, tmp_path):
    write(tmp_path / "labels-pairs.csv", "image_a,image_b\nb.png,a.png\na.png,b.png\n")
    dialog = user.preview(table)
    assert "labels-pairs.csv" in dialog.pairing.currentText() and "1 pair." in dialog.effect.text()
    for _ in range(2):
        user.qtbot.keyClick(dialog.pairing, Qt.Key.Key_Down)
    settle(user.qtbot, user.window)
    user.click(dialog.confirm)
    assert user.document.project.instances and user.document.project.pairs == ()


def test_predictions_arrive_as_suggestions(user, table, tmp_path):
    dialog = user.preview(write(table, "image,keypoint,x,y,confidence\na.png,nose,1,2,0.5\n"))
    assert dialog.as_suggestions.isVisible()
    user.click(dialog.confirm)
    instance = user.document.project.instances[key(tmp_path, "a.png")]
    assert (instance.labels, instance.suggestions) == ({}, {"nose": Keypoint(1, 2, True, 0.5)})


def test_work_that_arrives_during_the_preview_is_kept(user, imported, table, tmp_path):
    dialog = user.preview(write(table, TABLE + "c.png,nose,1,2\n"))
    b = imported.instances[key(tmp_path, "b.png")]
    suggested = replace(b, suggestions={"tail": Keypoint(1, 1)})
    user.document.amend(replace(imported, instances={**imported.instances, b.key: suggested}))
    user.click(dialog.confirm)
    assert user.document.project.instances[b.key] == suggested and len(user.document.project.instances) == 3


def test_export_says_what_is_left_out_and_writes(user, imported, tmp_path):
    dialog = user.export_as("tps")
    assert "Keypoint names" in dialog.left_out.text()
    user.will_choose(tmp_path / "out")
    user.click(dialog.confirm)
    assert read(tmp_path / "out.tps").project.instances[key(tmp_path, "b.png")].labels == {
        "1": Keypoint(11, 21)
    }
    assert user.open("Export labels…", ExportDialog).format.key == "tps"


def test_export_asks_for_the_size_of_missing_images(user, table, tmp_path):
    (tmp_path / "b.png").unlink()
    user.click(user.preview(table).confirm)
    dialog = user.export_as("tps")
    assert not dialog.confirm.isEnabled()
    user.type(dialog, dialog.answers.image_height, "100")
    user.will_choose(tmp_path / "out.tps")
    user.click(dialog.confirm)
    assert "11 79\n" in (tmp_path / "out.tps").read_text()


def test_export_to_a_folder_asks_before_replacing(user, imported, tmp_path):
    precious = write(tmp_path / "out/a.json", "polygons")
    dialog = user.export_as("labelme")
    user.will_choose(tmp_path / "out")
    user.click(dialog.confirm)
    assert "a.json" in take_dialogs(user.window)[0] and precious.read_text() == "polygons"
    user.click(dialog.confirm)
    [box] = [box for box in dialog.findChildren(QMessageBox) if box.isVisible()]
    user.click(box.button(QMessageBox.StandardButton.Ok))
    assert len(json.loads(precious.read_text())["shapes"]) == 2


def test_a_failed_export_is_reported(user, imported, tmp_path):
    dialog = user.export_as("csv")
    user.will_choose(tmp_path / "gone/out.csv")
    user.click(dialog.confirm)
    assert "Could not write" in take_dialogs(user.window)[0]


def choose(user, box, text):
    assert box.isVisible()
    while box.currentText() != text:
        user.qtbot.keyClick(
            box, Qt.Key.Key_Down if box.findText(text) > box.currentIndex() else Qt.Key.Key_Up
        )
    settle(user.qtbot, user.window)


def test_y_up_and_the_unit_move_the_previewed_points(user, table, tmp_path):
    dialog = user.preview(write(table, "image,keypoint,x,y\na.png,l,1,2\na.png,m,3,4\na.png,n,5,1\n"))
    assert "one corner" in dialog.question.text()
    choose(user, dialog.coordinates.unit, "mm")
    assert not dialog.confirm.isEnabled()
    user.type(dialog, dialog.coordinates.pixel_size, "0,1")
    user.click(dialog.coordinates.y_up)
    assert drawn(dialog) == [(10, 28), (30, 8), (50, 38)] and not dialog.question.isVisible()
    user.click(dialog.confirm)
    assert user.document.project.scale(str(tmp_path / "a.png")) == (0.1, "mm")


def test_columns_that_cannot_be_told_are_assigned(user, table, tmp_path):
    dialog = user.preview(write(table, "Foto;Punkt;quer;hoch\na.png;Nase;10;20\n"))
    assert not dialog.confirm.isEnabled()
    for role, title in {"image": "Foto", "keypoint": "Punkt", "y": "hoch", "x": "quer"}.items():
        choose(user, dialog.coordinates.columns[role], title)
    user.click(dialog.confirm)
    assert rows(user.document.project, tmp_path) == [("a.png", "", "Nase", 10, 20)]


def test_curves_come_in_and_tps_goes_out_ready_to_analyse(user, table, tmp_path):
    write(tmp_path / "curves.csv", "image,curve,x,y\na.png,back,10,20\na.png,back,30,40\n")
    dialog = user.preview(write(table, TABLE + "c.png,,,\n"))
    user.click(dialog.with_curves)
    assert "1 curve" in dialog.effect.text() and len(dialog.preview.curves.lines[0]) == 1
    user.click(dialog.confirm)
    dialog = user.export_as("tps")
    assert "no labels: 1" in dialog.left_out.text() and "negNA=TRUE" in dialog.warnings.text()
    user.click(dialog.contents.unlabelled)
    assert "1 of 3 specimens are not labelled" in dialog.warnings.text()
    user.click(dialog.contents.unlabelled)
    user.qtbot.keyClick(dialog.contents.semilandmarks, Qt.Key.Key_Up)
    settle(user.qtbot, user.window)
    user.will_choose(tmp_path / "out.tps")
    user.click(dialog.confirm)
    text = (tmp_path / "out.tps").read_text()
    assert text.count("LM=") == 2 and "POINTS=3\n15 23\n20 18\n25 13\n" in text
    assert (tmp_path / "out-sliders.csv").read_text().splitlines()[1] == "1,3,4"


def test_predictions_are_exported_without_being_accepted(user, imported, tmp_path):
    b = imported.instances[key(tmp_path, "b.png")]
    suggested = replace(b, suggestions={"tail": Keypoint(1, 1, True, 0.5)})
    user.document.amend(replace(imported, instances={**imported.instances, b.key: suggested}))
    dialog = user.export_as("csv")
    assert "Suggestions not yet accepted: 1" in dialog.left_out.text()
    user.click(dialog.contents.predictions)
    user.will_choose(tmp_path / "out.csv")
    user.click(dialog.confirm)
    assert "b.png,tail,1,1,0.5" in (tmp_path / "out.csv").read_text()


def test_a_dataset_goes_into_a_new_folder(user, imported, tmp_path):
    dialog = user.export_as("deeplabcut-project")
    user.will_choose(tmp_path / "mice")
    user.click(dialog.confirm)
    assert len(rows(read(tmp_path / "mice/config.yaml").project, tmp_path)) == 3
