"""The commands that open a sitting of blind placing, and what becomes of its points."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from random import Random

from PySide6.QtCore import QObject, Signal

from homolog.project import InstanceKey
from homolog.project.blind import adopt_blind, has_repeated, repeat_name
from homolog.project.blind_check import hand_points
from homolog.project.sampling import is_by_hand, placeable, spread_order
from homolog_gui.panels.agreement.dialog import BlindDialog
from homolog_gui.panels.agreement.replicate_menu import ReplicateMenu
from homolog_gui.panels.agreement.sitting import Sitting
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command

A_FEW, SAMPLE = 3, 10
KEPT_BESIDE = "Your points are kept as a replicate, beside those in use."


class BlindPlacing(QObject):
    closed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document = workspace, workspace.document
        self.random = Random()
        self._afterwards: Callable[[Sitting], object] | None = None
        add = partial(workspace.commands.add, "Model")
        workspace.commands.separate("Model")
        self._commands = [
            add(Command.PLACE_A_FEW_BLIND, self.place_a_few, icon="eye-off-outline"),
            add(Command.PLACE_AGAIN, self.place_again),
        ]
        self.replicates = ReplicateMenu(workspace)
        self._document.opened.connect(self._abandon)
        self._document.project_changed.connect(self._refresh)
        self._refresh()

    @cached_property
    def dialog(self) -> BlindDialog:
        dialog = BlindDialog(self._workspace)
        dialog.finished.connect(self._on_finished)
        return dialog

    @property
    def is_open(self) -> bool:
        return self._afterwards is not None

    def place_a_few(self) -> None:
        """On specimens that the model has placed, or would. The points become labels, and so measure it."""
        project = self._document.project
        pool = [each for each in placeable(project) if not (is_by_hand(each) or each.specimen.blind_check)]
        begun = (each.key for each in pool if repeat_name(each, project.observer) in each.replicates)
        keys = list(islice(begun, A_FEW))
        order = spread_order(project, [each.key for each in pool], self.random, keys)
        if keys := keys + list(islice(order, A_FEW - len(keys))):
            purpose = "Your points become the labels, and show how far off the model really is."
            self._repeat("Placing blind", purpose, keys, self._adopt)
        else:
            self._document.notify("Every specimen is placed by hand already.")

    def place_again(self) -> None:
        if (instance := self._document.instance) is None:
            return
        if instance.labels or instance.suggestions:
            self._repeat("Placing again", KEPT_BESIDE, [instance.key], self._announce_replicates)
        else:
            self._document.notify("This specimen has no landmarks yet, so there is nothing to repeat.")

    def place_some_again(self) -> None:
        """Specimens that a person placed. Those of the blind check lead, so that the two errors compare."""
        project = self._document.project
        pool = [each for each in placeable(project) if not has_repeated(each, project.observer)]
        begun = [each.key for each in pool if repeat_name(each, project.observer) in each.replicates]
        checked = [each.key for each in pool if each.specimen.blind_check and hand_points(each)]
        by_hand = spread_order(project, [each.key for each in pool if is_by_hand(each)], self.random)
        if keys := list(dict.fromkeys(chain(begun, checked, islice(by_hand, SAMPLE))))[:SAMPLE]:
            self._repeat("Placing again", KEPT_BESIDE, keys, self._announce_replicates)
        else:
            self._document.notify("No specimen that was placed by hand is left for this observer to repeat.")

    def _repeat(
        self, title: str, purpose: str, keys: Sequence[InstanceKey], afterwards: Callable[[Sitting], object]
    ) -> None:
        project = self._document.project
        names = {key: repeat_name(project.instances[key], project.observer) for key in keys}
        self.begin(title, purpose, names, afterwards)

    def begin(
        self,
        title: str,
        purpose: str,
        replicates: Mapping[InstanceKey, str],
        afterwards: Callable[[Sitting], object],
    ) -> None:
        self._afterwards = afterwards
        self.dialog.begin(
            title, purpose, Sitting(self._document, replicates, self._document.project.observer)
        )

    def _on_finished(self) -> None:
        afterwards, self._afterwards = self._afterwards, None
        if afterwards and self.dialog.sitting:
            afterwards(self.dialog.sitting)
        self.closed.emit()

    def _abandon(self) -> None:
        if self._afterwards:
            self._afterwards = None
            self.dialog.reject()

    def _adopt(self, sitting: Sitting) -> None:
        project, trainer = self._document.project, self._workspace.trainer
        for key in (finished := sitting.finished):
            project = adopt_blind(project, key, sitting.replicates[key])
        if finished:
            self._document.apply("Use the points placed blind", project)
            self._document.notify(f"{parts.count(len(finished), 'specimen')} placed by hand.")
            if not trainer.current.is_from_file:  # an update would measure nothing
                trainer.retrain()

    def _announce_replicates(self, sitting: Sitting) -> None:
        if finished := sitting.finished:
            self._document.notify(f"Kept {parts.count(len(finished), 'replicate')}.")

    def _refresh(self) -> None:
        for action in self._commands:
            action.setEnabled(bool(self._document.project.names))
