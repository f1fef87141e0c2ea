"""The sheet on which specimens are placed blind. It covers the window, and no command of that reaches it."""

from collections.abc import Callable
from functools import partial
from math import dist

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import QDialog, QPushButton

from homolog.project.protocol import has_guides
from homolog_gui.panels.agreement.blind_view import BlindView
from homolog_gui.panels.agreement.sitting import Sitting
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.guide_card import GuideCard
from homolog_gui.widgets.meter import Meter
from homolog_gui.widgets.naming import landmark_colours
from homolog_gui.widgets.rows import RowList, draw_text

SIDE_WIDTH = 330
SAME_SPOT = 1.4  # screen pixels, within which a second click is taken for half of a double click


class _Checklist(RowList):
    def __init__(self) -> None:
        super().__init__(24)
        self.setAccessibleName("Landmarks")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.entries: list[tuple[str, str, str]] = []  # name, colour and state

    def text(self, row: int) -> str:
        return self.entries[row][0]

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        (name, colour, state), colours = self.entries[row], theme.colours()
        painter.setPen(QColor(colour))
        painter.setBrush(QColor(colour) if state == "placed" else Qt.BrushStyle.NoBrush)
        painter.drawEllipse(area.left() + 10, area.center().y() - 4, 10, 10)
        draw_text(painter, area.adjusted(30, 0, -70, 0), name, colours.text, bold=state == "next")
        draw_text(painter, area.adjusted(area.width() - 62, 0, 0, 0), state, colours.muted)


class BlindDialog(QDialog):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._window, self._document = workspace.window, workspace.document
        self.sitting: Sitting | None = None
        self._shown = -1
        self.canvas, self.checklist, self.meter = BlindView(workspace), _Checklist(), Meter()
        self.heading, self.purpose = parts.label("", "heading"), parts.label("", "muted")
        self.instruction, self.hint = parts.ElidedLabel("", "title"), parts.label("", "muted")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setFixedHeight(2 * self.hint.fontMetrics().lineSpacing() + 2)
        self.card = GuideCard()
        self.skip = parts.button("Skip", self._skip, icon="debug-step-over", tip="It is not there (S)")
        self.undo = parts.button("Undo", self._undo, icon="undo")
        self.previous = parts.button("Previous", partial(self._move, -1), icon="chevron-left", tip="A")
        self.next = parts.button("Next", partial(self._move, 1), icon="chevron-right", tip="D")
        self.leave = parts.button("Close", self.accept, tip="What you have placed is kept")
        self._lay_out()
        self._add_keys()
        canvas = self.canvas
        canvas.image_clicked.connect(self._on_image_clicked)
        canvas.mark_clicked.connect(self._on_mark_clicked)
        canvas.mark_grabbed.connect(canvas.set_selection)
        canvas.mark_dropped.connect(self._on_moved)
        canvas.mark_nudged.connect(self._on_nudged)
        canvas.accepted.connect(self._go_on)
        canvas.dismissed.connect(partial(canvas.set_selection, 0, None))
        self.checklist.clicked.connect(lambda index: self._choose(index.row()))

    def _lay_out(self) -> None:
        items = (
            *(self.heading, self.meter, self.purpose, self.instruction, self.hint, self.card),
            self.checklist,
            parts.row(self.skip, self.undo),
            parts.row(self.previous, self.next),
            self.leave,
        )
        column = parts.column(*items, margin=parts.PANEL_MARGIN)
        column.setStretch(items.index(self.checklist), 1)
        side = parts.holder(column, "side")
        side.setFixedWidth(max(SIDE_WIDTH, 46 * self.fontMetrics().averageCharWidth()))
        self.setLayout(parts.row(side, self.canvas, spacing=0))
        for button in self.findChildren(QPushButton):
            button.setAutoDefault(False)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _add_keys(self) -> None:
        keys: dict[tuple[str, ...], Callable[[], object]] = {
            ("A",): partial(self._move, -1),
            ("D",): partial(self._move, 1),
            ("S",): self._skip,
            ("Ctrl+Z",): self._undo,
            ("Del", "Backspace"): self._delete,
            **self.canvas.view_keys(),
        }
        for sequences, slot in keys.items():
            action = QAction(self)
            action.setShortcuts(list(map(QKeySequence, sequences)))
            action.triggered.connect(lambda _=False, slot=slot: slot())
            self.addAction(action)

    def begin(self, title: str, purpose: str, sitting: Sitting) -> None:
        self.sitting, self._shown = sitting, -1
        self.setWindowTitle(title)
        self.purpose.setText(f"Labels and suggestions are hidden, and the model does not help. {purpose}")
        self.canvas.begin(sitting.keys)
        self.checklist.set_count(0)
        self._refresh()
        self.setGeometry(self._window.geometry())
        self.setWindowModality(Qt.WindowModality.ApplicationModal)  # macOS would make it a small sheet
        self.show()
        self.canvas.setFocus()

    @property
    def _sitting(self) -> Sitting:
        assert self.sitting is not None
        return self.sitting

    def _refresh(self) -> None:
        sitting, project, canvas = self._sitting, self._document.project, self.canvas
        at, total, done, turn = sitting.position, len(sitting.keys), len(sitting.finished), sitting.turn
        if at != self._shown:
            self._shown = at
            canvas.show_specimen(sitting.key, sitting.keys[at + 1 : at + 2])
            canvas.set_selection(0, None)
        canvas.prompts[0] = turn or ""
        canvas.show_points(project, sitting.placing)
        by = f", by {sitting.observer}" * bool(sitting.observer)
        self.heading.setText(f"{self.windowTitle()}: {at + 1:,} of {total:,}{by}")
        self.meter.set_counts({"labelled": done, "to do": total - done})
        self.instruction.setText(f"Click “{turn}”" if turn else "Done here" if done < total else "All done")
        self.hint.setText(
            "S skips it. Shift+click places it as occluded. The arrows nudge the last point."
            if turn
            else f"Drag a point to move it. Enter {'goes to the next' if done < total else 'finishes'}."
        )
        self.card.setVisible(has_guides(project, project.names))
        self.card.show_guide(project, turn or (canvas.selection[1] if canvas.selection else None))
        self._list_landmarks()
        self.skip.setEnabled(turn is not None)
        self.undo.setEnabled(sitting.can_undo)
        self.previous.setEnabled(at > 0)
        self.next.setEnabled(at + 1 < total)
        parts.set_primary(self.next, not turn and at + 1 < total and done < total, "chevron-right")
        parts.set_role(self.leave, "primary" if done == total else "plain")

    def _list_landmarks(self) -> None:
        placing, turn, project = self._sitting.placing, self._sitting.turn, self._document.project
        colours, states = landmark_colours(project), dict.fromkeys(project.names, "absent")
        states |= dict.fromkeys(placing.unlooked, "") | dict.fromkeys(placing.labels, "placed")
        entries = [(name, colours[name], "next" if name == turn else states[name]) for name in project.names]
        self.checklist.entries = entries
        if self.checklist.model().rowCount() != len(entries):
            self.checklist.set_count(len(entries))
        self.checklist.repaint_rows()
        if turn:
            self.checklist.setCurrentIndex(self.checklist.index(project.names.index(turn)))
        else:
            self.checklist.clearSelection()

    def _on_image_clicked(self, _: int, x: float, y: float, occluded: bool) -> None:
        if turn := self._sitting.turn:
            self._sitting.put(turn, x, y, not occluded)
            self.canvas.set_selection(0, turn)
            self._refresh()

    def _on_mark_clicked(self, side: int, name: str) -> None:
        """Landmarks can lie closer than a marker is wide, and a lost click would shift every later name."""
        pane, cursor = self.canvas.panes[0], self.canvas.pointer.cursor
        if self._sitting.turn and cursor is not None:
            at = pane.clamp(pane.to_image(cursor))
            if dist(at, self._sitting.placing.labels[name][:2]) * pane.zoom >= SAME_SPOT:
                self._on_image_clicked(side, *at, False)
                return
        self.canvas.set_selection(side, name)

    def _on_moved(self, _: int, name: str, x: float, y: float, merge: object = None) -> None:
        self._sitting.put(name, x, y, self._sitting.placing.labels[name].visible, merge)
        self._refresh()

    def _on_nudged(self, side: int, name: str, x: float, y: float) -> None:
        self._on_moved(side, name, x, y, (self._sitting.key, name))

    def _choose(self, row: int) -> None:
        name = self._document.project.names[row]
        is_placed = name in self._sitting.placing.labels
        self._sitting.chosen = None if is_placed else name
        self.canvas.set_selection(0, name if is_placed else None)
        self._refresh()

    def _skip(self) -> None:
        if turn := self._sitting.turn:
            self._sitting.skip(turn)
            self._refresh()

    def _delete(self) -> None:
        if (selection := self.canvas.selection) and selection[1] in self._sitting.placing.labels:
            self._sitting.take_back(selection[1])
            self.canvas.set_selection(0, None)
            self._refresh()

    def _undo(self) -> None:
        self.canvas.cancel_gesture()
        self._sitting.undo()
        self._refresh()

    def _move(self, steps: int) -> None:
        sitting = self._sitting
        if 0 <= sitting.position + steps < len(sitting.keys):
            sitting.position, sitting.chosen = sitting.position + steps, None
            self._refresh()

    def _go_on(self) -> None:
        """To the next specimen that is unfinished, once this one is."""
        sitting = self._sitting
        if sitting.turn is None:
            due = [n for n, key in enumerate(sitting.keys) if sitting.placing_of(key).unlooked]
            if due:
                self._move(next((n for n in due if n > sitting.position), due[0]) - sitting.position)
            else:
                self.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.canvas.keyPressEvent(event)
