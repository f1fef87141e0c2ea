"""The project's runs, and the curves of one or two of them."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from homolog.project import Curves, Run
from homolog.reports.runs import CHARTS, Chart, created_text, describe_settings
from homolog.settings import Settings
from homolog_gui.state.features import activate_run
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.parts import ElidedLabel, column, disable_because, label, row, tool_button
from homolog_gui.widgets.plots import Line, Plot

STYLES = {"train": Qt.PenStyle.DashLine, "baseline": Qt.PenStyle.DotLine}
OTHER_COLOUR = "#b06be0"
CHANGED = "Labels changed since this run"


class CurvesArea(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._live: Curves | None = None
        self._digest: str | None = None
        self.runs, self.other = Choice("Run", {}), Choice("Compare with", {})
        self.delete = tool_button("trash-can-outline", "Delete this run", self._delete)
        self.staleness = ElidedLabel(role="warning")
        header = row(
            label("Run", "heading"),
            self.runs,
            self.delete,
            self.staleness,
            label("Compare with", "muted", wrap=False),
            self.other,
        )
        for widget, share in ((self.runs, 5), (self.staleness, 4), (self.other, 4)):
            header.setStretchFactor(widget, share)
        self.plots = [Plot(chart.title, chart.x_label, tip=chart.explanation) for chart in CHARTS]
        plots = row(*self.plots, spacing=10)
        for plot in self.plots:
            plots.setStretchFactor(plot, 4 if plot is self.plots[0] else 3)
        self.setLayout(column(header, plots, margin=10))
        self.runs.activated.connect(self._activate)
        self.other.activated.connect(self._draw)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.model_changed.connect(self._list_runs)
        self._list_runs()

    def show_live(self, curves: Curves | None) -> None:
        """Draw a run that is under way, or with None go back to the active one."""
        before, self._live = self._live, curves
        if (before is None) != (curves is None):
            self._list_runs()
        elif curves is not before:
            self._draw()

    def set_digest(self, digest: str) -> None:
        """Say what the labels are now, so that older runs can be marked."""
        if digest != self._digest:
            self._digest = digest
            self._list_runs()

    def _on_project_changed(self, change: Change) -> None:
        if "runs" in change.parts:
            self._list_runs()

    def _run(self, choice: Choice) -> Run | None:
        return next((run for run in self._document.project.runs if run.id == choice.value()), None)

    def _list_runs(self) -> None:
        document, is_live = self._document, self._live is not None
        active = None if is_live else document.run
        titles = {run.id: _summary(run) for run in reversed(document.project.runs)}
        self.runs.set_titles(titles)
        self.runs.setPlaceholderText(self._in_place_of_a_run())
        self.runs.set_value(active.id if active else "")
        self.runs.setProperty("tip", _details(active) if active else "")
        others = {key: title for key, title in titles.items() if key != self.runs.value()}
        self.other.set_titles({"": "Nothing"} | others)
        disable_because(
            self.runs,
            "Wait for the training to end." if is_live else None if titles else "Press Train first.",
        )
        disable_because(self.other, None if others else "Train again to have a second run to compare.")
        disable_because(self.delete, None if active else "No run is chosen.")
        self.staleness.setText(CHANGED if active and self._digest not in (None, active.labels_digest) else "")
        self._draw()

    def _draw(self) -> None:
        active, other = self._document.run, self._run(self.other)
        curves = self._live if self._live is not None else active.curves if active else {}
        waiting = "Press Train to watch the accuracy here." if self._live is None else "Getting ready…"
        for chart, plot in zip(CHARTS, self.plots, strict=True):
            lines = _lines(chart, curves)
            if other and (theirs := _lines(chart, other.curves)):
                # The first curve of each run is enough to compare by, and more would hide it.
                rival = Line(
                    f"Run {other.title.partition('.')[0]}",
                    theirs[0].points,
                    OTHER_COLOUR,
                    Qt.PenStyle.DashDotLine,
                )
                lines = [*(replace(line, name="This run") for line in lines[:1]), rival]
            plot.set_lines(lines, waiting)
            plot.setVisible(bool(lines) or plot is self.plots[0])

    def _in_place_of_a_run(self) -> str:
        if self._live is not None:
            return "Training…"
        if self._document.model is not None:
            return "A model from a file"
        return "Choose a run" if self._document.project.runs else "No runs yet"

    def _activate(self) -> None:
        if (run := self._run(self.runs)) and run is not self._document.run:
            activate_run(self._workspace, run)

    def _delete(self) -> None:
        project, run = self._document.project, self._document.run
        runs = tuple(each for each in project.runs if each is not run)
        self._document.apply("Delete run", replace(project, runs=runs))
        if runs:
            activate_run(self._workspace, runs[-1])


def _lines(chart: Chart, curves: Curves) -> list[Line]:
    return [
        Line(name, curves[curve], colour, STYLES.get(curve, Qt.PenStyle.SolidLine), dots=curve != "baseline")
        for curve, name, colour in chart.series
        if curves.get(curve)
    ]


def _summary(run: Run) -> str:
    test = run.report.get("test")
    return run.title if test is None else f"{run.title}: {test:.1f}%"


def _details(run: Run) -> str:
    settings = describe_settings(Settings.from_json(run.settings))
    return "\n".join([created_text(run), *(f"{name}: {value}" for name, value in settings)])
