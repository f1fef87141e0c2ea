"""Exporting the labels and the links."""

from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from homolog.batch.new_pair import match_sides_steps
from homolog.errors import ImageError, InputError
from homolog.model import Model
from homolog.project import Pair, Project
from homolog.reports.links import labelled_links, pair_title, predicted_links, write_links
from homolog_gui.state.outputs import save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.parts import button, column, count, disable_because, label, row

SOURCES = {"model": "The model's links, as CSV", "labels": "Your own links, as CSV"}


def link_steps(
    path: Path, project: Project, pairs: Sequence[Pair], model: Model | None
) -> Generator[None, None, str | None]:
    """Write the model's links, or with no model the user's own. Returns what had to be left out."""
    found, problems = [], []
    for pair in pairs:
        a, b = project.instances[pair.a], project.instances[pair.b]
        yield
        try:
            matches = model and (yield from match_sides_steps(model, a, b))
        except ImageError as error:
            problems.append(str(error))
            continue
        found.append(predicted_links(a, b, matches) if matches else labelled_links(a, b))
        if matches and not found[-1].links:
            problems.append(f"The model found no points on {pair_title(pair)}.")
    if not any(each.links for each in found):
        reason = problems[0] if problems else "You have not linked any points here."
        raise InputError(f"There are no links to save. {reason}")
    write_links(path, found)
    return f"It lacks {count(len(problems), 'pair')}: {problems[0]}" if problems else None


class LinksSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._trainer = workspace.trainer
        export_labels = workspace.commands[Command.EXPORT_LABELS].trigger
        tip = "CSV, COCO, TPS, DeepLabCut and other formats"
        self.labels = button(Command.EXPORT_LABELS, export_labels, icon="table-arrow-right", tip=tip)
        self.source = Choice("Whose links", {})
        self.this_pair = button("This pair…", partial(self._save, every_pair=False), icon="link-variant")
        self.all_pairs = button("All pairs…", partial(self._save, every_pair=True), icon="link-variant")
        heading = label("Labels and links", "heading")
        self.setLayout(column(heading, self.labels, self.source, row(self.this_pair, self.all_pairs)))
        for signal in (
            self._trainer.model_changed,
            self._document.view_changed,
            self._document.project_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        sources = SOURCES if self._trainer.model else {"labels": SOURCES["labels"]}
        if self.source.count() != len(sources):
            self.source.set_titles(sources)
            self.source.setCurrentIndex(0)
        disable_because(self.this_pair, None if len(document.view) == 2 else "Show a pair first.")
        disable_because(self.all_pairs, None if document.project.pairs else "Make some pairs first.")

    def _save(self, *, every_pair: bool) -> None:
        document = self._document
        pairs = document.project.pairs if every_pair or document.pair is None else (document.pair,)
        model = self._trainer.model if self.source.value() == "model" else None
        if path := self._workspace.ask_save_path("Export links", "links.csv", "CSV table (*.csv)"):
            save(self._workspace, path, link_steps(path, document.project, pairs, model))
