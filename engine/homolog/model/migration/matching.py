"""The arrays of matching in earlier versions."""

from homolog.arrays import State


def migrated_matching(arrays: State, version: int, features: str) -> State:
    """All of a model's arrays, with those of matching as today's code reads them."""
    return arrays
