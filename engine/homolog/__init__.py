"""Learn which points correspond between images.

The names in `__all__` here and in `homolog.structured` are the public interface. Every other module is
internal. Names are imported on first use, so that the window and `--help` start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from homolog.errors import HomologError
from homolog.version import __version__

if TYPE_CHECKING:
    from homolog.formats import read_labels, write_labels
    from homolog.model import load_model
    from homolog.structured.losses import LOSSES
    from homolog.tasks.registration import register, register_series
    from homolog.tasks.shapes import analyse_shapes
    from homolog.training import train

__all__ = [
    "LOSSES",
    "HomologError",
    "__version__",
    "analyse_shapes",
    "load_model",
    "read_labels",
    "register",
    "register_series",
    "train",
    "write_labels",
]

_HOMES = {
    "LOSSES": "structured.losses",
    "analyse_shapes": "tasks.shapes",
    "load_model": "model",
    "read_labels": "formats",
    "register": "tasks.registration",
    "register_series": "tasks.registration",
    "train": "training",
    "write_labels": "formats",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'homolog' has no attribute {name!r}")
    return getattr(import_module(f"homolog.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
