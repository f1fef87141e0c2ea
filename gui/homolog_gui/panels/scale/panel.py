"""The Scale tab of the Label step."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit

from homolog.errors import InputError
from homolog.formats.text.numbers import NumberReader
from homolog.project import Scale, measures
from homolog_gui.panels.scale.measures import Measurements
from homolog_gui.panels.scale.ruler import Ruler
from homolog_gui.panels.scale.scope import Scope
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.tool_panel import ToolPanel


def _number(field: QLineEdit) -> float:
    try:
        return NumberReader().read(field.text().strip()) or 0.0
    except ValueError as error:
        raise InputError(f"“{field.text()}” is not a clear number. Type one such as 1250 or 0.5.") from error


class ScalePanel(ToolPanel):
    def __init__(self, workspace: Workspace) -> None:
        self.ruler = Ruler(workspace.document, self._on_ruler_changed)
        super().__init__(workspace.canvas, self.ruler)
        self._document, self._settings = workspace.document, workspace.settings
        self.state, self.hint = parts.ElidedLabel("", "title"), parts.label("", "muted")
        self.hint.setFixedHeight(3 * self.hint.fontMetrics().lineSpacing() + 2)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.pixels = QLineEdit(placeholderText="Click two points, or type")
        self.length = QLineEdit(placeholderText="such as 10")
        self.length.setAccessibleName("Length")
        self.unit = Choice("Unit", {unit: unit for unit in measures.METRES})
        self.unit.setMinimumContentsLength(3)
        self.unit.set_value(str(self._settings.value("scale/unit", "mm")))
        self.scope = Scope(workspace.document)
        self.replacing = parts.label("", "warning")
        self.apply = parts.button("Set the scale", self._apply, primary=True)
        self.remove = parts.button("Remove", self._remove)
        self.coverage = parts.label("", "muted")
        self.name_unit = parts.button("", self._name_unit, tip="A TPS file does not say its unit")
        self.measurements = Measurements(workspace)
        form = QFormLayout()
        form.setVerticalSpacing(4)
        form.addRow("Pixels", self.pixels)
        form.addRow("Length", parts.row(self.length, self.unit, spacing=4))
        form.addRow("For", self.scope)
        layout = parts.column(
            parts.column(self.state, self.hint, spacing=2),
            parts.column(form, self.replacing, spacing=4),
            parts.row(self.apply, self.remove),
            self.coverage,
            self.name_unit,
            self.measurements,
            margin=parts.PANEL_MARGIN,
        )
        layout.setStretch(5, 1)
        self.setLayout(layout)
        for field in (self.pixels, self.length):
            field.textChanged.connect(self.refresh)
            field.returnPressed.connect(self.apply.click)
        self.unit.activated.connect(self.refresh)
        self.scope.activated.connect(self.refresh)
        self.measurements.chosen.connect(self._on_measure_chosen)
        self._document.project_changed.connect(self.refresh)
        self._document.selection_changed.connect(self.refresh)

    def _on_ruler_changed(self) -> None:
        pixels = self.ruler.pixels
        self.pixels.setText(f"{pixels:.2f}" if pixels else "")
        if pixels:
            self.length.setFocus()
            self.length.selectAll()
        self.refresh()

    def _on_measure_chosen(self) -> None:
        self.ruler.cancel()
        self._canvas.update()

    def _apply(self) -> None:
        try:
            scale = measures.scale_of(_number(self.pixels), _number(self.length), self.unit.value())
        except InputError as error:
            self._document.notify(str(error))
        else:
            self._settings.setValue("scale/unit", scale.unit)
            self._set(scale)

    def _remove(self) -> None:
        self._set(None)

    def _set(self, scale: Scale | None) -> None:
        project, images = self._document.project, self.scope.images() if scale else self.scope.scaled_images()
        self._document.apply(
            "Set the scale" if scale else "Remove the scale", measures.set_scale(project, images, scale)
        )
        if scale:
            kept = sum(project.scale(file) not in (None, scale) for file in {*project.files()} - {*images})
            others = f" The scale of {parts.count(kept, 'other')} stays as it was." * bool(kept)
            self._document.notify(f"Set the scale of {parts.count(len(images), self.scope.noun)}.{others}")
        self.scope.forget_choice()
        self.ruler.cancel()
        self._canvas.setFocus()

    def _name_unit(self) -> None:
        self._document.apply("Name the unit", measures.name_unit(self._document.project, self.unit.value()))

    def refresh(self) -> None:
        if not self.isVisible():
            return
        project, instance = self._document.project, self._document.instance
        self.scope.refresh(is_measured=bool(self.ruler.ends))
        replaced = self.scope.others_replaced()
        self.replacing.setText(
            f"This replaces the scale of {parts.count(replaced, f'other {self.scope.noun}')}."
        )
        self.replacing.setVisible(replaced > 0)
        scale = project.scale(instance.image) if instance else None
        self.state.setText(
            f"1 pixel is {scale.per_pixel:.4g} {scale.unit or 'units'}" if scale else "No scale yet"
        )
        self.hint.setText(
            (
                "Click both ends of a known length, such as a ruler or a scale bar. Longer is better.",
                "Click the other end. The wheel zooms, and a drag pans.",
                "Type its real length, and press Enter. Drag an end to adjust it.",
            )[len(self.ruler.ends)]
        )
        typed = self.pixels.text().strip() and self.length.text().strip()
        reason = (
            "Add an image first."
            if instance is None
            else None
            if typed
            else "Give the pixels and their length."
        )
        parts.disable_because(
            self.apply,
            reason or (None if self.scope.images() else "That is no image. Choose others under For."),
        )
        parts.disable_because(
            self.remove, None if self.scope.scaled_images() else "There is no scale to remove."
        )
        scaled = len(self.scope.scaled_images())
        self.remove.setText(f"Remove from {scaled:,}" if replaced else "Remove here")
        self._show_coverage()
        self.measurements.refresh()
        self.ruler.measure = self.measurements.measure

    def _show_coverage(self) -> None:
        project = self._document.project
        scales = [project.scale(image) for image in project.files()]
        known = [scale for scale in scales if scale]
        units = sorted({scale.unit or "no unit" for scale in known})
        mixed = f", in mixed units: {', '.join(units)}" if units[1:] else ""
        self.name_unit.setText(f"The scales without a unit are in {self.unit.value()}")
        self.name_unit.setVisible(any(not scale.unit for scale in known))
        self.coverage.setText(
            f"A scale on {len(known):,} of {parts.count(len(scales), self.scope.noun)}{mixed}."
        )
        parts.set_role(self.coverage, "warning" if mixed or 0 < len(known) < len(scales) else "muted")
