"""How far the labelling has come."""

from collections import Counter
from functools import lru_cache

from PySide6.QtCore import QObject, Signal

from homolog.project.standing import STATES, State, state_of
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change

Names = tuple[str, ...]


@lru_cache(maxsize=1)
def tally(change: Change) -> dict[tuple[State, Names, Names, Names, Names], int]:
    """How many instances of each kind came or, if negative, went. The last answer is kept."""
    before, after = change.parts.get("instances") or (
        {key: pair[side] for key, pair in change.edited.items()} for side in (0, 1)
    )
    went, came = (
        Counter(
            (state_of(i), tuple(i.labels), tuple(i.suggestions), tuple(i.curves), tuple(i.suggested_curves))
            for key, i in side.items()
            if other.get(key) is not i
        )
        for side, other in ((before, after), (after, before))
    )
    came.subtract(went)
    return {kind: count for kind, count in came.items() if count}


class LabellingProgress(QObject):
    """Counts that follow each edit at a cost that does not depend on the project's size."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.states: Counter[State] = Counter()
        self.points_to_check: Counter[str] = Counter()  # by name
        self._labels: Counter[str] = Counter()
        self.curves_to_check: Counter[str] = Counter()
        document.opened.connect(self._clear)
        document.project_changed.connect(self._on_project_changed)

    @property
    def examples(self) -> int:
        """How many instances are ready to learn from."""
        return self.states["labelled"] + self.states["checked"]

    def sentence(self) -> str:
        """Such as "5 labelled, 41 checked, 12 to check". It wraps only at its commas."""
        counts = (f"{self.states[state]:,} {state}" for state in STATES if self.states[state])
        return ", ".join(count.replace(" ", "\N{NO-BREAK SPACE}") for count in counts)

    def missing(self, name: str) -> int:
        """How many of the instances that have anything lack this landmark."""
        return self.states.total() - self.states["to do"] - self._labels[name] - self.points_to_check[name]

    def _on_project_changed(self, change: Change) -> None:
        for (state, labels, suggestions, curves, suggested_curves), count in tally(change).items():
            self.states[state] += count
            self._labels.update(dict.fromkeys(labels, count))
            self.points_to_check.update(dict.fromkeys({*suggestions} - {*labels}, count))
            self.curves_to_check.update(dict.fromkeys({*suggested_curves} - {*curves}, count))
        if change.instances_listed or change.edited:
            self.changed.emit()

    def _clear(self) -> None:
        for counts in (self.states, self.points_to_check, self.curves_to_check, self._labels):
            counts.clear()
