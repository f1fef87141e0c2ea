"""The settings of the next run."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSpinBox, QWidget

from homolog.features import AUTOMATIC, BUILT_IN
from homolog.reports.runs import TITLES
from homolog.settings import CHOICES, DEFAULT_LOSSES, SSVM_PLACING_LOSS, Settings
from homolog_gui.panels.train.losses import LossPicker
from homolog_gui.panels.train.regularisation import LambdaField
from homolog_gui.state.features import FeatureFinder
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.parts import (
    ElidedLabel,
    Section,
    column,
    disable_because,
    label,
    row,
    tool_button,
    tooltip,
)

METHODS = ("ssvm", "krr")
DESCRIPTIONS = {
    ("matching", "ssvm"): "Learns to score the right links above all others.",
    ("matching", "krr"): "Predicts each link's cost from similar links.",
    ("placing", "ssvm"): "Learns how to weigh appearance and shape.",
    ("placing", "krr"): "Puts each point where its expected loss is least.",
}
BY_HAND, SAMPLED = "by hand", "sampled"


def _titles(setting: str) -> dict[str, str]:
    return {value: TITLES[value] for value in CHOICES[setting] if value}


class SettingsForm(QObject):
    """Two widgets for the panel to place: `basics` and the folded `advanced`."""

    def __init__(self, finder: FeatureFinder, parent: QObject) -> None:
        super().__init__(parent)
        self._finder, self._task = finder, "matching"
        self.method, self._description = Segments([TITLES[method] for method in METHODS]), label(role="muted")
        self.loss = LossPicker()
        self.basics = QWidget()
        learner = (label("Learner", "heading"), self.method, self._description)
        self.basics.setLayout(
            column(
                column(*learner, spacing=5),
                column(label("Loss", "heading"), self.loss, spacing=5),
                spacing=10,
            )
        )

        self.features = Choice("Features", {AUTOMATIC: TITLES[AUTOMATIC]} | _titles("features"))
        self.objective = Choice("Objective", _titles("objective"))
        self.kernel = Choice("Kernel", _titles("kernel"))
        self.regularisation = Choice("Regularisation", {})
        self.lambda_value = LambdaField()
        self.preset = QCheckBox("Paper preset")
        self.mirror = QCheckBox("Objects may be mirrored")
        self.place = QCheckBox("Also learn to place keypoints")
        self.place.setChecked(True)
        self.seed = QSpinBox(maximum=2**31 - 1)
        self._weights = ElidedLabel(role="muted")
        self.choose_folder = tool_button(
            "folder-open-outline", "Use weights from a folder", finder.choose_folder
        )
        self._forget_folder = tool_button("close", "Use the downloaded weights", finder.forget_folder)
        self._weights_row = QWidget()
        self._weights_row.setLayout(row(self._weights, self.choose_folder, self._forget_folder, spacing=0))
        self._rows = self._lay_out_advanced()
        self.advanced = Section("Advanced", self._rows)

        for signal in (
            self.method.chosen,
            self.features.currentIndexChanged,
            self.regularisation.activated,
            finder.changed,
        ):
            signal.connect(self._refresh)
        self.preset.toggled.connect(self._on_preset_toggled)
        self._explain()
        self._refresh()

    def _lay_out_advanced(self) -> QFormLayout:
        rows = QFormLayout()
        rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        rows.addRow("Features", self.features)
        rows.addRow("Weights", self._weights_row)
        for title, field in (
            ("Objective", self.objective),
            ("Kernel", self.kernel),
            ("λ", self.regularisation),
        ):
            rows.addRow(title, field)
        rows.addRow("", self.lambda_value)
        rows.addRow("Seed", self.seed)
        for box in (self.mirror, self.place, self.preset):
            rows.addRow(box)
        return rows

    def _explain(self) -> None:
        tips: dict[QWidget, str] = {
            self.features: "How the image around a point is described. DINOv2 is slower and needs one "
            "download, but is better when objects look very different. Automatic uses whichever does better.",
            self.objective: "How the margin between right and wrong matchings grows with the loss.",
            self.kernel: "How similarity between links is measured.",
            self.regularisation: "How much the model smooths over the labels. "
            "Weights and λ shows what a run used.",
            self.preset: "Use the features and steps of Bello and Honorio (2018), for comparison. "
            "It is less accurate.",
            self.mirror: "Tick this if an object may be the mirror image of another, "
            "such as left and right wings.",
            self.place: "Needed to suggest keypoints on unlabelled images. Without it, training is quicker.",
            self.seed: "The same labels, settings and seed give the same model.",
        }
        for control, tip in tips.items():
            control.setProperty("tip", tip)
            control.setToolTip(tooltip(tip))

    def settings(self) -> Settings:
        is_ssvm, is_paper = self._method() == "ssvm", self._is_paper()
        features = "sift" if is_paper else self.features.value()
        return Settings(
            method=self._method(),
            loss=self.loss.loss(),
            features=features,
            seed=self.seed.value(),
            objective=self.objective.value() if is_ssvm else None,
            preset="paper" if is_paper else None,
            mirror=self.mirror.isChecked() and not is_paper,
            kernel=self.kernel.value(),
            regularisation=self.lambda_value.value()
            if (given := self.regularisation.value()) == BY_HAND
            else given,
            place=self.place.isChecked() or self._task == "placing",
            features_folder=None if features == BUILT_IN.name else self._finder.folder_in_use(),
        )

    def set_settings(self, settings: Settings) -> None:
        self.method.set_current(METHODS.index(settings.method))
        self.loss.set_loss(settings.loss)
        self.preset.setChecked(bool(settings.preset))
        self._choose_objective(settings.chosen_objective())
        self.features.set_value(settings.features)
        self.kernel.set_value(settings.kernel)
        self._refresh()
        if isinstance(given := settings.regularisation, str):
            self.regularisation.set_value(given if self.regularisation.findData(given) >= 0 else "auto")
        else:
            self.regularisation.set_value(BY_HAND)
            self.lambda_value.set_value(given)
        self.mirror.setChecked(settings.mirror)
        self.place.setChecked(settings.place)
        self.seed.setValue(min(settings.seed, self.seed.maximum()))
        self._refresh()

    def set_task(self, task: str) -> None:
        if task != self._task:
            self._task = task
            self._refresh()

    def _method(self) -> str:
        return next(
            method for method, button in zip(METHODS, self.method.buttons, strict=True) if button.isChecked()
        )

    def _is_paper(self) -> bool:
        return self._method() == "ssvm" and self.preset.isChecked()

    def _choose_objective(self, objective: str) -> None:
        self.objective.set_titles(_titles("objective"))
        self.objective.set_value(objective)

    def _on_preset_toggled(self, ticked: bool) -> None:
        self._choose_objective(Settings(preset="paper" if ticked else None).chosen_objective())
        self.features.set_value(BUILT_IN.name if ticked else AUTOMATIC)
        if ticked:
            self.mirror.setChecked(False)
        self._refresh()

    def _refresh(self) -> None:
        method, folder = self._method(), self._finder.folder
        placing = self._task == "placing"
        self._description.setText(DESCRIPTIONS[self._task, method])
        default = SSVM_PLACING_LOSS if placing else DEFAULT_LOSSES[method]
        self.loss.set_default(default, validated=placing and method == "krr", placing=placing)
        # Placing has no use for the kernel, the preset or the sampled objective.
        self._rows.setRowVisible(self.objective, method == "ssvm")
        self._rows.setRowVisible(self.kernel, method == "krr" and not placing)
        self._rows.setRowVisible(self.preset, method == "ssvm" and (self.preset.isChecked() or not placing))
        is_offered = not placing or self.objective.value() == SAMPLED
        self.objective.set_titles(
            {key: title for key, title in _titles("objective").items() if is_offered or key != SAMPLED}
        )
        choices = _titles("regularisation") if method == "krr" else {"auto": TITLES["auto"]}
        self.regularisation.set_titles(choices | {BY_HAND: "Set by hand"})
        self._rows.setRowVisible(self.place, not placing)
        self._rows.setRowVisible(self.regularisation, not self._is_paper())
        self._rows.setRowVisible(
            self.lambda_value, self.regularisation.value() == BY_HAND and not self._is_paper()
        )
        for fixed in (self.features, self.mirror):
            disable_because(
                fixed, "The paper preset uses SIFT, without mirroring." if self._is_paper() else None
            )
        self._rows.setRowVisible(self._weights_row, self.features.value() != BUILT_IN.name)
        self._weights.setText(folder or "From Hugging Face")
        self._forget_folder.setVisible(folder is not None)
