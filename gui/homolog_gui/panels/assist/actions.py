"""What the assistance commands do, and why one cannot be used just now."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from homolog.project import InstanceKey, edits, suggestions
from homolog.project.standing import due_landmarks
from homolog_gui.panels.assist.batch import Batch
from homolog_gui.panels.assist.pacer import Pacer, has_examples
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.panels.assist.renewer import Renewer
from homolog_gui.panels.assist.suggester import Suggester
from homolog_gui.state.jobs import Lane
from homolog_gui.state.training.consent import with_consent_to_retrain
from homolog_gui.state.workflow import is_tracked
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas.region import RegionTool
from homolog_gui.widgets.canvas.scene import Region
from homolog_gui.widgets.commands import Command

NEEDS_EXAMPLES = "Label the landmarks on one image first."
FEWEST_TO_PREFER_TRAINING = 3  # with fewer labelled images, the other half of the pair is the better guide


class Actions(QObject):
    def __init__(self, workspace: Workspace, queue: QuestionQueue) -> None:
        super().__init__(queue)
        self._document, self._canvas, self._queue = workspace.document, workspace.canvas, queue
        self._workspace, self._trainer = workspace, workspace.trainer
        self.suggester, self.batch = Suggester(workspace, queue), Batch(workspace, queue)
        Pacer(workspace, self)
        self.renewer = Renewer(workspace, queue, self.suggester)
        self._navigator, self._commands = workspace.navigator, workspace.commands
        self._jobs, self._progress = workspace.jobs, workspace.progress
        self._served: set[InstanceKey] = set()  # by this placer, unasked; what the user discards stays away
        self._document.view_changed.connect(self._suggest_unasked)
        self._document.step_changed.connect(self._suggest_unasked)
        self._document.step_changed.connect(self._fill_sheet)
        self._trainer.placer_changed.connect(self._on_placer_changed)

    def why_not_suggest(self, everywhere: bool = False) -> str | None:
        document = self._document
        if not document.view:
            return "Add some images first."
        if self._queue.placer or has_examples(self._document.project):
            return None
        if everywhere:
            return NEEDS_EXAMPLES
        return None if self.can_transfer() else f"{NEEDS_EXAMPLES} Or place points on one image of a pair."

    def late_names(self) -> list[str]:
        """The landmarks and curves that specimens lack because they were done before."""
        project, progress = self._document.project, self._progress
        return [
            *filter(progress.due_landmarks.get, project.names),
            *filter(progress.due_curves.get, project.curves),
        ]

    def why_not_late(self) -> str | None:
        """Why none of `late_names` can be suggested."""
        late, progress, model = self.late_names(), self._progress, self._trainer.model
        known = (
            {name for part in (model.placer, model.tracer) if part for name in part.names} if model else set()
        )
        if any(name in known or progress.labels[name] or progress.curves[name] for name in late):
            return None
        verb = "Place" if late[0] in self._document.project.names else "Draw"
        return f"{verb} “{late[0]}” on one specimen, and Homolog suggests it on the others."

    def _must_learn_late(self) -> bool:
        """A loaded model does the bare images first, as it is."""
        trainer = self._trainer
        if trainer.current.is_from_file and self._progress.states["to do"]:
            return False
        return bool(trainer.placer and {*self.late_names()} & {*trainer.unlearned_names()})

    def suggest(self, sides: tuple[int, ...] | None = None) -> None:
        view = self._document.view
        if self.is_bare_pair():
            self._commands[Command.FIND_MATCHES].trigger()
            return
        sides = sides or tuple(range(len(view)))
        transfers = self.can_transfer() and not has_examples(
            self._document.project, FEWEST_TO_PREFER_TRAINING
        )
        self._with_model(partial(self._suggest, view, sides), self.why_not_suggest(), needed=not transfers)

    def suggest_all(self) -> None:
        if self.batch.is_running:
            self.batch.stop()
        elif all(each.labels for each in self._document.project.instances.values()) and (
            reason := self.why_not_late() if self.late_names() else "Every image has labels."
        ):
            self._document.notify(reason)
        elif self._must_learn_late():
            with_consent_to_retrain(self._workspace, partial(self._trainer.retrain, self._suggest_all))
        elif (
            self._trainer.is_behind and self._trainer.follows_labels and has_examples(self._document.project)
        ):
            self._trainer.catch_up(self._suggest_all)
        else:
            self._with_model(self._suggest_all, self.why_not_suggest(everywhere=True))

    def toggle_region(self) -> None:
        if self._queue.regions:
            for side in range(len(self._document.view)):
                self.suggester.confine(side, None)
            self._queue.said.emit("The region is cleared.")
        elif reason := self.why_not_suggest(everywhere=True):
            self._document.notify(reason)
        else:
            self._canvas.set_tool(RegionTool(self._canvas, self._on_region_chosen))
            self._queue.said.emit("Drag a box around the object. Esc gives up.")

    def accept_shown(self) -> None:
        self._accept(list(self._document.view), 0.0, "There are no suggestions on screen.")

    def accept_and_go_on(self) -> None:
        self.accept_shown()
        self._navigator.next_unlabelled()

    def relearn(self) -> None:
        """Retrain, and then suggest anew whatever is still unchecked."""
        if reason := self.why_not_suggest(everywhere=True):
            self._document.notify(reason)
        elif self._trainer.current.is_from_file:
            with_consent_to_retrain(self._workspace, partial(self._trainer.retrain, self._suggest_again))
        else:
            self._trainer.catch_up(self._suggest_again)

    def _suggest_again(self) -> None:
        self.batch.start(again=True)

    def accept_above(self, least: float) -> None:
        """Never the suggestions of an earlier model, or those whose confidence is of another tolerance."""
        self.renewer.before(partial(self._accept_all, least))

    def _accept_all(self, least: float) -> None:
        self._accept(list(self._document.project.instances), least, f"No suggestion reaches {least:.0%}.")

    def discard(self, everywhere: bool = False) -> None:
        document = self._document
        keys = document.project.instances if everywhere else document.view
        document.apply("Discard suggestions", suggestions.discard(document.project, keys))
        self._queue.said.emit("")

    def set_automatic(self, automatic: bool) -> None:
        self._trainer.follows_labels = automatic
        self._suggest_unasked()

    def is_bare_pair(self) -> bool:
        """Whether there is neither a landmark to place nor a point to find the partner of."""
        document = self._document
        pairing = document.workflow == "pairs" and len(document.view) == 2
        return pairing and not (document.project.names or self._queue.placer or self.can_transfer())

    def can_transfer(self) -> bool:
        view = self._document.view
        return (
            len(view) == 2 and self._queue.instance(0).labels.keys() != self._queue.instance(1).labels.keys()
        )

    def _with_model(self, then: Callable[[], None], obstacle: str | None, needed: bool = True) -> None:
        if obstacle:
            self._document.notify(obstacle)
        elif needed and self._queue.placer is None:
            self._trainer.catch_up(then)
        else:
            then()

    def _adopt_names(self) -> None:
        """A model from a file brings its landmarks to a project that has none."""
        project, placer = self._document.project, self._queue.placer
        if placer and not project.names and not any(each.labels for each in project.instances.values()):
            self._document.apply("Add the model's landmarks", edits.add_names(project, placer.names))

    def _suggest(self, view: tuple[InstanceKey, ...], sides: tuple[int, ...]) -> None:
        self._adopt_names()
        if view == self._document.view and not self.suggester.suggest(sides):
            unknown = self._trainer.unknown_names()
            self._document.notify(
                f"The model does not know “{unknown[0]}”. Label it on an image, then retrain."
                if unknown
                else "Every keypoint is already labelled here."
            )

    def _suggest_all(self) -> None:
        self._adopt_names()
        if self._trainer.unknown_names() == list(self._document.project.names):
            self._document.notify(
                "The model knows none of this project's landmarks. Label an image, then retrain."
            )
        else:
            self.batch.start()

    def _on_region_chosen(self, side: int, region: Region) -> None:
        self.suggester.confine(side, region)
        self._with_model(partial(self._suggest, self._document.view, (side,)), None)

    def _accept(self, keys: list[InstanceKey], least: float, otherwise: str) -> None:
        project, count = suggestions.accept(self._document.project, keys, least)
        self._document.apply(f"Accept {parts.count(count, 'suggestion')}", project)
        self._queue.said.emit(f"Accepted {parts.count(count, 'suggestion')}." if count else otherwise)

    def _on_placer_changed(self) -> None:
        self._served.clear()
        self._suggest_unasked()

    def _fill_sheet(self, step: str) -> None:
        if (
            step == "Review"
            and self._trainer.follows_labels
            and self.late_names()
            and not self.why_not_late()
        ):
            self._trainer.catch_up(self.batch.start_late)

    def _suggest_unasked(self) -> None:
        document = self._document
        if self._jobs.running(Lane.UPDATING):  # a better placer is a moment away
            return
        if (
            self._trainer.follows_labels
            and document.step == "Label"
            and self._queue.placer
            and not self._canvas.tool
        ):
            fresh = [side for side, key in enumerate(document.view) if key not in self._served]
            self.suggester.suggest(filter(self._wants_suggestions, fresh), asked=False)
            self._served.update(document.view)

    def _wants_suggestions(self, side: int) -> bool:
        """Those that an image has are replaced only if they came unasked, or lack a late landmark."""
        instance = self._queue.instance(side)
        tracked = is_tracked(self._document.project, instance.image)
        ours = self.suggester.unasked.get(instance.key) is instance.suggestions
        if tracked or (instance.labels and not instance.unlooked):
            return False
        is_known = not due_landmarks(instance).isdisjoint(
            self._queue.placer.names if self._queue.placer else ()
        )
        return ours or is_known or not (instance.suggestions or instance.labels)
