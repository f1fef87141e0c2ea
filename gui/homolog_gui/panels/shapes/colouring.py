"""A colour for each specimen, and the key to them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from natsort import natsorted
from PySide6.QtGui import QColor

from homolog.arrays import Floats
from homolog.formats.text.numbers import NumberReader
from homolog_gui.widgets import theme
from homolog_gui.widgets.charts import KeyEntry

UNKNOWN = "#9aa1ad"
KEY_STEPS = 5
MOST_NUMBERED_GROUPS = 8  # a column with more different numbers than this is a quantity
GROUP_COLOURS = (
    *theme.SERIES,
    *("#6a4fc9", "#8c564b", "#e6d62e", "#17becf", "#e8384f", "#7bd152", "#1c6b6b", "#ffb3a0"),
)


def _typed(cells: Sequence[str]) -> Sequence[str] | Floats:
    try:
        numbers = np.array(list(map(NumberReader(cells).read, cells)), float)
    except ValueError:
        return cells
    return numbers if len(np.unique(numbers[np.isfinite(numbers)])) > MOST_NUMBERED_GROUPS else cells


@dataclass(frozen=True)
class Colouring:
    colours: list[str]
    key: list[tuple[str, str]]  # text and colour
    title: str = ""

    @classmethod
    def plain(cls, count: int) -> "Colouring":
        return cls([theme.SERIES[0]] * count, [])

    @classmethod
    def by(cls, column: Sequence[str] | Floats) -> "Colouring":
        """Cells of the specimen table, empty where unknown; or numbers, NaN where unknown."""
        column = column if isinstance(column, np.ndarray) else _typed(column)
        if isinstance(column, np.ndarray):
            return cls._by_quantity(column)
        counts = Counter(filter(None, column))
        groups = natsorted(name for name, _ in counts.most_common(len(GROUP_COLOURS)))
        colours = dict(zip(groups, GROUP_COLOURS, strict=False))
        key = [(f"{name} ({counts[name]:,})", colour) for name, colour in colours.items()]
        if rest := sum(name not in colours for name in column):
            key.append((f"{'others' if len(counts) > len(groups) else 'unknown'} ({rest:,})", UNKNOWN))
        return cls([colours.get(name, UNKNOWN) for name in column], key)

    @classmethod
    def _by_quantity(cls, values: Floats) -> "Colouring":
        low, high, known = np.nanmin(values), np.nanmax(values), np.isfinite(values)
        steps = np.linspace(low, high, KEY_STEPS)
        shares = (np.nan_to_num(np.r_[steps, values], nan=float(low)) - low) / (high - low or 1)
        ramp = cv2.applyColorMap((25 + 215 * shares).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
        names = [QColor(*each).name() for each in ramp.reshape(-1, 3)[:, ::-1].tolist()]
        key = [(f"{step:.4g}", name) for step, name in zip(steps, names, strict=False)]
        colours = [name if given else UNKNOWN for name, given in zip(names[KEY_STEPS:], known, strict=True)]
        return cls(colours, key + [("unknown", UNKNOWN)] * (not known.all()))

    def key_entries(self) -> list[KeyEntry]:
        heading = [KeyEntry(f"{self.title}:")] if self.key and self.title else []
        return [*heading, *(KeyEntry(text, colour) for text, colour in self.key)]
