"""Renews the suggestions that nobody has checked, whenever the placer has changed."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.errors import ImageError
from homolog.project import Instance, InstanceKey, suggestions
from homolog.project.tolerance import tolerance_px
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.objects import region_around
from homolog.tasks.suggesting.proposer import KeypointQuestion, Points, Proposer
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.panels.assist.suggester import Suggester
from homolog_gui.state.history import Change
from homolog_gui.state.training.runner import MORE_URGENT
from homolog_gui.state.workspace import Workspace

LANE = "renewing"
_AHEAD = (LANE, *MORE_URGENT)
_WAIT_MILLISECONDS = 300


class Renewer(QObject):
    """The images on screen come at once. The others follow in order, once the model is final."""

    changed = Signal()  # `awaited`

    def __init__(self, workspace: Workspace, queue: QuestionQueue, suggester: Suggester) -> None:
        super().__init__(queue)
        self._workspace, self._queue, self._suggester = workspace, queue, suggester
        self._document, self._jobs, self._trainer = workspace.document, workspace.jobs, workspace.trainer
        self._freshness = queue.freshness
        self._due: dict[InstanceKey, None] = {}
        self._is_listed = True
        self._then: Callable[[], object] | None = None
        self._deleted: defaultdict[InstanceKey, set[str]] = defaultdict(set)  # by the user, so they stay away
        self._later = QTimer(self, singleShot=True)
        self._later.timeout.connect(self._renew_next)
        self._freshness.spoiled.connect(self._on_spoiled)
        self._document.opened.connect(self._forget)
        self._document.replaying.connect(self.give_up_waiting)
        self._document.project_changed.connect(self._on_project_changed)

    @property
    def awaited(self) -> int | None:
        """How many instances are still to be renewed, if something waits for that."""
        return len(self._due) if self._then else None

    def before(self, then: Callable[[], object]) -> None:
        """Call `then` once every suggestion is the current model's, which may be at once."""
        self._then, self._is_listed = then, False
        self._renew_next()
        if self._then is not None:
            self._document.notify("The model has changed, so its suggestions are renewed first.")

    def give_up_waiting(self) -> None:
        if self._then:
            self._then = None
            self.changed.emit()

    def _on_spoiled(self) -> None:
        self._is_listed = False
        self._later.start(0)  # after whoever was waiting for the model has asked it

    def _forget(self) -> None:
        self._due, self._is_listed, self._then = {}, True, None
        self._deleted.clear()

    def _on_project_changed(self, change: Change) -> None:
        for key, (old, new) in change.edited.items():
            if new.suggestions and new.suggestions.items() < old.suggestions.items():
                self._deleted[key] |= old.suggestions.keys() - new.suggestions.keys()

    def _renew_next(self) -> None:
        trainer, view = self._trainer, self._document.view
        if not self._is_listed:
            self._list()
        is_unsettled = trainer.runner.is_busy and (self._document.step == "Train" or bool(self._then))
        is_blocked = is_unsettled or any(map(self._jobs.running, _AHEAD))
        if self._due and trainer.placer and not is_blocked:
            shown = [key for key in view if key in self._due]
            waiting = shown if trainer.runner.progress and not self._then else chain(shown, self._due)
            if (key := next(filter(self._is_free, waiting), None)) is not None:
                self._ask(key, trainer.placer)
        is_coming = trainer.is_learning or self._workspace.curves_to_trace()
        if self._then and not (self._due or is_coming):
            then, self._then = self._then, None
            then()
        if (self._due or self._then) and not self._later.isActive():
            self._later.start(_WAIT_MILLISECONDS)
        self.changed.emit()

    def _list(self) -> None:
        keys, view = list(self._document.project.instances), self._document.view
        start = keys.index(view[0]) if view else 0
        stale = filter(self._freshness.is_stale, keys[start:] + keys[:start] if self._trainer.placer else ())
        self._due, self._is_listed = dict.fromkeys(stale), True

    def _is_free(self, key: InstanceKey) -> bool:
        """What the user holds must not move, nor may the page that Enter would accept."""
        is_held = key in self._document.view and self._workspace.canvas.pointer.press
        return not is_held and (bool(self._then) or key not in self._workspace.under_review())

    def _ask(self, key: InstanceKey, placer: Placer) -> None:
        if not self._freshness.is_stale(key):
            del self._due[key]
            self._later.start(0)
            return
        project = self._document.project
        instance = project.instances[key]
        names = [name for name in project.names if instance.is_undecided(name)]
        question = KeypointQuestion(
            instance,
            [
                name
                for name in names
                if name not in self._deleted.get(key, ()) or name in instance.suggestions
            ],
            placer,
            region=self._queue.past_regions.get(key) or region_around(project, instance),
            run=self._queue.run_id,
            tolerance_px=tolerance_px(project, key.image),
        )
        self._jobs.start(
            "Renewing suggestions",
            Proposer().propose(question),
            lane=LANE,
            owner=self,
            on_finished=partial(self._store, question),
            on_failed=partial(self._on_failed, key),
        )

    def _store(self, question: KeypointQuestion, found: Points) -> None:
        asked, project = question.target, self._document.project
        now = project.instances.get(key := asked.key)
        is_as_asked = now and now.labels is asked.labels and now.suggestions is asked.suggestions
        if is_as_asked and self._is_free(key) and self._trainer.placer is question.placer:
            self._due.pop(key, None)
            self._freshness.note([key], question.placer)
            is_unasked = self._suggester.unasked.get(key) is asked.suggestions
            self._document.amend(suggestions.suggest(project, {key: _renewed(question, asked, found)}))
            if is_unasked:
                self._suggester.unasked[key] = self._document.project.instances[key].suggestions
        self._renew_next()

    def _on_failed(self, key: InstanceKey, error: Exception) -> None:
        self._due.pop(key, None)
        if not isinstance(error, ImageError):  # whose suggestions stay as they are
            self._due, self._then = {}, None
            self._document.report(error)


def _renewed(question: KeypointQuestion, instance: Instance, found: Points) -> Points:
    """Beside labels, a suggestion that went would read as a person's word that the landmark is absent."""
    placed = () if instance.labels else question.to_place
    return {name: point for name, point in instance.suggestions.items() if name not in placed} | found
