"""The one owner of the current model. It trains, updates after corrections, and knows what was seen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.errors import HomologError
from homolog.project import Run
from homolog.project.renamings import Renaming
from homolog.project.runs import LoadedModel
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.state.jobs import Jobs, Lane
from homolog_gui.state.labelling_progress import LabellingProgress
from homolog_gui.state.training.current import OLDER, CurrentModel, with_earlier_parts
from homolog_gui.state.training.runner import Runner

if TYPE_CHECKING:
    from homolog.model import Model
    from homolog.settings import Settings
    from homolog.tasks.placing import Placer
    from homolog.training import Progress

GROWTH = 1.5  # of the number of examples, after which an update is followed by a quick run


class Trainer(QObject):
    model_changed = Signal()
    placer_changed = Signal()
    improved = Signal()  # a better placer has come from the background
    changed = Signal()  # `is_learning` or `is_behind`

    def __init__(
        self,
        document: Document,
        jobs: Jobs,
        labelling: LabellingProgress,
        runner: Runner,
        chosen_settings: Callable[[], "Settings"],
    ) -> None:
        super().__init__(document)
        self.runner, self.current = runner, CurrentModel()
        self.follows_labels = False  # whether the user wants the model to keep up unasked
        self._document, self._jobs, self._labelling = document, jobs, labelling
        self._chosen_settings = chosen_settings
        self.edits = 0  # of the labels, since the window opened
        self._asked = self._run_edits = OLDER  # `edits` when learning was last asked for, and a run began
        self._run_examples = 0
        self._is_run_due = self._has_new_features = False
        self._before_run = self.current  # what Cancel goes back to
        self._taken: Progress | None = None  # the record of the run under way whose model was last used
        self._incoming: CurrentModel | None = None  # a better model, which first learns the later labels
        self._last_quick: str | None = None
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
    def model(self) -> "Model | None":
        return self.current.model

    @property
    def placer(self) -> "Placer | None":
        return self.model.placer if self.model else None

    @property
    def run(self) -> Run | None:
        return self.current.run

    @property
    def is_learning(self) -> bool:
        return self.runner.is_busy or bool(self._jobs.running(Lane.UPDATING))

    @property
    def is_model_coming(self) -> bool:
        return self.is_learning or bool(self._jobs.running(Lane.MODEL))

    @property
    def is_behind(self) -> bool:
        """Whether there is a model, and labels have been edited since it saw them."""
        return self.model is not None and self.current.edits != self.edits

    @property
    def has_untried_labels(self) -> bool:
        """Whether `catch_up` has anything to learn that it has not been asked to already."""
        is_wanting = self.is_behind or self.placer is None
        is_free = not (self.current.is_from_file or self._jobs.running(Lane.MODEL))
        return is_wanting and is_free and self._asked != self.edits

    @property
    def can_update(self) -> bool:
        return (
            self.placer is not None
            and self.placer.can_update
            and not any(map(self._labelling.labels.get, self.unknown_names()))
        )

    def unknown_names(self) -> list[str]:
        """The landmarks that the model cannot place, as they were added after it."""
        names = self._document.project.names
        known = set(self.placer.names if self.placer else names)
        return [name for name in names if name not in known]

    def unlearned_names(self) -> list[str]:
        """The landmarks and curves that the model lacks, though some instance has them. They take a run."""
        tracer, labelling = self.model and self.model.tracer, self._labelling
        curves = (name for name in self._document.project.curves if not (tracer and name in tracer.names))
        return [*filter(labelling.labels.get, self.unknown_names()), *filter(labelling.curves.get, curves)]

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
            self._document.amend(replace(project, loaded_model=loaded))
        self._adopt(CurrentModel(model, seen, run, file, file is not None, renamings=renamings))

    def train(self) -> None:
        """A full run, with the settings of the Train step."""
        self.runner.start(self._chosen_settings(), quick=False)

    def train_quickly(self) -> None:
        """A run that stays out of the way. It takes the place of the last such run in the project."""
        self._asked = self.edits
        if self.runner.progress is None or self.runner.is_improving or self._run_edits != self.edits:
            self.runner.start(self._chosen_settings(), quick=True)

    def use_new_features(self) -> None:
        """Learn again after a download, in the way of the last run, and once that has its model."""
        if self.runner.is_busy:
            self._has_new_features = True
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
        (self._take_better if self._incoming else self._adopt)(replace(begun, model=model))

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
        self._run_edits = self.edits
        self._run_examples, self._is_run_due = self._labelling.examples, False

    def _on_run_progressed(self, progress: "Progress") -> None:
        """Train shows every model on the way. In the other steps the user needs one that is good."""
        model, taken, is_watched = progress.model, self._taken, self._document.step == "Train"
        if model is None or not (is_watched or progress.placer_is_final):
            return
        if taken and taken.model is model:
            return
        has_same_placing = (
            taken and taken.placer is model.placer and taken.report.placing is progress.report.placing
        )
        if has_same_placing and not is_watched:
            return
        self._taken = progress
        if not self.current.is_unfinished:
            self._before_run = self.current
        if not is_watched:
            earlier = self._before_run.named_as(self.runner.snapshot.renamings).model
            model = with_earlier_parts(model, earlier, has_matched=bool(progress.report.matching))
        self._adopt(replace(self._from_run(model), coming_run=self.runner.run_id), keep_up=not is_watched)

    def _from_run(self, model: "Model", run: Run | None = None) -> CurrentModel:
        snapshot = self.runner.snapshot
        return CurrentModel(model, self._run_edits, run, trained_on=snapshot, renamings=snapshot.renamings)

    def _on_run_recorded(self, model: "Model", run: Run) -> None:
        arrived = self._from_run(model, run)
        self._before_run, self._taken = CurrentModel(), None
        if not self.runner.is_improving:
            self._store_run(run, is_quick=self.runner.is_quick)
            self._adopt(arrived, keep_up=True)
        elif self._asked > arrived.edits and model.placer and model.placer.can_update:
            self._incoming = arrived
            self._update()
        else:
            self._take_better(arrived)

    def _take_better(self, better: CurrentModel) -> None:
        assert better.run is not None
        placer = self.placer
        self._store_run(better.run, is_quick=True)
        self._adopt(better)
        if self.placer is not placer:
            self.improved.emit()

    def _store_run(self, run: Run, *, is_quick: bool) -> None:
        """A quick run takes the place of the last, which may be an earlier record of itself."""
        project, self.current = self._document.project, replace(self.current, run=None)
        others = (each for each in project.runs if not (is_quick and each.id == self._last_quick))
        self._document.amend(replace(project, runs=(*others, run), loaded_model=None))
        self._last_quick = run.id if is_quick else None

    def _on_run_discarded(self) -> None:
        before, self._before_run, self._taken = self._before_run, CurrentModel(), None
        if self.current.is_unfinished:
            self._adopt(before if before.run in self._document.project.runs else replace(before, run=None))

    # The current model

    def _adopt(self, current: CurrentModel, *, keep_up: bool = False) -> None:
        """With `keep_up`, corrections that were to be learned while its run went on are not lost."""
        placer, self.current = self.placer, current.named_as(self._document.project.renamings)
        self._incoming = None
        self._jobs.cancel(Lane.UPDATING)  # it began from the model that has just gone
        if keep_up and self._asked > current.edits and self.can_update:
            self._update()
        self._announce(placer)

    def _announce(self, placer: "Placer | None") -> None:
        """`placer` is the one before."""
        self.model_changed.emit()
        if self.placer is not placer:
            self.placer_changed.emit()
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
            if self._has_new_features:
                self._has_new_features = False
                self.use_new_features()
            elif self._is_run_due and is_free and not self.runner.is_improving:
                self._is_run_due = False
                self.runner.start(self._chosen_settings(), quick=True, rival=self.model)
        self.changed.emit()

    def _on_project_changed(self, change: Change) -> None:
        if "renamings" in change.parts:  # which teaches nothing
            before, self.current = self.current, self.current.named_as(self._document.project.renamings)
            if before.model and before.model is not self.model:
                self._announce(before.model.placer)
        elif change.labels_changed:
            self.edits += 1
            self.changed.emit()
        if self.run is not None and self.run not in self._document.project.runs:
            self.set_model(None)

    def _forget(self) -> None:
        self.current = self._before_run = CurrentModel()
        self._waiting.clear()
        self._run_examples, self._incoming = 0, None
        self._is_run_due = self._has_new_features = False

    def _on_opening_finished(self) -> None:
        self._asked = self.edits if self._document.project.runs else OLDER
        for signal in (self.model_changed, self.placer_changed, self.changed):
            signal.emit()
