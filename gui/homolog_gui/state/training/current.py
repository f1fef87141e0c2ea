"""The model in use, with where it came from and which labels it has seen."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from homolog.project import Project, Run
from homolog.project.renamings import Renaming, renamings_between

if TYPE_CHECKING:
    from homolog.model import Model

OLDER = -1  # in place of a number of edits: labels that are not the present ones


@dataclass(frozen=True)
class CurrentModel:
    model: "Model | None" = None
    edits: int = OLDER  # how many edits of the labels it has seen, by the trainer's count
    run: Run | None = None  # that it came from, though it may have been updated since
    file: Path | None = None  # likewise
    is_as_loaded: bool = False  # from that file
    trained_on: Project | None = None  # what its run learned from, if that ran in this window
    coming_run: str = ""  # the id of its run, while that is still under way
    renamings: tuple[Renaming, ...] = ()  # the project's, as far as its names have followed them

    @property
    def is_unfinished(self) -> bool:
        return bool(self.coming_run)

    @property
    def is_from_file(self) -> bool:
        """Then it has learned from images that the project lacks, and only the user may replace it."""
        return self.file is not None

    @property
    def run_id(self) -> str:
        """What its suggestions are marked with. Empty for a model from a file."""
        return self.run.id if self.run else self.coming_run

    def named_as(self, renamings: tuple[Renaming, ...]) -> "CurrentModel":
        """With the names that these renamings of the project lead to."""
        if self.model is None or renamings == self.renamings:
            return self
        from homolog.training.updating import renamed_model

        model = renamed_model(self.model, renamings_between(self.renamings, renamings))
        is_as_loaded = self.is_as_loaded and model is self.model
        return replace(self, model=model, renamings=renamings, is_as_loaded=is_as_loaded)

    def suited_to(self, project: Project) -> "CurrentModel":
        """With the project's names, and with confidence that is of its tolerance."""
        named = self.named_as(project.renamings)
        if named.model is None:
            return named
        from homolog.training.updating import with_project_s_tolerance

        model = with_project_s_tolerance(named.model, project)
        return named if model is named.model else replace(named, model=model, is_as_loaded=False)


def with_earlier_parts(model: "Model", earlier: "Model | None", *, has_matched: bool) -> "Model":
    """An unfinished model, with the earlier one's matcher and tracer until it has learned its own."""
    if earlier is None:
        return model
    new, old = model.settings, earlier.settings
    if (new.features, new.mirror) != (old.features, old.mirror):  # a file's settings are of all its parts
        return model
    matcher = model.matcher if has_matched else earlier.matcher
    return replace(model, matcher=matcher, tracer=model.tracer or earlier.tracer)
