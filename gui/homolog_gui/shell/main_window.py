"""Assembles the panels, the canvas and the menus."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QDialog, QMainWindow, QSizePolicy, QStackedWidget

from homolog.images.video_fingerprint import expect_fingerprints
from homolog.project import Workflow
from homolog_gui.panels.start import StartScreen
from homolog_gui.shell.assembly import Assembly
from homolog_gui.shell.errors import ErrorReporter
from homolog_gui.shell.menus import Menus
from homolog_gui.shell.predictor import Predictor
from homolog_gui.shell.presenter import Presenter
from homolog_gui.shell.status import Status
from homolog_gui.shell.steps import StepArea
from homolog_gui.state.pictures import Pictures, Thumbnails
from homolog_gui.state.session import Session
from homolog_gui.state.storage.store import Store
from homolog_gui.state.workflow import has_video
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.header import HeaderBar
from homolog_gui.widgets.notices import Banners, Toast
from homolog_gui.widgets.toolbar import Toolbar

if TYPE_CHECKING:
    from homolog.settings import Settings

FIRST_SIZE = QSize(1360, 840)


class MainWindow(QMainWindow):
    def __init__(self, folder: Path) -> None:
        """`folder` holds the settings, the drafts of unsaved projects and the log."""
        super().__init__()
        self.setAcceptDrops(True)
        settings = QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat, self)
        theme.apply(str(settings.value("theme", "system")))
        self.setWindowIcon(QIcon(str(theme.assets() / "icons" / "homolog.svg")))
        self.banners = Banners()
        self.workspace = Workspace(self, settings, self._chosen_settings, self.banners)
        self.errors = ErrorReporter(self, folder / "homolog.log")
        self.toast = Toast(self.workspace.canvas)
        Predictor(self.workspace)
        Presenter(self.workspace)
        self.session = Session(self.workspace, Store(folder), self.banners)
        Menus(self.workspace, self.session, self._build_command_panels)
        self.assembly = Assembly(self.workspace, self.banners)
        self._lay_out()
        self._connect()
        self._restore_geometry()

    def _lay_out(self) -> None:
        workspace, commands = self.workspace, self.workspace.commands
        self.header = HeaderBar(
            *(parts.action_button(commands[text]) for text in (Command.UNDO, Command.REDO, Command.SHORTCUTS))
        )
        self.toolbar = Toolbar(workspace.canvas, commands, workspace.settings)
        self.steps = StepArea(workspace, self.assembly, self.toolbar)
        self._fold = commands.add(
            "View", "Show plots and tables", self.steps.toggle_bottom, "B", icon="dock-bottom", checkable=True
        )
        self._fold.setChecked(True)
        self.steps.bottom_offered.connect(self.toolbar.add_button(self._fold).setVisible)
        self.start_screen = StartScreen(self.session)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_screen)
        self._pages.addWidget(parts.holder(parts.column(self.header, self.steps, spacing=0)))
        self.setCentralWidget(parts.holder(parts.column(self.banners, self._pages, spacing=0)))
        self.status = Status(workspace, self.session, self.header, self.toolbar)
        self.steps.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setStatusBar(self.status)

    def _connect(self) -> None:
        document = self.workspace.document
        document.project_changed.connect(self._show_page)
        document.opened.connect(self.toolbar.reset_tone)
        document.videos_changed.connect(self._forget_pictures)
        document.step_changed.connect(self._show_step)
        document.workflow_changed.connect(self._show_step)
        self.steps.bottom_offered.connect(self._fold.setEnabled)
        self.steps.shown.connect(self._on_step_shown)
        document.message_posted.connect(self.toast.say)
        document.error_posted.connect(self.errors.show)
        self.workspace.jobs.failed.connect(self.errors.show)
        self.errors.unexpected.connect(self.session.saver.save_now)
        self.header.steps.chosen.connect(self._go_to_step)
        self.header.workflow_chosen.connect(self._switch_workflow)
        self.header.switch.menu().aboutToShow.connect(self._offer_workflows)
        self.header.train.clicked.connect(self.workspace.commands[Command.TRAIN].trigger)

    def _restore_geometry(self) -> None:
        geometry = self.workspace.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 30)))

    def prepare_panels(self, done: int = 0) -> None:
        """Build the panels before they are wanted, each in its own turn of the event loop."""
        if waiting := self.steps.preparations()[done:]:
            waiting[0]()
            QTimer.singleShot(10, self, partial(self.prepare_panels, done + 1))

    def _build_command_panels(self) -> None:
        for prepare in self.steps.preparations():
            prepare()

    def _chosen_settings(self) -> "Settings":
        self.steps.panel("Train")  # so that the window owns it
        return self.assembly.train_panel.form.settings()

    def _go_to_step(self, index: int) -> None:
        self.workspace.document.go_to_step(self.workspace.document.steps[index])

    def _offer_workflows(self) -> None:
        self.header.workflows["video"].setEnabled(has_video(self.workspace.document.project))

    def _switch_workflow(self, workflow: Workflow) -> None:
        document = self.workspace.document
        document.set_workflow(workflow)
        if workflow == "pairs" and document.project.pairs and len(document.view) == 1:
            self.workspace.navigator.switch_sides()

    def _show_page(self) -> None:
        if self._pages.currentIndex() != self.session.is_open:
            self._pages.setCurrentIndex(self.session.is_open)
            self._show_step()

    def _show_step(self) -> None:
        document = self.workspace.document
        self.header.show_steps(document.workflow, document.steps, document.step)
        self.steps.show_step()

    def _forget_pictures(self) -> None:
        for kind in (Pictures, Thumbnails):
            for kept in cast(list[Pictures | Thumbnails], self.findChildren(kind)):
                kept.clear()

    def _on_step_shown(self) -> None:
        self.toast.move_to(self.steps.centre.focusProxy() or self.steps.centre)
        self.steps.centre.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.session.open_paths(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.session.secure():
            event.ignore()
            return
        self.workspace.settings.setValue("geometry", self.saveGeometry())
        self.workspace.settings.sync()
        for dialog in cast(list[QDialog], self.findChildren(QDialog)):
            dialog.reject()
        self.hide()  # a job may take a moment to reach its next yield
        self.workspace.jobs.shutdown()
        self.session.saver.release()
        expect_fingerprints({})
