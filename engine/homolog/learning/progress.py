"""Long work is a generator: each yield reports progress and is a chance to stop. These forward its steps."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

Step = TypeVar("Step")
Item = TypeVar("Item")
Result = TypeVar("Result")


def forward(
    steps: Generator[Step, None, Result], convert: Callable[[Step], Item]
) -> Generator[Item, None, Result]:
    """Yield `convert(step)` for each of the steps, and return their result."""
    while True:
        try:
            step = next(steps)
        except StopIteration as stop:
            return stop.value
        yield convert(step)


def finish(steps: Generator[Any, None, Result]) -> Result:
    """Run the steps to their end and give their result."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


def yielding(item: Item, steps: Generator[Any, None, Result]) -> Generator[Item, None, Result]:
    """The same steps, each of which yields `item`."""
    return forward(steps, lambda _: item)


def between(
    start: float, end: float, steps: Generator[float | None, None, Result], usual_steps: int = 30
) -> Generator[float, None, Result]:
    """The steps as one part of a longer job, whose fraction done rises from `start` to at most `end`.

    A step yields the fraction of its own part that is done, or None if it cannot tell. Then the fraction
    creeps, and is four fifths of the way after `usual_steps`.
    """
    share = 0.0

    def fraction(told: float | None) -> float:
        nonlocal share
        share = 1 - (1 - share) * 0.2 ** (1 / usual_steps) if told is None else max(share, min(told, 1.0))
        return start + (end - start) * share

    return forward(steps, fraction)
