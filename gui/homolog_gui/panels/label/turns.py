"""Decides what the next click places."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from homolog.project import Keypoint, edits
from homolog.project.suggestions import open_suggestions
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change


class Turn(NamedTuple):
    kind: Literal["landmark", "new landmark", "tie point", "partner"]
    name: str  # empty for a tie point, whose name is made when it is placed


class HeldClick(NamedTuple):
    """A click on a suggestion out of turn. What the user does next tells what it meant."""

    side: int
    selected: str
    name: str  # of the landmark that it places if the user clicks on
    point: Keypoint


class Turns:
    """Each side has its own place in the list of landmarks, so a pair can be labelled in any order."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._cursors = [0, 0]
        self.held: HeldClick | None = None
        self.prefers_ties: bool | None = None  # None until the user has chosen

    @property
    def placing_ties(self) -> bool:
        if self.prefers_ties is None:
            return self.leaves_unlinked or (
                not self._document.project.names and len(self._document.view) == 2
            )
        return self.prefers_ties

    @property
    def leaves_unlinked(self) -> bool:
        pair = self._document.pair
        return pair is not None and self._document.project.is_left_to_model(pair)

    def next(self, side: int) -> Turn | None:
        """What a click on that side would place. Suggestions do not change the order."""
        document = self._document
        if side >= len(document.view):
            return None
        if self.placing_ties:
            waiting = self.waiting_across(side)
            return Turn("tie point", "") if waiting is None else Turn("partner", waiting)
        is_held = self.held is not None and self.held.side == side
        if not is_held and document.side == side and document.keypoint in self._suggested(side):
            return Turn("landmark", document.keypoint or "")
        if unplaced := self._unplaced(side, self._cursors[side])[is_held:]:
            return Turn("landmark", document.project.names[unplaced[0]])
        return (
            Turn("new landmark", edits.new_landmark_name(document.project))
            if self._is_defining(side)
            else None
        )

    def in_order(self, side: int) -> str | None:
        """The next landmark of the list, whatever is selected."""
        unplaced = [] if self.placing_ties else self._unplaced(side, self._cursors[side])
        return self._document.project.names[unplaced[0]] if unplaced else None

    def _suggested(self, side: int) -> Collection[str]:
        return open_suggestions(self._document.project.instances[self._document.view[side]])

    def waiting_across(self, side: int) -> str | None:
        """The point selected on the other side, if it has no partner on this one."""
        document, name = self._document, self._document.keypoint
        if name is None or document.side == side or len(document.view) < 2 or self.leaves_unlinked:
            return None
        here, there = (document.project.instances[document.view[each]].labels for each in (side, 1 - side))
        return name if name in there and name not in here else None

    def _unplaced(self, side: int, start: int = 0) -> list[int]:
        project = self._document.project
        labels = project.instances[self._document.view[side]].labels
        return [i for i in range(start, len(project.names)) if project.names[i] not in labels]

    def _is_defining(self, side: int) -> bool:
        """On the first labelled image, clicks number new landmarks, unless the user has named them."""
        project, key = self._document.project, self._document.view[side]
        if not project.names:
            return True
        others = (each for each in project.instances.values() if each.labels and each.key != key)
        return project.names[-1].isdecimal() and all(
            each.labels.keys().isdisjoint(project.names) for each in others
        )

    def restart(self) -> None:
        self._cursors, self.held = [0, 0], None
        if self.leaves_unlinked:
            self.prefers_ties = None
        self._start_at_late()

    def _start_at_late(self) -> None:
        """On a specimen that was done before a landmark was added, the turn is that landmark's."""
        project = self._document.project
        for side, key in enumerate(self._document.view):
            if (instance := project.instances[key]).labels and instance.unlooked:
                self._cursors[side] = next(
                    (i for i, name in enumerate(project.names) if instance.is_undecided(name)), 0
                )

    def start_at(self, name: str, *sides: int) -> None:
        if name in self._document.project.names:
            for side in sides:
                self._cursors[side] = self._document.project.names.index(name)

    def skip(self, side: int) -> None:
        """To pass over a landmark is to judge it absent."""
        if unplaced := self._unplaced(side, self._cursors[side]):
            self._cursors[side] = unplaced[0] + 1
            project, key = self._document.project, self._document.view[side]
            instance, name = project.instances[key], project.names[unplaced[0]]
            if name in instance.unlooked or name in instance.suggestions:
                self._document.apply(f"Mark {name} absent", edits.remove_keypoint(project, key, name))

    def go_back(self, side: int) -> None:
        if earlier := [i for i in self._unplaced(side) if i < self._cursors[side]]:
            self._cursors[side] = earlier[-1]

    def follow(self, change: Change) -> None:
        """A landmark that was deleted or undone is the next to place."""
        names = self._document.project.names
        if change.labels_changed or "names" in change.parts:
            self.held = None
        if (
            "names" in change.parts
            and len(names) > len(change.parts["names"][0])
            and any(key in change.edited for key in self._document.view)
        ):
            self._start_at_late()
        for side, key in enumerate(self._document.view):
            if key in change.edited:
                before, after = (instance.labels for instance in change.edited[key])
                lost = (i for i, name in enumerate(names) if name in before and name not in after)
                self._cursors[side] = min(self._cursors[side], next(lost, len(names)))
