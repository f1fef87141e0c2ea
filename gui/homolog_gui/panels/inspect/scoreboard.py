"""The current model's score on each pair, worked out in the background while the step is on screen."""

from collections.abc import Generator, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject

from homolog.model import Model
from homolog.project import InstanceKey, Pair, Project
from homolog.project.pairing import automatic_pairs
from homolog.reports.scores import PairScore, Tally, learned_pairs, score_steps
from homolog.reports.titles import short_titles
from homolog_gui.panels.inspect.board import MeasuringBoard
from homolog_gui.state.workspace import Workspace

SCOPES = {"test": "Test pairs", "train": "Training pairs", "all": "All pairs"}


class _Survey(NamedTuple):
    scopes: list[str]
    scope: str
    scores: list[PairScore]  # those that still hold
    tally: Tally
    due: list[Pair]
    titles: dict[InstanceKey, str]
    learned: set[Pair]  # which are listed, since they show slips in the labels, but are not scored


def _pairs_with_points(project: Project) -> list[Pair]:
    pairs = [
        pair
        for pair in project.pairs
        if project.instances[pair.a].labels and project.instances[pair.b].labels
    ]
    return pairs or list(automatic_pairs(project))


def _holds(score: PairScore, project: Project) -> bool:
    a, b = project.instances[score.pair.a], project.instances[score.pair.b]
    return not score.problem and score.found.a.labels is a.labels and score.found.b.labels is b.labels


def _survey(
    model: Model, project: Project, preferred: str, known: Mapping[Pair, PairScore]
) -> Generator[None, None, _Survey]:
    pairs = _pairs_with_points(project)
    scopes = list(SCOPES) if len({pair.split for pair in pairs}) > 1 else ["all"]
    titles = short_titles({key for pair in pairs for key in (pair.a, pair.b)})
    scope, learned = preferred if preferred in scopes else "all", learned_pairs(model, pairs)
    found = _Survey(scopes, scope, [], Tally(), [], titles, learned)
    for pair in pairs:
        if found.scope in ("all", pair.split):
            if (score := known.get(pair)) and _holds(score, project):
                found.scores.append(score)
                if pair not in learned:
                    found.tally.add(score)
            else:
                found.due.append(pair)
        yield
    return found


class Scoreboard(MeasuringBoard):
    task, lane = "matching", "scores"

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(workspace, parent)
        self.scores: list[PairScore] = []
        self.tally = Tally()
        self.titles: dict[InstanceKey, str] = {}
        self.learned: set[Pair] = set()
        self.total: int | None = None  # of the pairs in scope, scored or not; None until they are counted
        self.scope = "all"
        self.scopes = [self.scope]  # those that have a pair

    def _measure(self, model: Model) -> None:
        """Only the pairs whose labels have changed are matched again."""
        steps = _survey(model, self._document.project, self._preferred, dict(self._known))
        self._jobs.start("", steps, lane=self.lane, owner=self, on_finished=partial(self._score, model))

    def _clear(self) -> None:
        self.scores, self.tally, self.total = [], Tally(), None
        self.changed.emit()

    def _score(self, model: Model, found: _Survey) -> None:
        self.scopes, self.scope, self.scores, self.tally, due, self.titles, self.learned = found
        self.total = len(self.scores) + len(due)
        if due:
            steps = score_steps(model, self._document.project, due)
            self._jobs.start("Matching the pairs", steps, lane=self.lane, owner=self, on_items=self._take)
        self.changed.emit()

    def _take(self, scores: list[PairScore]) -> None:
        for score in scores:
            self._known[score.pair] = score
            if score.problem or score.pair not in self.learned:
                self.tally.add(score)
        self.scores += scores
        self.changed.emit()
