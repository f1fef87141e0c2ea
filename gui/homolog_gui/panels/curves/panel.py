"""The Curves tab of the Label step."""

from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QLineF, QRect, QSignalBlocker, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox

from homolog.project import Instance
from homolog.project.anchors import bent_curves
from homolog.project.curves import FEWEST_SEMILANDMARKS, MOST_SEMILANDMARKS
from homolog.project.protocol import has_guides
from homolog.project.records import Snap
from homolog_gui.panels.curves.editor import CurveEditor
from homolog_gui.panels.curves.layer import CurveLayer
from homolog_gui.panels.curves.suggester import CurveSuggester
from homolog_gui.panels.curves.tool import CurveTool
from homolog_gui.state.document import Document
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas.markers import pen
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.guide_card import GuideCard
from homolog_gui.widgets.naming import landmark_colours
from homolog_gui.widgets.rows import RowList, draw_text
from homolog_gui.widgets.steady import Steady
from homolog_gui.widgets.tool_panel import ToolPanel

SNAPS = {"ridge": "A line, such as a vein", "edge": "An edge", "none": "Nothing"}
STATE_WIDTH = 76


class CurveList(RowList):
    def __init__(self, document: Document) -> None:
        super().__init__(24)
        self._document = document
        self.setAccessibleName("Curves")
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setMinimumHeight(76)
        self.empty_text = "No curves yet."

    def text(self, row: int) -> str:
        return list(self._document.project.curves)[row]

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        name, instance, colours = self.text(row), self._document.instance, theme.colours()
        middle = area.center().y() + 1
        painter.setPen(pen(landmark_colours(self._document.project)[name], 4))
        painter.drawLine(QLineF(area.left() + 9, middle, area.left() + 23, middle))
        draw_text(painter, area.adjusted(30, 0, -STATE_WIDTH, 0), name, colours.text)
        state, colour = "to draw", colours.muted
        if instance and name in instance.curves:
            state, colour = "done", colours.good
        elif instance and name in instance.suggested_curves:
            state, colour = "to check" if name in bent_curves(instance) else "suggested", colours.warning
        left = area.width() - painter.fontMetrics().horizontalAdvance(state) - 12
        draw_text(painter, area.adjusted(left, 0, 0, 0), state, colour)


class CurvesPanel(ToolPanel):
    def __init__(self, workspace: Workspace, layer: CurveLayer, suggester: CurveSuggester) -> None:
        editor = CurveEditor(workspace)
        tool = CurveTool(workspace, editor, layer)
        super().__init__(workspace.canvas, tool)
        self._document, self._editor, self.tool = workspace.document, editor, tool
        self._suggester = suggester
        self.instruction, self.hint = parts.ElidedLabel("", "title"), parts.label("", "muted")
        self.hint.setFixedHeight(3 * self.hint.fontMetrics().lineSpacing() + 2)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.list, self.card = CurveList(self._document), GuideCard()
        self.add_curve = parts.button(
            "Curve", partial(self._add, False), icon="plus", tip="Add an open curve"
        )
        self.add_outline = parts.button(
            "Outline", partial(self._add, True), icon="plus", tip="Add a closed outline"
        )
        self.reverse = parts.tool_button("swap-horizontal", "Reverse it on this specimen", editor.reverse)
        self.clear = parts.tool_button("eraser", "Clear it on this specimen (Delete)", editor.clear)
        self.remove = parts.tool_button(
            "delete-outline", "Delete it from every specimen", editor.remove_everywhere
        )
        self.suggest = parts.button(
            "Suggest", self._suggest_here, primary=True, tip="Learn the curves, and trace them here"
        )
        self.suggest_all = parts.button("Suggest all", self._suggest_all, tip="Trace them on every specimen")
        self._steady = Steady(self.suggest_all)
        self._steady.released.connect(self.refresh)
        self.accept = parts.button("Accept", editor.accept, tip="Keep the suggested curve (Enter)")
        self.status = parts.label("", "muted")
        self._form = parts.holder(self._build_form())
        layout = parts.column(
            parts.column(self.instruction, self.card, self.hint, spacing=2),
            self.list,
            parts.row(
                self.add_curve, self.add_outline, None, self.reverse, self.clear, self.remove, spacing=4
            ),
            self._form,
            parts.label("Assistance", "heading"),
            parts.row(self.suggest, self.suggest_all, self.accept),
            self.status,
            margin=parts.PANEL_MARGIN,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.list.selectionModel().selectionChanged.connect(self._on_row_chosen)
        self.list.clicked.connect(self._canvas.setFocus)
        document = self._document
        for signal in (
            editor.changed,
            self._suggester.changed,
            document.project_changed,
            document.selection_changed,
        ):
            signal.connect(self.refresh)
        editor.choose_next()
        editor.follow_selection()

    def _build_form(self) -> QFormLayout:
        self.name = QLineEdit()
        self.start, self.end = Choice("Starts at", {}), Choice("Ends at", {})
        self.snap = Choice("Snaps to", SNAPS)
        self.count = QSpinBox(minimum=FEWEST_SEMILANDMARKS, maximum=MOST_SEMILANDMARKS)
        self.count.setKeyboardTracking(False)
        self.count.setToolTip("How many evenly spaced points stand for it in Shapes and in a TPS file")
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 4)
        form.setVerticalSpacing(4)
        fields = self.name, self.start, self.end, self.snap, self.count
        for title, field in zip(
            ("Name", "Starts at", "Ends at", "Snaps to", "Semilandmarks"), fields, strict=True
        ):
            form.addRow(title, field)
        self.name.editingFinished.connect(self._redefine)
        self.name.returnPressed.connect(self._canvas.setFocus)
        self.count.valueChanged.connect(self._redefine)
        for choice in (self.start, self.end, self.snap):
            choice.activated.connect(self._redefine)
            choice.activated.connect(lambda: self._canvas.setFocus())
        return form

    def _add(self, closed: bool) -> None:
        self._editor.add(closed=closed)
        self.name.setFocus()
        self.name.selectAll()

    def _redefine(self) -> None:
        if old := self._editor.definition:
            new = replace(old, start=self.start.value() or None, end=self.end.value() or None)
            new = replace(new, snap=cast(Snap, self.snap.value()), semilandmarks=self.count.value())
            if (self.name.text(), new) != (self._editor.name, old):
                self.name.setModified(False)
                merge = (
                    ("semilandmarks", self._editor.name) if new.semilandmarks != old.semilandmarks else None
                )
                self._editor.redefine(self.name.text(), new, merge=merge)

    def _on_row_chosen(self) -> None:
        if (rows := self.list.selected_rows()) and (name := self.list.text(rows[0])) != self._editor.name:
            self._editor.choose(name)

    def _suggest_here(self) -> None:
        self._suggester.suggest(self._document.view)
        self._canvas.setFocus()

    def _suggest_all(self) -> None:
        if self._suggester.left > 1:
            self._suggester.stop()
        else:
            self._suggester.suggest(self._document.project.instances)
        self._canvas.setFocus()

    def refresh(self) -> None:
        project, editor, instance = self._document.project, self._editor, self._document.instance
        if self.list.model().rowCount() != len(project.curves):
            self.list.set_count(len(project.curves))
        if not self.isVisible():
            return
        if editor.name:
            self.list.setCurrentIndex(self.list.index(list(project.curves).index(editor.name)))
        self.list.repaint_rows()
        instruction, hint = self._guidance(instance)
        self.instruction.setText(instruction)
        self.hint.setText(hint)
        self.card.setVisible(has_guides(project, project.curves))
        self.card.show_guide(project, editor.name)
        self._show_definition()
        definition, absent = editor.definition, None if editor.curve else "It is not on this specimen."
        anchored = definition and not definition.closed and (definition.start or definition.end)
        parts.disable_because(self.reverse, "Its anchors set its direction." if anchored else absent)
        parts.disable_because(self.clear, absent)
        parts.disable_because(self.remove, None if definition else "There is no curve yet.")
        parts.disable_because(self.accept, None if editor.is_suggested else "This curve is not a suggestion.")
        self._show_assistance(instance)

    def _show_definition(self) -> None:
        definition, names = self._editor.definition, self._document.project.names
        self._form.setEnabled(definition is not None)
        if not (self.name.hasFocus() and self.name.isModified()) and self.name.text() != self._editor.name:
            self.name.setText(self._editor.name or "")
        if definition is None:
            self.count.clear()
            return
        anchors = {"": "Anywhere", **{name: name for name in names}}
        self.start.set_titles(anchors)
        self.end.set_titles({"": "Its start"} if definition.closed else anchors)
        self.end.setEnabled(not definition.closed)
        self.start.set_value(definition.start or "")
        self.end.set_value(definition.end or "")
        self.snap.set_value(definition.snap)
        with QSignalBlocker(self.count):
            self.count.setValue(definition.semilandmarks)

    def _show_assistance(self, instance: Instance | None) -> None:
        project, suggester = self._document.project, self._suggester
        having = sum(bool(each.curves) for each in project.instances.values())
        reason = "It is learning." if suggester.is_learning else None if having else "Draw a curve first."
        whole = instance is None or instance.curves.keys() >= project.curves.keys()
        parts.disable_because(self.suggest, reason or ("This specimen has every curve." if whole else None))
        is_busy = suggester.left > 1
        if self._steady.allows(self.suggest_all, is_busy, at_once=is_busy):
            parts.disable_because(self.suggest_all, reason)
            self.suggest_all.setText("Stop" if is_busy else "Suggest all")
        if suggester.is_learning:
            self.status.setText("Learning from your curves…")
        elif suggester.left:
            self.status.setText(f"Tracing curves: {parts.count(suggester.left, 'specimen')} to go.")
        else:
            self.status.setText(f"Curves on {having:,} of {parts.count(len(project.instances), 'specimen')}.")

    def _guidance(self, instance: Instance | None) -> tuple[str, str]:
        editor, definition = self._editor, self._editor.definition
        if instance is None:
            return "No image", "Add images in the first step."
        if definition is None:
            return (
                "Click along a curve",
                "A few clicks are enough: the line between them follows the image. "
                "For a closed shape, add an outline first.",
            )
        if editor.name in bent_curves(instance) and not self.tool.draft:
            return (
                f"Check “{editor.name}” again",
                "Its anchor has moved, and bent it. Drag it where it is wrong, or press Enter to keep it so.",
            )
        if editor.is_suggested and not self.tool.draft:
            return (
                f"Check “{editor.name}”",
                "Enter accepts it. Drag it where it is wrong, or press Delete to draw it yourself.",
            )
        if editor.curve and not self.tool.draft:
            return (
                "Drag to reshape",
                "Shift stops the snapping. A right click removes a handle. The dots are its semilandmarks.",
            )
        if definition.closed:
            ending = "Click its start to close it."
        else:
            ending = f"End at “{definition.end}”." if definition.end else "Enter ends it."
        if self.tool.draft:
            return (
                f"Click along “{editor.name}”",
                parts.native_keys(
                    f"{ending} Backspace takes a click back, Shift+click goes straight, and Esc gives up."
                ),
            )
        start = (
            f"It starts at “{definition.start}”."
            if definition.start
            else "Start at the same place on every specimen."
        )
        return f"Click along “{editor.name}”", f"{start} {ending}"
