"""How every button writes a file: under the engine's guard, and saying what was kept."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from homolog.atomic import Guard
from homolog.errors import HomologError
from homolog_gui.state.workspace import Workspace

if TYPE_CHECKING:
    from homolog.formats.writing import Export

Lacks: TypeAlias = "str | Export | None"
"""What a file lacks: a warning, or the export with its remarks."""

RESULT = "the window"
"""The maker of a file that holds no labels, and so is not kept when the window writes it again."""


def guard_of(workspace: Workspace, maker: str = "", inputs: Iterable[Path | None] = ()) -> Guard:
    document = workspace.document
    return Guard([document.path, *document.project.files(), *inputs], maker)


def save(
    workspace: Workspace,
    path: Path,
    steps: Generator[Any, None, Lacks],
    maker: str = "",
    inputs: Iterable[Path | None] = (),
) -> None:
    """Write in the background."""
    guard = guard_of(workspace, maker, inputs)
    lacks: Lacks = None

    def work() -> Generator[Any, None, None]:
        nonlocal lacks  # a job that returns None hands over its last step instead
        lacks = yield from guard.steps(steps)

    workspace.jobs.start(
        f"Writing {path.name}",
        work(),
        lasting=True,
        on_finished=lambda _: _announce(workspace, path, guard, lacks),
    )


def save_at_once(workspace: Workspace, path: Path, draw: Callable[[Path], None]) -> None:
    """For a picture of widgets, which only the window's own thread can paint."""
    try:
        with guard_of(workspace, RESULT) as guard:
            draw(path)
    except HomologError as error:
        workspace.document.report(error)
    else:
        _announce(workspace, path, guard, None)


def one_step(write: Callable[..., None], *arguments: object) -> Generator[None, None, None]:
    write(*arguments)
    yield


def _announce(workspace: Workspace, path: Path, guard: Guard, lacks: Lacks) -> None:
    """A warning gets a dialog, and the rest a passing message."""
    if isinstance(lacks, str):
        warnings = remarks = [lacks]
    else:
        warnings, remarks = (lacks.warnings, lacks.remarks) if lacks else ([], [])
    text = ". ".join(filter(None, [f"Saved {path.name}", " ".join([*remarks, *guard.notes])]))
    (workspace.document.report if warnings else workspace.document.notify)(text)
