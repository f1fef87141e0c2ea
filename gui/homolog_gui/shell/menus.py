"""The window's standard commands, and when each can be used."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu

from homolog.sample.catalogue import SAMPLES
from homolog.version import __version__
from homolog_gui.state.navigation import Navigator
from homolog_gui.state.session import Session
from homolog_gui.state.workflow import STEPS_OF
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.header import logo
from homolog_gui.widgets.shortcuts import ShortcutSheet

Keys = QKeySequence.StandardKey
THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


def _literal(text: str) -> str:
    return text.replace("&", "&&")


class Menus(QObject):
    def __init__(self, workspace: Workspace, session: Session, complete: Callable[[], object]) -> None:
        """`complete` builds the panels that add commands of their own."""
        super().__init__(workspace.window)
        self._workspace, self._document, self._commands = workspace, workspace.document, workspace.commands
        self._session, self._complete = session, complete
        self._need_project: list[QAction] = []
        session.import_requested.connect(self._import_labels)
        self._add_file()
        self._add_edit()
        self._add_go(workspace.navigator)
        self._add_rest()
        self._document.project_changed.connect(self._refresh)
        self._document.view_changed.connect(self._refresh)
        self._refresh()

    def _add_file(self) -> None:
        session, commands, add = self._session, self._commands, partial(self._commands.add, "File")
        add("Open project…", session.open_project, Keys.Open, icon="folder-open-outline")
        self._recent = QMenu("Open recent", self._workspace.window)
        commands.menus["File"].addMenu(self._recent)
        commands.menus["File"].aboutToShow.connect(self._list_recent)
        samples = QMenu("Open a sample", self._workspace.window)
        commands.menus["File"].addMenu(samples)
        for sample in SAMPLES:
            samples.addAction(sample.title, partial(session.open_sample, sample))
        commands.separate("File")
        add(Command.ADD_IMAGES, session.choose_images, "Ctrl+Shift+O", icon="image-plus")
        add(Command.ADD_FOLDER, session.choose_folder, "Ctrl+U", icon="folder-plus-outline")
        add("Add a folder of frames as a video…", session.choose_frames, icon="filmstrip")
        add(Command.IMPORT_LABELS, session.import_labels, "Ctrl+I", icon="import")
        self._need_project.append(add(Command.IMPORT_REPLICATES, partial(self._import_labels, [], True)))
        self._need_project.append(add("Locate moved images…", session.locate_images))
        commands.separate("File")
        self._need_project += [
            add("Save", session.save, Keys.Save, icon="content-save-outline"),
            add("Save as…", session.save_as, "Ctrl+Shift+S"),
            add(Command.EXPORT_LABELS, self._export_labels, "Ctrl+E", icon="export"),
        ]
        commands.separate("File")
        self._need_project.append(add("Close project", session.close_project, "Ctrl+W"))
        add("Quit", self._workspace.window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _add_edit(self) -> None:
        for text, slot, keys in (
            (Command.UNDO, self._document.undo, ("Ctrl+Z",)),
            (Command.REDO, self._document.redo, ("Ctrl+Shift+Z", "Ctrl+Y")),
        ):
            self._commands.add("Edit", text, slot, *keys, icon=text.lower()).setData(str(text))
        self._commands.separate("Edit")

    def _add_go(self, navigator: Navigator) -> None:
        add = partial(self._commands.add, "Go")
        self._need_project += [
            add(Command.PREVIOUS, partial(navigator.move, -1), "A", icon="chevron-left"),
            add(Command.NEXT, partial(navigator.move, 1), "D", icon="chevron-right"),
            add(Command.NEXT_UNLABELLED, navigator.next_unlabelled, "U", icon="page-last"),
            add(
                Command.SIDE_BY_SIDE,
                navigator.switch_sides,
                "2",
                icon="arrow-split-vertical",
                checkable=True,
            ),
        ]
        self._need_project[-1].triggered.connect(self._refresh)
        self._commands.separate("Go")
        self._steps = [
            add(f"Step {position + 1}", partial(self._go_to_step, position), f"Ctrl+{position + 1}")
            for position in range(max(map(len, STEPS_OF.values())))
        ]
        self._need_project += self._steps
        self._name_steps()
        self._document.workflow_changed.connect(self._name_steps)

    def _name_steps(self) -> None:
        for action, step in zip_longest(self._steps, self._document.steps):
            action.setText(f"{step} step")
            action.setVisible(step is not None)

    def _go_to_step(self, position: int) -> None:
        self._document.go_to_step(self._document.steps[position])

    def _add_rest(self) -> None:
        commands = self._commands
        self._need_project.append(commands.add("Model", Command.TRAIN, self._train, "Ctrl+T", icon="play"))
        commands.separate("Model")
        commands.menus["Model"].aboutToShow.connect(self._complete)
        commands.add("Help", Command.SHORTCUTS, self._show_shortcuts, "?", "F1", icon="keyboard-outline")
        commands.add("Help", "About Homolog", self._show_about).setMenuRole(QAction.MenuRole.AboutRole)
        themes, group = QMenu("Theme", self._workspace.window), QActionGroup(self)
        commands.menus["View"].addMenu(themes)
        commands.separate("View")
        for choice, text in THEMES.items():
            action = QAction(text, group, checkable=True, checked=choice == self._theme())
            action.triggered.connect(partial(self._set_theme, choice))
            themes.addAction(action)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def _import_labels(self, paths: list[Path], keep_both: bool = False) -> None:
        def begin(_: object) -> None:
            from homolog_gui.panels.exchange import import_labels

            if (dialog := import_labels(self._workspace, paths or None)) and keep_both:
                dialog.conflicts.both.setChecked(True)

        # As a job, so that the window is painted first and never waits for the module.
        self._workspace.jobs.call(
            "", partial(import_module, "homolog_gui.panels.exchange"), lane="import dialog", on_finished=begin
        )

    def _export_labels(self) -> None:
        from homolog_gui.panels.exchange import export_labels

        export_labels(self._workspace)

    def _train(self) -> None:
        self._document.go_to_step("Train")
        self._workspace.trainer.train()

    def _theme(self) -> str:
        return str(self._workspace.settings.value("theme", "system"))

    def _set_theme(self, choice: str, _checked: bool = True) -> None:
        self._workspace.settings.setValue("theme", choice)
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(self._theme())

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._session.recent():
            self._recent.addAction(_literal(str(path)), partial(self._session.open_project, path))
        self._recent.setEnabled(not self._recent.isEmpty())

    def _show_shortcuts(self) -> None:
        self._complete()
        ShortcutSheet(self._commands, self._workspace.window).show()

    def _show_about(self) -> None:
        text = f"Homolog {__version__}\n\nLearns which points correspond between images.\nMIT licence."
        box = parts.message_box(self._workspace.window, "About Homolog", text)
        box.setIconPixmap(logo(56).pixmap())
        box.open()

    def _refresh(self) -> None:
        for action in self._need_project:
            action.setEnabled(self._session.is_open)
        self._commands[Command.SIDE_BY_SIDE].setChecked(len(self._document.view) == 2)
        history = self._document.history
        for verb, steps in ((Command.UNDO, history.done), (Command.REDO, history.undone)):
            text = f"{verb}: {steps[-1].text}" if steps else verb
            action = self._commands[verb]
            action.setEnabled(bool(steps))
            action.setText(_literal(text))
            action.setToolTip(parts.tooltip(text if steps else f"Nothing to {verb.lower()}"))
