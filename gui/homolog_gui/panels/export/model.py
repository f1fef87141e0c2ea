"""Taking a model out, and bringing one in."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from homolog.model import Model, load_model
from homolog.reports.page import report_steps
from homolog_gui.panels.export.new_pair import NewPairDialog
from homolog_gui.panels.export.saving import save
from homolog_gui.panels.export.snippet import SnippetDialog, python_lines
from homolog_gui.state.features import FeatureFinder
from homolog_gui.state.jobs import Lane
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import button, column, disable_because, label, row, set_primary

FILTER = "Homolog models (*.npz);;All files (*)"
USUAL_NAME = "model.npz"
NO_MODEL = "None yet. Train one, or load a colleague's."
UNFINISHED = "Still training. This is the best model so far."


class ModelSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._finder = FeatureFinder(workspace, self)
        self._file: tuple[Model | None, Path] = (None, Path())  # the last model saved or loaded, and where
        self.origin = label(role="muted")
        tip = "One file, which needs neither this project nor its images"
        self.export = button("Export model…", self._export, icon="tray-arrow-down", tip=tip)
        tip = "The lines of Python that use the exported model"
        self.python = button("Use in Python…", self._show_python, icon="language-python", tip=tip)
        tip = "One HTML file with the run's figures, its curves and its worst pairs"
        self.report = button("Report…", self._save_report, icon="file-chart-outline", tip=tip)
        self.load = button("Load model…", self._load, icon="folder-open-outline")
        self.new_pair = button("Match new pair…", self._match_new_pair, icon="image-plus-outline")
        buttons = (self.export, row(self.python, self.report), row(self.load, self.new_pair))
        self.setLayout(column(label("Model", "heading"), self.origin, *buttons))
        workspace.commands.separate("Model")
        self._load_command = workspace.commands.add("Model", "Load model…", self._load)
        self._export_command = workspace.commands.add("Model", "Export model…", self._export)
        self._document.model_changed.connect(self._refresh)
        self._document.workflow_changed.connect(self._refresh)
        self._document.view_changed.connect(self._refresh)
        self._refresh()

    def _path(self) -> Path | None:
        return self._file[1] if self._file[0] is self._document.model else None

    def _refresh(self) -> None:
        model, run, path = self._document.model, self._document.run, self._path()
        if run is not None:
            self.origin.setText(f"Run {run.title}")
        elif model is None or path:
            self.origin.setText(f"From {path.name}" if model and path else NO_MODEL)
        else:
            self.origin.setText(
                UNFINISHED if self._workspace.jobs.running(Lane.TRAINING) else "Not kept as a run"
            )
        self._load_command.setEnabled(bool(self._document.view))
        self._export_command.setEnabled(model is not None)
        paired = self._document.workflow == "pairs"
        for control in (self.export, self.python, self.report):
            control.setVisible(model is not None)
        self.new_pair.setVisible(model is not None and paired)
        set_primary(self.export, paired, "tray-arrow-down")
        disable_because(self.report, None if run else "A report needs a run of this project. Train first.")

    def _export(self) -> None:
        model = self._document.model
        if model and (path := self._workspace.ask_save_path("Export the model", USUAL_NAME, FILTER)):
            work, done = partial(model.save, path), partial(self._on_exported, model, path)
            self._workspace.jobs.call(f"Writing {path.name}", work, lasting=True, on_finished=done)

    def _on_exported(self, model: Model, path: Path, _result: None) -> None:
        self._file = (model, path)
        if model is self._document.model:
            self._show_python()

    def _show_python(self) -> None:
        document, path = self._document, self._path()
        if document.model is not None:
            sides = [document.project.instances[key] for key in document.view]
            code = python_lines(document.model, str(path or USUAL_NAME), sides)
            state = (
                f"The model is saved as {path.name}." if path else f"Export the model as {USUAL_NAME} first."
            )
            SnippetDialog(state, code, self._workspace.window).open()

    def _load(self) -> None:
        if path := self._workspace.ask_open_path("Load a model", FILTER):
            self.open_model(path)

    def open_model(self, path: Path) -> None:
        self._read(path, None, has_features=False)

    def _read(self, path: Path, folder: str | None, *, has_features: bool = True) -> None:
        work, done = (
            partial(load_model, path, features_folder=folder),
            partial(self._on_read, path, has_features),
        )
        self._workspace.jobs.call("Loading the model", work, lane=Lane.MODEL, on_finished=done)

    def _on_read(self, path: Path, has_features: bool, model: Model) -> None:
        if (
            not has_features
            and model.settings.chosen_features().backbone
            and not model.settings.features_folder
        ):
            self._finder.require(partial(self._read, path))
        else:
            self._file = (model, path)
            self._document.set_model(model)
            self._document.notify(f"Loaded {path.name}")

    def _match_new_pair(self) -> None:
        if self._document.model:
            NewPairDialog(self._workspace, self._document.model).open()

    def _save_report(self) -> None:
        workspace, run, model = self._workspace, self._document.run, self._document.model
        if (
            run
            and model
            and (path := workspace.ask_save_path("Save the report", "report.html", "HTML (*.html)"))
        ):
            save(workspace, path, report_steps(path, self._document.project, run, model))
