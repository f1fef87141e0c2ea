"""Editing a finite loss: what each mix-up of two landmarks costs."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from homolog.structured.losses import TableLoss
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import PANEL_MARGIN, button, column, label, row, tooltip
from homolog_gui.widgets.rows import ROOT, Index, Roles


class PriceModel(QAbstractTableModel):
    """Rows are the right landmark and columns the chosen one. Only prices below 1 are stored."""

    def __init__(self, names: Sequence[str], loss: TableLoss, parent: QWidget) -> None:
        super().__init__(parent)
        self.names = list(names)
        self.prices = dict(loss.prices)
        self.symmetric = all(self.prices.get((b, a), 1.0) == price for (a, b), price in self.prices.items())

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.rowCount(parent)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Roles.DisplayRole) -> Any:
        if role == Roles.DisplayRole:
            return self.names[section]
        return tooltip(self.names[section]) if role == Roles.ToolTipRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.row() == index.column():
            return Qt.ItemFlag.NoItemFlags
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Roles.DisplayRole) -> Any:
        right, chosen = self.names[index.row()], self.names[index.column()]
        price = self.prices.get((right, chosen), float(right != chosen))
        match role:
            case Roles.DisplayRole:
                return f"{price:g}"
            case Roles.EditRole:
                return price
            case Roles.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignCenter
            case Roles.ToolTipRole:
                return tooltip(f"Choosing {chosen} when {right} is right")
            case Roles.BackgroundRole if right != chosen and price < 1:
                tint = QColor(theme.colours().accent)
                tint.setAlphaF(0.15 + 0.3 * (1 - price))
                return tint
        return None

    def setData(self, index: Index, value: Any, role: int = Roles.EditRole) -> bool:
        right, chosen = self.names[index.row()], self.names[index.column()]
        for mix_up in [(right, chosen), (chosen, right)][: 1 + self.symmetric]:
            self.prices[mix_up] = float(value)
            if value == 1:
                del self.prices[mix_up]
        self._announce()
        return True

    def set_symmetric(self, symmetric: bool) -> None:
        self.symmetric = symmetric

    def clear(self) -> None:
        self.prices.clear()
        self._announce()

    def _announce(self) -> None:
        last = len(self.names) - 1
        self.dataChanged.emit(self.index(0, 0), self.index(last, last))


class _PriceEditor(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QDoubleSpinBox(parent, minimum=0.0, maximum=1.0, singleStep=0.1, decimals=2)
        editor.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        editor.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        return editor

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        # Merely opening a cell must not copy its price to the opposite mix-up.
        if isinstance(editor, QDoubleSpinBox):
            editor.interpretText()
            if editor.value() != index.data(Roles.EditRole):
                model.setData(index, editor.value())


class TableDialog(QDialog):
    def __init__(self, names: Sequence[str], loss: TableLoss, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Cost of each mix-up")
        self.model = PriceModel(names, loss, self)
        self.view = QTableView()
        self.view.setAccessibleName(self.windowTitle())
        self.view.setModel(self.model)
        self.view.setItemDelegate(_PriceEditor(self.view))
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        widest = max((self.fontMetrics().horizontalAdvance(name) for name in names), default=0)
        self.view.horizontalHeader().setDefaultSectionSize(min(max(widest + 24, 60), 130))
        self.view.verticalHeader().setMaximumWidth(200)
        for header in (self.view.horizontalHeader(), self.view.verticalHeader()):
            header.setTextElideMode(Qt.TextElideMode.ElideMiddle)

        self.both_ways = QCheckBox("Edit both directions at once")
        self.both_ways.setChecked(self.model.symmetric)
        self.both_ways.toggled.connect(self.model.set_symmetric)
        self.reset = button("Reset all to 1", self.model.clear)
        self.reset.setAutoDefault(False)
        self.buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        advice = label(
            "Each cell is the cost of choosing the column's landmark when the row's is right. "
            "Click one and type a number from 0 (no harm) to 1 (as bad as any mistake).",
            "muted",
        )
        controls = row(self.both_ways, self.reset, None, self.buttons, spacing=12)
        self.setLayout(column(advice, self.view, controls, margin=PANEL_MARGIN))
        self.resize(900, 540)

    def loss(self) -> TableLoss:
        return TableLoss(self.model.prices)
