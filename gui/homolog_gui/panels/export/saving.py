"""Writing a file in the background."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from homolog_gui.state.workspace import Workspace


def save(workspace: Workspace, path: Path, steps: Iterator[Any]) -> None:
    """If `steps` returns text, that says what the file lacks."""
    done = partial(announce, workspace, path)
    workspace.jobs.start(f"Writing {path.name}", steps, lasting=True, on_finished=done)


def announce(workspace: Workspace, path: Path, left_out: object = None) -> None:
    if isinstance(left_out, str):
        workspace.document.report(f"Saved {path.name}. {left_out}")
    else:
        workspace.document.notify(f"Saved {path.name}")
