"""The one owner of the current model. It decides when to train, and when an update will do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from homolog.errors import HomologError
from homolog.project import Run
from homolog.project.renamings import Renaming
from homolog.project.runs import LoadedModel
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.state.jobs import Jobs, Lane
from homolog_gui.state.labelling_progress import LabellingProgress
from homolog_gui.state.training.current import OLDER, CurrentModel
from homolog_gui.state.training.holder import ModelHolder
from homolog_gui.state.training.intake import RunIntake
from homolog_gui.state.training.runner import Runner

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.settings import Settings
    from homolog.training import Progress

GROWTH = 1.5  # of the number of examples, after which an update is followed by a quick run


class Trainer(ModelHolder):
    def __init__(
        self,
        document: Document,
        jobs: Jobs,
        labelling: LabellingProgress,
        runner: Runner,
        chosen_settings: Callable[[], "Settings"],
    ) -> None:
        super().__init__(document, labelling)
        self.runner, self._jobs, self._chosen_settings = runner, jobs, chosen_settings
        self.follows_labels = False  # whether the user wants the model to keep up unasked
        self._asked = OLDER  # `edits` when learning was last asked for
        self._intake = RunIntake(document, runner)
        self._run_examples = 0
        self._is_run_due = self._must_learn_again = False
        self._incoming: CurrentModel | None = None  # a better model, which first learns the later labels
        self._waiting: dict[Callable[[], object], int] = {}  # with the edits that the model must have seen
        # One job ends just before the next begins, so they are looked at a moment later.
        self._afterwards = QTimer(self, singleShot=True)
        self._afterwards.timeout.connect(self._on_settled)
        for signal in (jobs.changed, runner.changed, document.step_changed):
            signal.connect(self._on_stirred)
        document.opened.connect(self._forget)
        document.opening_finished.connect(self._on_opening_finished)
        document.project_changed.connect(self._on_project_changed)
        runner.began.connect(self._on_run_began)
        runner.progressed.connect(self._on_run_progressed)
        runner.recorded.connect(self._on_run_recorded)
        runner.discarded.connect(self._on_run_discarded)

    @property
    def is_learning(self) -> bool:
        return self.runner.is_busy or bool(self._jobs.running(Lane.UPDATING))

    @property
    def is_model_coming(self) -> bool:
        return self.is_learning or bool(self._jobs.running(Lane.MODEL))

    @property
    def has_untried_labels(self) -> bool:
        """Whether `catch_up` has anything to learn that it has not been asked to already."""
        is_wanting = self.is_behind or self.placer is None
        is_free = not (self.current.is_from_file or self._jobs.running(Lane.MODEL))
        return is_wanting and is_free and self._asked != self.edits

    def set_model(
        self,
        model: "Model | None",
        run: Run | None = None,
        *,
        file: Path | None = None,
        edits: int | None = None,
        renamings: tuple[Renaming, ...] | None = None,
    ) -> None:
        """Use a model that exists. Unless `edits` says otherwise, it counts as having seen the labels.

        `renamings` are the project's of when a file was first loaded.
        """
        if self.runner.is_improving or (file and self.runner.is_busy and self.runner.is_quick):
            self.runner.cancel()  # nobody asked for it, and its model would win
        self._asked, self._is_run_due = OLDER if model else self.edits, False
        self._run_examples = self._labelling.examples if run else 0
        seen, project = self.edits if edits is None else edits, self._document.project
        renamings = (run or project).renamings if renamings is None else renamings
        if (loaded := LoadedModel(str(file.absolute()), renamings) if file else None) != project.loaded_model:
            from homolog.training.updating import with_model_s_tolerance

            project = with_model_s_tolerance(project, model) if model and file else project
            self.current = CurrentModel(self.model)  # which is about to go, and must not learn again
            self._document.amend(replace(project, loaded_model=loaded))
        self._adopt(CurrentModel(model, seen, run, file, file is not None, renamings=renamings))

    def train(self) -> None:
        """A full run, with the settings of the Train step."""
        self.runner.start(self._chosen_settings(), quick=False)

    def train_quickly(self) -> None:
        """A run that stays out of the way. It takes the place of the last such run in the project."""
        self._asked = self.edits
        if self.runner.progress is None or self.runner.is_improving or self._intake.edits != self.edits:
            self.runner.start(self._chosen_settings(), quick=True)

    def learn_again(self) -> None:
        """After a download or a new tolerance: in the way of the last run, once that has its model."""
        if self.runner.is_busy:
            self._must_learn_again = True
        elif self.model is not None and not self.current.is_from_file:
            rival = self.model if self.runner.is_quick else None
            self.runner.start(self._chosen_settings(), quick=self.runner.is_quick, rival=rival)

    def stop(self) -> None:
        """Keep the best model so far. No run follows unasked until the labels have grown again."""
        self._run_examples, self._is_run_due = self._labelling.examples, False
        self.runner.stop()

    def catch_up(self, then: Callable[[], object] | None = None) -> None:
        """Bring the placer up to the labels in the quickest way. `then` is called if there is one after.

        A model from a file stays as it is.
        """
        if then:
            self._waiting[then] = self.edits if self.placer else OLDER
        if self.current.is_from_file or (self.placer and not self.is_behind):
            self._release()
            self._on_stirred()
        elif self.can_update and not self.unlearned_names():
            if self._asked != self.edits or not self._jobs.running(Lane.UPDATING):
                self._update()
        elif self.placer or not (then and self.runner.is_busy):
            self.train_quickly()
        self.changed.emit()

    def retrain(self, then: Callable[[], object] | None = None) -> None:
        """As `catch_up`, but by a run, which also replaces a model from a file."""
        self.current = replace(self.current, edits=OLDER)
        if then:
            self._waiting[then] = self.edits
        self.train_quickly()

    # Updates

    def _update(self) -> None:
        from homolog.training.updating import update_steps

        base = (self._incoming or self.current).named_as(self._document.project.renamings)
        assert base.model is not None
        self._asked = self.edits
        self._jobs.start(
            "Training",
            update_steps(base.model, self._document.project),
            lane=Lane.UPDATING,
            on_finished=partial(self._on_updated, replace(base, edits=self.edits)),
            on_failed=self._on_update_failed,
        )

    def _on_updated(self, begun: CurrentModel, model: "Model") -> None:
        self._is_run_due = self._labelling.examples >= GROWTH * self._run_examples
        (self._keep if self._incoming else self._adopt)(replace(begun, model=model))

    def _on_update_failed(self, error: Exception) -> None:
        self._incoming = None
        if isinstance(error, HomologError):
            self.train_quickly()
        else:
            self._document.report(error)

    # Runs

    def _on_run_began(self) -> None:
        if not self.runner.is_improving:  # or the model in use has still to keep up
            self._asked = self.edits
        self._intake.edits = self.edits
        self._run_examples, self._is_run_due = self._labelling.examples, False

    def _on_run_progressed(self, progress: "Progress") -> None:
        if unfinished := self._intake.unfinished(progress, self.current):
            self._adopt(unfinished, keep_up=not self._intake.is_watched)

    def _on_run_recorded(self, model: "Model", run: Run) -> None:
        arrived = self._intake.whole(model, run)
        if not self.runner.is_improving:
            self._keep(arrived, is_quick=self.runner.is_quick, keep_up=True)
        elif self._asked > arrived.edits and model.placer and model.placer.can_update:
            self._incoming = arrived
            self._update()
        else:
            self._keep(arrived)

    def _keep(self, arrived: CurrentModel, *, is_quick: bool = True, keep_up: bool = False) -> None:
        assert arrived.run is not None
        self.current = replace(self.current, run=None)  # whose going must not take the model along
        self._intake.store(arrived.run, is_quick=is_quick)
        self._adopt(arrived, keep_up=keep_up)

    def _on_run_discarded(self) -> None:
        before = self._intake.give_up()
        if self.current.is_unfinished:
            self._adopt(before)

    # The current model

    def _adopt(self, current: CurrentModel, *, keep_up: bool = False) -> None:
        """With `keep_up`, corrections that were to be learned while its run went on are not lost."""
        placer, self.current = self.placer, current.suited_to(self._document.project)
        self._incoming = None
        self._jobs.cancel(Lane.UPDATING)  # it began from the model that has just gone
        if keep_up and self._asked > current.edits and self.can_update:
            self._update()
        self._announce(placer)
        self._release()
        self.changed.emit()

    def _release(self) -> None:
        for then, edits in list(self._waiting.items()):
            if (
                self.placer
                and (self.current.edits >= edits or not self.is_learning)
                and then in self._waiting
            ):
                del self._waiting[then]
                then()

    def _on_stirred(self) -> None:
        self._afterwards.start()

    def _on_settled(self) -> None:
        self._release()
        if not self.is_learning:
            if self._waiting and self.model is not None:
                self._document.notify(f"This model cannot place keypoints. {self.model.why_no_placer}")
            self._waiting.clear()
            # The suggestions that the user is waiting for come first.
            is_free = self._document.step in ("Label", "Review") and not self._jobs.running(Lane.ASSISTING)
            if self._must_learn_again:
                self._must_learn_again = False
                self.learn_again()
            elif self._is_run_due and is_free and not self.runner.is_improving:
                self._is_run_due = False
                self.runner.start(self._chosen_settings(), quick=True, rival=self.model)
        self.changed.emit()

    def _on_project_changed(self, change: Change) -> None:
        if "tolerance" in change.parts and self.follows_labels and self.current.run_id:
            self._must_learn_again = True  # the confidence follows at once, and the run's figures with this
            self._on_stirred()
        if self.run is not None and self.run not in self._document.project.runs:
            self.set_model(None)

    def _forget(self) -> None:
        self.current = CurrentModel()
        self._intake.give_up()
        self._waiting.clear()
        self._run_examples, self._incoming = 0, None
        self._is_run_due = self._must_learn_again = False

    def _on_opening_finished(self) -> None:
        self._asked = self.edits if self._document.project.runs else OLDER
        for signal in (self.model_changed, self.placer_changed, self.changed):
            signal.emit()
