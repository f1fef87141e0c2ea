"""A model's parts as named arrays, and the checks of those that are read back."""

from dataclasses import asdict
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import State
from homolog.errors import DamagedModelError

_Recipe = TypeVar("_Recipe")


def nested(prefix: str, state: State) -> State:
    return {f"{prefix}.{name}": array for name, array in state.items()}


def section(prefix: str, state: State) -> State:
    return {name[len(prefix) + 1 :]: array for name, array in state.items() if name.startswith(f"{prefix}.")}


def damaged(part: str) -> DamagedModelError:
    return DamagedModelError(f"The model is damaged ({part}). Export it again.")


def stored_array(
    state: State,
    key: str,
    *shape: int | None,
    kinds: str = "f",
    least: float = -1e9,
    largest: float = 1e9,
    empty: bool = False,
    gaps: bool = False,
) -> NDArray[Any]:
    """The array under `key`, if it is as described.

    Parameters
    ----------
    shape : its lengths, with None for any.
    kinds : NumPy's letters for the types that it may have, such as "f", "iu", "b", "c" or "U".
    least, largest : bounds of real values, and of any value's magnitude.
    empty, gaps : whether it may have no entries; whether some may be NaN.
    """
    array = state.get(key)
    if array is None or array.dtype.kind not in kinds or array.ndim != len(shape):
        raise damaged(key)
    if any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)) or not (array.size or empty):
        raise damaged(key)
    known = array[~np.isnan(array)] if gaps else array
    if array.dtype.kind in "Ub" or not known.size:
        return array
    if not (float(known.real.min()) >= least and float(np.abs(known).max()) <= largest):  # or NaN
        raise damaged(key)
    return array


def recipe_state(recipe: object) -> State:
    """A task's recipe, a frozen dataclass, as JSON under the name `recipe`."""
    return {"recipe": np.array(_as_json(recipe))}


def stored_recipe(kind: type[_Recipe], state: State) -> _Recipe:
    """Types and bounds are those of the annotations.

    Every setting must be spelled out, or a model would change with today's defaults.
    """
    try:
        plain = msgspec.json.decode(str(stored_array(state, "recipe", kinds="U")))
        recipe = msgspec.convert(plain, kind)
    except msgspec.DecodeError as error:
        raise damaged(f"recipe: {error}") from error
    if msgspec.json.decode(_as_json(recipe)) != plain:
        raise damaged("recipe")
    return recipe


def _as_json(recipe: Any) -> str:
    return msgspec.json.encode(asdict(recipe)).decode()  # msgspec alone leaves out defaults that it filled in
