"""The dialogs that import and export labels. Neither blocks its caller."""

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from homolog.formats.project_file import SUFFIX
from homolog.formats.reading import OPENED_SUFFIXES
from homolog_gui.panels.exchange.export_dialog import ExportDialog
from homolog_gui.panels.exchange.fields import name_filter
from homolog_gui.panels.exchange.import_dialog import ImportDialog
from homolog_gui.state.workspace import Workspace

__all__ = ["export_labels", "import_labels"]


def import_labels(
    workspace: Workspace, path: Path | Sequence[Path] | None = None, parent: QWidget | None = None
) -> ImportDialog | None:
    """Preview a file, several files or a folder. The dialog shows itself once there is something to see."""
    if path is None:
        path = workspace.ask_open_paths("Import labels", name_filter("Labels", (*OPENED_SUFFIXES, SUFFIX)))
    paths = [Path(os.path.abspath(each)) for each in (path if isinstance(path, Sequence) else [path])]
    return ImportDialog(workspace, paths, parent or workspace.window) if paths else None


def export_labels(
    workspace: Workspace, parent: QWidget | None = None, format: str | None = None
) -> ExportDialog:
    """It starts on `format`, or else on the one last used."""
    dialog = ExportDialog(workspace, parent or workspace.window, format)
    dialog.open()
    return dialog
