"""The methods paragraph, to read and to copy."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.reports.methods import Methods

UNCHECKED = "There is no blind check yet, so it gives no measurement error. Model → Blind check makes one."


class MethodsDialog(QDialog):
    def __init__(self, methods: "Methods", parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Methods paragraph")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.paragraph = QPlainTextEdit(methods.paragraph, readOnly=True, tabChangesFocus=True)
        self.paragraph.setAccessibleName("Methods paragraph")
        self.copy_button = parts.button("Copy", self._copy, icon="content-copy", primary=True)
        hint = "It counts the project as it is now. " + UNCHECKED * (not methods.study.of_kind("check"))
        buttons = parts.row(None, parts.button("Close", self.accept), self.copy_button)
        self.setLayout(parts.column(parts.label(hint, "muted"), self.paragraph, buttons, margin=16))
        self.copy_button.setDefault(True)
        self.resize(680, 360)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.paragraph.toPlainText())
        self.copy_button.setText(" Copied")


def show_methods(workspace: Workspace) -> None:
    from homolog.reports.methods import methods_steps

    def show(methods: "Methods") -> None:
        if methods.paragraph:
            MethodsDialog(methods, workspace.window).open()
        else:
            workspace.document.notify("No specimen has landmarks yet.")

    loaded = workspace.trainer.model if workspace.trainer.current.is_from_file else None
    steps = methods_steps(workspace.document.project, loaded)
    workspace.jobs.start("Writing the methods paragraph", steps, lane="methods", on_finished=show)


class MethodsSection(QWidget):
    """In the Export step."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        tip = "How the landmarks were placed, and their measurement error, for a paper"
        self.button = parts.button(
            "Methods paragraph…", lambda: show_methods(workspace), icon="text-long", tip=tip
        )
        self.setLayout(parts.column(self.button))
