"""The Protocol tab of the Label step."""

from collections.abc import Callable, Generator, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QRect, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu, QPlainTextEdit

from homolog.project import Instance, LandmarkGuide, Project
from homolog.project.protocol import (
    guide_of,
    is_marked,
    model_specimen,
    protocol_numbers,
    set_definition,
    with_examples,
)
from homolog.reports.protocol import write_protocol_figure, write_protocol_page, write_protocol_table
from homolog.reports.protocol_pictures import example_steps
from homolog_gui.state.document import Document
from homolog_gui.state.outputs import RESULT, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas import Tool
from homolog_gui.widgets.canvas.layers import Spot
from homolog_gui.widgets.guide_card import ExampleCrop
from homolog_gui.widgets.rows import RowList, draw_text
from homolog_gui.widgets.tool_panel import ToolPanel

HINT = "What makes two people place the same point. It is shown while you label, and travels with the model."
EXAMPLE_SIDE = 112


class _Picker(Tool):
    """A click chooses a landmark, and places none."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def click(self, spot: Spot) -> None:
        if mark := spot.pane.mark_at(spot.screen):
            self._document.select(mark.name)


class _GuideList(RowList):
    def __init__(self, document: Document) -> None:
        super().__init__(23)
        self._document, self._pictured = document, theme.icon("image-outline", "muted")
        self.numbers: list[tuple[str, str]] = []  # each row's name and number
        self.empty_text = "No landmarks yet. Name them under Landmarks."
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Landmarks and curves of the protocol")

    def text(self, row: int) -> str:
        return self.numbers[row][0]

    def tip(self, row: int) -> str:
        return guide_of(self._document.project, self.text(row)).definition

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        (name, number), colours = self.numbers[row], theme.colours()
        guide, name = guide_of(self._document.project, name), "" if name == number else name
        draw_text(painter, area.adjusted(9, 0, 0, 0), number, colours.muted if name else colours.text)
        width = min(painter.fontMetrics().horizontalAdvance(name) + 8 * bool(name), area.width() // 2)
        draw_text(painter, QRect(area.left() + 38, area.top(), width, area.height()), name, colours.text)
        rest = area.adjusted(38 + width, 0, -28, 0)
        text = " ".join(guide.definition.split())
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rest.width())
        draw_text(painter, rest, text, colours.muted)
        if guide.picture:
            self._pictured.paint(painter, QRect(area.right() - 23, area.center().y() - 7, 16, 16))


class _DefinitionEdit(QPlainTextEdit):
    def __init__(self, go_on: Callable[[], None]) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName("Definition")
        self._go_on = go_on
        self.setPlaceholderText("Where exactly is it? Enter goes on to the next.")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._go_on()
        else:
            super().keyPressEvent(event)


def _written(write: Callable[..., str | None], *arguments: object) -> Generator[None, None, str | None]:
    yield
    return write(*arguments) or None


class ProtocolPanel(ToolPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.canvas, _Picker(workspace.document))
        self._workspace, self._document = workspace, workspace.document
        self.name: str | None = None  # of the landmark or curve that is being described
        self.list, self.title = _GuideList(self._document), parts.ElidedLabel("", "heading")
        self.example, self.definition = ExampleCrop(EXAMPLE_SIDE, "No example"), _DefinitionEdit(self._go_on)
        self.definition.setFixedHeight(EXAMPLE_SIDE)
        tip = "Cut this landmark's example out of the specimen on screen"
        self.take = parts.button("This one", self._take_one, icon="crop", tip=tip)
        tip = "Cut every example out of the specimen on screen"
        self.take_all = parts.button("All", self._take_all, icon="image-multiple-outline", tip=tip)
        self.export = parts.button("Export the protocol", icon="export-variant")
        self.export.setMenu(menu := QMenu(self.export))
        menu.addAction("Figure, table and examples on one page…", self._save_page)
        menu.addAction("Numbered figure…", self._save_figure)
        menu.addAction("Table of definitions…", self._save_table)
        taking = parts.row(parts.label("Example from here:", "muted", wrap=False), self.take, self.take_all)
        items = parts.label(HINT, "muted"), self.list, self.title, parts.row(self.example, self.definition)
        layout = parts.column(*items, taking, self.export, margin=parts.PANEL_MARGIN)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.list.clicked.connect(self._on_clicked)
        self.definition.textChanged.connect(self._on_typed)
        for signal in (self._document.project_changed, self._document.selection_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        project, instance = self._document.project, self._document.instance
        numbers = protocol_numbers(project)
        if list(numbers.items()) != self.list.numbers:
            self.list.numbers = list(numbers.items())
            self.list.set_count(len(numbers))
        wanted = (self._document.keypoint, self.name, *numbers)
        before, self.name = self.name, next((name for name in wanted if name in numbers), None)
        name, guide = self.name or "", guide_of(project, self.name or "")
        self.list.setCurrentIndex(self.list.index(list(numbers).index(name)) if name else QModelIndex())
        self.list.repaint_rows()
        self.title.setText(f"Landmark {name}" if name.isdecimal() else name)
        self.example.show_guide(guide)
        self.definition.setEnabled(bool(name))
        if before != self.name or self.definition.toPlainText().strip() != guide.definition:
            with QSignalBlocker(self.definition):
                self.definition.setPlainText(guide.definition)
                self.definition.moveCursor(self.definition.textCursor().MoveOperation.End)
        marked = [each for each in numbers if instance and is_marked(instance, each)]
        parts.disable_because(self.take, None if name in marked else "It is not labelled on this specimen.")
        parts.disable_because(self.take_all, None if marked else "Go to a specimen that is labelled.")
        parts.disable_because(self.export, None if numbers else "Name some landmarks first.")

    def _choose(self, row: int) -> None:
        self.name = None
        name = self.list.text(row)
        self._document.select(name if name in self._document.project.names else None)
        self.name = name
        with QSignalBlocker(self.definition):
            self.definition.clear()
        self.refresh()

    def _on_clicked(self, index: QModelIndex) -> None:
        self._choose(index.row())
        self.definition.setFocus()

    def _go_on(self) -> None:
        if (row := self.list.currentIndex().row() + 1) < len(self.list.numbers):
            self._choose(row)
        else:
            self._canvas.setFocus()

    def _on_typed(self) -> None:
        """Every key is stored, so that none is lost. The first also brings an example."""
        project, name, text = self._document.project, self.name, self.definition.toPlainText()
        if name is None or text.strip() == (before := guide_of(project, name)).definition:
            return
        self._document.apply(f"Define {name}", set_definition(project, name, text), merge=("define", name))
        if before == LandmarkGuide() and (specimen := self._specimen(name)):
            self._cut(specimen, [name], partial(self._on_first_example, name))

    def _specimen(self, name: str | None = None) -> Instance | None:
        """The one on screen, if it will do."""
        shown = self._document.instance
        if shown and (is_marked(shown, name) if name else shown.is_labelled):
            return shown
        return model_specimen(self._document.project, name)

    # Examples

    def _take_one(self) -> None:
        if (instance := self._document.instance) and self.name:
            self._cut(instance, [self.name], self._on_examples)

    def _take_all(self) -> None:
        if instance := self._document.instance:
            self._cut(instance, list(protocol_numbers(self._document.project)), self._on_examples)

    def _cut(
        self, specimen: Instance, names: Sequence[str], then: Callable[[Mapping[str, LandmarkGuide]], None]
    ) -> None:
        steps = example_steps(self._document.project, specimen, names)
        self._workspace.jobs.start("Cutting out examples", steps, owner=self, on_finished=then)

    def _on_examples(self, examples: Mapping[str, LandmarkGuide]) -> None:
        text = f"Take {parts.count(len(examples), 'example')}"
        self._document.apply(text, with_examples(self._document.project, examples))

    def _on_first_example(self, name: str, examples: Mapping[str, LandmarkGuide]) -> None:
        project = self._document.project
        if (guide := guide_of(project, name)).definition and not guide.picture:  # unless undone meanwhile
            self._document.apply(f"Define {name}", with_examples(project, examples), merge=("define", name))

    # Exports

    def _save_page(self) -> None:
        self._save("protocol.html", "HTML (*.html)", partial(write_protocol_page, specimen=self._specimen()))

    def _save_figure(self) -> None:
        write = partial(write_protocol_figure, specimen=self._specimen())
        self._save("landmarks.png", "Pictures (*.png *.tif *.jpg)", write)

    def _save_table(self) -> None:
        self._save("protocol.csv", "CSV table (*.csv)", write_protocol_table)

    def _save(self, name: str, filters: str, write: Callable[[Path, Project], str | None]) -> None:
        if path := self._workspace.ask_save_path("Export the protocol", name, filters):
            save(self._workspace, path, _written(write, path, self._document.project), RESULT)
