"""Renews the suggestions that nobody has checked, when a better placer has come from the background."""

from collections import defaultdict
from functools import partial
from itertools import chain

from PySide6.QtCore import QObject, QTimer

from homolog.errors import ImageError
from homolog.project import Instance, InstanceKey, suggestions
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.objects import region_around
from homolog.tasks.suggesting.proposer import KeypointQuestion, Points, Proposer
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.panels.assist.suggester import Suggester
from homolog_gui.state.history import Change
from homolog_gui.state.training.runner import MORE_URGENT
from homolog_gui.state.workflow import is_tracked
from homolog_gui.state.workspace import Workspace

LANE = "renewing"
_AHEAD = (LANE, *MORE_URGENT)
_WAIT_MILLISECONDS = 300


class Renewer(QObject):
    """The images on screen come at once, and the others when the model has stopped improving."""

    def __init__(self, workspace: Workspace, queue: QuestionQueue, suggester: Suggester) -> None:
        super().__init__(queue)
        self._workspace, self._queue, self._suggester = workspace, queue, suggester
        self._document, self._jobs, self._trainer = workspace.document, workspace.jobs, workspace.trainer
        self._due: dict[InstanceKey, None] = {}
        self._is_listed = True
        self._deleted: defaultdict[InstanceKey, set[str]] = defaultdict(set)  # by the user, so they stay away
        self._later = QTimer(self, singleShot=True, interval=_WAIT_MILLISECONDS)
        self._later.timeout.connect(self._renew_next)
        self._trainer.improved.connect(self._on_improved)
        self._document.opened.connect(self._forget)
        self._document.project_changed.connect(self._on_project_changed)

    def _on_improved(self) -> None:
        self._is_listed = False
        self._jobs.cancel(LANE)
        self._renew_next()

    def _forget(self) -> None:
        self._due, self._is_listed = {}, True
        self._deleted.clear()

    def _on_project_changed(self, change: Change) -> None:
        for key, (old, new) in change.edited.items():
            if new.suggestions and new.suggestions.items() < old.suggestions.items():
                self._deleted[key] |= old.suggestions.keys() - new.suggestions.keys()

    def _is_renewable(self, key: InstanceKey) -> bool:
        """Not what came from a file, nor a frame's share of a track."""
        project = self._document.project
        points = suggestions.open_suggestions(project.instances[key]) if key in project.instances else {}
        return any(each.run for each in points.values()) and not is_tracked(project, key.image)

    def _renew_next(self) -> None:
        document, trainer = self._document, self._trainer
        if not trainer.follows_labels or trainer.placer is None or trainer.current.is_from_file:
            self._due, self._is_listed = {}, True
            return
        if any(map(self._jobs.running, _AHEAD)):
            self._later.start()
            return
        if not self._is_listed:  # only now, as a batch may have been adding to them
            self._due = dict.fromkeys(filter(self._is_renewable, document.project.instances))
            self._is_listed = True
        shown = [key for key in document.view if key in self._due]
        waiting = shown if trainer.runner.progress else chain(shown, self._due)
        if (key := next(filter(self._is_free, waiting), None)) is not None:
            self._ask(key, trainer.placer)
        if self._due:
            self._later.start()

    def _is_free(self, key: InstanceKey) -> bool:
        """What the user holds must not move, nor may the page that Enter would accept."""
        is_held = key in self._document.view and self._workspace.canvas.pointer.press
        return not is_held and key not in self._workspace.under_review()

    def _ask(self, key: InstanceKey, placer: Placer) -> None:
        if not self._is_renewable(key):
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
            del self._due[key]
            is_unasked = self._suggester.unasked.get(key) is asked.suggestions
            self._document.amend(suggestions.suggest(project, {key: _renewed(question, asked, found)}))
            if is_unasked:
                self._suggester.unasked[key] = self._document.project.instances[key].suggestions
        self._renew_next()

    def _on_failed(self, key: InstanceKey, error: Exception) -> None:
        self._due.pop(key, None)
        if not isinstance(error, ImageError):  # whose suggestions stay as they are
            self._due = {}
            self._document.report(error)


def _renewed(question: KeypointQuestion, instance: Instance, found: Points) -> Points:
    """Beside labels, a suggestion that went would read as a person's word that the landmark is absent."""
    placed = () if instance.labels else question.to_place
    return {name: point for name, point in instance.suggestions.items() if name not in placed} | found
