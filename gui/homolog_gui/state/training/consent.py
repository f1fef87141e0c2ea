"""Asks before a model that the user loaded gives way to one trained on the project alone."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMessageBox

from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog_gui.state.workspace import Workspace


def with_consent_to_retrain(workspace: "Workspace", retrain: Callable[[], object]) -> None:
    if (file := workspace.trainer.current.file) is None:
        retrain()
        return
    examples = parts.count(workspace.progress.examples, "labelled example")
    text = (
        f"The model from {file.name} cannot add your labels to what it has learned. "
        f"A new one would learn from this project's {examples} alone. The file stays as it is."
    )
    box = parts.message_box(workspace.window, "Replace the loaded model?", text)
    box.setDefaultButton(box.addButton("Keep this model", QMessageBox.ButtonRole.RejectRole))
    box.addButton("Train a new one", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: retrain())
    box.open()
