"""Work over all the unlabelled images: suggesting their keypoints, and choosing which to label next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from homolog.errors import ImageError
from homolog.project import Instance, InstanceKey, suggestions
from homolog_gui.panels.assist.proposer import Points, Proposer, Question
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas.scene import Region

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer

LANE = "suggest all"
RANKING_LANE = "next image"


class Outcome(NamedTuple):
    key: InstanceKey
    found: Points | None  # None if the image could not be read


def _suggest_each(
    placer: "Placer", instances: Sequence[Instance], region: Region | None
) -> Iterator[Outcome | None]:
    from homolog.learning.progress import yielding

    for instance in instances:
        steps = Proposer().propose(Question(instance, placer.names, placer, region=region))
        try:
            found = yield from yielding(None, steps)
        except ImageError:
            found = None
        yield Outcome(instance.key, found)


def _rank(
    placer: "Placer | None", instances: Sequence[Instance], unlabelled: Sequence[Instance]
) -> Iterator[object]:
    from homolog.tasks.placing import rank_unlabelled

    yield (yield from rank_unlabelled(placer, [each for each in instances if each.labels], unlabelled))


class Batch(QObject):
    changed = Signal()  # it began, moved on or ended

    def __init__(self, workspace: Workspace, queue: QuestionQueue) -> None:
        super().__init__(queue)
        self._document, self._jobs, self._queue = workspace.document, workspace.jobs, queue
        self.done = self.total = 0
        self._unreadable: list[InstanceKey] = []
        self._crowded = 0

    @property
    def is_running(self) -> bool:
        return bool(self._jobs.running(LANE))

    def start(self) -> None:
        """Begin at the image on screen, so that the user can review while the rest is done."""
        document, placer = self._document, self._queue.placer
        if placer is None or document.instance is None:
            return
        instances = list(document.project.instances.values())
        first = list(document.project.instances).index(document.view[0])
        unlabelled = [each for each in instances[first:] + instances[:first] if not each.labels]
        per_image = Counter(each.image for each in instances)
        alone = [each for each in unlabelled if per_image[each.image] == 1]
        self.done, self.total, self._unreadable, self._crowded = (
            0,
            len(alone),
            [],
            len(unlabelled) - len(alone),
        )
        self._jobs.start(
            "Suggesting keypoints",
            _suggest_each(placer, alone, self._queue.regions.get(document.instance.key)),
            lane=LANE,
            owner=self,
            on_items=self._store,
            on_finished=self._report,
        )
        self.changed.emit()

    def stop(self) -> None:
        for job in self._jobs.running(LANE):
            job.stop()

    def _store(self, items: list[Outcome | None]) -> None:
        project, found = self._document.project, {}
        outcomes = [item for item in items if item is not None]
        for key, points in outcomes:
            if points is None:
                self._unreadable.append(key)
            elif key in project.instances and not project.instances[key].labels:
                found[key] = {name: points[name] for name in project.names if name in points}
        if outcomes:
            self.done += len(outcomes)
            self._document.amend(suggestions.suggest(project, found))
            self.changed.emit()

    def _report(self, _: object) -> None:
        text = f"Suggested keypoints on {parts.count(self.done - len(self._unreadable), 'image')}."
        if self._unreadable:
            more = f" and {len(self._unreadable) - 1:,} more" if self._unreadable[1:] else ""
            text += f" Could not read {self._unreadable[0].title}{more}."
        if self._crowded:
            text += (
                f" {parts.count(self._crowded, 'instance')} in shared images left out: give each a region."
            )
        self._document.notify(text)
        self._queue.said.emit("U goes to the next image to review.")
        self.changed.emit()

    def go_to_most_useful(self) -> None:
        instances = list(self._document.project.instances.values())
        unlabelled = [each for each in instances if not each.labels]
        # Asking again passes over the image on screen, which the user may not want.
        others = [each for each in unlabelled if (each.key,) != self._document.view] or unlabelled
        if not others:
            self._document.notify("Every image has labels.")
            return
        steps = _rank(self._queue.placer, instances, others)
        self._jobs.start(
            "Choosing the next image", steps, lane=RANKING_LANE, owner=self, on_finished=self._go_to_first
        )

    def _go_to_first(self, ranked: list[InstanceKey]) -> None:
        instances = self._document.project.instances
        best = next((key for key in ranked if key in instances and not instances[key].labels), None)
        if best is None:
            self._document.notify("None of the unlabelled images can be read. Relink them in the Pairs step.")
        else:
            self._document.go_to(best)
            self._queue.said.emit("Labelling this image should teach the model most.")
