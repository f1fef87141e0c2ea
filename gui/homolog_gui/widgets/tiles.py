"""A result's main figures, large."""

from PySide6.QtWidgets import QWidget

from homolog.training.placing_errors import Figures
from homolog.training.placing_report import PlacingReport, length_text
from homolog_gui.widgets.parts import column, label, row, tooltip

PCK_TIP = "The keypoints that land within the tolerance of their label"


class Tiles(QWidget):
    """Three figures side by side, each over its name."""

    def __init__(self) -> None:
        super().__init__()
        self.values = [label(role="title", wrap=False) for _ in range(3)]
        self._names = [label(role="muted", wrap=False) for _ in range(3)]
        self.setLayout(
            row(*(column(*each, spacing=0) for each in zip(self.values, self._names, strict=True)))
        )

    def show_tiles(self, tiles: list[tuple[str, str, str]]) -> None:
        """Each is a value, a name and a tip."""
        self.setVisible(bool(tiles))
        for value, name, texts in zip(self.values, self._names, [*tiles, *[("", "", "")] * 3], strict=False):
            for widget, text in zip((value, name), texts, strict=False):
                widget.setText(text)
                widget.setToolTip(tooltip(texts[2]))


def placing_tiles(figures: Figures | PlacingReport, unit: str, within: str) -> list[tuple[str, str, str]]:
    median, mean = figures.median, figures.mean
    return [
        (length_text(median, unit), "median", "Half of the keypoints land nearer than this to their label"),
        (length_text(mean, unit), "mean", "A keypoint that was not found counts as one object's length off"),
        (f"{figures.pck:.1f}%", "PCK", f"{PCK_TIP}, which was {within}"),
    ]
