"""A quick run goes on improving in the background, and DINOv2 is offered once."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from gui_support import PATIENCE_MILLISECONDS, click_step, drag_image, press, settle
from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Project, edits
from homolog.settings import Settings
from homolog.training import train_steps
from homolog.training.choosing import UNTRIED, FeatureChoice
from homolog.training.unseen import Unseen, fingerprint
from homolog_gui.state.jobs import Lane
from homolog_gui.state.unfinished import may_cut_short
from placing_support import NAMES, draw_kite, labelled
from step_support import click


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One labelled kite, three bare ones, and an empty image."""
    folder = tmp_path_factory.mktemp("kites")
    first, *rest = (labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(4))
    write_image(blank := str(folder / "blank.png"), np.full((320, 340, 3), 225, np.uint8))
    instances = first, *(Instance(each.key) for each in rest), Instance(InstanceKey(blank))
    return Project({each.key: each for each in instances}, names=NAMES, workflow="specimens")


@pytest.fixture(scope="module")
def learned(project):
    *_, last = train_steps(project, Settings(), learning_curve=False, match=False)
    return replace(last, done=False, is_improving=True)


def with_choice(progress, choice):
    report = replace(progress.report, features={"placing": choice})
    model = replace(progress.model, report={**progress.model.report, **report.to_json()})
    return replace(progress, model=model, report=report)


def bettered(progress):
    """With a placer that can be told from the first by its answers."""
    placer = replace(progress.placer, refiners=progress.placer.refiners[:1])
    curves = {**progress.curves, "placing_unlabelled": ((0.0, 50.0), (3.0, 70.0))}
    return replace(progress, model=replace(progress.model, placer=placer), curves=curves)


class Scene:
    """The window on the second kite. Its runs repeat whichever record the test gives them."""

    def __init__(self, qtbot, window, monkeypatch, project, record):
        self.qtbot, self.window, self.record, self.runs = qtbot, window, record, 0
        self.document, self.trainer = window.workspace.document, window.workspace.trainer
        self.next_record = None  # for a new run to begin with
        self.keys = list(project.instances)
        monkeypatch.setattr("homolog.training.train_steps", self._steps)
        window.workspace.settings.setValue("assist/automatic_placing", True)
        self.document.open(project)
        click_step(window, "Label")
        self.panel = window.assembly.assist_panel
        window.workspace.canvas.setFocus()
        press(window, "D")
        self.until(lambda: self.trainer.runner.is_improving and self.document.instance.suggestions)

    def _steps(self, *_, **__):
        self.record, self.runs = self.next_record or self.record, self.runs + 1
        while not (record := self.record).done:
            yield record
            threading.Event().wait(0.01)
        yield record

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MILLISECONDS)

    def rest(self):
        """Until nothing but the run is going on."""
        jobs = self.window.workspace.jobs
        for _ in range(2):
            self.until(lambda: all(job.lane == Lane.TRAINING for job in jobs.running()))
            self.qtbot.wait(1)

    def give(self, record):
        run, self.record = self.trainer.run, record
        self.until(lambda: self.trainer.run not in (None, run))
        self.rest()

    def is_by(self, placer, index):
        instance = self.document.project.instances[self.keys[index]]
        found = dict(zip(NAMES, placer.place(instance.image).points, strict=True))
        gaps = [np.abs(found[name] - point[:2]).max() for name, point in instance.suggestions.items()]
        return max(gaps) < 1e-3

    def button(self, text):
        buttons = self.window.banners.findChildren(QPushButton)
        return next((each for each in buttons if each.text() == text and each.isVisible()), None)


@pytest.fixture
def scene(qtbot, window, monkeypatch, project, learned):
    return Scene(qtbot, window, monkeypatch, project, learned)


def test_nothing_waits_for_the_improvement_and_stop_keeps_the_best_so_far(scene, learned, trainer):
    window, better = scene.window, bettered(learned)
    assert window.assembly.train_panel.form.settings().features == "auto"
    assert trainer.run and not trainer.is_model_coming and may_cut_short(window.workspace, quitting=True)
    assert scene.is_by(learned.placer, 1) and not scene.is_by(better.placer, 1)
    scene.give(better)
    assert scene.is_by(better.placer, 1)
    click_step(window, "Train")
    panel = window.assembly.train_panel
    assert panel.train_button.isVisible() and "learned from 1 labelled image." in panel.result.source.text()
    assert panel.curves.plots[2].isVisible() and panel.curves.plots[2].lines[0].points[-1] == (3, 70)
    click_step(window, "Label")
    click(scene.panel.improving.stop)
    settle(scene.qtbot, window)
    assert trainer.placer is better.placer and scene.document.project.runs == (trainer.run,)
    assert not scene.panel.improving.isVisible() and "stopped" not in trainer.run.title


def test_unchecked_suggestions_are_renewed_but_not_those_held_deleted_or_accepted(scene, learned):
    window, document, better = scene.window, scene.document, bettered(learned)
    press(window, "Shift+G")
    scene.rest()
    assert "on 3 images. No new object was found on 1 image." in window.toast.text()
    document.apply("Delete", edits.remove_keypoint(document.project, scene.keys[2], "a"))
    x, y = document.instance.suggestions["b"][:2]
    drag_image(window, 0, (x, y), (x + 6, y + 6), release=False)
    scene.rest()
    held, labels = document.instance.suggestions, document.project.instances[scene.keys[0]].labels
    scene.give(better)
    assert scene.is_by(learned.placer, 3)  # those off screen wait for the last placer
    scene.record = replace(better, done=True)
    scene.until(lambda: scene.is_by(better.placer, 3))
    assert (
        document.instance.suggestions is held and document.project.instances[scene.keys[0]].labels is labels
    )
    assert scene.is_by(better.placer, 2) and "a" not in document.project.instances[scene.keys[2]].suggestions
    press(window, "Escape")
    scene.until(lambda: scene.is_by(better.placer, 1))


def test_the_page_of_the_sheet_holds_still(scene, learned):
    window, better = scene.window, bettered(learned)
    click_step(window, "Review")
    scene.until(lambda: scene.keys[1] in window.workspace.under_review())
    scene.give(replace(better, done=True))
    assert scene.is_by(learned.placer, 1)
    click_step(window, "Train")
    scene.until(lambda: scene.is_by(better.placer, 1))


def test_a_fifth_chart_goes_beside_the_weights(scene, learned):
    better = bettered(learned)
    scene.give(replace(better, curves={**better.curves, "placing_learning": ((1.0, 5.0), (3.0, 4.0))}))
    click_step(scene.window, "Train")
    area = scene.window.assembly.train_panel.curves
    assert sum(each.isVisible() for each in area.plots) == 4
    click(area.pages.buttons[1])
    assert (
        area.lambda_plot.isVisible()
        and area.lambda_plot.lines[0].points == better.curves["placing_objective"]
    )


def test_a_correction_counts_at_once_and_in_every_later_model(scene, learned, trainer):
    def has_seen_it():
        return fingerprint(scene.keys[1]) in Unseen.in_model(trainer.model).taught

    press(scene.window, "Shift+Return", "D")
    scene.until(has_seen_it)
    scene.rest()
    seen = []
    trainer.model_changed.connect(lambda: seen.append(has_seen_it()))
    scene.give(better := bettered(learned))
    assert seen == [True] and len(trainer.placer.refiners) == 1 and scene.runs == 1

    # The run that two labels are due does not put its first, poorer model in the place of this one.
    scene.record, scene.next_record, kept = (
        replace(better, done=True),
        with_choice(learned, UNTRIED),
        trainer.placer,
    )
    scene.until(lambda: trainer.runner.progress is scene.next_record)
    scene.qtbot.wait(300)
    scene.rest()
    assert trainer.placer is kept and not trainer.is_learning
    scene.give(with_choice(learned, FeatureChoice("sift", "They did better.")))
    assert trainer.placer is learned.placer and len(scene.document.project.runs) == 1


def test_an_image_without_the_object_says_so(scene):
    scene.document.go_to(scene.keys[4])
    scene.rest()
    assert scene.panel.status.text().startswith("No object was found here.")


@pytest.mark.parametrize("answer", ["Download", "No, thanks", "offline"])
def test_the_download_is_offered_once(scene, learned, trainer, downloads, monkeypatch, answer):
    def refuse(*_, **__):
        raise OSError("no connection")

    window, lacking = scene.window, FeatureChoice("sift", "DINOv2 may do better.", True)
    window.workspace.settings.remove("features_offered")
    scene.give(bettered(learned))
    assert not scene.button("Download")
    scene.give(with_choice(learned, lacking))
    assert "88 MB" in window.banners.text("download") and not downloads
    if answer == "offline":
        monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    click(scene.button("Download" if answer == "offline" else answer))
    scene.rest()
    assert len(downloads) == (answer == "Download")
    scene.until(lambda: scene.runs == 1 + len(downloads))
    assert ("could not be downloaded" in window.toast.text()) == (answer == "offline")
    scene.rest()
    scene.give(with_choice(learned, lacking))
    assert not scene.button("Download")
    click_step(window, "Train")
    panel = window.assembly.train_panel
    assert panel.result.features.text() == "Built-in features. DINOv2 may do better."
    assert panel.download_button.isVisible() == (answer != "Download")
