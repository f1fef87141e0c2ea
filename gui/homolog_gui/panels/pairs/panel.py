"""The side panel of the first step: the images and, where the work is matching, their pairs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QPushButton

from homolog.project import InstanceKey
from homolog.project.pairing import across_folders, by_folder, two_by_two
from homolog.project.series import series_of_images
from homolog_gui.panels.pairs import pairing
from homolog_gui.panels.pairs.listing import ORDERS, SPLITS, STATES, ImageList
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.chip import DismissChip
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.step_panel import StepPanel

NO_PAIRS = (
    "No pairs yet.\n\nUse “Make pairs” below to link points between two images. "
    "To put the same landmarks on every image, switch to Specimens at the top."
)


def _offer(menu: QMenu, text: str, slot: Callable[[], object], lacking: str = "") -> None:
    menu.addAction(f"{text} ({lacking})" if lacking else text, slot).setEnabled(not lacking)


class PairsPanel(StepPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        navigator = workspace.navigator
        self._workspace, self._document, self._navigator = workspace, workspace.document, navigator
        self._sides = len(self._document.view) or 1
        self._following = False  # the list is being moved to match the canvas
        self.kind = Segments(["Images", "Pairs"])
        self.search = QLineEdit(placeholderText="Search by name", clearButtonEnabled=True)
        self.search.addAction(theme.icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.state, self.order = QComboBox(), QComboBox()
        self.state.setToolTip("Which rows to show")
        self.order.setToolTip("Their order, which A and D follow too")
        self.order.addItems(ORDERS)
        self.chip = DismissChip(navigator.clear_filter, 250)
        self.list = ImageList(workspace)
        self.add = parts.tool_button("image-plus", "Add images, a folder or labels")
        self.make_pairs = self._menu_button("Make pairs", "link-variant", self._fill_pairing_menu)
        self.split = self._menu_button("Train or test", "call-split", self._fill_split_menu)
        self.remove = parts.tool_button("trash-can-outline", "Remove from the project (Delete)", self._remove)
        self.proceed = parts.button(
            "Next: Label", partial(self._document.go_to_step, "Label"), icon="arrow-right"
        )
        tip = "For sections or staining rounds: bring them all into the frame of one"
        self.as_series = parts.button(
            "Align them as a series", self._begin_series, icon="layers-triple-outline", tip=tip
        )
        self._lay_out()
        self._connect()
        self._fit_workflow()

    def _lay_out(self) -> None:
        menu = QMenu(self)
        menu.addActions(
            [
                self._workspace.commands[t]
                for t in (Command.ADD_IMAGES, Command.ADD_FOLDER, Command.IMPORT_LABELS)
            ]
        )
        self.add.setMenu(menu)
        self.add.setPopupMode(self.add.ToolButtonPopupMode.InstantPopup)
        items = (
            self.kind,
            parts.row(self.search, self.add, self.remove),
            parts.row(self.state, self.order),
            self.chip,
            self.list,
            parts.row(self.make_pairs, self.split),
        )
        self.setLayout(parts.column(*items, self.as_series, self.proceed, margin=parts.PANEL_MARGIN))

    def _connect(self) -> None:
        self.kind.chosen.connect(self._on_kind_chosen)
        for signal in (
            self.search.textChanged,
            self.state.currentIndexChanged,
            self.order.currentIndexChanged,
            self._navigator.filter_changed,
        ):
            signal.connect(self._fill)
        self.list.selectionModel().currentRowChanged.connect(self._on_row_chosen)
        self.list.selectionModel().selectionChanged.connect(self._refresh_controls)
        self.list.activated.connect(self.proceed.click)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        context = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence(QKeySequence.StandardKey.Delete), self.list, self._remove, context=context)
        self._document.workflow_changed.connect(self._fit_workflow)
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.view_changed.connect(self._follow_view)
        self._document.step_changed.connect(self._on_step_changed)

    def _menu_button(self, text: str, icon: str, fill: Callable[[QMenu], None]) -> QPushButton:
        button = parts.button(f"{text}  ", icon=icon)
        menu = QMenu(button)
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(partial(fill, menu))
        button.setMenu(menu)
        return button

    def _fit_workflow(self) -> None:
        paired = self._document.workflow == "pairs"
        for control in (self.kind, self.make_pairs, self.split):
            control.setVisible(paired)
        self._sides = len(self._document.view) or 1
        with QSignalBlocker(self.state):
            self.state.clear()
            self.state.addItems((*STATES, *SPLITS) if paired else STATES)
        self._fill()

    # The list

    def _fill(self) -> None:
        project = self._document.project
        self.kind.buttons[0].setText(f"Images  {len(project.instances):,}")
        self.kind.buttons[1].setText(f"Pairs  {len(project.pairs):,}")
        self.chip.say(self._navigator.filter.text)
        self.kind.set_current(self._sides - 1)
        self.list.fill(self._sides, self.search.text(), self.state.currentText(), self.order.currentText())
        if project.pairs if self._sides == 2 else project.instances:
            self.list.empty_text = "Nothing fits this search and filter."
        else:
            self.list.empty_text = NO_PAIRS if self._sides == 2 else "No images yet. Drop some here."
        self._navigator.set_route(self._sides, self.list.views)
        self._select_view()
        self._refresh_controls()

    def _select_view(self) -> None:
        current = self.list.currentIndex().row()
        row = self._navigator.place()[1] if len(self._document.view) == self._sides else None
        if row is not None and row != current:
            self._following = True
            flags = self.list.selectionModel().SelectionFlag.ClearAndSelect
            self.list.selectionModel().setCurrentIndex(self.list.index(row), flags)
            self._following = False

    def _follow_view(self) -> None:
        if self._document.view and len(self._document.view) != self._sides:
            self._sides = len(self._document.view)
            self._fill()
        else:
            self._select_view()

    def _on_kind_chosen(self, index: int) -> None:
        self._sides = index + 1
        if len(self._document.view) != self._sides and (index == 0 or self._document.project.pairs):
            self._navigator.switch_sides()
        self._fill()

    def _on_row_chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._document.show(self.list.views[index.row()])

    def _on_opened(self) -> None:
        self._sides = len(self._document.view) or 1
        for control in (self.search, self.state, self.order):
            control.blockSignals(True)
            control.clear() if isinstance(control, QLineEdit) else control.setCurrentIndex(0)
            control.blockSignals(False)

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed or "pairs" in change.parts or self._is_refiltered(change):
            self._fill()
        else:
            self.list.repaint_rows()

    def _is_refiltered(self, change: Change) -> bool:
        edits = change.edited.values() if self._navigator.filter else ()
        return any(old.specimen is not new.specimen for old, new in edits)

    def _on_step_changed(self, step: str) -> None:
        # Rows stay put while their labels change, so that A and D do too. Here they catch up.
        is_narrowed = self.state.currentIndex() or self.order.currentIndex() or self._navigator.filter
        if step == self._document.steps[0] and is_narrowed:
            self._fill()

    # The controls

    def _begin_series(self) -> None:
        document = self._document
        document.amend(replace(document.project, workflow="pairs", series=series_of_images(document.project)))
        document.show_tab("Series")

    def _refresh_controls(self) -> None:
        project = self._document.project
        is_bare = self._document.workflow == "specimens" and not (project.names or project.curves)
        self.as_series.setVisible(is_bare and len(project.instances) > 2)
        parts.disable_because(
            self.make_pairs, None if len(project.instances) > 1 else "Add at least two images."
        )
        parts.set_primary(self.make_pairs, len(project.instances) > 1 and not project.pairs, "link-variant")
        parts.disable_because(self.split, None if project.pairs else "Make some pairs first.")
        chosen = self.list.selectionModel().hasSelection()
        parts.disable_because(self.remove, None if chosen else "Select the rows to remove.")

    def _chosen_keys(self) -> list[InstanceKey]:
        return [self.list.views[row][0] for row in self.list.selected_rows()] if self._sides == 1 else []

    def _chosen_positions(self) -> list[int]:
        return [self.list.positions[row] for row in self.list.selected_rows()] if self._sides == 2 else []

    def _fill_pairing_menu(self, menu: QMenu) -> None:
        document, chosen = self._document, self._chosen_keys()
        listed = (
            [view[0] for view in self.list.views] if self._sides == 1 else list(document.project.instances)
        )
        among = chosen if len(chosen) > 2 else listed
        lacking = "" if len(chosen) == 2 else parts.native_keys("Ctrl+click two under Images")
        _offer(menu, "The two selected images", partial(pairing.pair_neighbours, document, chosen), lacking)
        _offer(
            menu,
            "Two by two: a1 with b1, a2 with b2",
            partial(pairing.pair_by_rule, document, two_by_two, among),
        )
        folders = len(by_folder(among))
        lacking = {1: "add the second folder first", 2: ""}.get(folders, "select the images of two")
        _offer(
            menu,
            "Across two folders",
            partial(pairing.pair_by_rule, document, across_folders, among),
            lacking,
        )
        _offer(
            menu, "Neighbours in order: 1 with 2, 2 with 3", partial(pairing.pair_neighbours, document, among)
        )
        reference = chosen[0] if chosen else document.view[0]
        with_reference = partial(pairing.pair_with_reference, document, reference, among)
        _offer(menu, "All with the current image as reference", with_reference)
        _offer(menu, "All that share keypoint names", partial(pairing.pair_by_names, document))

    def _fill_split_menu(self, menu: QMenu) -> None:
        positions = self._chosen_positions()
        lacking = "" if positions else "select pairs first"
        _offer(menu, "Split automatically", partial(pairing.split, self._document))
        menu.addSeparator()
        for text, fields in (
            ("Mark as train", {"split": "train"}),
            ("Mark as test", {"split": "test"}),
            ("Mark as unfinished, to keep out of training", {"unfinished": True}),
            ("Mark as finished", {"unfinished": False}),
        ):
            _offer(menu, text, partial(pairing.mark, self._document, positions, text, **fields), lacking)

    def _show_menu(self, position: QPoint) -> None:
        if self.list.selected_rows():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            if self._document.workflow == "pairs":
                (self._fill_split_menu if self._sides == 2 else self._fill_pairing_menu)(menu)
            menu.addSeparator()
            _offer(menu, "Remove from the project", self._remove)
            menu.popup(self.list.viewport().mapToGlobal(position))

    def _remove(self) -> None:
        if keys := self._chosen_keys():
            pairing.remove_images(self._document, keys)
        elif positions := self._chosen_positions():
            pairing.remove_pairs(self._document, positions)
