"""The choices of what an export holds: predictions, unlabelled specimens, and points for each curve."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import Options
from homolog.project import Project
from homolog.project.curves import FEWEST_SEMILANDMARKS, MOST_SEMILANDMARKS
from homolog_gui.widgets import parts

UNCHANGED = FEWEST_SEMILANDMARKS - 1


class ExportContents(QWidget):
    """Only the choices that matter for this project and this format are shown."""

    changed = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__()
        instances = project.instances.values()
        self._unlabelled = sum(not each.is_labelled for each in instances)
        self._has_predictions = bool(project.tracks) or any(
            i.suggestions or i.suggested_curves for i in instances
        )
        self._has_curves = any(each.curves or each.suggested_curves for each in instances)
        self._has_tracks, self._is_for_analysis = bool(project.tracks), False
        self.predictions = QCheckBox("Include predictions that are not accepted yet")
        self.unlabelled = QCheckBox("Include the specimens that are not labelled")
        self.semilandmarks = QSpinBox(minimum=UNCHANGED, maximum=MOST_SEMILANDMARKS)
        self.semilandmarks.setKeyboardTracking(False)
        self.semilandmarks.setAccessibleName("Points for each curve")
        count = parts.row(parts.label("Points for each curve", wrap=False), self.semilandmarks)
        count.setStretch(1, 1)  # its size hint leaves out the special text
        self._count_row = parts.holder(count)
        self.setLayout(parts.column(self.predictions, self.unlabelled, self._count_row))
        for signal in (self.predictions.toggled, self.unlabelled.toggled, self.semilandmarks.valueChanged):
            signal.connect(self.changed)

    def show_for(self, format: Format) -> None:
        self._is_for_analysis = format.is_for_analysis
        self.semilandmarks.setSpecialValueText("Its own number" if format.key == "tps" else "As drawn")
        shown = {
            self.predictions: self._has_predictions and format.key != "pairs",
            self.unlabelled: self._is_for_analysis and self._unlabelled > 0,
            self._count_row: self._has_curves and Holds.CURVES in format.holds,
        }
        for widget, is_shown in shown.items():
            widget.setVisible(is_shown)
        self.setVisible(any(shown.values()))
        # Never by default in a set that another tool will train on.
        self.predictions.setChecked(
            format.file_for_each == "video" or (self._has_tracks and Holds.TRACKS in format.holds)
        )

    def completed(self, options: Options) -> Options:
        count = self.semilandmarks.value()
        return replace(
            options,
            predictions=self.predictions.isChecked(),
            labelled_only=self._is_for_analysis and not self.unlabelled.isChecked(),
            semilandmarks=None if count == UNCHANGED else count,
        )
