"""The list of landmark names, and the buttons that edit it."""

import re
from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QColorDialog, QLineEdit, QMenu, QToolButton, QWidget

from homolog.project import edits
from homolog_gui.panels.label.labeller import Labeller
from homolog_gui.panels.label.renaming import MAX_MENU_NAMES
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.naming import landmark_colours
from homolog_gui.widgets.rows import RowList, draw_text

STATE_WIDTH = 34


class LandmarkList(RowList):
    """Each row ends with the landmark's state on each image: placed, occluded, suggested or next."""

    def __init__(self, document: Document, labeller: Labeller) -> None:
        super().__init__(23)
        self._document, self._labeller = document, labeller
        self._colours: dict[str, str] = {}
        self._next: list[str | None] = []
        self._icons = {
            "placed": theme.icon("check", "good"),
            "occluded": theme.icon("eye-off-outline", "muted"),
            "suggested": theme.icon("rhombus-outline", "warning"),
            "next": theme.icon("crosshairs", "accent"),
        }
        self.empty_text = "No landmarks yet. Click on the image to number them, or type their names below."
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setEditTriggers(RowList.EditTrigger.DoubleClicked | RowList.EditTrigger.EditKeyPressed)
        self.setAccessibleName("Landmarks")
        self.setMinimumHeight(96)
        document.project_changed.connect(self._on_project_changed)
        labeller.changed.connect(self._refresh)
        self._reload()

    def text(self, row: int) -> str:
        return self._document.project.names[row]

    def tip(self, row: int) -> str:
        states = (
            self.state_of(self.text(row), side) or "not placed" for side in range(len(self._document.view))
        )
        instance = self._document.instance
        suggested = instance.suggestions.get(self.text(row)) if instance else None
        sure = f" ({suggested.confidence:.0%} sure)" if suggested and suggested.confidence is not None else ""
        return f"{self.text(row)}: {', '.join(states)}{sure}\nDouble-click to rename."

    def state_of(self, name: str, side: int) -> str | None:
        instance = self._document.project.instances[self._document.view[side]]
        if name in instance.labels:
            return "placed" if instance.labels[name].visible else "occluded"
        return (
            "suggested"
            if name in instance.suggestions
            else "next"
            if name in self._next[side : side + 1]
            else None
        )

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        colours, name, sides = theme.colours(), self.text(row), len(self._document.view)
        painter.setPen(QColor(0, 0, 0, 90))
        painter.setBrush(QColor(self._colours[name]))
        painter.drawEllipse(QPointF(area.left() + 15, area.center().y() + 1), 5, 5)
        is_next = name in self._next[self._document.side : self._document.side + 1]
        text_area = area.adjusted(28, 0, -sides * STATE_WIDTH, 0)
        draw_text(painter, text_area, name, colours.accent if is_next else colours.text, bold=is_next)
        for side in range(sides):
            if state := self.state_of(name, side):
                left = area.right() - (sides - side) * STATE_WIDTH + 8
                self._icons[state].paint(painter, QRect(left, area.center().y() - 7, 16, 16))

    def _on_project_changed(self, change: Change) -> None:
        if "names" in change.parts or "colours" in change.parts:
            self._reload()

    def _reload(self) -> None:
        self._colours = landmark_colours(self._document.project)
        self.set_count(len(self._document.project.names))
        self._refresh()

    def _refresh(self) -> None:
        document, names = self._document, self._document.project.names
        if len(names) != self.model().rowCount():
            return  # the labeller heard of the change first; `_reload` follows
        turns = (self._labeller.turns.next(side) for side in range(len(document.view)))
        upcoming, self._next = self._next, [turn.name if turn else None for turn in turns]
        self.setCurrentIndex(
            self.index(names.index(document.keypoint)) if document.keypoint in names else QModelIndex()
        )
        if upcoming != self._next and self._next and (name := self._next[document.side]) in names:
            self.scrollTo(self.index(names.index(name)))
        sides, wanted = range(len(document.view)), self._next[document.side : document.side + 1]
        self.repaint_changed(
            [(name in wanted, *(self.state_of(name, side) for side in sides)) for name in names]
        )


class Landmarks(QWidget):
    def __init__(self, workspace: Workspace, labeller: Labeller) -> None:
        super().__init__()
        self._document, self._canvas, self._labeller = workspace.document, workspace.canvas, labeller
        self.list = LandmarkList(self._document, labeller)
        self.list.on_edited = self._rename
        self.list.clicked.connect(self._on_clicked)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the arrows stay with the canvas
        self.list.itemDelegate().closeEditor.connect(self._focus_canvas)
        self.entry = QLineEdit(placeholderText="Add names…")
        self.entry.setAccessibleName("New landmark names")
        self.entry.setToolTip("Type a name, or several with commas between, and press Enter (N)")
        self.entry.returnPressed.connect(self._add)
        self.up = parts.tool_button("arrow-up", "Move up", partial(self._move, -1))
        self.down = parts.tool_button("arrow-down", "Move down", partial(self._move, 1))
        self.more = parts.tool_button("dots-horizontal", "Rename, colour, skeleton, delete")
        self.more.setMenu(QMenu(self.more))
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.menu().aboutToShow.connect(self._fill_menu)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.setLayout(
            parts.column(
                self.list, parts.row(self.entry, self.up, self.down, self.more, spacing=2), spacing=6
            )
        )
        labeller.changed.connect(self._refresh)
        labeller.naming_requested.connect(self._focus_entry)
        self._refresh()

    def _chosen(self) -> str | None:
        return self._document.keypoint if self._document.keypoint in self._document.project.names else None

    def _refresh(self) -> None:
        for button in (self.up, self.down, self.more):
            parts.disable_because(button, "Select a landmark first." if self._chosen() is None else None)

    def _focus_entry(self) -> None:
        self._labeller.set_tool(ties=False)
        self.entry.setFocus()

    def _focus_canvas(self) -> None:
        self._canvas.setFocus()

    def _on_clicked(self, index: QModelIndex) -> None:
        self._labeller.choose(self.list.text(index.row()))
        self._focus_canvas()

    def _add(self) -> None:
        names = [name for name in re.split(r"[,\n\t]", self.entry.text()) if name.strip()]
        if not names:
            self._focus_canvas()
        elif self._labeller.edit("Add landmarks", partial(edits.add_names, names=names)):
            self.entry.clear()
            self.list.scrollToBottom()

    def _rename(self, row: int, text: str) -> None:
        old = self.list.text(row)
        if self._labeller.edit(f"Rename {old}", partial(edits.rename, old=old, new=text)):
            self._document.select(text.strip())

    def _move(self, step: int) -> None:
        if (name := self._chosen()) is not None:
            position = self._document.project.names.index(name) + step
            self._labeller.edit(f"Reorder {name}", partial(edits.move_name, name=name, position=position))

    def _show_menu(self, position: QPoint) -> None:
        if (index := self.list.indexAt(position)).isValid():
            self._on_clicked(index)
            self.more.menu().popup(self.list.viewport().mapToGlobal(position))

    def _fill_menu(self) -> None:
        menu, name, project = self.more.menu(), self._chosen(), self._document.project
        menu.clear()
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        if name is None:
            return
        menu.addAction("Rename", partial(self.list.edit, self.list.index(project.names.index(name))))
        menu.addAction("Colour…", partial(self._recolour, name))
        joints = menu.addMenu("Join in the skeleton to")
        for other in project.names[:MAX_MENU_NAMES]:
            if other != name:
                toggle = partial(edits.toggle_edge, first=name, second=other)
                action = joints.addAction(
                    other.replace("&", "&&"), partial(self._labeller.edit, "Edit the skeleton", toggle)
                )
                action.setCheckable(True)
                action.setChecked((name, other) in project.skeleton or (other, name) in project.skeleton)
        menu.addSeparator()
        menu.addAction("Delete from every image", partial(self._delete, name))

    def _recolour(self, name: str) -> None:
        colour = QColorDialog.getColor(QColor(landmark_colours(self._document.project)[name]), self, "Colour")
        if colour.isValid():
            self._labeller.edit(f"Colour {name}", partial(edits.set_colour, name=name, colour=colour.name()))

    def _delete(self, name: str) -> None:
        points = sum(name in instance.labels for instance in self._document.project.instances.values())
        self._labeller.edit(f"Delete the landmark {name}", partial(edits.remove_name, name=name))
        self._document.select(None)
        self._document.notify(
            f"Deleted “{name}” and its {parts.count(points, 'point')}. "
            + parts.native_keys("Ctrl+Z brings them back.")
        )
