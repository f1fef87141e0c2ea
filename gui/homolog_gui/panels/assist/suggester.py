"""Suggestions for the images on screen: making them, and keeping them in step with the user's corrections."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer

from homolog.project import Instance, InstanceKey, Keypoint, suggestions
from homolog.project.standing import due_landmarks, largest_correction
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.objects import by_image, find_objects_steps, with_objects
from homolog.tasks.suggesting.proposer import KeypointQuestion, Points, Proposer
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.history import Change
from homolog_gui.state.workflow import is_tracked
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas.scene import Region

FAR = 0.15  # of the instance's size: a correction this large may mean that the whole pose was wrong
LOST = "No object was found here. Place a point or two, then press G."


class Suggester(QObject):
    def __init__(self, workspace: Workspace, queue: QuestionQueue) -> None:
        super().__init__(queue)
        self._document, self._canvas, self._queue = workspace.document, workspace.canvas, queue
        self.unasked: dict[InstanceKey, Mapping[str, Keypoint]] = {}
        self._before_drag: dict[InstanceKey, Mapping[str, Keypoint]] = {}
        self._canvas.suggestion_dragged.connect(self._on_dragged)
        self._canvas.mark_dropped.connect(self._on_dropped)
        self._canvas.drag_abandoned.connect(self._on_abandoned)
        self._document.opened.connect(self.unasked.clear)
        self._document.project_changed.connect(self._on_project_changed)

    def missing(self, side: int) -> KeypointQuestion:
        """About every landmark, and every point of the other side, that this side lacks.

        While landmarks that were added late are open, those that were judged absent stay so.
        """
        question, landmarks = self._queue.question(side, ()), self._document.project.names
        target = question.target
        names = dict.fromkeys([*landmarks, *(question.source.labels if question.source else ())])
        if target.unlooked:
            names = {name: None for name in names if not (name in landmarks and target.is_absent(name))}
        return replace(question, names=[name for name in names if name not in question.target.labels])

    def suggest(self, sides: Iterable[int], *, asked: bool = True) -> bool:
        """Start on these sides. False if there is nothing that could be suggested."""
        sides, placer, queue = list(sides), self._queue.placer, self._queue
        if sides and placer and len(self._document.view) == 1 and not queue.regions and queue.seeks_several:
            here = queue.instance(0)
            is_free = not here.suggestions or (not asked and self.unasked.get(here.key) is here.suggestions)
            if is_free and (not here.labels or (asked and not self.missing(0).to_place)):
                asked_about = by_image(self._document.project)[here.image]
                then = partial(self._store_objects, asked_about, asked, queue.run_id, placer)
                queue.ask(
                    "objects", "Looking for objects", lambda _: find_objects_steps(placer, asked_about), then
                )
                return True
        questions = [each for each in map(self.missing, sides) if each.to_place or each.to_transfer]
        for question in questions:
            key, work = (
                question.target.key,
                partial(Proposer.propose, question=replace(question, afresh=True)),
            )
            self._queue.ask(
                ("suggest", key), "Suggesting keypoints", work, partial(self._store, question, asked)
            )
        return bool(questions)

    def confine(self, side: int, region: Region | None) -> None:
        """Look for this side's instance only within the region, until other images are shown."""
        key = self._document.view[side]
        others = {each: box for each, box in self._queue.regions.items() if each != key}
        self._queue.regions = others if region is None else {**others, key: region}
        self._queue.past_regions[key] = region
        self._canvas.set_region(side, region)

    def _store(self, question: KeypointQuestion, asked: bool, found: Points) -> None:
        key = question.target.key
        side = self._document.view.index(key)
        now = self._queue.instance(side)
        is_as_asked = now.labels is question.target.labels and now.suggestions is question.target.suggestions
        if not asked and (self._canvas.pointer.press or not is_as_asked):
            return  # the user has begun on this image meanwhile
        wanted = self.missing(side).names
        found = {name: found[name] for name in wanted if name in found}
        is_ours = not now.suggestions or self.unasked.get(key) is now.suggestions
        if not (asked or is_ours):  # the user may have moved or deleted some, so it only adds
            found = {name: found[name] for name in due_landmarks(now) & found.keys()} | {**now.suggestions}
        self._canvas.set_ghost(None)
        project = suggestions.suggest(self._document.project, {key: found})
        self._document.amend(
            suggestions.note_unknown(
                project,
                [key],
                [*question.to_place, *question.to_transfer] if question.placer else project.names,
            )
        )
        if asked or is_ours:
            self._queue.freshness.note([key], question.placer)
        if asked or not now.labels:
            self._document.select(None, side)
        if question.to_place and not (found or now.labels):
            self._queue.said.emit(LOST)
            return
        if not asked:
            if not now.suggestions:  # an earlier model may have said that it was lost
                self._queue.said.emit("")
            if is_ours:
                self.unasked[key] = self._queue.instance(side).suggestions
            return
        hidden = len(question.to_place) + len(question.to_transfer) - len(found)
        absent = f", {hidden} not found" if hidden else ""
        self._queue.said.emit(
            f"{parts.count(len(found), 'keypoint')} suggested{absent}. Drag one, and the rest follow."
        )

    def _store_objects(
        self, instances: list[Instance], asked: bool, run: str, placer: Placer, found: list[Points]
    ) -> None:
        if not asked and self._canvas.pointer.press:
            return  # the user has begun on this image meanwhile
        project, keys = with_objects(self._document.project, instances, found, run)
        self._document.amend(project := suggestions.note_unknown(project, keys, placer.names))
        self._queue.freshness.note(keys, placer)
        if not asked:
            self.unasked.update((key, project.instances[key].suggestions) for key in keys)
        if keys and self._queue.instance(0).labels:
            self._document.go_to(keys[0])
        if not asked and not any(each.labels for each in instances):
            self._queue.said.emit("" if keys else "No object was found here.")
        if asked:
            other = " other" * any(each.labels for each in instances)
            self._queue.said.emit(
                f"Found {parts.count(len(keys), 'object')}." if keys else f"No{other} object was found here."
            )

    def _on_dragged(self, side: int, name: str, x: float, y: float) -> None:
        instance = self._queue.instance(side)
        self._before_drag.setdefault(instance.key, instance.suggestions)
        self._solve_again(side, held={name: (x, y)})

    def _on_dropped(self) -> None:
        self._before_drag = {}

    def _on_abandoned(self) -> None:
        before, self._before_drag = self._before_drag, {}
        for key, points in before.items():
            self._queue.withdraw(("follow", key))
            # The canvas may be in the middle of changing its images.
            QTimer.singleShot(0, self, partial(self._move, key, points))

    def _on_project_changed(self, change: Change) -> None:
        for side, key in enumerate(self._document.view if self._document.step == "Label" else ()):
            if key in change.edited and change.edited[key][1].suggestions:
                correction = largest_correction(*change.edited[key], otherwise=FAR)
                if correction > 0:
                    self._solve_again(side, afresh=correction > FAR)

    def _solve_again(
        self, side: int, held: dict[str, tuple[float, float]] | None = None, afresh: bool = False
    ) -> None:
        instance = self._queue.instance(side)
        if is_tracked(self._document.project, instance.image):  # a new search could land on the next animal
            return
        names = [name for name in suggestions.open_suggestions(instance) if name not in (held or ())]
        question = replace(self._queue.question(side, names), held=held, afresh=afresh)
        if question.to_place or question.to_transfer:
            work = partial(Proposer.propose, question=question)
            then = partial(self._follow_drag if held else self._move, instance.key)
            self._queue.ask(("follow", instance.key), "", work, then)

    def _follow_drag(self, key: InstanceKey, found: Points) -> None:
        if key in self._before_drag:
            self._move(key, found)

    def _move(self, key: InstanceKey, found: Mapping[str, Keypoint]) -> None:
        """Suggestions that the user has deleted or accepted meanwhile stay so."""
        project = self._document.project
        if instance := project.instances.get(key):
            moved = {name: found.get(name, point) for name, point in instance.suggestions.items()}
            self._document.amend(suggestions.suggest(project, {key: moved}))
