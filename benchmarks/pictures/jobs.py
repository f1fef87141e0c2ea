"""Each job, done in the real window on its sample."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from math import cos, sin
from pathlib import Path

import cv2
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QImage

from homolog.images.loading import load_image, write_image
from homolog.project import (
    Annotation,
    ImageSeries,
    Instance,
    InstanceKey,
    Project,
    Replicate,
    Scale,
    suggestions,
)
from homolog.project.blind_check import BY_HAND, add_to_check
from homolog.project.rewriting import with_instances
from homolog.project.specimen_table import REASON, TableCell, field_titled, with_cells
from homolog.sample.catalogue import SAMPLES
from homolog.tasks.review.subjects import Subject
from homolog_gui.panels.train.losses.compare import CompareDialog
from homolog_gui.shell.main_window import MainWindow
from homolog_gui.state.workflow import StepName, Tab
from homolog_gui.widgets.commands import Command

Pictures = Iterator[tuple[str, QImage]]
QUIET_SECONDS = 1.0  # one job often starts the next from a timer


def _settle(window: MainWindow) -> None:
    busy = time.monotonic()
    while time.monotonic() < busy + QUIET_SECONDS:
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()
        if not window.workspace.jobs.is_idle():
            busy = time.monotonic()


def _open(window: MainWindow, key: str) -> None:
    window.session.open_sample(next(sample for sample in SAMPLES if sample.key == key))
    _settle(window)


def _go(window: MainWindow, step: StepName, tab: Tab | None = None) -> None:
    window.workspace.document.go_to_step(step)
    window.workspace.document.show_tab(tab)
    _settle(window)


def _train(window: MainWindow) -> None:
    window.header.train.click()
    _settle(window)
    assert window.workspace.trainer.run, "training failed"


def _shot(window: MainWindow) -> QImage:
    _settle(window)
    window.toast.hide()
    return window.centralWidget().grab().toImage()


def specimens(window: MainWindow) -> Pictures:
    document = window.workspace.document
    _open(window, "specimens")
    _train(window)
    yield "training-train", _shot(window)
    _go(window, "Inspect")
    yield "training-inspect", _shot(window)
    _go(window, "Label")
    window.workspace.commands[Command.SUGGEST_ALL].trigger()
    _settle(window)
    keys = list(document.project.instances)
    document.go_to(keys[11])
    yield "labelling-landmarks", _shot(window)
    _go(window, "Label", "Curves")
    document.go_to(keys[14])
    yield "shapes-suggestion", _shot(window)
    _go(window, "Review")
    window.assembly.review_panel.sheet.show_subject(Subject("landmark", "apex"))
    yield "assistance-sheet", _shot(window)
    document.apply("Accept", suggestions.accept(document.project, keys)[0])
    _go(window, "Inspect", "Shapes")
    yield "shapes-analysis", _shot(window)


def study(window: MainWindow) -> Pictures:
    document = window.workspace.document
    _open(window, "specimens")
    cells: list[TableCell] = []
    for number, key in enumerate(keys := list(document.project.instances)):
        site, side = ("ridge", "valley", "shore")[number % 3], ("sun", "shade")[number // 3 % 2]
        texts = {"ID": f"L-{number + 101}", "site": site, "light": side}
        cells += [(key, field_titled(document.project, title), text) for title, text in texts.items()]
    document.apply("Fill", with_cells(document.project, [*cells, (keys[6], REASON, "wrong species")]))
    _go(window, "Images", "Table")
    yield "specimen-table", _shot(window)


def agreement(window: MainWindow) -> Pictures:
    """The sample's own points stand in for a person's blind ones."""
    document = window.workspace.document
    _open(window, "specimens")
    drawn = [each for each in document.project.instances.values() if each.labels][4:]
    placed = (Instance(each.key, replicates={BY_HAND: Replicate(each.labels)}) for each in drawn)
    document.apply("Check", add_to_check(with_instances(document.project, placed), (e.key for e in drawn)))
    _go(window, "Inspect", "Agreement")
    yield "agreement-check", _shot(window)


def pairs(window: MainWindow) -> Pictures:
    _open(window, "pairs")
    _go(window, "Pairs")
    yield "labelling-pairs", _shot(window)
    _train(window)
    _go(window, "Inspect")
    yield "pairs-inspect", _shot(window)


def losses(window: MainWindow) -> Pictures:
    _open(window, "harder")
    _go(window, "Train")
    window.assembly.train_panel.compare_button.click()
    dialog = window.findChild(CompareDialog)
    dialog.start.click()
    _settle(window)
    yield "training-compare", dialog.grab().toImage()
    dialog.reject()


def video(window: MainWindow) -> Pictures:
    _open(window, "video")
    _go(window, "Label")
    window.assembly.video_strip.track.click()
    _settle(window)
    assert window.workspace.document.project.tracks, "nothing was tracked"
    window.assembly.frame_cursor.go(73)
    names = window.workspace.commands["Show names"]
    names.trigger()  # they would cover the beetles
    yield "video-label", _shot(window)
    _go(window, "Inspect")
    yield "video-paths", _shot(window)
    with tempfile.TemporaryDirectory() as scratch:
        [first] = window.workspace.document.project.files()
        for number in range(2, 6):
            Path(scratch, f"beetles-{number}.mp4").write_bytes(Path(first).read_bytes() * (number != 4))
        window.session.open_paths([Path(scratch)])
        _settle(window)
        window.assembly.frame_cursor.visit(first)
        _settle(window)
        yield "recordings", _shot(window)
    names.trigger()


def aligning(window: MainWindow) -> Pictures:
    _open(window, "align")
    _go(window, "Label")
    window.assembly.align_panel.find_button.click()
    yield "aligning-matches", _shot(window)


def series(window: MainWindow) -> Pictures:
    _open(window, "align")
    document = window.workspace.document
    glowing, stained = document.project.files()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [str(Path(scratch, f"section-{number}.png")) for number in range(1, 6)]
        for number, path in enumerate(paths):
            turn = cv2.getRotationMatrix2D((400, 440), 9 * (number - 2), 1)
            pixels = ~load_image(glowing) if number % 2 else load_image(stained)
            write_image(
                path, cv2.warpAffine(pixels, turn, pixels.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
            )
        keys = tuple(map(InstanceKey, paths))
        outline = tuple((430 + 170 * cos(step / 5), 420 + 120 * sin(step / 5)) for step in range(31))
        drawn = Instance(keys[2], annotations={"Region": Annotation("areas", ((outline,),))})
        project = Project({key: Instance(key) for key in keys} | {keys[2]: drawn}, workflow="pairs")
        document.open(
            replace(project, series=ImageSeries(keys, keys[2]), scales={paths[2]: Scale(2.0, "µm")})
        )
        _go(window, "Pairs", "Series")
        window.assembly.series_panel.align.click()
        _settle(window)
        window.assembly.series_panel.viewer.modes.buttons[2].click()
        yield "series", _shot(window)
