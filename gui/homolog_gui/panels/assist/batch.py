"""Work over all the unlabelled images: suggesting their keypoints, and choosing which to label next."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from homolog.project import Instance, InstanceKey
from homolog.project.renamings import names_after, renamings_between
from homolog.tasks.placing import Placer, rank_unlabelled
from homolog.tasks.suggesting.batch import (
    Asked,
    BatchAnswer,
    answer_steps,
    plan_batch,
    plan_late,
    with_answers,
)
from homolog.tasks.suggesting.proposer import KeypointQuestion
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.jobs import Lane
from homolog_gui.state.training.current import CurrentModel
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

RANKING_LANE = "next image"


def _rank(
    placer: Placer | None, instances: Sequence[Instance], unlabelled: Sequence[Instance]
) -> Iterator[object]:
    yield (yield from rank_unlabelled(placer, [each for each in instances if each.labels], unlabelled))


class Batch(QObject):
    changed = Signal()  # it began, moved on or ended

    def __init__(self, workspace: Workspace, queue: QuestionQueue) -> None:
        super().__init__(queue)
        self._document, self._jobs, self._queue = workspace.document, workspace.jobs, queue
        self._trainer = workspace.trainer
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
        work = plan_batch(
            document.project,
            placer,
            first=document.instance.image,
            again=again,
            several=self._queue.seeks_several,
            region=(region := self._queue.regions.get(document.instance.key)),
        )
        for each in work:
            if isinstance(each, KeypointQuestion) and region and each.region == region:
                self._queue.past_regions[each.target.key] = region
        self._run(placer, work, again)

    def start_late(self) -> None:
        """Suggest only the landmarks and curves that were added after their specimens were done."""
        model = self._trainer.model
        if (
            model
            and model.placer
            and not self.is_running
            and (work := plan_late(self._document.project, model.placer, model.tracer))
        ):
            self._run(model.placer, work, False)

    def _run(self, placer: Placer, work: Sequence[Asked], again: bool) -> None:
        self.done, self.total, self._unreadable, self._bare, self._again = 0, len(work), [], 0, again
        self._jobs.start(
            "Suggesting keypoints",
            answer_steps(placer, work, self._trainer.model.tracer if self._trainer.model else None),
            lane=Lane.SUGGESTING,
            owner=self,
            on_items=partial(self._store, self._trainer.current),
            on_finished=self._report,
        )
        self.changed.emit()

    def stop(self) -> None:
        for job in self._jobs.running(Lane.SUGGESTING):
            job.stop()

    def _store(self, asked: CurrentModel, items: list[BatchAnswer | None]) -> None:
        if answers := [item for item in items if item is not None]:
            self.done += len(answers)
            self._unreadable += [each.key for each in answers if each.found is None]
            self._bare += sum(each.is_bare for each in answers)
            # The answers are under the names of when they were asked for.
            project, renamings = (
                self._document.project,
                renamings_between(asked.renamings, self._document.project.renamings),
            )
            known = names_after(asked.model.required_placer().names if asked.model else (), renamings)
            answers = [each.renamed(renamings) for each in answers]
            self._document.amend(
                with_answers(project, answers, again=self._again, run=asked.run_id, known=known)
            )
            self._queue.freshness.note(self._answered(answers), asked.model.placer if asked.model else None)
            self.changed.emit()

    def _answered(self, answers: Sequence[BatchAnswer]) -> list[InstanceKey]:
        """The instances whose suggestions are now all of this batch."""
        instances = self._document.project.instances
        keys = [each.key for each in answers if each.found is not None and each.key in instances]
        if images := {each.key.image for each in answers if each.found and isinstance(each.asked, list)}:
            keys += [key for key in instances if key.image in images]
        return [key for key in keys if self._again or not instances[key].labels]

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
