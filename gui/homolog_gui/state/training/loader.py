"""Reads a run's model or a model file for the trainer, asking first for weights that this computer lacks."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from homolog.features import BUILT_IN, FEATURES
from homolog.project import Project, Run
from homolog.project.protocol import with_protocol
from homolog.project.renamings import Renaming
from homolog_gui.state.document import Document
from homolog_gui.state.features import FeatureFinder
from homolog_gui.state.jobs import Jobs, Lane
from homolog_gui.state.training.current import OLDER
from homolog_gui.state.training.trainer import Trainer

if TYPE_CHECKING:
    from homolog.model import Model


def _unpack(run: Run, project: Project, features_folder: str | None) -> tuple["Model", bool]:
    """Also whether it learned from these very labels."""
    from homolog.model.file import from_bytes
    from homolog.training import labels_digest
    from homolog.training.stored_guesses import with_guesses

    model = with_guesses(from_bytes(run.model, features_folder), run.report.get("guesses", {}), project)
    return model, run.labels_digest == labels_digest(project)


def _read(path: Path, features_folder: str | None) -> "Model":
    from homolog.model import load_model

    return load_model(path, features_folder=features_folder)


class ModelLoader:
    def __init__(self, document: Document, jobs: Jobs, trainer: Trainer, finder: FeatureFinder) -> None:
        self._document, self._jobs, self._trainer, self._finder = document, jobs, trainer, finder
        self._is_new = False  # whether the file being read was chosen just now, and not reopened

    def reopen(self) -> None:
        """The model that the project was last used with."""
        project, self._is_new = self._document.project, False
        if loaded := project.loaded_model:
            if os.path.isfile(loaded.path):
                self._read(Path(loaded.path), loaded.renamings, None, has_weights=False)
                return
            self._document.report(
                f"This project's model, {loaded.path}, has moved. Choose Load model to find it."
            )
        if project.runs:
            self.open_run(project.runs[-1])

    def open_run(self, run: Run) -> None:
        self._finder.cancel()
        own_folder = run.settings.get("features_folder")
        names = (
            run.settings.get("features"),
            *(each["name"] for each in run.report.get("features", {}).values()),
        )
        features = next((e for e in FEATURES.values() if e.backbone and e.name in names), BUILT_IN)
        if features.backbone is None or (own_folder and features.backbone.weights.find(own_folder)):
            self._unpack(run, None)
        else:
            self._finder.require(partial(self._unpack, run), features.name)

    def open_file(self, path: Path) -> None:
        self._is_new = True
        self._read(path, self._document.project.renamings, None, has_weights=False)

    def _unpack(self, run: Run, folder: str | None) -> None:
        work = partial(_unpack, run, self._document.project, folder)
        done = partial(self._on_unpacked, run, self._trainer.edits)
        self._jobs.call("Loading the model", work, lane=Lane.MODEL, on_finished=done)

    def _on_unpacked(self, run: Run, edits: int, unpacked: tuple["Model", bool]) -> None:
        model, has_seen_them = unpacked
        self._trainer.set_model(model, run, edits=edits if has_seen_them else OLDER)

    def _read(
        self, path: Path, renamings: tuple[Renaming, ...], folder: str | None, *, has_weights: bool = True
    ) -> None:
        done = partial(self._on_read, path, renamings, has_weights)
        self._jobs.call("Loading the model", partial(_read, path, folder), lane=Lane.MODEL, on_finished=done)

    def _on_read(
        self, path: Path, renamings: tuple[Renaming, ...], has_weights: bool, model: "Model"
    ) -> None:
        features = model.features
        if features.backbone and not (has_weights or model.settings.features_folder):
            self._finder.require(partial(self._read, path, renamings), features.name)
        else:
            self._trainer.set_model(model, file=path, renamings=renamings)
            before = self._document.project
            project = with_protocol(before, model.guides) if self._is_new else before
            self._document.apply("Take the model's protocol", project)
            self._document.notify(f"Loaded {path.name}{', with its protocol' * (project is not before)}")
