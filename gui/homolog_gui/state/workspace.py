"""The handle that every panel is given."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMainWindow

from homolog.project import InstanceKey
from homolog_gui.state.document import Document
from homolog_gui.state.features import FeatureFinder
from homolog_gui.state.jobs import Jobs
from homolog_gui.state.labelling_progress import LabellingProgress
from homolog_gui.state.navigation import Navigator
from homolog_gui.state.shown_task import ShownTask
from homolog_gui.state.training.loader import ModelLoader
from homolog_gui.state.training.offer import DownloadOffer
from homolog_gui.state.training.runner import Runner
from homolog_gui.state.training.trainer import Trainer
from homolog_gui.widgets.canvas import PairCanvas
from homolog_gui.widgets.commands import Commands
from homolog_gui.widgets.notices import Banners

if TYPE_CHECKING:
    from homolog.settings import Settings


class Workspace:
    def __init__(
        self,
        window: QMainWindow,
        settings: QSettings,
        chosen_settings: Callable[[], "Settings"],
        banners: Banners,
    ) -> None:
        """`chosen_settings` reads those of the Train step."""
        self.window = window  # the parent for dialogs
        self.settings = settings  # what is remembered between launches
        document, jobs = Document(window), Jobs(window)
        self.document, self.jobs, self.canvas = document, jobs, PairCanvas()
        self.navigator, self.progress = Navigator(document, window), LabellingProgress(document)
        self.commands = Commands(window)  # the menus and their keys
        runner = Runner(document, jobs, FeatureFinder(self))
        self.trainer = Trainer(document, jobs, self.progress, runner, chosen_settings)
        self.model_loader = ModelLoader(document, jobs, self.trainer, FeatureFinder(self))
        self.shown_task = ShownTask(document, self.navigator, self.trainer)
        self.download_offer = DownloadOffer(self, banners)
        self.under_review: Callable[[], Collection[InstanceKey]] = (
            tuple  # the sheet's page, while it is shown
        )
        self.curves_to_trace: Callable[[], int] = int  # how many specimens' curves are still to follow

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
