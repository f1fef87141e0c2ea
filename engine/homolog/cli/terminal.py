"""What the commands share: progress bars, notes, and checks on where they will write."""

import argparse
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from tqdm import tqdm

from homolog.atomic import current_guard, identity, refuse_project
from homolog.errors import SaveError
from homolog.project import file_of

if TYPE_CHECKING:
    Subparsers: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = argparse._SubParsersAction


def add_command(
    subparsers: Subparsers, name: str, summary: str, details: str, example: str
) -> argparse.ArgumentParser:
    description = f"{summary[0].upper()}{summary[1:]}. {details}"
    return subparsers.add_parser(name, help=summary, description=description, epilog=f"Example: {example}")


def count_bar(title: str, total: int, unit: str) -> tqdm:
    """A bar for `total` things, drawn only on a terminal so that logs stay clean."""
    return tqdm(desc=title, total=total, unit=unit, disable=None, leave=False)


def fraction_bar(title: str) -> tqdm:
    """A bar that `advance` moves from 0 to 1."""
    layout = "{desc:<38.38}{percentage:4.0f}%|{bar}| {elapsed}{postfix}"
    return tqdm(desc=title, total=1.0, bar_format=layout, disable=None, leave=False, miniters=0)


def advance(bar: tqdm, fraction: float) -> None:
    bar.n = min(fraction, 1.0)
    bar.update(0)


def run_with_bar(title: str, fractions: Iterable[float]) -> None:
    with fraction_bar(title) as bar:
        for fraction in fractions:
            advance(bar, fraction)


def warn(text: str) -> None:
    tqdm.write(f"Note: {text}", file=sys.stderr)


def check_outputs(
    outputs: Iterable[str | None], inputs: Iterable[str | None] = (), *, what: str | None = "a result"
) -> None:
    """Refuse before the work, not after it, a file that cannot be written or that is needed otherwise.

    `what` the outputs are is never written over a project. It is None for a project itself.
    """
    files = [file_of(path) for path in inputs if path]
    current_guard().protect(files)
    taken = set(map(identity, files))
    for path in (path for path in outputs if path is not None):
        target = os.path.realpath(path)
        if os.path.isdir(target) or not os.path.basename(path):
            raise SaveError(f"{path or '.'} is a folder. Give the name of a file to write.")
        if not os.path.isdir(os.path.dirname(target)):
            raise SaveError(f"Could not write {path}: its folder does not exist. Make it, or choose another.")
        if identity(path) in taken:
            raise SaveError(
                f"{path} is also an input or another output, which writing it would destroy. "
                "Choose another name."
            )
        if what:
            refuse_project(path, what)
        taken.add(identity(path))
