"""The handle that every panel is given."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from homolog_gui.state.document import Document
from homolog_gui.state.jobs import Jobs
from homolog_gui.state.navigation import Navigator
from homolog_gui.state.progress import Progress
from homolog_gui.state.shown_task import ShownTask
from homolog_gui.widgets.canvas import PairCanvas
from homolog_gui.widgets.commands import Commands


@dataclass(frozen=True)
class Workspace:
    document: Document
    jobs: Jobs
    canvas: PairCanvas
    navigator: Navigator
    progress: Progress
    shown_task: ShownTask
    commands: Commands  # the menus and their keys
    settings: QSettings  # what is remembered between launches
    window: QWidget  # the parent for dialogs

    def ask_open_path(self, title: str, filters: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self.window, title, self._folder(), filters)
        return self._remember(name)

    def ask_open_paths(self, title: str, filters: str) -> list[Path]:
        names, _ = QFileDialog.getOpenFileNames(self.window, title, self._folder(), filters)
        return [path for name in names if (path := self._remember(name))]

    def ask_folder(self, title: str) -> Path | None:
        return self._remember(QFileDialog.getExistingDirectory(self.window, title, self._folder()))

    def ask_save_path(self, title: str, name: str, filters: str) -> Path | None:
        """Ask where to write. A name typed without a suffix gets that of the suggested `name`."""
        chosen, _ = QFileDialog.getSaveFileName(self.window, title, str(Path(self._folder(), name)), filters)
        path = self._remember(chosen)
        if path is None or path.suffix:
            return path
        path = path.with_suffix(Path(name).suffix)
        # The dialog has not asked about replacing a file of the completed name.
        return self.ask_save_path(title, str(path), filters) if path.exists() else path

    def _folder(self) -> str:
        return str(self.settings.value("last_folder", str(Path.home())))

    def _remember(self, name: str) -> Path | None:
        if not name:
            return None
        self.settings.setValue("last_folder", str(Path(name).parent))
        return Path(name)
