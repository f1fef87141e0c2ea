"""The kinds of work that the window is shaped for, and the steps of each."""

from typing import Literal

Workflow = Literal["specimens", "video", "pairs"]
WORKFLOWS: tuple[Workflow, ...] = ("specimens", "video", "pairs")
