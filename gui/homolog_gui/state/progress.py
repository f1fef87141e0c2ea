"""How far the labelling has come."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from homolog.project import Instance
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change

State = Literal["labelled", "checked", "to check", "to do"]
STATES: tuple[State, ...] = ("labelled", "checked", "to check", "to do")


def has_suggestions(instance: Instance) -> bool:
    """Whether any suggested point or curve is still to be checked."""
    return not (
        instance.suggestions.keys() <= instance.labels.keys()
        and instance.suggested_curves.keys() <= instance.curves.keys()
    )


def state_of(instance: Instance) -> State:
    """An instance is "labelled" if all of it is the user's own, and "checked" if a model helped."""
    if has_suggestions(instance):
        return "to check"
    if not instance.is_labelled:
        return "to do"
    origins = {each.origin for each in instance.labels.values()} | {
        c.origin for c in instance.curves.values()
    }
    return "labelled" if origins == {"clicked"} else "checked"


class Progress(QObject):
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

    def sentence(self) -> str:
        """Such as "5 labelled, 41 checked, 12 to check". It wraps only at its commas."""
        counts = (f"{self.states[state]:,} {state}" for state in STATES if self.states[state])
        return ", ".join(count.replace(" ", "\N{NO-BREAK SPACE}") for count in counts)

    def missing(self, name: str) -> int:
        """How many of the instances that have anything lack this landmark."""
        return self.states.total() - self.states["to do"] - self._labels[name] - self.points_to_check[name]

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed:
            before, after = change.parts["instances"]
            self._count((each for key, each in before.items() if after.get(key) is not each), -1)
            self._count((each for key, each in after.items() if before.get(key) is not each), 1)
        elif change.edited:
            self._count((old for old, _ in change.edited.values()), -1)
            self._count((new for _, new in change.edited.values()), 1)
        else:
            return
        self.changed.emit()

    def _clear(self) -> None:
        for counts in (self.states, self.points_to_check, self.curves_to_check, self._labels):
            counts.clear()

    def _count(self, instances: Iterable[Instance], sign: int) -> None:
        def add(counts: Counter[Any], items: Iterable[str]) -> None:
            (counts.update if sign > 0 else counts.subtract)(Counter(items))

        listed = list(instances)
        points = (each.suggestions.keys() - each.labels.keys() for each in listed if each.suggestions)
        curves = (
            each.suggested_curves.keys() - each.curves.keys() for each in listed if each.suggested_curves
        )
        add(self.states, map(state_of, listed))
        add(self._labels, chain.from_iterable(each.labels for each in listed))
        add(self.points_to_check, chain.from_iterable(points))
        add(self.curves_to_check, chain.from_iterable(curves))
