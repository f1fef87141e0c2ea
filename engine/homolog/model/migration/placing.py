"""The arrays of placing in earlier versions."""

from homolog.arrays import State


def migrated_placing(arrays: State, version: int, features: str) -> State:
    """All of a model's arrays, with those of placing as today's code reads them."""
    return arrays
