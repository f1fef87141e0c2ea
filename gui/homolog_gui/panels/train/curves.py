"""The project's runs, and the curves and weights of one or two of them."""

import math
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from homolog.project import Curves, Run
from homolog.reports.charts import LAMBDA, OBJECTIVE, ORANGE, STEP, Chart, charts, phases_of, titled_weights
from homolog.reports.runs import created_text, describe_settings, run_title, task_figure
from homolog.training import Progress, Report
from homolog.training.images import Task
from homolog.training.runs import run_settings
from homolog_gui.panels.train.playhead import Playhead
from homolog_gui.panels.train.weights import WeightBars
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.charts import Line, Plot
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.parts import ElidedLabel, column, disable_because, label, row, tool_button

STYLES = {"solid": Qt.PenStyle.SolidLine, "dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
WIDEST_CHOICE = 420
OTHER_COLOUR = "#b06be0"
MOST_SIDE_BY_SIDE = 4  # a fifth chart goes beside the weights
CHANGED = "Labels changed since this run"
INCOMPARABLE = "Measured on different pairs"


class CurvesArea(QWidget):
    def __init__(self, workspace: Workspace, playhead: Playhead) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._trainer = workspace.trainer
        self._shown, self._playhead = workspace.shown_task, playhead
        self._live: Progress | None = None
        self._digest: str | None = None
        self._lay_out()
        self.runs.activated.connect(self._activate)
        self.other.activated.connect(self._draw)
        self.pages.chosen.connect(self._turn_page)
        for plot in self.plots:
            plot.picked.connect(playhead.pick)
        playhead.moved.connect(self._mark_step)
        self._document.project_changed.connect(self._on_project_changed)
        for signal in (self._document.opened, self._shown.changed):
            signal.connect(self._reset_zoom)
        for signal in (self._trainer.model_changed, self._shown.changed):
            signal.connect(self._list_runs)
        self._list_runs()

    def _lay_out(self) -> None:
        self.runs, self.other = Choice("Run", {}), Choice("Compare with", {})
        self.delete = tool_button("trash-can-outline", "Delete this run", self._delete)
        self.replay = tool_button("replay", "Play the steps again", self._playhead.replay)
        self.staleness, self.pages = ElidedLabel(role="warning"), Segments(["Curves", "Weights and λ"])
        self._against = label("against", "muted", wrap=False)
        header = row(
            self.runs, self.delete, self._against, self.other, self.staleness, None, self.replay, self.pages
        )
        for widget, share in ((self.runs, 70), (self.other, 50), (self.staleness, 42)):
            header.setStretchFactor(widget, share)
            widget.setMaximumWidth(WIDEST_CHOICE)
        self.plots, self.lambda_plot = [Plot("", "") for _ in range(5)], Plot("", "")
        self.weights = WeightBars()
        plots = row(*self.plots, self.weights, self.lambda_plot, spacing=10)
        for index, share in enumerate((5, 3, 3, 3, 3, 10, 4)):
            plots.setStretch(index, share)
        self.setLayout(layout := column(header, plots, margin=10))
        layout.setStretch(1, 1)

    def show_live(self, progress: Progress | None) -> None:
        """Draw a run that is under way, or with None go back to the active one."""
        before, self._live = self._live, progress
        if before is None and progress is not None:
            self._reset_zoom()
        if before is None or progress is None:
            if before is not progress:
                self._list_runs()
        elif progress.curves is not before.curves or progress.report is not before.report:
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
        active = None if is_live else self._trainer.run
        titles = {run.id: _title(run, self._shown.task) for run in reversed(document.project.runs)}
        self.runs.set_titles(titles)
        self.runs.setPlaceholderText(
            "Training…" if is_live else "A model from a file" if self._trainer.model else "Choose a run"
        )
        self.runs.set_value(active.id if active else "")
        self.runs.setProperty("tip", _details(active) if active else "")
        own = self._trainer.runner.run_id if is_live else self.runs.value()
        others = {key: title for key, title in titles.items() if key != own}
        self.other.set_titles({"": "no other run"} | others)
        for widget in (self._against, self.other):
            widget.setVisible(bool(others))
        disable_because(self.runs, "Wait for the training to end." if is_live else None)
        disable_because(self.delete, None if active else "No run is chosen.")
        self._draw()

    def _draw(self) -> None:
        task, active, on_curves = self._shown.task, self._trainer.run, self.pages.buttons[0].isChecked()
        curves: Curves = self._live.curves if self._live else active.curves if active else {}
        report = self._live.report if self._live else Report.from_json(active.report if active else {})
        shown, other = charts(task, report), self._run(self.other)
        rival = Report.from_json(other.report if other else {})
        rivals = {chart.title: chart for chart in charts(task, rival)}
        self._warn(report, rival)
        is_crowded = sum(bool(_lines(chart, curves)) for chart in shown) > MOST_SIDE_BY_SIDE
        aside = [e for e in shown if e.x_label == LAMBDA or (is_crowded and e.title == OBJECTIVE)]
        on_the_way = [chart for chart in shown if chart not in aside]
        by_lambda = [(chart, self.lambda_plot) for chart in aside]
        phases = phases_of(report.phases.get(task, ()))
        waiting = (
            "The curve begins once the images are prepared."
            if self._live
            else report.verdict(task)
            if active
            else "Choose a run to see its curves."
        )
        for plot in (*self.plots[len(on_the_way) :], *[self.lambda_plot] * (not by_lambda)):
            plot.hide()
        for chart, plot in (*zip(on_the_way, self.plots, strict=False), *by_lambda):
            is_first = plot is self.plots[0]
            plot.describe(chart.title, chart.x_label, chart.explanation)
            plot.may_be_log, plot.from_zero = chart.is_length, chart.from_zero
            plot.set_phases(phases if chart.x_label == STEP else (), named=is_first)
            lines = _lines(chart, curves)
            plot.set_lines(
                _against(chart, lines, other, rivals.get(chart.title, chart)) if other else lines, waiting
            )
            plot.setVisible((bool(plot.lines) or is_first) and on_curves == (plot is not self.lambda_plot))
        result = report.placing if task == "placing" else report.matching
        used = f", at λ = {result.regularisation:.3g}" if result and result.regularisation else ""
        has_path = any(chart.x_label == LAMBDA for chart in aside)
        if has_path and result and result.regularisation and (drawn := self.lambda_plot.lines):
            heights = [y for _, y in drawn[0].points]
            mark = [(math.log10(result.regularisation), y) for y in (min(heights), max(heights))]
            self.lambda_plot.set_lines([*drawn, Line("Used", mark, ORANGE, Qt.PenStyle.DotLine, dots=False)])
        lacking = (
            "They appear when the learner has finished." if self._live else "This run has no weights to show."
        )
        self.weights.show_weights(
            titled_weights(result.weights if result else ()), f"Learned weights{used}", lacking
        )
        self.weights.setVisible(not on_curves)
        self._mark_step()

    def _turn_page(self) -> None:
        self._playhead.reset(self._playhead.count)  # the weights are those of the last step
        self._draw()

    def _warn(self, report: Report, rival: Report) -> None:
        active, ours, theirs = None if self._live else self._trainer.run, report.matching, rival.matching
        if self._shown.task == "matching" and ours and theirs and not ours.is_comparable(theirs):
            self.staleness.setText(INCOMPARABLE)
        else:
            is_stale = active and self._digest not in (None, active.labels_digest)
            self.staleness.setText(CHANGED if is_stale else "")
        self.staleness.setVisible(bool(self.staleness.text()))

    def _mark_step(self) -> None:
        playhead = self._playhead
        count = playhead.count * (playhead.count > 1)
        for plot in self.plots:
            plot.set_steps(
                count if plot.phases else 0, None if playhead.is_at_end or not plot.phases else playhead.step
            )
        self.plots[0].set_note(
            "" if not count else "Click a step" if playhead.is_at_end else f"Step {playhead.step}"
        )
        self.replay.setVisible(bool(count) and self.pages.buttons[0].isChecked())

    def _activate(self) -> None:
        if (run := self._run(self.runs)) and run is not self._trainer.run:
            self._reset_zoom()
            self._workspace.model_loader.open_run(run)

    def _reset_zoom(self) -> None:
        for chart in (*self.plots, self.lambda_plot, self.weights):
            chart.reset_zoom()

    def _delete(self) -> None:
        project, run = self._document.project, self._trainer.run
        runs = tuple(each for each in project.runs if each is not run)
        self._document.apply("Delete run", replace(project, runs=runs))
        if runs:
            self._workspace.model_loader.open_run(runs[-1])


def _lines(chart: Chart, curves: Curves) -> list[Line]:
    return [
        Line(name, curves[curve], colour, STYLES[style], dots=style != "dotted")
        for curve, name, colour, style in chart.series
        if curves.get(curve)
    ]


def _against(chart: Chart, lines: list[Line], other: Run, their_chart: Chart) -> list[Line]:
    """The first curve of each run is enough to compare by, and more would hide it."""
    if not (theirs := _lines(their_chart, other.curves)):
        return lines
    ours, rival = (
        ", ".join(filter(None, words))
        for words in (
            ("This run", chart.source),
            (f"Run {other.title.partition('.')[0]}", their_chart.source),
        )
    )
    return [
        *(replace(line, name=ours) for line in lines[:1]),
        Line(rival, theirs[0].points, OTHER_COLOUR, Qt.PenStyle.DashDotLine),
    ]


def _title(run: Run, task: Task) -> str:
    return ": ".join(filter(None, (run_title(run, task), task_figure(Report.from_json(run.report), task))))


def _details(run: Run) -> str:
    settings = describe_settings(run_settings(run))
    return "\n".join([created_text(run), *(f"{name}: {value}" for name, value in settings)])
