"""The list of probable mistakes, docked beside the canvas while labelling."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from homolog.project import Keypoint, Project, edits
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.rows import RowList, draw_text

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.tasks.label_check import Finding
    from homolog.training.checking import Check

LANE = "label check"
GLOW_NODES = 500
KINDS = {"swap": "Swap", "stray": "Stray", "mirror": "Mirrored"}
COVERAGE = (
    "Shapes are checked for landmarks that five or more images have, and for pairs with six or more links. "
    "The images are used from three labelled ones on."
)


def _check(project: Project, model: "Model | None") -> Iterator["Check"]:
    from homolog.features import AUTOMATIC
    from homolog.settings import Settings
    from homolog.training.checking import label_check_steps

    settings = replace(model.settings, place=True) if model else Settings(features=AUTOMATIC)
    if model and model.placer:
        settings = settings.using(model.placer.localiser.features.name)
    yield from label_check_steps(project, settings)


class FindingList(RowList):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(row_height=4 * workspace.window.fontMetrics().lineSpacing() + 14)
        self._document = workspace.document
        self.findings: list[Finding] = []
        self.checked = Project()
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setAccessibleName("Probable mistakes")

    def is_open(self, finding: "Finding") -> bool:
        """Whether the labels concerned are still as they were when checked."""
        for key in (finding.pair.a, finding.pair.b) if finding.pair else (finding.key,):
            then, now = self.checked.instances[key].labels, self._document.project.instances.get(key)
            if now is None or any(now.labels.get(name) != then[name] for name in finding.names or then):
                return False
        return True

    def text(self, row: int) -> str:
        return f"{self.findings[row].key.title}: {self.findings[row].reason}"

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        finding, colours = self.findings[row], theme.colours()
        area, line = area.adjusted(10, 6, -8, -4), painter.fontMetrics().lineSpacing()
        is_open = self.is_open(finding)
        title = f"{KINDS[finding.kind] if is_open else 'Changed'} · {finding.key.title}"
        painter.save()
        draw_text(
            painter,
            QRect(area.x(), area.y(), area.width(), line),
            title,
            colours.text if is_open else colours.good,
            bold=True,
        )
        painter.restore()
        painter.setPen(QColor(colours.muted))
        painter.drawText(area.adjusted(0, line + 1, 0, 0), Qt.TextFlag.TextWordWrap, finding.reason)


class Checker(QDockWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Check my labels", workspace.window)
        self._document, self._canvas, self._jobs = workspace.document, workspace.canvas, workspace.jobs
        self._trainer = workspace.trainer
        self._wanted = False
        self.list, self.summary = FindingList(workspace), parts.label("", "muted")
        self.swap = parts.button(
            "Swap them", self._swap, icon="swap-horizontal", primary=True, tip="Exchange the two names"
        )
        self.shift = parts.button(
            "Move it there", self._shift, icon="target", primary=True, tip="Move the label to the glow"
        )
        self.again = parts.button("Check again", self.start)
        self.dismiss = parts.tool_button("close", "Close the list", self._close)
        heading = parts.row(parts.label("Check my labels", "heading", wrap=False), None, self.dismiss)
        body = QWidget(minimumWidth=270)
        body.setObjectName("side")
        body.setLayout(
            parts.column(
                heading, self.summary, self.list, parts.row(self.swap, self.shift, self.again), margin=10
            )
        )
        self.setWidget(body)
        self.setTitleBarWidget(QWidget(self))
        self.setObjectName("label check")
        self.toggleViewAction().setVisible(False)
        self.hide()
        if isinstance(workspace.window, QMainWindow):
            workspace.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        self.list.selectionModel().selectionChanged.connect(self._visit)
        self.list.clicked.connect(self._visit)
        self._document.opened.connect(self._close)
        self._document.step_changed.connect(self._refresh)
        self._document.project_changed.connect(self._refresh)

    def start(self) -> None:
        self._wanted = True
        self.list.findings, self.list.checked, self.list.empty_text = [], self._document.project, "Checking…"
        self.list.set_count(0)
        self.summary.clear()
        self._jobs.start(
            "Checking the labels",
            _check(self.list.checked, self._trainer.model),
            lane=LANE,
            owner=self,
            on_progress=self._show,
            on_finished=self._show,
        )
        self._refresh()

    def _show(self, check: "Check") -> None:
        findings, is_done = check.findings or [], check.fraction == 1
        said = [f"{parts.count(len(findings), 'probable mistake')}, worst first."] if findings else []
        if not is_done:
            said.append(f"Comparing the labels with the images… {check.fraction:.0%}")
        else:
            self.list.empty_text = f"No probable swap or stray was found.\n\n{COVERAGE}"
            if check.compared:
                said.append(
                    f"A model checked {parts.count(check.compared, 'instance')} that it had not seen."
                )
        self.summary.setText(" ".join(said))
        if findings != self.list.findings:
            selected, self.list.findings = self._selected(), findings
            self.list.set_count(len(findings))
            for row, finding in enumerate(findings if selected else ()):
                if selected and (finding.key, finding.names) == (selected.key, selected.names):
                    with QSignalBlocker(self.list.selectionModel()):  # the user may have moved on from it
                        self.list.setCurrentIndex(self.list.index(row))
        self._refresh()

    def _close(self) -> None:
        self._wanted = False
        self._jobs.cancel(LANE)
        self.list.findings, self.list.checked = [], Project()
        self.list.set_count(0)
        self._refresh()

    def _selected(self) -> "Finding | None":
        return next((self.list.findings[row] for row in self.list.selected_rows()), None)

    def _visit(self) -> None:
        finding, instances = self._selected(), self._document.project.instances
        if finding is not None and finding.key in instances:
            pair = finding.pair if finding.pair and finding.pair.a in instances else None
            side = 1 if pair else 0
            self._document.go_to(pair or finding.key, next(iter(finding.names), None), side)
            self._canvas.set_heat(side, None)
            if self.list.is_open(finding):
                self._highlight(side, finding)
        self._refresh()

    def _highlight(self, side: int, finding: "Finding") -> None:
        """A glow on the two points of a swap, or where a stray is expected."""
        instance = self.list.checked.instances[finding.key]
        spots = np.array(
            [finding.expected] if finding.expected else [instance.labels[n][:2] for n in finding.names]
        )
        if len(spots):
            # The map is far wider than the instance, so that its edge does not show.
            step = max(float(np.ptp(instance.points(), axis=0).max()), 1.0) / 80
            origin, nodes = spots.mean(axis=0) - GLOW_NODES / 2 * step, np.arange(GLOW_NODES)
            bells = np.exp(-((nodes - ((spots - origin) / step)[..., None]) ** 2) / 12)
            self._canvas.set_heat(side, bells[:, 1].T @ bells[:, 0], np.c_[step * np.eye(2), origin])

    def _swap(self) -> None:
        if finding := self._selected():
            self._visit()
            first, second = finding.names
            self._document.apply(
                f"Swap {first} and {second}",
                edits.reassign(self._document.project, finding.key, first, second),
            )
            self._canvas.setFocus()

    def _shift(self) -> None:
        if (finding := self._selected()) and finding.expected:
            self._visit()
            (name,), project = finding.names, self._document.project
            moved = Keypoint(*finding.expected, project.instances[finding.key].labels[name].visible)
            self._document.apply(f"Move {name}", edits.set_label(project, finding.key, name, moved))
            self._canvas.setFocus()

    def _refresh(self) -> None:
        finding = self._selected()
        is_open = finding is not None and self.list.is_open(finding)
        if (
            finding
            and finding.key in self._document.view
            and not (is_open and self._document.step == "Label")
        ):
            self._canvas.set_heat(self._document.view.index(finding.key), None)
        swappable = finding is not None and finding.kind == "swap" and is_open
        parts.disable_because(self.swap, None if swappable else "Select a swap in the list.")
        is_stray = finding is not None and finding.kind == "stray"
        parts.disable_because(self.shift, None if is_open else "That label has changed since the check.")
        self.shift.setVisible(is_stray)
        self.swap.setVisible(not is_stray)
        self.setVisible(self._wanted and self._document.step == "Label")
        self.list.repaint_rows()
