"""Choosing a loss: its name, what it does, its shape and its parameter."""

import math
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSlider, QWidget

from homolog.errors import InputError
from homolog.structured.losses import LOSSES, Loss, Parameter, TableLoss, as_loss
from homolog.tasks.placing.decoding import DISTANCES, loss_prices
from homolog_gui.panels.train.losses.shape import LossShape
from homolog_gui.panels.train.losses.table import TableDialog
from homolog_gui.widgets.parts import button, column, count, disable_because, label, row, tool_button, tooltip

AUTOMATIC = "automatic"
OTHER = "other"  # a combination or a loss from Python, which the window can keep but not edit
SLIDER_STEPS = 100
FRESH_LOSSES: Mapping[str, Loss] = {**LOSSES, "table": TableLoss()}
VALIDATED = "Tries several losses, and keeps the one that places held-out images best."


def _renaming(before: Sequence[str], after: Sequence[str]) -> dict[str, str]:
    """The old and new name, if that is all that tells the lists apart."""
    changes = {old: new for old, new in zip(before, after, strict=False) if old != new}
    return changes if len(before) == len(after) and len(changes) == 1 else {}


def _with_names(table: TableLoss, renamed: Mapping[str, str]) -> TableLoss:
    # The new name may have prices left from a deleted landmark.
    kept = (item for item in table.prices.items() if set(renamed.values()).isdisjoint(item[0]))
    return TableLoss({(renamed.get(a, a), renamed.get(b, b)): price for (a, b), price in kept})


class LossPicker(QWidget):
    """Each loss keeps its parameter while another is looked at."""

    changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._losses: dict[str, Loss] = {AUTOMATIC: LOSSES["hamming"], **FRESH_LOSSES}
        self._names: Sequence[str] = ()
        self._is_validated = self._is_placing = False
        self.choice = QComboBox(maxVisibleItems=20)
        self.choice.setAccessibleName("Loss")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for key, loss in self._losses.items():
            self.choice.addItem("Automatic" if key == AUTOMATIC else loss.title, key)
            self.choice.setItemData(
                self.choice.count() - 1, tooltip(loss.description), Qt.ItemDataRole.ToolTipRole
            )
        self.description = label(role="muted")
        self.shape = LossShape()
        self.edit_table = button("Edit table…", self._open_table, icon="table-edit")
        self.parameter_name = label(wrap=False)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(SLIDER_STEPS)
        self.value = QDoubleSpinBox(decimals=3, singleStep=0.01)
        self.value.setKeyboardTracking(False)
        self.restore = tool_button("restore", "Back to the default", self._restore)
        self._parameter_row = QWidget()
        self._parameter_row.setLayout(row(self.parameter_name, self.slider, self.value, self.restore))
        self.choice_row = row(self.choice)  # with room for a button
        self.choice_row.setStretch(0, 1)
        self.setLayout(
            column(
                self.choice_row, self.description, self.shape, self._parameter_row, self.edit_table, spacing=4
            )
        )
        self.choice.currentIndexChanged.connect(self._chosen)
        self.slider.valueChanged.connect(self._slid)
        self.value.valueChanged.connect(self._set_value)
        self._refresh()

    def loss(self) -> Loss | None:
        """The chosen loss; None stands for the learner's default."""
        return None if self._key == AUTOMATIC else self._shown

    def set_loss(self, loss: Loss | str | None) -> None:
        """Show `loss`, without emitting `changed`."""
        key = AUTOMATIC
        with QSignalBlocker(self.choice):
            self.choice.removeItem(self.choice.findData(OTHER))
            if loss is not None:
                loss = as_loss(loss)
                key = loss.key if self.choice.findData(loss.key) > 0 else OTHER
                self._losses[key] = loss
                if key == OTHER:
                    self.choice.addItem(loss.title, OTHER)
            self.choice.setCurrentIndex(self.choice.findData(key))
        self._refresh()

    def forget(self) -> None:
        """Give every loss its usual parameter again, and empty the table."""
        self._losses |= FRESH_LOSSES
        self._refresh()

    def set_default(self, loss: Loss | str, *, validated: bool = False, placing: bool = False) -> None:
        """Say which loss "Automatic" means for the current learner, or that it tries several."""
        self._is_validated, self._is_placing = validated, placing
        default = self._losses[AUTOMATIC] = as_loss(loss)
        self.choice.setItemText(0, "Automatic" if validated else f"Automatic ({default.title})")
        self.choice.setItemData(
            0, tooltip(VALIDATED if validated else default.description), Qt.ItemDataRole.ToolTipRole
        )
        self._refresh()

    def set_names(self, names: Sequence[str]) -> None:
        """The landmarks that the table lists. A renamed one keeps its prices."""
        if names != self._names:
            table, renamed = self._losses["table"], _renaming(self._names, names)
            if renamed and isinstance(table, TableLoss):
                self._losses["table"] = _with_names(table, renamed)
            self._names = names
            self._refresh()

    @property
    def _key(self) -> str:
        return self.choice.currentData()

    @property
    def _shown(self) -> Loss:
        return self._losses[self._key]

    def _refresh(self) -> None:
        loss = self._shown
        is_table = isinstance(loss, TableLoss)
        self.description.setText(loss.description)
        if isinstance(loss, TableLoss):
            known = set(self._names)  # a landmark may have been deleted since the table was edited
            cheaper = sum(price < 1 and known.issuperset(mix_up) for mix_up, price in loss.prices.items())
            self.description.setText(f"{loss.description} Now cheaper: {count(cheaper, 'mix-up')}.")
            if self._is_validated:  # kernel ridge, placing
                self.description.setText("In placing, kernel ridge cannot use the table, and takes Hamming.")
        self.edit_table.setVisible(is_table)
        disable_because(
            self.edit_table, None if len(self._names) > 1 else "Name two or more landmarks first."
        )
        try:
            distances, prices = (DISTANCES, loss_prices(loss)) if self._is_placing else loss.profile()
            self.shape.show_profile(distances, prices, loss.formula)
            self.shape.setVisible(not is_table)
        except InputError as error:
            self.description.setText(str(error))
            self.shape.hide()
        if self._is_validated and self._key == AUTOMATIC:
            self.description.setText(VALIDATED)
            self.shape.hide()
        editable = loss.parameter is not None and self._key in LOSSES
        self._parameter_row.setVisible(editable)
        if editable and loss.parameter:
            self._show_parameter(loss.parameter)

    def _show_parameter(self, parameter: Parameter) -> None:
        self.parameter_name.setText(parameter.name.capitalize())
        with QSignalBlocker(self.slider), QSignalBlocker(self.value):
            self.value.setRange(min(parameter.low, parameter.value), max(parameter.high, parameter.value))
            self.value.setValue(parameter.value)
            if self._at_slider(parameter) != parameter.value:  # or rounding would pull the handle back
                share = math.log(parameter.value / parameter.low, parameter.high / parameter.low)
                self.slider.setValue(round(SLIDER_STEPS * share))
        for control in (self.slider, self.value):
            control.setAccessibleName(f"The loss's {parameter.name}")
            control.setToolTip(tooltip(parameter.description))
        disable_because(self.restore, "This is the default." if self._shown == LOSSES[self._key] else None)

    def _at_slider(self, parameter: Parameter) -> float:
        return round(
            parameter.low * (parameter.high / parameter.low) ** (self.slider.value() / SLIDER_STEPS), 3
        )

    def _slid(self) -> None:
        if self._shown.parameter:
            self._set_value(self._at_slider(self._shown.parameter))

    def _set_value(self, value: float) -> None:
        self._replace(self._shown.with_parameter(value))

    def _restore(self) -> None:
        self._replace(LOSSES[self._key])

    def _replace(self, loss: Loss) -> None:
        self._losses[loss.key] = loss
        self._chosen()

    def _chosen(self) -> None:
        self._refresh()
        self.changed.emit()

    def _open_table(self) -> None:
        if isinstance(self._shown, TableLoss):
            dialog = TableDialog(self._names, self._shown, self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.accepted.connect(self._table_edited)
            dialog.open()

    def _table_edited(self) -> None:
        if isinstance(dialog := self.sender(), TableDialog):
            self._replace(dialog.loss())
