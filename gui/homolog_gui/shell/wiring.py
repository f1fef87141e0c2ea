"""Where each part of the assembly goes in the window."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, get_args

from PySide6.QtWidgets import QWidget

from homolog.project import Project, Workflow
from homolog.project.recordings import videos_of
from homolog_gui.shell.assembly import Assembly
from homolog_gui.state.workflow import StepName, Tab
from homolog_gui.widgets.step_panel import StepPanel

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Slot(Generic[T_co]):
    part: Callable[[Assembly], T_co]
    steps: tuple[StepName, ...] = get_args(StepName)
    workflows: tuple[Workflow, ...] = get_args(Workflow)

    def suits(self, workflow: Workflow, step: StepName) -> bool:
        return workflow in self.workflows and step in self.steps


@dataclass(frozen=True)
class PanelSlot(Slot[StepPanel]):
    tab: Tab | None = None
    leads: Callable[[Project], bool] | None = None  # whether it is shown first, in place of the first


PANELS = (
    PanelSlot(lambda built: built.pairs_panel, ("Images", "Pairs"), tab="Images"),
    PanelSlot(lambda built: built.specimens_panel, ("Images",), ("specimens",), "Table"),
    PanelSlot(
        lambda built: built.recordings_panel,
        ("Images",),
        ("video",),
        "Recordings",
        leads=lambda project: len(videos_of(project)) > 1,
    ),
    PanelSlot(
        lambda built: built.series_panel,
        ("Pairs",),
        ("pairs",),
        "Series",
        leads=lambda project: project.series is not None,
    ),
    PanelSlot(lambda built: built.label_panel, ("Label",), ("specimens", "video"), "Landmarks"),
    PanelSlot(
        lambda built: built.label_panel,
        ("Label",),
        ("pairs",),
        "Points",
        leads=lambda project: any(map(project.is_left_to_model, project.pairs)),
    ),
    PanelSlot(
        lambda built: built.align_panel,
        ("Label",),
        ("pairs",),
        "Align",
        leads=lambda project: not project.names,
    ),
    PanelSlot(lambda built: built.curves_panel, ("Label",), ("specimens",), "Curves"),
    PanelSlot(lambda built: built.scale_panel, ("Label",), ("specimens", "video"), "Scale"),
    PanelSlot(lambda built: built.protocol_panel, ("Label",), ("specimens",), "Protocol"),
    PanelSlot(lambda built: built.review_panel, ("Review",)),
    PanelSlot(lambda built: built.train_panel, ("Train",)),
    PanelSlot(lambda built: built.paths_panel, ("Inspect",), ("video",), "Paths"),
    PanelSlot(lambda built: built.inspect_panel, ("Inspect",), tab="Model"),
    PanelSlot(lambda built: built.shapes_panel, ("Inspect",), ("specimens",), "Shapes"),
    PanelSlot(lambda built: built.agreement_panel, ("Inspect",), ("specimens",), "Agreement"),
    PanelSlot(lambda built: built.export_panel, ("Export",)),
)
"""A step's side panel. Where several suit, their tabs are a switch above it."""

SECTIONS: tuple[Slot[QWidget], ...] = (
    Slot(lambda built: built.video_exports, ("Export",), ("video",)),
    Slot(lambda built: built.methods_section, ("Export",), ("specimens",)),
    Slot(lambda built: built.series_exports, ("Export",), ("pairs",)),
    Slot(lambda built: built.assist_panel, ("Label",)),
)
"""Added to the layout `sections` of one step's side panel, in this order."""

STRIPS: tuple[Slot[QWidget], ...] = (
    Slot(lambda built: built.video_strip, ("Images", "Label", "Inspect", "Export"), ("video",)),
    Slot(lambda built: built.filmstrip, ("Label",), ("specimens",)),
)
"""Directly under the canvas."""

SERVICES: tuple[Slot[object], ...] = (
    Slot(lambda built: built.assistant),
    Slot(lambda built: built.blind_placing),
    Slot(lambda built: built.blind_check),
    Slot(lambda built: built.curve_layer),
    Slot(lambda built: built.curve_suggester),
    Slot(lambda built: built.scale_bar),
    Slot(lambda built: built.tracking_notices, workflows=("video",)),
    Slot(lambda built: built.finder, workflows=("pairs",)),
)
"""Without a place of their own: canvas layers and commands. They are built as a project opens."""
