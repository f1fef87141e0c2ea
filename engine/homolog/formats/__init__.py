"""Label files in every format, and the project file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from homolog.formats.points import read_points
    from homolog.formats.reading import read_labels
    from homolog.formats.writing import write_labels

__all__ = ["read_labels", "read_points", "write_labels"]

_MODULES = {"read_labels": "reading", "read_points": "points", "write_labels": "writing"}


def __getattr__(name: str) -> Any:
    # Late, so that opening a project or writing a table does not load every format.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
