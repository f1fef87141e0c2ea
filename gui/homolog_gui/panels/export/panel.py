"""The Export step's side panel."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from homolog.errors import HomologError
from homolog.model import Model, load_model
from homolog.project import Pair, Project
from homolog.reports.links import labelled_links, predicted_links, write_links
from homolog.reports.overlay import Style
from homolog.reports.page import report_steps
from homolog_gui.features import FeatureFinder
from homolog_gui.overlay import Overlay, OverlayControls
from homolog_gui.panels.export.new_pair import NewPairDialog
from homolog_gui.panels.export.snippet import Snippet, python_lines
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.parts import PANEL_MARGIN, button, column, disable_because, label, row
from homolog_gui.workspace import Workspace

MODEL_FILTER = "Homolog models (*.npz);;All files (*)"
IMAGE_FILTER = "Images (*.png *.tif *.jpg)"
NO_MODEL = "Train or load a model first."


def link_steps(path: Path, project: Project, pairs: Sequence[Pair], model: Model | None) -> Iterator[None]:
    """Write the model's links for these pairs, or with no model the user's own."""
    found = []
    for pair in pairs:
        a, b = project.instances[pair.a], project.instances[pair.b]
        if model is None:
            found.append(labelled_links(a, b))
        elif a.labels and b.labels:
            found.append(predicted_links(a, b, model.match(a.image, a.points(), b.image, b.points())))
        yield
    write_links(path, found)


class ExportPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._finder, self._overlay = FeatureFinder(workspace, self), Overlay.of(workspace)
        self._file: tuple[Model | None, Path] = (None, Path())  # the last model saved or loaded, and where
        self.bottom, self.overlay, self.model_text = (
            Snippet(),
            OverlayControls(self._overlay),
            label(role="muted"),
        )
        self._make_buttons()
        self.setLayout(
            column(
                label("Model", "heading"),
                self.model_text,
                self.save_model,
                row(self.load_model, self.new_pair),
                self.report,
                label("Labels and links", "heading"),
                self.labels,
                self.links_source,
                row(self.pair_links, self.all_links),
                label("Pictures", "heading"),
                self.overlay,
                self.view,
                row(self.warped, self.composite),
                None,
                margin=PANEL_MARGIN,
            )
        )
        document = self._document
        for signal in (
            document.model_changed,
            document.step_changed,
            document.project_changed,
            self._overlay.changed,
        ):
            signal.connect(self._refresh)
        self.links_source.activated.connect(self._refresh)
        self._refresh()

    def _make_buttons(self) -> None:
        self.save_model = button(
            "Export model…",
            self._save_model,
            icon="tray-arrow-down",
            primary=True,
            tip="One file, which needs neither this project nor its images",
        )
        self.load_model = button("Load model…", self._load_model, icon="folder-open-outline")
        self.new_pair = button("Match new pair…", self._match_new_pair, icon="image-plus-outline")
        self.report = button(
            "Report of the run…",
            self._save_report,
            icon="file-chart-outline",
            tip="One HTML file with the figures, the curves and the worst pairs",
        )
        self.labels = button(
            "Export labels…",
            self._workspace.commands["Export labels…"].trigger,
            icon="table-arrow-right",
            tip="CSV, COCO, TPS, DeepLabCut and other formats",
        )
        self.links_source = Choice("Whose links", {})
        self.pair_links = button(
            "This pair…",
            partial(self._save_links, every_pair=False),
            icon="link-variant",
            tip="This pair's links as a CSV table",
        )
        self.all_links = button(
            "All pairs…",
            partial(self._save_links, every_pair=True),
            icon="link-variant",
            tip="Every pair's links as one CSV table",
        )
        self.view = button(
            "Save view as PNG or SVG…",
            self._save_view,
            icon="camera-outline",
            tip="The images as they are on screen",
        )
        self.warped = button(
            "Warped A…",
            partial(self._save_image, alone=True),
            icon="vector-square",
            tip="A alone, moved into B's frame, at B's full size",
        )
        self.composite = button(
            "Overlay…",
            partial(self._save_image, alone=False),
            icon="layers-outline",
            tip="The blend or the checkerboard, at B's full size",
        )

    def _refresh(self) -> None:
        document, model = self._document, self._document.model
        if document.step != "Export":
            return
        saved, path = self._file
        if model is None or document.run:
            self.model_text.setText(f"Run {document.run.title}" if document.run else NO_MODEL)
        else:
            self.model_text.setText(f"From {path.name}" if model is saved else "Still training.")
        for control in (self.save_model, self.new_pair, self.bottom.copy_button):
            disable_because(control, None if model else NO_MODEL)
        disable_because(
            self.report, None if document.run else "A report needs a run of this project. Train first."
        )
        sources = ({"model": "The model's links, as CSV"} if model else {}) | {
            "labels": "Your own links, as CSV"
        }
        if self.links_source.count() != len(sources):
            self.links_source.set_titles(sources)
            self.links_source.setCurrentIndex(0)
        disable_because(self.pair_links, None if document.pair else "Show a pair first.")
        disable_because(self.all_links, None if document.project.pairs else "Make some pairs first.")
        for control in (self.warped, self.composite):
            disable_because(control, self._overlay.obstacle())
        sides = [document.project.instances[key] for key in document.view]
        pair = (sides[0], sides[1]) if len(sides) == 2 and all(side.labels for side in sides) else None
        self.bottom.code.setPlainText(
            python_lines(model, str(path) if model is saved else "model.npz", pair) if model else ""
        )

    def _write(self, path: Path, steps: Iterator[Any]) -> None:
        self._workspace.jobs.start(
            f"Writing {path.name}", steps, lasting=True, on_finished=partial(self._announce, path)
        )

    def _announce(self, path: Path, _result: object = None) -> None:
        self._document.notify(f"Saved {path.name}")

    # The model

    def _save_model(self) -> None:
        model = self._document.model
        if model and (path := self._workspace.ask_save_path("Export the model", "model.npz", MODEL_FILTER)):
            done = partial(self._on_model_saved, model, path)
            self._workspace.jobs.call(
                f"Writing {path.name}", partial(model.save, path), lasting=True, on_finished=done
            )

    def _on_model_saved(self, model: Model, path: Path, _result: None) -> None:
        self._file = (model, path)
        self._refresh()
        self._announce(path)

    def _load_model(self) -> None:
        if path := self._workspace.ask_open_path("Load a model", MODEL_FILTER):
            self._read_model(path, None, is_checked=False)

    def _read_model(self, path: Path, folder: str | None, *, is_checked: bool = True) -> None:
        done = partial(self._on_model_read, path, is_checked)
        self._workspace.jobs.call(
            "Loading the model",
            partial(load_model, path, features_folder=folder),
            lane="model",
            on_finished=done,
        )

    def _on_model_read(self, path: Path, is_checked: bool, model: Model) -> None:
        if not is_checked and model.settings.features == "dinov2" and model.settings.features_folder is None:
            self._finder.require(partial(self._read_model, path))
        else:
            self._file = (model, path)
            self._document.set_model(model)
            self._document.notify(f"Loaded {path.name}")

    def _match_new_pair(self) -> None:
        if self._document.model:
            NewPairDialog(self._workspace, self._document.model).open()

    def _save_report(self) -> None:
        project, run, model = self._document.project, self._document.run, self._document.model
        if (
            run
            and model
            and (path := self._workspace.ask_save_path("Save the report", "report.html", "Web page (*.html)"))
        ):
            self._write(path, report_steps(path, project, run, model))

    # Labels, links and pictures

    def _save_links(self, *, every_pair: bool) -> None:
        document = self._document
        pairs = document.project.pairs if every_pair or document.pair is None else (document.pair,)
        model = document.model if self.links_source.value() == "model" else None
        if path := self._workspace.ask_save_path("Export links", "links.csv", "CSV table (*.csv)"):
            self._write(path, link_steps(path, document.project, pairs, model))

    def _save_view(self) -> None:
        if path := self._workspace.ask_save_path("Save the view", "view.png", "PNG or SVG (*.png *.svg)"):
            try:
                self._workspace.canvas.export_view(path)
            except HomologError as error:
                self._document.report(error)
            else:
                self._announce(path)

    def _save_image(self, *, alone: bool) -> None:
        if (recipe := self._overlay.recipe()) is None:
            return
        style: Style = (
            "warped" if alone else "checkerboard" if self._overlay.mode == "checkerboard" else "blend"
        )
        name = f"{Path(recipe.links.a.image).stem}-{style}.png"
        if path := self._workspace.ask_save_path("Save the image", name, IMAGE_FILTER):
            self._write(path, recipe.write(path, style, self._overlay.opacity))
