"""Where the pairs of an imported label file come from."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from homolog.formats.import_plan import Pairing, file_beside
from homolog.formats.reading import Reading
from homolog_gui.panels.exchange.fields import name_filter
from homolog_gui.state.workspace import Workspace

OTHER_FILE = "other file"


class PairingChoice(QComboBox):
    chosen = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self.value: Pairing | None = None  # until a file has been read
        self.setAccessibleName("Pairs")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.addItem("Pair images that share keypoints", "automatic")
        self.addItem("Add no pairs", "none")
        self.addItem("Take pairs from a file…", OTHER_FILE)
        self.activated.connect(self._on_activated)

    def suit(self, reading: Reading, path: Path) -> None:
        is_for_pairs = self._document.workflow == "pairs" or not (
            reading.project.names or reading.project.curves
        )
        usual: Pairing = "automatic" if is_for_pairs and not self._document.project.pairs else "none"
        self._set_value("none" if reading.names_its_pairs else file_beside(path, "pairs") or usual)

    def suit_testing(self, reading: Reading) -> None:
        """Only pairs can be marked for testing, so images that the project has not paired get some."""
        theirs = reading.project.instances
        is_paired = any(pair.a in theirs and pair.b in theirs for pair in self._document.project.pairs)
        if self.value == "none" and not (is_paired or reading.names_its_pairs):
            self._set_value("automatic")

    def _on_activated(self) -> None:
        choice = self.currentData()
        if choice == OTHER_FILE:
            file = self._workspace.ask_open_path("Choose the pairs file", name_filter("Pairs", [".csv"]))
            choice = file or self.value
        self._set_value(choice)
        self.chosen.emit()

    def _set_value(self, pairing: Pairing) -> None:
        self.value = pairing
        known = [self.itemData(index) for index in range(self.count())]
        if isinstance(pairing, Path) and pairing not in known:
            self.insertItem(0, f"Take pairs from {pairing.name}", pairing)
            known.insert(0, pairing)
        self.setCurrentIndex(known.index(pairing))
