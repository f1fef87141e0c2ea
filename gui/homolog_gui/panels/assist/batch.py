"""Work over all the unlabelled images: suggesting their keypoints, and choosing which to label next."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from homolog.errors import ImageError
from homolog.project import Instance, InstanceKey, suggestions
from homolog_gui.panels.assist.objects import by_image, find_steps, with_objects
from homolog_gui.panels.assist.proposer import KeypointQuestion, Points, Proposer
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.jobs import Lane
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer

RANKING_LANE = "next image"


class BatchAnswer(NamedTuple):
    asked: KeypointQuestion | list[Instance]  # about one instance, or about all the objects of an image
    found: list[Points] | None  # None if the image could not be read

    @property
    def key(self) -> InstanceKey:
        return self.asked.target.key if isinstance(self.asked, KeypointQuestion) else self.asked[0].key


def _suggest_each(
    placer: "Placer", work: Sequence[KeypointQuestion | list[Instance]]
) -> Iterator[BatchAnswer | None]:
    from homolog.learning.progress import yielding

    for asked in work:
        try:
            if isinstance(asked, KeypointQuestion):
                yield BatchAnswer(asked, [(yield from yielding(None, Proposer().propose(asked)))])
            else:
                yield BatchAnswer(asked, (yield from find_steps(placer, asked)))
        except ImageError:
            yield BatchAnswer(asked, None)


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
        self._bare, self._again = 0, False

    @property
    def is_running(self) -> bool:
        return bool(self._jobs.running(Lane.SUGGESTING))

    def start(self, *, again: bool = False) -> None:
        """Suggest on the unlabelled images or, if `again`, renew the suggestions that are still open.

        It begins at the image on screen, so that the user can review while the rest is done.
        """
        document, placer = self._document, self._queue.placer
        if placer is None or document.instance is None:
            return
        images, region = by_image(document.project), self._queue.regions.get(document.instance.key)
        first, listed = list(images).index(document.instance.image), list(images.values())
        several = self._queue.seeks_several and not (again or region)
        work: list[KeypointQuestion | list[Instance]] = []
        for instances in listed[first:] + listed[:first]:
            chosen = [each for each in instances if (each.suggestions if again else not each.labels)]
            if any(each.is_empty for each in chosen) and (several or instances[1:]):
                work.append(instances)
            else:
                boxes = (self._queue.around(each) if instances[1:] else region for each in chosen)
                work += [
                    KeypointQuestion(each, placer.names, placer, region=box)
                    for each, box in zip(chosen, boxes, strict=True)
                ]
        self.done, self.total, self._unreadable, self._bare, self._again = 0, len(work), [], 0, again
        self._jobs.start(
            "Suggesting keypoints",
            _suggest_each(placer, work),
            lane=Lane.SUGGESTING,
            owner=self,
            on_items=self._store,
            on_finished=self._report,
        )
        self.changed.emit()

    def stop(self) -> None:
        for job in self._jobs.running(Lane.SUGGESTING):
            job.stop()

    def _store(self, items: list[BatchAnswer | None]) -> None:
        project, found = self._document.project, {}
        outcomes = [item for item in items if item is not None]
        for outcome in outcomes:
            key = outcome.key
            if outcome.found is None:
                self._unreadable.append(key)
            elif not isinstance(outcome.asked, KeypointQuestion):
                project = with_objects(project, outcome.asked, outcome.found)[0]
                self._bare += not outcome.found
            elif (instance := project.instances.get(key)) and (self._again or not instance.labels):
                # On a specimen that is partly checked, what the user deleted stays deleted.
                names = instance.suggestions if instance.labels else project.names
                found[key] = {name: outcome.found[0][name] for name in names if name in outcome.found[0]}
        if outcomes:
            self.done += len(outcomes)
            self._document.amend(suggestions.suggest(project, found))
            self.changed.emit()

    def _report(self, _: object) -> None:
        text = (
            f"Suggested keypoints on {parts.count(self.done - len(self._unreadable) - self._bare, 'image')}."
        )
        if self._unreadable:
            more = f" and {len(self._unreadable) - 1:,} more" if self._unreadable[1:] else ""
            text += f" Could not read {self._unreadable[0].title}{more}."
        if self._bare:
            text += f" No new object was found on {parts.count(self._bare, 'image')}."
        self._document.notify(text)
        self._queue.said.emit("")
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
            self._document.notify(
                "None of the unlabelled images can be read. File → Locate moved images can find them."
            )
        else:
            self._document.go_to(best)
            self._queue.said.emit("Labelling this image should teach the model most.")
