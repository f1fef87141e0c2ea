"""The Scale tab of the Label step."""

import os
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit

from homolog.errors import InputError
from homolog.formats.text.numbers import NumberReader
from homolog.project import Scale, measures
from homolog_gui.panels.scale.measures import Measurements
from homolog_gui.panels.scale.ruler import Ruler
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.tool_panel import ToolPanel

SCOPES = {
    "all": "All images",
    "this": "This image",
    "lacking": "This, and those without a scale",
    "folder": "This folder",
}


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
        self.scope = Choice("Which images", SCOPES)
        self.apply = parts.button("Set the scale", self._apply, primary=True)
        self.remove = parts.button("Remove", partial(self._set, None), tip="Take the scale off these images")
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
            form,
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

    def _images(self) -> list[str]:
        project, instance = self._document.project, self._document.instance
        if instance is None:
            return []
        folder, images = (
            os.path.dirname(instance.image),
            list(dict.fromkeys(key.image for key in project.instances)),
        )
        return {
            "all": images,
            "this": [instance.image],
            "lacking": [image for image in images if image == instance.image or project.scale(image) is None],
            "folder": [image for image in images if os.path.dirname(image) == folder],
        }[self.scope.value()]

    def _apply(self) -> None:
        try:
            scale = measures.scale_of(_number(self.pixels), _number(self.length), self.unit.value())
        except InputError as error:
            self._document.notify(str(error))
        else:
            self._settings.setValue("scale/unit", scale.unit)
            self._set(scale)

    def _set(self, scale: Scale | None) -> None:
        project, images = self._document.project, self._images()
        replaced = sum(project.scale(image) not in (None, scale) for image in images)
        self._document.apply(
            "Set the scale" if scale else "Remove the scale", measures.set_scale(project, images, scale)
        )
        if scale and replaced and len(images) > 1:
            self._document.notify(
                f"This replaced the scale of {parts.count(replaced, 'image')}. Undo brings it back."
            )
        self.ruler.cancel()
        self._canvas.setFocus()

    def _name_unit(self) -> None:
        self._document.apply("Name the unit", measures.name_unit(self._document.project, self.unit.value()))

    def refresh(self) -> None:
        if not self.isVisible():
            return
        project, instance, images = self._document.project, self._document.instance, self._images()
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
        parts.disable_because(self.apply, reason)
        parts.disable_because(self.remove, None if any(map(project.scale, images)) else "They have no scale.")
        self._show_coverage()
        self.measurements.refresh()
        self.ruler.measure = self.measurements.measure

    def _show_coverage(self) -> None:
        project = self._document.project
        scales = [project.scale(image) for image in dict.fromkeys(key.image for key in project.instances)]
        known = [scale for scale in scales if scale]
        units = sorted({scale.unit or "no unit" for scale in known})
        mixed = f", in mixed units: {', '.join(units)}" if units[1:] else ""
        self.name_unit.setText(f"The scales without a unit are in {self.unit.value()}")
        self.name_unit.setVisible(any(not scale.unit for scale in known))
        self.coverage.setText(f"A scale on {len(known):,} of {parts.count(len(scales), 'image')}{mixed}.")
        parts.set_role(self.coverage, "warning" if mixed or 0 < len(known) < len(scales) else "muted")
