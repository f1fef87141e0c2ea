"""Writes the labels in a chosen format, after saying what that format leaves out."""

import os
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QMessageBox, QScrollArea, QWidget

from homolog.errors import HomologError
from homolog.formats.common.interface import Format
from homolog.formats.common.options import MissingOption
from homolog.formats.registry import FORMATS, GROUPS
from homolog.formats.writing import Export, prepare_export
from homolog_gui.panels.exchange.contents import ExportContents
from homolog_gui.panels.exchange.fields import Answers, name_filter
from homolog_gui.panels.exchange.summary import bulleted
from homolog_gui.state.outputs import guard_of
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme

LANE = "export labels"
LAST_FORMAT = "export_format"


class ExportDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget, format: str | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export labels")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._document = workspace, workspace.document
        self._trial: Export | None = None
        self.formats = QListWidget()
        self.formats.setAccessibleName("Format")
        self.items = self._list_formats()
        self.title = parts.label(role="title")
        self.description = parts.label(role="muted")
        self.contents = ExportContents(self._document.project)
        self.warnings = parts.label(role="warning")
        self.verdict = parts.label()
        self.left_out = parts.label()
        self.advice = parts.label(role="muted")
        self.answers = Answers(workspace)
        self.confirm = parts.button("Export…", self._choose_place, primary=True)
        self.confirm.setDefault(True)
        self._lay_out()
        self.formats.currentRowChanged.connect(self._show_format)
        self.answers.changed.connect(self._try_out)
        self.contents.changed.connect(self._try_out)
        self._document.opened.connect(self.reject)
        last = format or workspace.settings.value(LAST_FORMAT)
        self.formats.setCurrentItem(self.items.get(last) or self.items["csv"])

    def _list_formats(self) -> dict[str, QListWidgetItem]:
        items, bold = {}, self.formats.font()
        bold.setBold(True)
        for title, group in GROUPS.items():
            heading = QListWidgetItem(title, self.formats)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(bold)
            heading.setForeground(QColor(theme.colours().muted))
            for format in filter(attrgetter("write"), group):
                items[format.key] = QListWidgetItem(f"   {format.title}", self.formats)
                items[format.key].setData(Qt.ItemDataRole.UserRole, format.key)
        return items

    def _lay_out(self) -> None:
        self.formats.setFixedWidth(210)
        self.formats.setSpacing(3)
        heading = parts.column(self.title, self.description, spacing=4)
        losses = parts.column(self.verdict, self.left_out, spacing=4)
        details = QScrollArea(widgetResizable=True)
        details.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        parts_shown = (heading, self.contents, self.warnings, losses, self.answers, self.advice)
        details.setWidget(parts.holder(parts.column(*parts_shown, None, spacing=14)))
        footer = parts.row(None, parts.button("Cancel", self.reject), self.confirm, spacing=8)
        self.setLayout(
            parts.column(parts.row(self.formats, details, spacing=18), footer, margin=16, spacing=12)
        )
        self.resize(760, 560)

    @property
    def format(self) -> Format:
        return FORMATS[self.formats.currentItem().data(Qt.ItemDataRole.UserRole)]

    def _show_format(self) -> None:
        self.title.setText(self.format.title)
        self.description.setText(self.format.description)
        self.answers.reset()
        self.contents.show_for(self.format)
        self.answers.ask(["pixel_size"] if self.format.key == "bigwarp" else [])
        self._try_out()

    def _try_out(self) -> None:
        """Prepare the whole export for a place that is never written, to learn what it would lose."""
        self._say("Checking what this format can hold…", "muted")
        self._prepare(Path.home() / "labels", self._show_trial)

    def _prepare(self, path: Path, on_finished: Callable[[Export], None]) -> None:
        parts.disable_because(self.confirm, "The labels are being prepared.")
        steps = prepare_export(
            self._document.project, path, self.format, self.contents.completed(self.answers.options())
        )
        self._workspace.jobs.start(
            "", steps, lane=LANE, owner=self, on_finished=on_finished, on_failed=self._on_failed
        )

    def _show_trial(self, export: Export) -> None:
        self._trial = export
        if export.left_out:
            self._say(
                "Left out of the file (the project keeps it all):", "body" if export.warnings else "warning"
            )
        else:
            self._say("Nothing is left out.", "good")
        self.left_out.setText(bulleted(export.left_out))
        self.warnings.setText("\n\n".join(export.warnings))
        self.warnings.setVisible(bool(export.warnings))
        several = [f"Writes {len(export.files):,} files into a folder."] if _are_several(export) else []
        self.advice.setText("\n\n".join([*export.advice, *several]))
        self.advice.setVisible(bool(self.advice.text()))
        parts.disable_because(self.confirm, None)

    def _on_failed(self, error: Exception) -> None:
        if not isinstance(error, HomologError):
            self._document.report(error)
        if isinstance(error, MissingOption):
            self.answers.ask(error.options)
        self._say(error.text if isinstance(error, MissingOption) else str(error), "warning")
        parts.disable_because(self.confirm, self.verdict.text())

    def _say(self, text: str, role: parts.Role) -> None:
        self.verdict.setText(text)
        parts.set_role(self.verdict, role)
        self.left_out.clear()
        self.advice.hide()
        self.warnings.hide()

    # Writing

    def _choose_place(self) -> None:
        if self._trial is None:
            return
        format, files = self.format, list(self._trial.files)
        stem = self._document.path.stem if self._document.path else "labels"
        if format.is_dataset:
            path = self._workspace.ask_save_path(
                "Name the new folder", f"{stem.replace('.', '_')}-{format.key}", ""
            )
        elif _are_several(self._trial):
            path = self._workspace.ask_folder(f"Choose a folder for the {len(files):,} files")
        else:
            stem += f"-{format.key}" if format.key in ("pairs", "curves") else ""
            name = files[0].name if self._trial.folder else stem + format.suffix
            path = self._workspace.ask_save_path(
                "Export labels", name, name_filter(format.title, [format.suffix])
            )
        if path is not None:
            self._prepare(path, self._check_for_replacements)

    def _check_for_replacements(self, export: Export) -> None:
        # For a single file, the file dialog has asked already.
        taken = [path for path in export.files if os.path.exists(path)] if export.folder else []
        if not taken:
            self._write(export)
            return
        parts.disable_because(self.confirm, None)
        text = (
            f"{export.folder} already has {parts.count(len(taken), 'file')} of the same name, such as "
            f"{taken[0].name}. What they hold now will be kept beside them, with the ending .bak."
        )
        box = parts.message_box(self, "Replace files?", text)
        box.setStandardButtons(QMessageBox.StandardButton.Ok | QMessageBox.StandardButton.Cancel)
        box.button(QMessageBox.StandardButton.Ok).setText("Replace")
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        box.accepted.connect(partial(self._write, export))
        box.open()

    def _write(self, export: Export) -> None:
        """The job outlives the dialog, so that closing it never leaves half of a set of files."""
        self._workspace.settings.setValue(LAST_FORMAT, self.format.key)
        what = " and ".join(path.name for path in export.files)
        if export.folder and _are_several(export):
            what = f"{len(export.files):,} files to {export.folder.name}"
        notify, guard = self._document.notify, guard_of(self._workspace)
        self._workspace.jobs.start(
            "Exporting labels",
            guard.steps(export.write_steps()),
            lasting=True,
            on_finished=lambda _: notify(" ".join([f"Exported {what}.", *guard.notes])),
        )
        self.accept()

    def done(self, result: int) -> None:
        self._workspace.jobs.cancel(LANE)
        super().done(result)


def _are_several(export: Export) -> bool:
    return export.folder is not None and len(export.files) > 1
