"""Find matches: suggests tie points for the pair on screen, or for every pair in the background."""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from PySide6.QtCore import QObject, Signal

from homolog.errors import HomologError
from homolog.learning.progress import between
from homolog.project import InstanceKey, Keypoint, Project, ties
from homolog_gui.overlay import Overlay
from homolog_gui.overlay.view import MODES
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command

if TYPE_CHECKING:
    from homolog.model import Model

Sides: TypeAlias = tuple[InstanceKey, ...]
ONE, ALL = "find matches", "find all matches"
NOT_ALIGNED = (
    "These two images could not be aligned. If they do show the same thing, link three points and try again."
)


class Found(NamedTuple):
    sides: Sides
    ends: Sequence[tuple[Keypoint, Keypoint]]
    line: str  # about the search, or why it found nothing


def find_steps(project: Project, sides: Sides, model: "Model | None") -> Generator[float, None, Found]:
    from homolog.tasks.registration import register_steps

    a, b = (project.instances[key] for key in sides)
    names = [name for name in a.labels if name in b.labels]
    links = [a.labels[name][:2] for name in names], [b.labels[name][:2] for name in names]
    try:
        found = yield from between(0.0, 0.9, register_steps(a.image, b.image, links, model=model))
        rows = zip(*(each.round(3).tolist() for each in found.ties), strict=True)
    except HomologError as error:
        return Found(sides, (), str(error))
    ends = [
        (Keypoint(xa, ya, confidence=sure), Keypoint(xb, yb, confidence=sure))
        for (xa, ya), (xb, yb), sure in rows
    ]
    if not found.aligned:
        return Found(
            sides,
            (),
            "No more matches could be trusted. Your own links still align the pair."
            if names[2:]
            else NOT_ALIGNED,
        )
    if not ends:
        return Found(sides, (), "The images agree, but no further point is sure enough to suggest.")
    remarks = ["One image is a mirror image of the other."] * found.mirrored
    remarks += ["Your model scored the matches."] * (model is not None)
    return Found(sides, ends, " ".join(remarks))


def find_all_steps(
    project: Project, pairs: Sequence[Sides], model: "Model | None"
) -> Generator[Found | float, None, None]:
    for index, sides in enumerate(pairs):
        yield (
            yield from between(
                index / len(pairs), (index + 1) / len(pairs), find_steps(project, sides, model)
            )
        )


class Finder(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs, self._commands = workspace.document, workspace.jobs, workspace.commands
        self._overlay = workspace.shared(Overlay)
        self.outcomes: dict[Sides, Found] = {}
        self.done = self.total = 0
        self._failures = 0
        add = self._commands.add
        self._commands.separate("Model")
        self._actions = [
            add("Model", Command.FIND_MATCHES, self.find, "Shift+F", icon="auto-fix"),
            add("Model", "Find matches in all pairs", self.find_all),
            add("View", "Next overlay", self._next_mode, "Shift+O", icon="layers-outline"),
        ]
        self._document.opened.connect(self.outcomes.clear)
        self._document.view_changed.connect(self._on_view_changed)
        self._on_view_changed()

    @property
    def is_finding(self) -> bool:
        return bool(self._jobs.running(ONE))

    @property
    def is_finding_all(self) -> bool:
        return bool(self._jobs.running(ALL))

    def bare_pairs(self) -> list[Sides]:
        """Those with no suggested tie points, and too few links to be done."""
        project = self._document.project
        pairs = [(pair.a, pair.b) for pair in project.pairs if len(project.links(pair)) < 10]
        return [sides for sides in pairs if not ties.suggested_ties(project, sides)]

    def suggested(self) -> list[str]:
        view = self._document.view
        return ties.suggested_ties(self._document.project, view) if len(view) == 2 else []

    def find(self) -> None:
        document = self._document
        if len(document.view) == 2 and not self.is_finding:
            document.go_to_step("Label")
            document.show_view("Align")
            steps = find_steps(document.project, document.view, self._model())
            self._jobs.start(
                "Finding matches",
                steps,
                lane=ONE,
                owner=self,
                on_finished=self._on_found,
                on_failed=self._on_failed,
            )
            self.changed.emit()

    def find_all(self) -> None:
        """Start, or else stop and keep what has been found."""
        if self.is_finding_all:
            self._jobs.cancel(ALL)
        elif pairs := self.bare_pairs():
            self.done, self.total, self._failures = 0, len(pairs), 0
            self._jobs.start(
                "Finding matches in all pairs",
                find_all_steps(self._document.project, pairs, self._model()),
                lane=ALL,
                owner=self,
                on_items=self._on_some_found,
                on_finished=self._on_all_found,
                on_failed=self._on_failed,
                on_cancelled=self.changed.emit,
            )
        else:
            self._document.notify("Every pair has matches.")
        self.changed.emit()

    def accept(self) -> None:
        self._edit("Accept", ties.accept_tie)

    def discard(self) -> None:
        self._edit("Discard", ties.drop_tie)

    def _edit(self, verb: str, edit: ties.Edit) -> None:
        document, names = self._document, self.suggested()
        project = document.project
        for name in names:
            project = edit(project, document.view, name)
        document.apply(f"{verb} {parts.count(len(names), 'tie point')}", project)

    def _model(self) -> "Model | None":
        """One that learned named landmarks knows nothing of tie points."""
        return None if self._document.project.names else self._document.model

    def _keep(self, found: Found) -> None:
        project = self._document.project
        self.outcomes[found.sides] = found
        if found.ends and all(key in project.instances for key in found.sides):
            self._document.amend(ties.suggest_ties(project, found.sides, found.ends))

    def _on_found(self, found: Found) -> None:
        self._keep(found)
        if found.ends:
            if self._overlay.mode == "pair":
                self._overlay.set_mode("checkerboard")
            if not (link := self._commands[Command.LINK_VIEWS]).isChecked():
                link.trigger()
        self.changed.emit()

    def _on_some_found(self, items: list[Found | float]) -> None:
        for found in (item for item in items if isinstance(item, Found)):
            self.done, self._failures = self.done + 1, self._failures + (not found.ends)
            self._keep(found)
            self.changed.emit()

    def _on_all_found(self, _: object) -> None:
        failed = f" {self._failures:,} could not be aligned." if self._failures else ""
        self._document.notify(f"Found matches in {parts.count(self.done - self._failures, 'pair')}.{failed}")
        self.changed.emit()

    def _on_failed(self, error: Exception) -> None:
        self._document.report(error)
        self.changed.emit()

    def _on_view_changed(self) -> None:
        self._jobs.cancel(ONE)
        for action in self._actions:
            action.setEnabled(len(self._document.view) == 2)
        self.changed.emit()

    def _next_mode(self) -> None:
        modes = list(MODES)
        if obstacle := self._overlay.obstacle():
            self._document.notify(obstacle)
        else:
            self._overlay.set_mode(modes[(modes.index(self._overlay.mode) + 1) % len(modes)])
