"""Builds the window's parts, and hands each the others that it needs. No panel sees this class."""

from functools import cached_property
from typing import TYPE_CHECKING

from homolog_gui.panels.label import Labeller
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.notices import Banners

if TYPE_CHECKING:
    from homolog_gui.overlay import Overlay
    from homolog_gui.panels.agreement import BlindCheck, BlindPlacing, MethodsSection
    from homolog_gui.panels.agreement.panel import AgreementPanel
    from homolog_gui.panels.align import AlignPanel, Finder
    from homolog_gui.panels.assist import Assistant, AssistPanel
    from homolog_gui.panels.curves import CurveLayer, CurvesPanel, CurveSuggester
    from homolog_gui.panels.export import ExportPanel
    from homolog_gui.panels.inspect import InspectPanel
    from homolog_gui.panels.label import Filmstrip, LabelPanel
    from homolog_gui.panels.pairs import PairsPanel
    from homolog_gui.panels.protocol import ProtocolPanel
    from homolog_gui.panels.review import ReviewPanel
    from homolog_gui.panels.scale import ScaleBar, ScalePanel
    from homolog_gui.panels.series import SeriesExports, SeriesKeeper, SeriesPanel
    from homolog_gui.panels.shapes import ShapesPanel
    from homolog_gui.panels.specimens import SpecimensPanel
    from homolog_gui.panels.train import TrainPanel
    from homolog_gui.panels.video import (
        Catalogue,
        FrameCursor,
        PathsPanel,
        Picker,
        Player,
        RecordingsPanel,
        Tracking,
        TrackingNotices,
        VideoExports,
        VideoStrip,
    )
    from homolog_gui.state.shown_placement import ShownPlacement


class Assembly:
    """Each part is imported and built once, when it is first needed, so that launch does not pay for it."""

    def __init__(self, workspace: Workspace, banners: Banners) -> None:
        self._workspace, self._banners = workspace, banners
        self.labeller = Labeller(workspace)

    # Without a place of their own

    @cached_property
    def overlay(self) -> "Overlay":
        from homolog_gui.overlay import Overlay

        return Overlay(self._workspace)

    @cached_property
    def placement(self) -> "ShownPlacement":
        from homolog_gui.state.shown_placement import ShownPlacement

        return ShownPlacement(self._workspace)

    @cached_property
    def assistant(self) -> "Assistant":
        from homolog_gui.panels.assist import Assistant

        return Assistant(self._workspace)

    @cached_property
    def blind_placing(self) -> "BlindPlacing":
        from homolog_gui.panels.agreement import BlindPlacing

        return BlindPlacing(self._workspace)

    @cached_property
    def blind_check(self) -> "BlindCheck":
        from homolog_gui.panels.agreement import BlindCheck

        return BlindCheck(self._workspace, self.blind_placing)

    @cached_property
    def finder(self) -> "Finder":
        from homolog_gui.panels.align import Finder

        return Finder(self._workspace, self.overlay)

    @cached_property
    def series_keeper(self) -> "SeriesKeeper":
        from homolog_gui.panels.series import SeriesKeeper

        return SeriesKeeper(self._workspace, self.overlay)

    @cached_property
    def curve_layer(self) -> "CurveLayer":
        from homolog_gui.panels.curves import CurveLayer

        return CurveLayer(self._workspace)

    @cached_property
    def curve_suggester(self) -> "CurveSuggester":
        from homolog_gui.panels.curves import CurveSuggester

        return CurveSuggester(self._workspace)

    @cached_property
    def scale_bar(self) -> "ScaleBar":
        from homolog_gui.panels.scale import ScaleBar

        return ScaleBar(self._workspace)

    @cached_property
    def frame_cursor(self) -> "FrameCursor":
        from homolog_gui.panels.video import FrameCursor

        return FrameCursor(self._workspace)

    @cached_property
    def player(self) -> "Player":
        from homolog_gui.panels.video import Player

        return Player(self._workspace, self.frame_cursor)

    @cached_property
    def catalogue(self) -> "Catalogue":
        from homolog_gui.panels.video import Catalogue

        return Catalogue(self._workspace)

    @cached_property
    def picker(self) -> "Picker":
        from homolog_gui.panels.video import Picker

        return Picker(self._workspace, self.frame_cursor, self.catalogue)

    @cached_property
    def tracking(self) -> "Tracking":
        from homolog_gui.panels.video import Tracking

        return Tracking(self._workspace, self.frame_cursor, self.catalogue)

    @cached_property
    def tracking_notices(self) -> "TrackingNotices":
        from homolog_gui.panels.video import TrackingNotices

        return TrackingNotices(self._workspace, self._banners, self.frame_cursor, self.tracking)

    # Side panels

    @cached_property
    def recordings_panel(self) -> "RecordingsPanel":
        from homolog_gui.panels.video import RecordingsPanel

        return RecordingsPanel(self._workspace, self.frame_cursor, self.catalogue, self.tracking, self.picker)

    @cached_property
    def pairs_panel(self) -> "PairsPanel":
        from homolog_gui.panels.pairs import PairsPanel

        return PairsPanel(self._workspace)

    @cached_property
    def series_panel(self) -> "SeriesPanel":
        from homolog_gui.panels.series import SeriesPanel

        return SeriesPanel(self._workspace, self.series_keeper)

    @cached_property
    def label_panel(self) -> "LabelPanel":
        from homolog_gui.panels.label import LabelPanel

        return LabelPanel(self._workspace, self.labeller)

    @cached_property
    def align_panel(self) -> "AlignPanel":
        from homolog_gui.panels.align import AlignPanel

        return AlignPanel(self._workspace, self.finder, self.overlay)

    @cached_property
    def curves_panel(self) -> "CurvesPanel":
        from homolog_gui.panels.curves import CurvesPanel

        return CurvesPanel(self._workspace, self.curve_layer, self.curve_suggester)

    @cached_property
    def scale_panel(self) -> "ScalePanel":
        from homolog_gui.panels.scale import ScalePanel

        return ScalePanel(self._workspace)

    @cached_property
    def specimens_panel(self) -> "SpecimensPanel":
        from homolog_gui.panels.specimens import SpecimensPanel

        return SpecimensPanel(self._workspace)

    @cached_property
    def protocol_panel(self) -> "ProtocolPanel":
        from homolog_gui.panels.protocol import ProtocolPanel

        return ProtocolPanel(self._workspace)

    @cached_property
    def review_panel(self) -> "ReviewPanel":
        from homolog_gui.panels.review import ReviewPanel

        return ReviewPanel(self._workspace)

    @cached_property
    def train_panel(self) -> "TrainPanel":
        from homolog_gui.panels.train import TrainPanel

        return TrainPanel(self._workspace, self.placement)

    @cached_property
    def paths_panel(self) -> "PathsPanel":
        from homolog_gui.panels.video import PathsPanel

        return PathsPanel(self._workspace, self.frame_cursor, self.player)

    @cached_property
    def inspect_panel(self) -> "InspectPanel":
        from homolog_gui.panels.inspect import InspectPanel

        return InspectPanel(self._workspace, self.placement, self.overlay)

    @cached_property
    def shapes_panel(self) -> "ShapesPanel":
        from homolog_gui.panels.shapes import ShapesPanel

        return ShapesPanel(self._workspace)

    @cached_property
    def agreement_panel(self) -> "AgreementPanel":
        from homolog_gui.panels.agreement.panel import AgreementPanel

        return AgreementPanel(self._workspace, self.blind_placing, self.blind_check)

    @cached_property
    def export_panel(self) -> "ExportPanel":
        from homolog_gui.panels.export import ExportPanel

        return ExportPanel(self._workspace, self.overlay)

    # Sections and strips

    @cached_property
    def assist_panel(self) -> "AssistPanel":
        from homolog_gui.panels.assist import AssistPanel

        return AssistPanel(self._workspace, self.assistant)

    @cached_property
    def methods_section(self) -> "MethodsSection":
        from homolog_gui.panels.agreement import MethodsSection

        return MethodsSection(self._workspace)

    @cached_property
    def video_exports(self) -> "VideoExports":
        from homolog_gui.panels.video import VideoExports

        return VideoExports(self._workspace, self.frame_cursor, self.catalogue)

    @cached_property
    def series_exports(self) -> "SeriesExports":
        from homolog_gui.panels.series import SeriesExports

        return SeriesExports(self._workspace, self.series_keeper, heading=True)

    @cached_property
    def video_strip(self) -> "VideoStrip":
        from homolog_gui.panels.video import VideoStrip

        return VideoStrip(self._workspace, self.frame_cursor, self.player, self.tracking, self.picker)

    @cached_property
    def filmstrip(self) -> "Filmstrip":
        from homolog_gui.panels.label import Filmstrip

        return Filmstrip(self._workspace)
