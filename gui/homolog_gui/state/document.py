"""The open project, its history, and what is on screen. Panels meet here."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from homolog.project import Instance, InstanceKey, Pair, Project, Workflow
from homolog_gui.state.history import Change, History, Step, compare, everything
from homolog_gui.state.workflow import STEPS_OF, StepName, Tab, workflow_of

if TYPE_CHECKING:
    from homolog_gui.state.prediction import Prediction


class Document(QObject):
    """Read the attributes freely; change them only through the methods, which announce the change."""

    opened = Signal()  # another project; the signals for project and view follow
    opening_finished = Signal()  # after those
    project_changed = Signal(object)  # the history.Change
    replaying = Signal(object)  # the Step that is about to be undone or redone
    replayed = Signal(object, bool)  # that Step, and whether it was undone
    videos_changed = Signal()  # what was read from their files is out of date
    channel_changed = Signal()
    view_changed = Signal()  # another pair or instance is on screen
    selection_changed = Signal()  # `keypoint` or `side`
    centring_requested = Signal()
    keypoint_placed = Signal(object, str)  # the user put down, dragged or accepted this instance's label
    prediction_changed = Signal()
    workflow_changed = Signal()
    step_changed = Signal(str)
    tab_requested = Signal(object)  # the Tab, or None
    message_posted = Signal(str)
    error_posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = Project()
        self.path: Path | None = None  # None until the project is first saved
        self.history = History()
        self.view: tuple[InstanceKey, ...] = ()  # on screen: a pair, one image, or nothing
        self.side = 0  # the index into `view` that the user is working on
        self.keypoint: str | None = None  # selected on that side
        self.prediction: Prediction | None = None  # the model's links for the pair, in Train, Inspect, Export
        self.channel: str | None = None  # of the images of a pair: the one that is shown and aligned by
        self.workflow: Workflow = "specimens"
        self.step: StepName = "Images"
        self._pair_hint = 0

    def open(self, project: Project, path: Path | None = None) -> None:
        change = everything(project)
        self.project, self.path, self.history = project, path, History()
        before = self.workflow, self.step
        self.workflow = workflow_of(project)
        # With one pair there is nothing to choose or arrange.
        lone = self.workflow == "pairs" and len(project.instances) == 2 and bool(project.pairs)
        self.step = "Label" if lone else self.steps[0]
        self.view, self.side, self.keypoint = self._first_view(), 0, None
        self.prediction = None
        self.show_channel(None)
        self.opened.emit()
        self.project_changed.emit(change)
        for signal in (
            self.view_changed,
            self.selection_changed,
            self.opening_finished,
            self.prediction_changed,
        ):
            signal.emit()
        self._announce_layout(*before)

    # Edits

    def apply(
        self,
        text: str,
        project: Project,
        *,
        merge: object = None,
        change: Change | None = None,
        meaning: object = None,
    ) -> None:
        """Make `project` current as one undo step. Calls in a row with an equal `merge` make one step.

        `change` may be given if a job has already compared the two projects.
        """
        if change := change or compare(self.project, project):
            self.history.record(Step(text, change, self.view, merge, meaning), self.project, project)
            self._adopt(project, change)

    def amend(self, project: Project) -> None:
        """Take in what a model produced (suggestions, runs) without adding an undo step."""
        if change := compare(self.project, project):
            self._adopt(project, change)

    def undo(self) -> None:
        self._replay(self.history.done, self.history.undone, is_undo=True)

    def redo(self) -> None:
        self._replay(self.history.undone, self.history.done, is_undo=False)

    def _replay(self, source: list[Step], target: list[Step], *, is_undo: bool) -> None:
        if source:
            self.replaying.emit(source[-1])  # work under way may end as a step of its own
        if not source:
            return
        target.append(step := source.pop())
        change, view = step.change.reversed() if is_undo else step.change, step.view
        self.amend(change.applied_to(self.project))
        self.replayed.emit(step, is_undo)
        unseen = change.edited and not any(key in change.edited for key in self.view)
        if unseen and any(key in change.edited for key in view) and self._holds(view):
            self.show(view)

    def _adopt(self, project: Project, change: Change) -> None:
        self.project, view, before = project, self.view, (self.workflow, self.step)
        if not change.parts.keys().isdisjoint(("instances", "pairs", "workflow")):
            self._follow_workflow()
        if not self._holds(view):
            self.view, self.side, self.keypoint = self._nearest_view(change), 0, None
        elif self.workflow not in ("pairs", before[0]):
            self.view, self.side = (view[self.side],), 0
        self.project_changed.emit(change)
        if self.view != view:
            self.view_changed.emit()
            self.selection_changed.emit()
        self._announce_layout(*before)

    # What is on screen

    @property
    def instance(self) -> Instance | None:
        """The instance that the user is working on."""
        return self.project.instances[self.view[self.side]] if self.view else None

    @property
    def pair(self) -> Pair | None:
        """The pair on screen, which need not be one of the project's; None in the one-image view."""
        if len(self.view) != 2:
            return None
        index = self.pair_index
        return Pair(self.view[0], self.view[1]) if index is None else self.project.pairs[index]

    @property
    def pair_index(self) -> int | None:
        pairs, hint = self.project.pairs, self._pair_hint
        if len(self.view) != 2:
            return None
        a, b = self.view
        for index in chain((hint, hint + 1, hint - 1), range(len(pairs))):
            if 0 <= index < len(pairs) and pairs[index].a == a and pairs[index].b == b:
                self._pair_hint = index
                return index
        return None

    def show(self, view: Sequence[InstanceKey]) -> None:
        if tuple(view) != self.view:
            self.view, self.side, self.keypoint = tuple(view), 0, None
            self.view_changed.emit()
            self.selection_changed.emit()

    def show_channel(self, name: str | None) -> None:
        if name != self.channel:
            self.channel = name
            self.channel_changed.emit()

    def read_videos_again(self) -> None:
        self.videos_changed.emit()
        self.view_changed.emit()

    def go_to(self, target: Pair | InstanceKey, keypoint: str | None = None, side: int = 0) -> None:
        """Show a pair, or one instance alone, and bring a keypoint into view."""
        self.show((target.a, target.b) if isinstance(target, Pair) else (target,))
        if keypoint is not None:
            self.select(keypoint, side, centre=True)

    def select(self, keypoint: str | None, side: int | None = None, *, centre: bool = False) -> None:
        """Select a keypoint, and so the link that starts at it. `centre` moves both panes to it."""
        side = self.side if side is None else min(side, max(len(self.view) - 1, 0))
        if (keypoint, side) != (self.keypoint, self.side):
            self.keypoint, self.side = keypoint, side
            self.selection_changed.emit()
        if centre:
            self.centring_requested.emit()

    def _holds(self, view: tuple[InstanceKey, ...]) -> bool:
        return bool(view) and all(key in self.project.instances for key in view)

    def _first_view(self) -> tuple[InstanceKey, ...]:
        for pair in self.project.pairs if self.workflow == "pairs" else ():
            return (pair.a, pair.b)
        return tuple(self.project.instances)[:1]

    def _nearest_view(self, change: Change) -> tuple[InstanceKey, ...]:
        """What takes the place of instances that were removed or relinked."""
        if not (self.view and self.project.instances and change.instances_listed):
            return self._first_view()
        if len(self.view) == 2 and (pairs := self.project.pairs):
            pair = pairs[min(self._pair_hint, len(pairs) - 1)]
            return (pair.a, pair.b)
        keys = list(self.project.instances)
        siblings = [key for key in keys if key.image == self.view[0].image]
        position = list(change.parts["instances"][0]).index(self.view[0])
        return (siblings[-1] if siblings else keys[min(position, len(keys) - 1)],)

    # The workflow and its steps

    @property
    def steps(self) -> tuple[StepName, ...]:
        return STEPS_OF[self.workflow]

    def set_workflow(self, workflow: Workflow) -> None:
        """The user's choice, which is saved with the project."""
        self.amend(replace(self.project, workflow=workflow))

    def go_to_step(self, step: StepName) -> None:
        """A step that the workflow lacks stands for its nearest."""
        if (step := self._nearest_step(step)) != self.step:
            self.step = step
            self.step_changed.emit(step)

    def _nearest_step(self, step: StepName) -> StepName:
        return step if step in self.steps else "Label" if step == "Review" else self.steps[0]

    def _follow_workflow(self) -> None:
        # Removing the last pair must not take away the buttons that make pairs.
        if self.workflow != "pairs" or self.project.workflow or not self.project.instances:
            self.workflow = workflow_of(self.project)
            self.step = self._nearest_step(self.step)

    def _announce_layout(self, workflow: Workflow, step: StepName) -> None:
        if workflow != self.workflow:
            self.show_channel(None)
            self.workflow_changed.emit()
        if step != self.step:
            self.step_changed.emit(self.step)

    def set_prediction(self, prediction: "Prediction | None") -> None:
        if prediction is not self.prediction:
            self.prediction = prediction
            self.prediction_changed.emit()

    # Requests to the window

    def show_tab(self, tab: Tab | None = None) -> None:
        """Bring one of the step's side panels forward, by default its first."""
        self.tab_requested.emit(tab)

    def notify(self, text: str) -> None:
        """Show a passing message over the canvas."""
        self.message_posted.emit(text)

    def report(self, error: Exception | str) -> None:
        """Show an error in a dialog that does not block. Anything but a HomologError or text is logged."""
        self.error_posted.emit(error)
