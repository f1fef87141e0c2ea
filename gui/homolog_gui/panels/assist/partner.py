"""After a click in one image of a pair, its partner appears in the other."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from homolog.tasks.suggesting.proposer import KeypointQuestion, Points, Proposer
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas.scene import Ghost

LINGER_MILLISECONDS = 700  # on a pair, before it is prepared: leafing through should cost nothing
DOUBTFUL = 0.3


class Partner(QObject):
    def __init__(self, workspace: Workspace, questions: QuestionQueue) -> None:
        super().__init__(questions)
        self._document, self._canvas, self._questions = workspace.document, workspace.canvas, questions
        self._enabled = False
        self._asked: object = None
        self._timer = QTimer(self, singleShot=True, interval=LINGER_MILLISECONDS)
        self._timer.timeout.connect(self._prepare)
        for signal in (self._document.selection_changed, self._document.keypoint_placed):
            signal.connect(self._follow)
        for signal in (self._document.view_changed, self._document.step_changed):
            signal.connect(self._restart)

    def set_enabled(self, enabled: bool) -> None:
        self._enabled = enabled
        self._canvas.set_ghost(None)
        self._restart()
        self._follow()

    @property
    def _is_active(self) -> bool:
        document, pair = self._document, self._document.pair
        is_labelling = (
            document.step == "Label" and pair is not None and not document.project.is_left_to_model(pair)
        )
        return self._enabled and is_labelling

    def _restart(self) -> None:
        self._asked = None
        self._timer.start()

    def _prepare(self) -> None:
        if not self._is_active or any(pane.picture is None for pane in self._canvas.panes):
            return
        question = self._questions.question(1, self._document.project.names)
        landmarks_are_settled = question.to_place or set(question.names) <= question.target.labels.keys()
        if question.source and not (question.names and landmarks_are_settled):
            work = partial(Proposer.prepare, question=question, source=question.source)
            self._questions.ask("prepare", "", work, self._follow)

    def _wanted(self) -> tuple[int, str, object] | None:
        """The side and name of the selected label's missing partner, and where that label is."""
        side, name = self._document.side, self._document.keypoint
        if not self._is_active or name is None:
            return None
        point, other = self._questions.instance(side).labels.get(name), self._questions.instance(1 - side)
        return (
            None
            if point is None or name in other.labels or name in other.suggestions
            else (1 - side, name, point)
        )

    def _follow(self, *_: object) -> None:
        wanted, ghost = self._wanted(), self._canvas.ghost
        holding_ghost = ghost is not None and ghost[:2] == (self._document.side, self._document.keypoint)
        if wanted == self._asked or holding_ghost:
            return
        self._asked = wanted
        self._canvas.set_ghost(None)
        self._questions.said.emit("")
        if wanted is not None:
            question = self._questions.question(wanted[0], [wanted[1]])
            work = partial(Proposer.propose, question=question)
            self._questions.ask("partner", "Finding the partner", work, partial(self._show, wanted, question))

    def _show(self, asked: tuple[int, str, object], question: KeypointQuestion, found: Points) -> None:
        if asked != self._wanted():
            return
        side, name, _ = asked
        point = found.get(name)
        if point is None:
            self._questions.said.emit(f"“{name}” does not seem to show in the other image.")
            return
        self._canvas.set_ghost(Ghost(side, name, point.x, point.y))
        doubt = "is a guess" if (point.confidence or 0) < DOUBTFUL else "is suggested"
        self._questions.said.emit(f"The partner of “{name}” {doubt}. Enter accepts it; a click corrects it.")
