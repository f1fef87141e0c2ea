"""Aligns the series, and keeps its warps up to date with the links of its pairs."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.project import ImageSeries, InstanceKey
from homolog.project.series import series_of_images
from homolog.reports import project_series
from homolog.reports.series import AlignedSeries
from homolog.tasks.registration.series import why_not
from homolog.tasks.registration.series_search import PairTried, SeriesSearch
from homolog_gui.overlay import Overlay
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace

SEARCHING, FITTING = "align the series", "fit the series"
CALM_MILLISECONDS = 150


class SeriesKeeper(QObject):
    changed = Signal()
    searched = Signal()  # Align all has ended, and `fitted` shows it

    def __init__(self, workspace: Workspace, overlay: Overlay) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs, self.overlay = workspace.document, workspace.jobs, overlay
        self.series: ImageSeries | None = None
        self.fitted: AlignedSeries | None = None  # of `series`, though perhaps of its earlier links
        self.done = 0.0  # of the search
        self._is_stale = self._has_searched = False
        self._fitter, self._kind = project_series.SeriesFitter(), overlay.kind
        self._reasons: dict[InstanceKey, str] = {}
        self._channels: dict[InstanceKey, str | None] = {}
        self._soon = QTimer(self, singleShot=True, interval=CALM_MILLISECONDS)
        self._soon.timeout.connect(self._fit)
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.workflow_changed.connect(self._outdate)
        overlay.changed.connect(self._follow_kind)
        self._outdate()

    @property
    def is_searching(self) -> bool:
        return bool(self._jobs.running(SEARCHING))

    def obstacle(self) -> str | None:
        """Why there is nothing to export yet."""
        if self.is_searching or self._is_stale:
            return "Wait until the series is aligned."
        return None if self.fitted and len(self.fitted.routes) > 1 else "Press Align all first."

    def channel_of(self, key: InstanceKey) -> str | None:
        """The one that it is aligned by, if that is known."""
        chosen = self.series and self.series.channel
        return self._channels.get(key) if chosen is None else str(chosen)

    def edit(self, text: str, **fields: Any) -> None:
        if self.series:
            self._document.apply(text, replace(self._document.project, series=replace(self.series, **fields)))

    def align_all(self) -> None:
        """Start, or else stop and keep what has been found."""
        if self.is_searching:
            self._jobs.cancel(SEARCHING)
        elif series := self.series:
            project = project_series.without_found(replace(self._document.project, series=series))
            search, self.done = project_series.search_of(project, series), 0.0
            self._reasons, self._channels = {}, {}
            self._document.amend(project)
            self._jobs.start(
                "Aligning the series",
                search.steps(),
                lane=SEARCHING,
                owner=self,
                on_items=partial(self._keep, series),
                on_finished=partial(self._on_searched, series, search),
                on_failed=self._on_failed,
                on_cancelled=self._outdate,
            )
        self.changed.emit()

    def _keep(self, series: ImageSeries, items: list[PairTried | float]) -> None:
        project = self._document.project
        for item in items:
            if not isinstance(item, PairTried):
                self.done = item
            elif item.found:
                project = project_series.with_found(project, series, item)
                self._channels[series.order[item.ends[0]]] = item.found.hop.channel
        self._document.amend(project)
        self.changed.emit()

    def _on_searched(self, series: ImageSeries, search: SeriesSearch, _: object) -> None:
        self._reasons = {key: why_not(search, at) for at, key in enumerate(series.order)}
        self._has_searched = True
        self._outdate()

    def _on_failed(self, error: Exception) -> None:
        self._document.report(error)
        self.changed.emit()

    def _on_opened(self) -> None:
        self._fitter, self._reasons, self._channels = project_series.SeriesFitter(), {}, {}

    def _on_project_changed(self, change: Change) -> None:
        is_relinked = change.edited and self._document.project.series
        if is_relinked or not change.parts.keys().isdisjoint(("instances", "pairs", "series", "scales")):
            self._outdate()

    def _follow_kind(self) -> None:
        if self._kind != self.overlay.kind:
            self._outdate()

    def _outdate(self) -> None:
        document, before = self._document, self.series
        series = series_of_images(document.project) if document.workflow == "pairs" else None
        if not (series and before and (series.order, series.reference) == (before.order, before.reference)):
            self.fitted = None
            self._jobs.cancel(FITTING)
        self.series, self._kind, self._is_stale = (
            series,
            self.overlay.kind,
            bool(series and document.project.series),
        )
        if not self._is_stale:
            self.fitted = None
        elif not self._soon.isActive():
            self._soon.start()
        self.changed.emit()

    def _fit(self) -> None:
        if self._jobs.running(FITTING):
            self._soon.start()
        elif self.series and self._is_stale:
            steps = self._fitter.steps(
                self._document.project, self.series, self._kind, dict(self._reasons), dict(self._channels)
            )
            self._jobs.start("", steps, lane=FITTING, owner=self, on_finished=self._on_fitted)

    def _on_fitted(self, fitted: AlignedSeries) -> None:
        self.fitted, self._is_stale = fitted, self._soon.isActive()
        self.changed.emit()
        if self._has_searched and not self._is_stale:
            self._has_searched = False
            self.searched.emit()
