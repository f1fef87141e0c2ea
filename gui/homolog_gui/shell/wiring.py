"""Where each panel goes in the window. Adding a feature takes one line here.

A part is a class that is built once, from the workspace alone, when it is first needed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, get_args

from homolog.project import Project, Workflow
from homolog_gui.state.workflow import CURVES_VIEW, StepName


@dataclass(frozen=True)
class Part:
    name: str  # "package:Class", under homolog_gui.panels
    steps: tuple[StepName, ...] = get_args(StepName)
    workflows: tuple[Workflow, ...] = get_args(Workflow)
    title: str = ""
    leads: Callable[[Project], bool] | None = None  # whether a view is shown first, in place of the first

    @property
    def module(self) -> str:
        return f"homolog_gui.panels.{self.name.partition(':')[0]}"

    def load(self) -> Any:
        return resolve_name(f"homolog_gui.panels.{self.name}")

    def suits(self, workflow: Workflow, step: StepName) -> bool:
        return workflow in self.workflows and step in self.steps


VIEWS = (
    Part("pairs:PairsPanel", ("Images", "Pairs")),
    Part("label:LabelPanel", ("Label",), ("specimens", "video"), "Landmarks"),
    Part("label:LabelPanel", ("Label",), ("pairs",), "Points"),
    Part("align:AlignPanel", ("Label",), ("pairs",), "Align", leads=lambda project: not project.names),
    Part("curves:CurvesPanel", ("Label",), ("specimens",), CURVES_VIEW),
    Part("scale:ScalePanel", ("Label",), ("specimens",), "Scale"),
    Part("review:ReviewPanel", ("Review",)),
    Part("train:TrainPanel", ("Train",)),
    Part("video:PathsPanel", ("Inspect",), ("video",), "Paths"),
    Part("inspect:InspectPanel", ("Inspect",), title="Model"),
    Part("shapes:ShapesPanel", ("Inspect",), ("specimens",), "Shapes"),
    Part("export:ExportPanel", ("Export",)),
)
"""A step's side panel. Where several suit, their titles are a switch above it.

Its attribute `bottom`, if it has one, goes under the canvas, and `centre` takes the canvas's place.
It emits `layout_changed` when either changes.
"""

SECTIONS = (
    Part("video:VideoExports", ("Export",), ("video",)),
    Part("assist:AssistPanel", ("Label",)),
)
"""Added to the layout `sections` of one step's side panel, in this order."""

STRIPS = (
    Part("video:VideoStrip", ("Images", "Label", "Inspect", "Export"), ("video",)),
    Part("label:Filmstrip", ("Label",), ("specimens",)),
)
"""Directly under the canvas."""

SERVICES = (
    Part("assist:Assistant"),
    Part("curves:CurveLayer"),
    Part("curves:CurveSuggester"),
    Part("scale:ScaleBar"),
    Part("align:Finder", workflows=("pairs",)),
)
"""Without a place of their own: canvas layers and commands. They are built as a project opens."""
