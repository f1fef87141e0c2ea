"""One sitting of blind placing: its specimens, whose turn it is, and the edits."""

from collections.abc import Mapping

from homolog.project import InstanceKey, Keypoint, Project, Replicate
from homolog.project.blind import blind_placing, decide_blind, reopen_blind
from homolog_gui.state.document import Document


class Sitting:
    """Every click is an edit of the project, so it is saved and can be undone like any other."""

    def __init__(self, document: Document, replicates: Mapping[InstanceKey, str], observer: str) -> None:
        """`replicates` names the replicate that takes each specimen's points."""
        self._document, self.replicates, self.observer = document, replicates, observer
        self.keys = list(replicates)
        self.position = next((n for n, key in enumerate(self.keys) if self.placing_of(key).unlooked), 0)
        self.chosen: str | None = None  # a landmark that is to come out of turn
        self._edited: list[int] = []  # the position of each undo step of this sitting

    @property
    def key(self) -> InstanceKey:
        return self.keys[self.position]

    @property
    def placing(self) -> Replicate:
        return self.placing_of(self.key)

    @property
    def turn(self) -> str | None:
        """The landmark that the next click places."""
        due = self.placing.unlooked
        return self.chosen or next((name for name in self._document.project.names if name in due), None)

    @property
    def finished(self) -> list[InstanceKey]:
        return [key for key in self.keys if not self.placing_of(key).unlooked]

    @property
    def can_undo(self) -> bool:
        return bool(self._edited)

    def placing_of(self, key: InstanceKey) -> Replicate:
        return blind_placing(self._document.project, key, self.replicates[key])

    def put(self, name: str, x: float, y: float, visible: bool, merge: object = None) -> None:
        point = Keypoint(x, y, visible, observer=self.observer)
        self._apply(f"Place {name} blind", decide_blind(*self._where(), name, point), merge)

    def skip(self, name: str) -> None:
        self._apply(f"Mark {name} absent", decide_blind(*self._where(), name, None))

    def take_back(self, name: str) -> None:
        self._apply(f"Delete {name}", reopen_blind(*self._where(), name))

    def undo(self) -> None:
        if self._edited:
            self.position, self.chosen = self._edited.pop(), None
            self._document.undo()

    def _where(self) -> tuple[Project, InstanceKey, str]:
        return self._document.project, self.key, self.replicates[self.key]

    def _apply(self, text: str, project: Project, merge: object = None) -> None:
        done, self.chosen = self._document.history.done, None
        if merge is None or not self._edited or done[-1].merge != (self, merge):
            self._edited.append(self.position)
        self._document.apply(text, project, merge=merge and (self, merge))
