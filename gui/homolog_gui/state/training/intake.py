"""Which of a run's models are taken into use, what Cancel goes back to, and where the run is stored."""

from dataclasses import replace
from typing import TYPE_CHECKING

from homolog.project import Run
from homolog_gui.state.document import Document
from homolog_gui.state.training.current import OLDER, CurrentModel, with_earlier_parts
from homolog_gui.state.training.runner import Runner

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.training import Progress


class RunIntake:
    def __init__(self, document: Document, runner: Runner) -> None:
        self._document, self._runner = document, runner
        self.edits = OLDER  # the trainer's count when the last run began
        self._before = CurrentModel()
        self._taken: Progress | None = None  # the record of the run under way whose model was last used
        self._last_quick: str | None = None

    @property
    def is_watched(self) -> bool:
        """Train shows every model on the way. In the other steps the user needs one that is good."""
        return self._document.step == "Train"

    def unfinished(self, progress: "Progress", current: CurrentModel) -> CurrentModel | None:
        """What should take the place of `current` at this point of the run, if anything."""
        model, taken = progress.model, self._taken
        if model is None or not (self.is_watched or progress.placer_is_final):
            return None
        has_same_placing = (
            taken and taken.placer is model.placer and taken.report.placing is progress.report.placing
        )
        if (taken and taken.model is model) or (has_same_placing and not self.is_watched):
            return None
        self._taken = progress
        if not current.is_unfinished:
            self._before = current
        if not self.is_watched:
            earlier = self._before.named_as(self._runner.snapshot.renamings).model
            model = with_earlier_parts(model, earlier, has_matched=bool(progress.report.matching))
        return replace(self._of_run(model), coming_run=self._runner.run_id)

    def whole(self, model: "Model", run: Run) -> CurrentModel:
        self.give_up()
        return self._of_run(model, run)

    def give_up(self) -> CurrentModel:
        """Forget the run's unfinished models, and return the one from before them."""
        before, self._before, self._taken = self._before, CurrentModel(), None
        return before if before.run in self._document.project.runs else replace(before, run=None)

    def store(self, run: Run, *, is_quick: bool) -> None:
        """A quick run takes the place of the last, which may be an earlier record of itself."""
        project = self._document.project
        others = (each for each in project.runs if not (is_quick and each.id == self._last_quick))
        self._document.amend(replace(project, runs=(*others, run), loaded_model=None))
        self._last_quick = run.id if is_quick else None

    def _of_run(self, model: "Model", run: Run | None = None) -> CurrentModel:
        snapshot = self._runner.snapshot
        return CurrentModel(model, self.edits, run, trained_on=snapshot, renamings=snapshot.renamings)
