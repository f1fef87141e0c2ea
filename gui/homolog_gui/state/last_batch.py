"""How the latest suggestions really fared: those of the run that the user last checked any of."""

from collections.abc import Iterable
from math import dist
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from homolog.project import Instance, InstanceKey
from homolog.project.doubt import SURE
from homolog.project.measures import common_unit
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.widgets import parts

TIP = (
    "The suggestions of one run that you have accepted or corrected, and the median move. "
    "Images on which you moved nothing are counted apart, as they prove nothing."
)


class Fate(NamedTuple):
    """Of one instance's suggestions."""

    kept: int
    moves: tuple[float, ...]  # pixels
    sure: int  # of those that were moved

    @classmethod
    def of(cls, instance: Instance, run: str | None) -> "Fate":
        checked = [each for each in instance.labels.values() if each.run == run and each.origin != "clicked"]
        moved = [(each, each.proposed) for each in checked if each.origin == "corrected" and each.proposed]
        return cls(
            sum(each.origin == "accepted" and each.proposed is not None for each in checked),
            tuple(dist(label[:2], proposed[:2]) for label, proposed in moved),
            sum((proposed.confidence or 0) >= SURE for _, proposed in moved),
        )


def _runs(instance: Instance, before: Instance | None = None) -> list[str]:
    """Of its checked suggestions, apart from those that were checked before."""
    earlier = before.labels if before else {}
    labels = (each for name, each in instance.labels.items() if name not in earlier)
    return [each.run for each in labels if each.proposed and each.origin != "clicked"]


class LastBatch(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._run: str | None = None
        self._fates: dict[InstanceKey, Fate] = {}
        document.opened.connect(self._find_run)
        document.project_changed.connect(self._on_project_changed)

    def sentence(self) -> str:
        """Empty until a suggestion has been checked."""
        fates, counts = self._fates.values(), []
        if moved := [(key.image, pixels) for key, each in self._fates.items() for pixels in each.moves]:
            unit, per_pixel, _ = common_unit(self._document.project, [image for image, _ in moved])
            if np.isnan(per_pixel).any():
                unit, per_pixel = "px", np.ones(len(moved))
            usual = float(f"{np.median(per_pixel * [pixels for _, pixels in moved]):.2g}")
            kept, sure = sum(each.kept for each in fates if each.moves), sum(each.sure for each in fates)
            counts.append(
                f"{kept:,} kept, {len(moved):,} moved by ~{usual:,g} {unit or 'units'}"
                + f" ({sure:,} seemed sure)" * bool(sure)
            )
        if whole := sum(not each.moves for each in fates):
            counts.append(f"{parts.count(whole, 'image')} accepted whole")
        return f"Last batch: {'; '.join(counts)}" if counts else ""

    def _find_run(self) -> None:
        project = self._document.project
        runs = dict.fromkeys(run for each in project.instances.values() for run in _runs(each))
        self._run = [None, *runs, *(each.id for each in project.runs if each.id in runs)][-1]

    def _on_project_changed(self, change: Change) -> None:
        if not (change.labels_changed or change.instances_listed or "scales" in change.parts):
            return
        instances = self._document.project.instances
        edited = change.edited.values()
        runs = [run for old, new in edited if old.labels is not new.labels for run in _runs(new, old)]
        is_another = bool(runs) and self._run not in runs and "renamings" not in change.parts
        if is_another:
            self._run = runs[-1]
        if is_another or change.instances_listed:
            self._fates = {}
            self._count(instances.values())
        else:
            self._count(new for _, new in edited)
        self.changed.emit()

    def _count(self, instances: Iterable[Instance]) -> None:
        for instance in instances:
            if any(fate := Fate.of(instance, self._run)):
                self._fates[instance.key] = fate
            else:
                self._fates.pop(instance.key, None)


class LastBatchLabel(parts.WrappedLabel):
    def __init__(self, batch: LastBatch) -> None:
        super().__init__()
        self.setProperty("role", "muted")
        self.setToolTip(parts.tooltip(TIP))
        self._batch = batch
        batch.changed.connect(self._refresh)
        self.setText(batch.sentence())
        if not self.text():  # to show it without a parent would open a window
            self.hide()

    def _refresh(self) -> None:
        self.setText(self._batch.sentence())
        self.setVisible(bool(self.text()))
