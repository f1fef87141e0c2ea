"""The active model's score on each pair, worked out in the background while the step is on screen."""

from PySide6.QtCore import QObject, Signal

from homolog.model import Model
from homolog.project import Pair, Project
from homolog.project.pairing import automatic_pairs
from homolog.reports.scores import PairScore, Tally, score_steps
from homolog_gui.history import Change
from homolog_gui.workspace import Workspace

SCOPES = {"test": "Test pairs", "train": "Training pairs", "all": "All pairs"}
LANE = "scores"


def _pairs_with_points(project: Project) -> list[Pair]:
    pairs = [
        pair
        for pair in project.pairs
        if project.instances[pair.a].labels and project.instances[pair.b].labels
    ]
    return pairs or list(automatic_pairs(project))


class Scoreboard(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.scores: list[PairScore] = []
        self.tally = Tally()
        self.total = 0  # of the pairs in scope, scored or not
        self.scope = "all"
        self.scopes = [self.scope]  # those that have a pair
        self._document, self._jobs = workspace.document, workspace.jobs
        self._preferred = "test"
        self._model: Model | None = None
        self._known: dict[Pair, PairScore] = {}
        self._document.project_changed.connect(self._on_project_changed)
        self._document.model_changed.connect(self.refresh)
        self._document.step_changed.connect(self.refresh)

    def set_scope(self, scope: str) -> None:
        self._preferred = scope
        self.refresh()

    def refresh(self) -> None:
        """Only the pairs whose labels have changed are matched again."""
        self._jobs.cancel(LANE)
        model, project = self._document.model, self._document.project
        if model is not self._model:
            self._model, self._known = None, {}
        if self._document.step != "Inspect":
            return
        pairs = _pairs_with_points(project) if model else []
        splits = {pair.split for pair in pairs}
        self.scopes = list(SCOPES) if len(splits) > 1 else ["all"]
        self.scope = self._preferred if self._preferred in self.scopes else "all"
        pairs = [pair for pair in pairs if self.scope in ("all", pair.split)]
        self._model, self.total, self.scores, self.tally = model, len(pairs), [], Tally()
        due = [pair for pair in pairs if not self._is_known(pair)]
        if model and due:
            self._jobs.start(
                "Matching the pairs",
                score_steps(model, project, due),
                lane=LANE,
                owner=self,
                on_items=self._take,
            )
        self._take([self._known[pair] for pair in pairs if self._is_known(pair)])

    def _is_known(self, pair: Pair) -> bool:
        score, instances = self._known.get(pair), self._document.project.instances
        if score is None or score.problem:
            return False
        return (
            score.found.a.labels is instances[pair.a].labels
            and score.found.b.labels is instances[pair.b].labels
        )

    def _on_project_changed(self, change: Change) -> None:
        if change.labels_changed or "pairs" in change.parts:
            self.refresh()

    def _take(self, scores: list[PairScore]) -> None:
        for score in scores:
            self._known[score.pair] = score
            self.tally.add(score)
        self.scores += scores
        self.changed.emit()
