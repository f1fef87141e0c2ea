"""Turns clicks, drags and keys on the canvas into edits."""

from collections.abc import Callable
from functools import partial
from math import dist

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QApplication, QMenu

from homolog.errors import HomologError
from homolog.project import Instance, Keypoint, Project, edits
from homolog.project.provenance import accepted_point
from homolog.project.suggestions import open_suggestions
from homolog.project.tie_owners import suggested_elsewhere
from homolog.project.ties import remove_point, set_point
from homolog_gui.panels.label.renaming import offer_renaming
from homolog_gui.panels.label.tools import InstanceTools
from homolog_gui.panels.label.turns import HeldClick, Turns
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command

SAME_SPOT = 1.4  # screen pixels, within which a second click is taken for half of a double click


class Labeller(QObject):
    changed = Signal()  # what the next click places
    naming_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._canvas, self._commands = (
            workspace.document,
            workspace.canvas,
            workspace.commands,
        )
        self._trainer = workspace.trainer
        self.turns = Turns(self._document)
        self._add_commands()
        self.tools = InstanceTools(workspace)
        document, canvas = self._document, self._canvas
        canvas.image_clicked.connect(self._on_image_clicked)
        canvas.mark_clicked.connect(self._on_mark_clicked)
        canvas.mark_dropped.connect(self._move)
        canvas.mark_nudged.connect(self._nudge)
        canvas.tool_changed.connect(self._refresh)
        canvas.accepted.connect(self._accept)
        canvas.menu_requested.connect(self._show_menu)
        document.opened.connect(self._on_opened)
        document.view_changed.connect(self._on_view_changed)
        document.project_changed.connect(self._on_project_changed)
        document.selection_changed.connect(self._on_selection_changed)
        document.step_changed.connect(self._refresh)
        self._refresh()

    def _add_commands(self) -> None:
        add = partial(self._commands.add, "Edit")
        self._on_selection = [
            add("Delete the point", self._delete, "Del", "Backspace", icon="trash-can-outline"),
            add("Occluded or visible", self._toggle_occluded, "O", icon="eye-off-outline"),
        ]
        self._commands.separate("Edit")
        self._while_labelling = [
            add("Skip this landmark", partial(self._turn, self.turns.skip), "S", icon="debug-step-over"),
            add("Back to a skipped landmark", partial(self._turn, self.turns.go_back), "W"),
            add("Select the previous point", partial(self._select_next, -1), "Q"),
            add("Select the next point", partial(self._select_next, 1), "E"),
            add("Work on the other image", self._switch_side, "X"),
            add("Landmarks or tie points", self._switch_tool, "T"),
            add("Add landmarks…", self._ask_for_names, "N", icon="plus"),
            add("Add an instance", self.add_instance, "I", icon="shape-square-plus"),
        ]

    # State

    def _instance(self, side: int) -> Instance:
        return self._document.project.instances[self._document.view[side]]

    def _on_opened(self) -> None:
        self.turns.prefers_ties = None

    def _on_view_changed(self) -> None:
        self.turns.restart()
        self._refresh()

    def _on_selection_changed(self) -> None:
        self.turns.held = None
        self._refresh()

    def _on_project_changed(self, change: Change) -> None:
        self.turns.follow(change)
        ghost, view = self._canvas.ghost, self._document.view
        if ghost and (
            len(view) < 2
            or ghost.name in self._instance(ghost.side).labels
            or ghost.name not in self._instance(1 - ghost.side).labels
        ):
            self._canvas.set_ghost(None)
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        labelling = document.step == "Label" and bool(document.view)
        for action in self._while_labelling:
            action.setEnabled(labelling)
        for action in self._on_selection:
            action.setEnabled(labelling and document.keypoint is not None)
        self._show_prompts()
        self.changed.emit()

    def _show_prompts(self) -> None:
        for side in range(len(self._canvas.panes)):
            turn = self.turns.next(side) if self._document.step == "Label" else None
            partner = turn is not None and turn.kind == "partner"
            self._canvas.prompts[side] = (
                "" if turn is None else f"Partner of {turn.name}" if partner else turn.name
            )
        self._canvas.update()

    def set_tool(self, ties: bool) -> None:
        self.turns.prefers_ties = ties
        self._refresh()

    def choose(self, name: str) -> None:
        """Select a landmark, and make it the next to place wherever it is lacking."""
        document = self._document
        self.turns.prefers_ties, self.turns.held = False, None
        self.turns.start_at(name, 0, 1)
        document.select(name, centre=True)
        self._refresh()

    def edit(self, text: str, make: Callable[[Project], Project], *, merge: object = None) -> bool:
        """Apply an edit, or say why it cannot be made."""
        try:
            project = make(self._document.project)
        except HomologError as error:
            self._document.notify(str(error))
            return False
        self._document.apply(text, project, merge=merge)
        return True

    # Placing and moving

    def _on_image_clicked(self, side: int, x: float, y: float, occluded: bool) -> None:
        self._place_held()
        document, turn = self._document, self.turns.next(side)
        if not self._canvas.marks_shown:
            self._commands[Command.SHOW_MARKS].trigger()
        if turn is None:
            document.select(None, side)
            document.notify("No landmark is left to place here. D moves on, and N adds a landmark.")
            return
        name = turn.name or edits.new_tie_name(document.project, document.view[side])
        new = [name] if turn.kind == "new landmark" else []
        self._put(f"Place {name}", side, name, Keypoint(x, y, not occluded), new_names=new)

    def _put(
        self,
        text: str,
        side: int,
        name: str,
        point: Keypoint,
        *,
        new_names: list[str] | None = None,
        merge: object = None,
    ) -> None:
        key = self._document.view[side]

        def make(project: Project) -> Project:
            return set_point(edits.add_names(project, new_names or ()), key, name, point)

        if self.edit(text, make, merge=merge):
            self._document.select(name, side)
            self._document.keypoint_placed.emit(key, name)

    def _move(self, side: int, name: str, x: float, y: float, merge: object = None) -> None:
        old = self._instance(side).labels.get(name)
        text = f"Move {name}" if old else f"Place {name}"
        self._put(text, side, name, Keypoint(x, y, old.visible if old else True), merge=merge)

    def _nudge(self, side: int, name: str, x: float, y: float) -> None:
        self._move(side, name, x, y, merge=("nudge", self._document.view[side], name))

    def _accept(self) -> None:
        """Accept the ghost, or else the selected suggestion, or else the next one."""
        document, ghost = self._document, self._canvas.ghost
        if ghost is not None:
            run = self._trainer.current.run_id if ghost.name in document.project.names else ""
            guess = Keypoint(ghost.x, ghost.y, run=run)
            self._put(f"Accept {ghost.name}", ghost.side, ghost.name, accepted_point(guess, ""))
            return
        sides = sorted(range(len(document.view)), key=lambda side: side != document.side)
        elsewhere = suggested_elsewhere(document.project, document.view) - {document.keypoint}
        waiting = [
            (side, name, point)
            for side in sides
            for name, point in open_suggestions(self._instance(side)).items()
            if name not in elsewhere
        ]
        if waiting:
            side, name, point = next((each for each in waiting if each[1] == document.keypoint), waiting[0])
            self._put(f"Accept {name}", side, name, point)

    def _on_mark_clicked(self, side: int, name: str) -> None:
        document = self._document
        if not self._canvas.editable or self._click_suggestion(side, name) or self._place_beside(side, name):
            return
        across, landmarks = self.turns.waiting_across(side), document.project.names
        if across and name in self._instance(side).labels and name not in self._instance(1 - side).labels:
            may_link = self.turns.placing_ties or across not in landmarks or name not in landmarks
            if may_link and self.edit("Link", partial(edits.link, name=across, other=name)):
                name = name if name in landmarks else across
        if len(document.view) == 2:
            self.turns.start_at(name, 1 - side)
        document.select(name, side)
        self._refresh()

    def _click_suggestion(self, side: int, name: str) -> bool:
        """Whoever clicks the landmarks in order lands on suggestions, and no such click may be lost."""
        cursor, held, due = self._canvas.pointer.cursor, self.turns.held, self.turns.in_order(side)
        is_suggested = name in open_suggestions(self._instance(side)) and name in self._document.project.names
        if cursor is None or due is None or not is_suggested:
            return False
        pane = self._canvas.panes[side]
        x, y = pane.clamp(pane.to_image(cursor))
        occluded = bool(QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier)
        if held and (held.side, held.selected) == (side, name):
            return True
        if held or name == due:
            self._place_held()
            self._document.select(None, side)
            self._on_image_clicked(side, x, y, occluded)
            return True
        self._document.select(name, side)
        self.turns.held = HeldClick(side, name, due, Keypoint(x, y, not occluded))
        self._document.notify(f"Selected “{name}”. If you click on instead, this click places “{due}”.")
        self._refresh()
        return True

    def _place_held(self) -> None:
        if held := self.turns.held:
            self._put(f"Place {held.name}", held.side, held.name, held.point)

    def _place_beside(self, side: int, name: str) -> bool:
        """Landmarks can lie closer than a marker is wide, and a lost click would shift every later name."""
        turn, instance, cursor = self.turns.next(side), self._instance(side), self._canvas.pointer.cursor
        if turn is None or cursor is None or self.turns.placing_ties or name not in instance.labels:
            return False
        pane, is_latest = self._canvas.panes[side], name == next(reversed(list(instance.labels)), None)
        at = pane.clamp(pane.to_image(cursor))
        selected = (self._document.side, self._document.keypoint) == (side, name)
        if is_latest and selected and dist(at, instance.labels[name][:2]) * pane.zoom >= SAME_SPOT:
            self._on_image_clicked(side, *at, False)
            return True
        self._document.notify(
            parts.native_keys(f"Selected “{name}”. To place “{turn.name}” this close to it, use Ctrl+click.")
        )
        return False

    # Commands

    def _delete(self) -> None:
        document, instance, name = self._document, self._document.instance, self._document.keypoint
        if self._canvas.ghost and self._canvas.ghost[:2] == (document.side, name):
            self._canvas.set_ghost(None)
        elif instance and name is not None and (name in instance.labels or name in instance.suggestions):
            document.apply(f"Delete {name}", remove_point(document.project, instance.key, name))
        document.select(None)

    def _toggle_occluded(self) -> None:
        instance, name = self._document.instance, self._document.keypoint or ""
        if instance and (point := instance.labels.get(name) or instance.suggestions.get(name)):
            text = f"Mark {name} {'occluded' if point.visible else 'visible'}"
            flipped = Keypoint(point.x, point.y, not point.visible)
            self.edit(text, partial(set_point, key=instance.key, name=name, point=flipped))

    def _turn(self, move: Callable[[int], None]) -> None:
        cursor = self._canvas.pointer.cursor
        pointed = None if cursor is None else self._canvas.side_at(cursor)
        side = self._document.side if pointed is None else pointed
        self._place_held()
        move(side)
        self._document.select(None, side)
        self._refresh()

    def _select_next(self, step: int) -> None:
        document = self._document
        present = self._canvas.panes[document.side].index
        names = list(dict.fromkeys([*(name for name in document.project.names if name in present), *present]))
        if names:
            start = names.index(document.keypoint) if document.keypoint in names else -1 if step > 0 else 0
            self._canvas.pointer.following_selection = True
            document.select(names[(start + step) % len(names)], centre=True)

    def _switch_side(self) -> None:
        document = self._document
        self._canvas.gestures.on_leave()  # Space then places in the middle of the other image
        document.select(document.keypoint, 1 - document.side, centre=True)

    def _ask_for_names(self) -> None:
        self._document.show_tab()
        self.naming_requested.emit()

    def _switch_tool(self) -> None:
        self.set_tool(not self.turns.placing_ties)

    def add_instance(self) -> None:
        document = self._document
        project, key = edits.add_instance(document.project, document.view[document.side].image)
        document.apply("Add an instance", project)
        document.go_to(key)

    def _show_menu(self, side: int, name: str, at: QPoint) -> None:
        document, instance = self._document, self._instance(side)
        self.turns.held = None
        document.select(name, side)
        menu = QMenu(self._canvas)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if not self._canvas.editable:
            menu.addAction("Edit in the Label step", partial(document.go_to_step, "Label"))
        elif name in instance.labels:
            offer_renaming(menu, document, instance, name)
        else:
            menu.addAction("Accept", self._accept)
        menu.addActions(self._on_selection if self._canvas.editable else [])
        menu.popup(at)
