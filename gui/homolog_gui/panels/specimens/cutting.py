"""The dialog that makes columns out of the folders, or out of parts of the file names."""

from collections import Counter

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QLineEdit, QWidget

from homolog.learning.folds import evenly
from homolog.project import Project
from homolog.project.name_parts import Cutting, cells_from_parts, name_parts
from homolog_gui.widgets import parts

MOST_PARTS, SHOWN_VALUES, SHOWN_SPECIMENS = 10, 4, 3
HINT = (
    "Give a title to each part that you want, such as species, or ID. Parts with the same title are joined."
)


class CuttingDialog(QDialog):
    cut = Signal(object)  # the cells

    def __init__(self, project: Project, parent: QWidget, *, of_folders: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Fill from the {'folders' if of_folders else 'file names'}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._project, self._keys, self._of_folders = project, list(project.instances), of_folders
        self._first = self._count = 0  # of the parts that are offered
        self.separators = QLineEdit("_-")
        self.separators.setAccessibleName("Characters to split at")
        self.separators.setMaximumWidth(60)
        self.at_spaces, self.at_digits = (
            QCheckBox("Spaces"),
            QCheckBox("Between letters and digits"),
        )
        self.at_spaces.setChecked(True)
        self.from_end = QCheckBox("Count from the end")
        self.from_end.setToolTip("For names that have more parts at the start than others do")
        splitting = parts.row(
            parts.label("Split at", wrap=False), self.separators, self.at_spaces, self.at_digits
        )
        options = parts.row(holder := parts.holder(splitting), self.from_end, None, spacing=12)
        splitting.setSpacing(12)
        holder.setVisible(not of_folders)
        self.titles = [QLineEdit(placeholderText="Not used") for _ in range(MOST_PARTS)]
        self._values = [parts.ElidedLabel("", "muted") for _ in self.titles]
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        for place, (title, values) in enumerate(zip(self.titles, self._values, strict=True)):
            title.setAccessibleName(f"Title of part {place + 1}")
            title.setMaximumWidth(150)
            title.textChanged.connect(self._show_result)
            grid.addWidget(title, place, 0)
            grid.addWidget(values, place, 1)
        self.result_text = parts.label("", "muted")
        self.result_text.setMinimumHeight(SHOWN_SPECIMENS * self.fontMetrics().lineSpacing() + 4)
        self.confirm = parts.button("Fill", self.accept, primary=True)
        self.confirm.setDefault(True)
        buttons = parts.row(None, parts.button("Cancel", self.reject), self.confirm)
        items = parts.label(HINT), options, grid, None, self.result_text, buttons
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=10))
        self.setMinimumWidth(640)
        self.separators.textChanged.connect(self._show_parts)
        for box in (self.at_spaces, self.at_digits, self.from_end):
            box.toggled.connect(self._show_parts)
        self._show_parts()
        if of_folders and self._count == 1:
            self.titles[0].setText("group")
            self.titles[0].selectAll()
        self.titles[0].setFocus()

    def _cutting(self) -> Cutting:
        separators = self.separators.text() + " " * self.at_spaces.isChecked()
        return Cutting(self._of_folders, separators, self.at_digits.isChecked(), self.from_end.isChecked())

    def _wanted(self) -> dict[int, str]:
        texts = (title.text().strip() for title in self.titles[: self._count])
        return {self._first + place: text for place, text in enumerate(texts) if text}

    def _show_parts(self) -> None:
        columns = list(zip(*name_parts(self._keys, self._cutting()), strict=True))
        self._count = min(len(columns), MOST_PARTS)
        self._first = len(columns) - self._count if self.from_end.isChecked() else 0
        for place, (title, values) in enumerate(zip(self.titles, self._values, strict=True)):
            for widget in (title, values):
                widget.setVisible(place < self._count)
            if place < self._count:
                values.setText(_described(Counter(part.text for part in columns[self._first + place])))
        self._show_result()

    def _show_result(self) -> None:
        shown = {key: list[str]() for key in evenly(self._keys, SHOWN_SPECIMENS)}
        for key, field, text in cells_from_parts(self._project, self._keys, self._cutting(), self._wanted()):
            shown.get(key, []).append(f"{field.title}: {text}")
        lines = (f"{key.title}  →  {', '.join(cells) or 'nothing'}" for key, cells in shown.items())
        self.result_text.setText("\n".join(lines))
        parts.disable_because(self.confirm, None if self._wanted() else "Give a title to a part first.")

    def accept(self) -> None:
        self.cut.emit(list(cells_from_parts(self._project, self._keys, self._cutting(), self._wanted())))
        super().accept()


def _described(counts: Counter[str]) -> str:
    lacking, values = counts.pop("", 0), [value for value, _ in counts.most_common(SHOWN_VALUES)]
    more = f" and {len(counts) - len(values):,} more" if len(counts) > len(values) else ""
    return ", ".join(values) + more + f"  ({lacking:,} without)" * bool(lacking)
