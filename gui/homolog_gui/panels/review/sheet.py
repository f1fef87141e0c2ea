"""The review sheet: its bar, its tiles, and the way from one page to the next."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSlider, QWidget

from homolog.learning.progress import finish
from homolog.project import InstanceKey
from homolog.tasks.review import subjects
from homolog.tasks.review.framing import Framing
from homolog.tasks.review.subjects import SPECIMENS, Subject
from homolog_gui.panels.review.editor import Editor
from homolog_gui.state.history import Change
from homolog_gui.state.jobs import Lane
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.steady import Steady

SORTED_AT_ONCE = 1000  # more specimens are sorted in a job
LANE = "sort the sheet"
ZOOM_STEPS = 4  # each way, of √2
ORDERS = {"error": "Least sure first", "added": "In the images' order"}
HINTS = {
    "landmark": "Drag a point to correct it · Double-click to open the image · Enter accepts the page",
    "curve": "Double-click a specimen to correct its curve · Enter accepts the page",
    "specimen": "Double-click a specimen to correct it · Enter accepts every point on the page",
}
Key = Qt.Key


class Sheet(QWidget):
    """Tiles keep their places while the user works. They are sorted when the subject or the order changes."""

    subject_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._jobs, self._progress = workspace.document, workspace.jobs, workspace.progress
        self._stale = True  # the order is, as suggestions have come since the tiles were sorted
        self.board = Editor(workspace)
        self.setFocusProxy(self.board)
        self.title, self.place = parts.ElidedLabel("", "title"), parts.label("", "muted", wrap=False)
        self.hint = parts.ElidedLabel("", "muted")
        self.order = Choice("Order", ORDERS)
        self.order.setMinimumContentsLength(14)
        self.zoom = QSlider(Qt.Orientation.Horizontal)
        self.zoom.setRange(-ZOOM_STEPS, ZOOM_STEPS)
        self.zoom.setPageStep(1)
        self.zoom.setFixedWidth(90)
        self.zoom.setAccessibleName("Magnification")
        self.zoom.setToolTip("Magnification (+ and -)")
        self.accept = parts.button("Accept", self.accept_page, icon="check", primary=True, tip="Enter")
        self.accept.setMinimumWidth(170)
        self._steady = Steady(self.accept)
        workspace.under_review = self._keys_on_page
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        previous = parts.tool_button("chevron-left", "Previous landmark (A)", partial(self.turn, -1))
        following = parts.tool_button("chevron-right", "Next landmark (D)", partial(self.turn, 1))
        for control in (previous, following, self.order, self.zoom, self.accept):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        row = parts.row(
            previous, following, self.title, self.place, self.zoom, self.order, self.accept, spacing=10
        )
        row.setStretch(2, 1)
        row.setContentsMargins(8, 4, 8, 5)
        bar = QFrame()
        bar.setObjectName("toolbar")
        bar.setLayout(row)
        self.hint.setContentsMargins(10, 3, 10, 3)
        self.setLayout(parts.column(bar, self.board, self.hint, spacing=0))

    def _connect(self) -> None:
        for keys, act in (
            ((Key.Key_Return, Key.Key_Enter), self.accept_page),
            ((Key.Key_A, Key.Key_Q), partial(self.turn, -1)),
            ((Key.Key_D, Key.Key_E), partial(self.turn, 1)),
            ((Key.Key_U,), self._go_on),
            ((Key.Key_Plus, Key.Key_Equal), partial(self._zoom_by, 1)),
            ((Key.Key_Minus,), partial(self._zoom_by, -1)),
        ):
            self.board.keys_taken.update(dict.fromkeys(keys, act))
        self.board.zoom_requested.connect(self._zoom_by)
        self.board.page_changed.connect(self._refresh)
        self._steady.released.connect(self._refresh)
        self.zoom.valueChanged.connect(self._apply_zoom)
        self.order.activated.connect(self._sort)
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        self._jobs.changed.connect(self._sort_if_due)

    @property
    def subject(self) -> Subject:
        return self.board.subject

    def to_check(self, subject: Subject) -> int:
        if subject.kind == "specimen":
            return self._progress.states["to check"]
        counts = (
            self._progress.points_to_check if subject.kind == "landmark" else self._progress.curves_to_check
        )
        return counts[subject.name]

    def show_subject(self, subject: Subject, reveal: Collection[InstanceKey] = ()) -> None:
        """It starts at the first of the specimens to `reveal`."""
        instances, self._stale = self._document.project.instances.values(), False
        steps = subjects.ordered(instances, subject, by_error=self.order.value() == "error")
        show = partial(self._show_tiles, subject, reveal)
        self._jobs.cancel(LANE)
        if len(instances) > SORTED_AT_ONCE:
            self._jobs.start("", steps, lane=LANE, owner=self, on_finished=show)
            show([])
        else:
            show(finish(steps))

    def _show_tiles(
        self, subject: Subject, reveal: Collection[InstanceKey], keys: list[InstanceKey] | None
    ) -> None:
        keys = list(filter(self._document.project.instances.__contains__, keys or ()))
        self.board.show_tiles(subject, keys)
        self.board.scroll_to(next((i for i, key in enumerate(keys if reveal else ()) if key in reveal), 0))
        self.subject_changed.emit()
        self._refresh()

    def turn(self, step: int) -> None:
        listed = [SPECIMENS, *subjects.subjects_of(self._document.project)]
        self.show_subject(listed[(listed.index(self.subject) + step) % len(listed)])

    def accept_page(self) -> None:
        """Accept what the user can see, and bring on what is still to check."""
        if self.board.held is not None or self._jobs.running(LANE):
            return
        if keys := self._waiting_on_page():
            project, count = subjects.accept(self._document.project, keys, self.subject)
            self._document.apply(f"Accept {parts.count(count, 'suggestion')}", project)
        elif not self._progress.states["to check"]:
            if not self.accept.isHidden():
                self._document.go_to_step("Export")
            return
        if not (self.board.is_loading() and any(map(self._is_waiting, self.board.page()))):
            self._go_on()

    def _keys_on_page(self) -> list[InstanceKey]:
        return [self.board.keys[index] for index in self.board.page()] if self.isVisible() else []

    def _is_waiting(self, index: int) -> bool:
        return bool(subjects.open_parts(self.board.instance(index), self.subject))

    def _waiting_on_page(self) -> list[InstanceKey]:
        instances = self._document.project.instances
        return [key for key in self.board.seen if subjects.open_parts(instances[key], self.subject)]

    def _go_on(self) -> None:
        page, listed = self.board.page(), subjects.subjects_of(self._document.project)
        others = (*range(page.stop, self.board.count), *range(page.start))
        if (
            self.to_check(self.subject)
            and (index := next(filter(self._is_waiting, others), None)) is not None
        ):
            self.board.scroll_to(index)
            return
        start = listed.index(self.subject) + 1 if self.subject in listed else 0
        if following := next(filter(self.to_check, (*listed[start:], *listed[:start])), None):
            self.show_subject(following)
        elif not self._progress.states["to check"]:
            self.show_subject(SPECIMENS)

    def _zoom_by(self, steps: int) -> None:
        self.zoom.setValue(self.zoom.value() + steps)

    def _apply_zoom(self, steps: int) -> None:
        self.board.set_zoom(2 ** (steps / 2))

    def _sort(self) -> None:
        listed = subjects.subjects_of(self._document.project)
        self.board.framing = Framing(self._document.project)
        self.show_subject(
            self.subject if self.subject in (SPECIMENS, *listed) else next(iter(listed), SPECIMENS)
        )

    def _sort_if_due(self) -> None:
        if (
            self._stale
            and self.isVisible()
            and self.board.held is None
            and not (self._jobs.running(Lane.SUGGESTING) or self._jobs.running(LANE))
        ):
            self._sort()

    def _on_opened(self) -> None:
        self.board.crops.release()
        self.board.show_tiles(Subject("landmark"), [])
        self.zoom.setValue(0)

    def _on_project_changed(self, change: Change) -> None:
        is_recast, instances = (
            not change.parts.keys().isdisjoint(("names", "curves")),
            self._document.project.instances,
        )
        pairs = list(change.edited.values())
        is_recast |= any(old.specimen.excluded != new.specimen.excluded for old, new in pairs)
        if change.instances_listed or is_recast:
            self._stale = True
            if not self.isVisible():
                return
            if (
                is_recast
                or not self._jobs.running(Lane.SUGGESTING)
                or not instances.keys() >= set(self.board.keys)
            ):
                self._sort()
            else:
                self.board.append([key for key, each in instances.items() if subjects.is_reviewed(each)])
            return
        arrivals = [new.key for old, new in pairs if old.is_empty and subjects.is_reviewed(new)]
        self._stale |= bool(arrivals) or (bool(pairs) and bool(self._jobs.running(Lane.SUGGESTING)))
        if not self.isVisible():
            return
        if arrivals:
            self.board.append(arrivals)
        elif touched := subjects.reopened(pairs):  # by an undo, which the user should see
            self._reveal(touched, set(change.edited))
        self._sort_if_due()
        self.board.viewport().update()
        self._refresh()

    def _reveal(self, subject: Subject, keys: set[InstanceKey]) -> None:
        if subject != self.subject:
            self.show_subject(subject, keys)
        elif keys.isdisjoint(self.board.keys[index] for index in self.board.page()):
            self.board.scroll_to(next((i for i, key in enumerate(self.board.keys) if key in keys), 0))

    def _refresh(self) -> None:
        board, waiting = self.board, len(self._waiting_on_page())
        is_sorting = bool(self._jobs.running(LANE))
        page, left = board.page(), self._progress.states["to check"]
        self.title.setText(self.subject.title if board.count or is_sorting else "Review")
        self.hint.setText(HINTS[self.subject.kind])
        whole = len(page) == board.count
        place = (
            parts.count(board.count, "specimen")
            if whole
            else f"{page.start + 1:,}–{page.stop:,} of {board.count:,}"
        )
        self.place.setText("Sorting…" if is_sorting else place)
        self.zoom.setVisible(self.subject.kind == "landmark")
        if not self._steady.allows(self.accept, left > 0):
            return
        text = f"Accept these {waiting}" if waiting > 1 else "Accept this one" if waiting else "Next to check"
        self.accept.setText(f" {text}" if left else " All checked: export")
        self.accept.setVisible(
            (board.count > 0 or is_sorting) and (left > 0 or not self._progress.to_suggest)
        )

    def showEvent(self, event: QShowEvent) -> None:
        if not self.board.keys:
            listed = subjects.subjects_of(self._document.project)
            self.board.subject = next(filter(self.to_check, listed), next(iter(listed), SPECIMENS))
        self._stale |= not self.board.keys
        if self._stale:
            self._sort()
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.board.crops.want(())
