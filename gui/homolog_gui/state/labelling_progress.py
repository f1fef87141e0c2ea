"""How far the labelling has come."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from homolog.project import Instance
from homolog.project.doubt import is_doubtful
from homolog.project.standing import STATES, State, due_curves, due_landmarks, state_of, was_finished
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.state.last_batch import LastBatch

Names = tuple[str, ...]


class InstanceKind(NamedTuple):
    """All that the counts need to know of an instance."""

    state: State
    is_example: bool
    labels: Names
    suggestions: Names
    curves: Names
    suggested_curves: Names
    due_landmarks: frozenset[str]
    due_curves: frozenset[str]
    doubtful: int  # of its suggested points

    @classmethod
    def of(cls, each: Instance) -> "InstanceKind":
        return cls(
            state_of(each),
            was_finished(each),
            tuple(each.labels),
            tuple(each.suggestions),
            tuple(each.curves),
            tuple(each.suggested_curves),
            due_landmarks(each),
            due_curves(each),
            sum(is_doubtful(point) for name, point in each.suggestions.items() if name not in each.labels),
        )


@lru_cache(maxsize=1)
def tally(change: Change) -> dict[InstanceKind, int]:
    """How many instances of each kind came or, if negative, went. The last answer is kept."""
    before, after = change.parts.get("instances") or (
        {key: pair[side] for key, pair in change.edited.items()} for side in (0, 1)
    )
    went, came = (
        Counter(
            InstanceKind.of(each)
            for key, each in side.items()
            if other.get(key) is not each and each.specimen.excluded is None
        )
        for side, other in ((before, after), (after, before))
    )
    came.subtract(went)
    return {kind: count for kind, count in came.items() if count}


class LabellingProgress(QObject):
    """Counts that follow each edit at a cost that does not depend on the project's size. None is excluded."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.last_batch = LastBatch(document)
        self._clear()
        document.opened.connect(self._clear)
        document.project_changed.connect(self._on_project_changed)

    def sentence(self) -> str:
        """Such as "5 labelled, 41 checked, 12 to check". It wraps only at its commas."""
        counts = (f"{self.states[state]:,} {state}" for state in STATES if self.states[state])
        return ", ".join(count.replace(" ", "\N{NO-BREAK SPACE}") for count in counts)

    def doubtful_share(self) -> float:
        return self.doubtful / max(self.points_to_check.total(), 1)

    def missing(self, name: str) -> int:
        """How many of the instances that have anything lack this landmark, though it was looked for."""
        others = self.labels[name] + self.points_to_check[name] + self.due_landmarks[name]
        return self.states.total() - self.states["to do"] - others

    def _on_project_changed(self, change: Change) -> None:
        for kind, count in tally(change).items():
            self.states[kind.state] += count
            self.examples += count * kind.is_example
            self.doubtful += count * kind.doubtful
            self.to_suggest += count * bool(kind.state == "to do" or kind.due_landmarks or kind.due_curves)
            for counts, names in (
                (self.labels, kind.labels),
                (self.curves, kind.curves),
                (self.points_to_check, {*kind.suggestions} - {*kind.labels}),
                (self.curves_to_check, {*kind.suggested_curves} - {*kind.curves}),
                (self.due_landmarks, kind.due_landmarks),
                (self.due_curves, kind.due_curves),
            ):
                counts.update(dict.fromkeys(names, count))
        if change.instances_listed or change.edited:
            self.changed.emit()

    def _clear(self) -> None:
        self.states = Counter[State]()
        self.examples = 0  # instances that are ready to learn from
        self.to_suggest = 0  # those that are bare, or lack what was added later
        self.doubtful = 0  # of the points to check
        # By name:
        self.labels, self.curves = Counter[str](), Counter[str]()
        self.points_to_check, self.curves_to_check = Counter[str](), Counter[str]()
        self.due_landmarks, self.due_curves = Counter[str](), Counter[str]()
