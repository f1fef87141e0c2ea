"""Running a generator of steps whose own progress nobody wants."""

from collections.abc import Generator
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def finish(steps: Generator[Any, None, Result]) -> Result:
    """Run the generator to its end and give what it returns."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


def yielding(item: Item, steps: Generator[Any, None, Result]) -> Generator[Item, None, Result]:
    """The same steps, each of which yields `item`."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
        yield item
