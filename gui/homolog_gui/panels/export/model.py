"""Taking a model out, and bringing one in."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from homolog.atomic import Guard
from homolog.model import Model
from homolog.reports.page import report_steps
from homolog.reports.runs import run_title
from homolog.training.updating import update_note
from homolog_gui.panels.export.new_pair import NewPairDialog
from homolog_gui.panels.export.snippet import SnippetDialog, python_lines
from homolog_gui.state.outputs import RESULT, guard_of, one_step, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import button, column, disable_because, label, row, set_primary

FILTER = "Homolog models (*.npz);;All files (*)"
USUAL_NAME = "model.npz"
NO_MODEL = "None yet. Train one, or load a colleague's."
UNFINISHED = "Still training. This is the best model so far."
UPDATED = "Its landmarks have been updated with your corrections."
WILL_CATCH_UP = "It learns your latest edits before it is exported."
BEHIND = "It has not seen your latest edits to the labels."


class ModelSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._trainer = workspace.trainer
        self._saved: tuple[Model | None, Path] = (None, Path())  # the last model exported, and where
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
        self._trainer.changed.connect(self._refresh)
        workspace.shown_task.changed.connect(self._refresh)
        self._document.workflow_changed.connect(self._refresh)
        self._document.view_changed.connect(self._refresh)
        self._refresh()

    def _path(self) -> Path | None:
        """A file that holds the current model."""
        model = self._trainer.model
        if self._saved[0] is model:
            return self._saved[1]
        return self._trainer.current.file if self._trainer.current.is_as_loaded else None

    def _catches_up(self) -> bool:
        """A file or an earlier run that the user has chosen is exported as it is."""
        trainer = self._trainer
        is_chosen = trainer.current.is_as_loaded or trainer.run not in (
            None,
            *self._document.project.runs[-1:],
        )
        return trainer.follows_labels and trainer.is_behind and trainer.can_update and not is_chosen

    def _describe(self) -> str:
        current = self._trainer.current
        if current.model is None:
            return NO_MODEL
        if current.is_unfinished:
            return UNFINISHED
        source = f"From {current.file.name}" if current.file else "Not kept as a run"
        lines = (
            f"Run {run_title(current.run, self._workspace.shown_task.task)}" if current.run else source,
            UPDATED * bool(update_note(current.model)),
            WILL_CATCH_UP if self._catches_up() else BEHIND * self._trainer.is_behind,
        )
        return "\n".join(filter(None, lines))

    def _refresh(self) -> None:
        model, run = self._trainer.model, self._trainer.run
        self.origin.setText(self._describe())
        self._load_command.setEnabled(bool(self._document.view))
        self._export_command.setEnabled(model is not None)
        paired = self._document.workflow == "pairs"
        for control in (self.export, self.python, self.report):
            control.setVisible(model is not None)
        self.new_pair.setVisible(model is not None and paired)
        set_primary(self.export, paired, "tray-arrow-down")
        disable_because(self.report, None if run else "A report needs a run of this project. Train first.")

    def _export(self) -> None:
        if path := self._workspace.ask_save_path("Export the model", USUAL_NAME, FILTER):
            if self._catches_up():
                self._trainer.catch_up(partial(self._write, path))
            else:
                self._write(path)

    def _write(self, path: Path) -> None:
        if model := self._trainer.model:
            # A model that was loaded may come from this very file.
            guard = guard_of(self._workspace, "" if self._trainer.current.file else RESULT)
            guides = self._document.project.guides
            steps, done = (
                guard.steps(one_step(replace(model, guides=guides).save, path)),
                partial(self._on_exported, model, path, guard),
            )
            self._workspace.jobs.start(f"Writing {path.name}", steps, lasting=True, on_finished=done)

    def _on_exported(self, model: Model, path: Path, guard: Guard, _result: None) -> None:
        for note in guard.notes:
            self._document.notify(note)
        self._saved = (model, path)
        if model is self._trainer.model:
            self._show_python()

    def _show_python(self) -> None:
        document, path = self._document, self._path()
        if self._trainer.model is not None:
            sides = [document.project.instances[key] for key in document.view]
            code = python_lines(self._trainer.model, str(path or USUAL_NAME), sides)
            state = (
                f"The model is saved as {path.name}." if path else f"Export the model as {USUAL_NAME} first."
            )
            SnippetDialog(state, code, self._workspace.window).open()

    def _load(self) -> None:
        if path := self._workspace.ask_open_path("Load a model", FILTER):
            self._workspace.model_loader.open_file(path)

    def _match_new_pair(self) -> None:
        if self._trainer.model:
            NewPairDialog(self._workspace, self._trainer.model).open()

    def _save_report(self) -> None:
        workspace, run, model = self._workspace, self._trainer.run, self._trainer.model
        if (
            run
            and model
            and (path := workspace.ask_save_path("Save the report", "report.html", "HTML (*.html)"))
        ):
            run = replace(run, report=model.report)  # which says so if the model has been updated
            save(workspace, path, report_steps(path, self._document.project, run, model), RESULT)
