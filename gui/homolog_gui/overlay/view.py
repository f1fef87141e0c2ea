"""Keeps the warp of the pair on screen, and its overlay, up to date."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.geometry.warp_matrix import Kind
from homolog.project import Instance, Keypoint, edits
from homolog.project.tie_owners import as_paired
from homolog.reports.overlay import Overlaid, Style
from homolog_gui.overlay.annotations import AnnotationLayer
from homolog_gui.overlay.drawing import Composite, OverlayLayer
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace

MODES = {"pair": "Pair", "blend": "Blend", "checkerboard": "Checker", "flicker": "Flicker"}
SOURCES = {"labels": "Your links", "model": "The model's links"}
WHOLE_CANVAS_STEPS = ("Inspect", "Export")
FLICKER_MILLISECONDS = 550
STRAY_FACTOR = 5  # times the median residual


class Overlay(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self.mode, self.opacity, self.fixed_side = "pair", 0.5, 1
        self.kind: Kind = "smooth"
        self.canvas, self._document = workspace.canvas, workspace.document
        self._preferred, self._moving_is_up = "labels", True
        self._held: object = None  # the point that is being dragged, as the warp last saw it
        self._fitted: Overlaid | str | None = None  # or why there is none
        self._lengths: dict[str, float] | None = None
        self._too_far = 0.0
        self._folds: tuple[Floats, float] | None = None
        self._picture: Composite | None = None
        self._flicker = QTimer(self, interval=FLICKER_MILLISECONDS)
        self._flicker.timeout.connect(self._flip)
        self.canvas.add_layer(OverlayLayer(self))
        self.canvas.add_layer(AnnotationLayer(workspace, self))
        self._document.project_changed.connect(self._on_project_changed)
        self._document.opened.connect(self._reset)
        self._document.view_changed.connect(self._follow_pair)
        for signal in (
            self._document.prediction_changed,
            self._document.step_changed,
            self.canvas.images_changed,
            self.canvas.drag_abandoned,
        ):
            signal.connect(self._realign)
        self._follow_pair()

    # The warp. It is fitted when first asked for, so that it costs nothing while nobody looks.

    def sources(self) -> list[str]:
        """Whose links the pair on screen has enough of."""
        document, found = self._document, []
        if len(document.view) == 2:
            a, b = ({*each.labels, *each.suggestions} for each in self._instances())
            found += ["labels"] * (len(a & b) >= 2)
            if document.prediction and document.step != "Label":
                found += ["model"] * int((document.prediction.matches.partner >= 0).sum() >= 2)
        return found

    @property
    def source(self) -> str:
        sources = self.sources()
        return self._preferred if self._preferred in sources else next(iter(sources), "labels")

    @property
    def pair(self) -> Overlaid | None:
        if self._fitted is None:
            self._fitted = self._fit()
        return self._fitted if isinstance(self._fitted, Overlaid) else None

    def obstacle(self) -> str | None:
        return None if self.pair else str(self._fitted)

    def residuals(self) -> dict[str, float]:
        """By the link's name in the moving image, in the fixed image's pixels."""
        if self._lengths is None:
            pair, self._lengths = self.pair, {}
            if pair and pair.residuals is not None:
                lengths = np.hypot(*pair.residuals.T)
                self._lengths = dict(zip(pair.names, lengths.tolist(), strict=True))
                self._too_far = max(STRAY_FACTOR * float(np.median(lengths)), 0.002 * pair.lookup.size, 1.5)
        return self._lengths

    def is_stray(self, name: str) -> bool:
        return self.residuals().get(name, 0) > self._too_far

    def folds(self) -> tuple[Floats, float]:
        """Where in the fixed image the warp folds, and the spacing of those places."""
        if self._folds is None:
            pair, moving, fixed = (
                self.pair,
                self.canvas.panes[1 - self.fixed_side],
                self.canvas.panes[self.fixed_side],
            )
            is_ready = moving.picture and fixed.picture
            self._folds = (
                pair.folds(moving.size, fixed.size) if pair and is_ready else (np.empty((0, 2)), 1.0)
            )
        return self._folds

    def follow_drag(self) -> None:
        """Refit to the point that is being dragged, before it is dropped."""
        press = self.canvas.pointer.press
        held = (press.side, press.mark.name, press.held) if press and press.mark and press.held else None
        if held != self._held:
            self._forget()
            self._held = held

    def _instances(self) -> list[Instance]:
        return as_paired(self._document.project, self._document.view)

    def _fit(self) -> Overlaid | str:
        if len(self._document.view) != 2:
            return "Show a pair first."
        sides, partners = self._instances(), None
        if self.source == "model" and self._document.prediction:
            found = self._document.prediction.found
            ends = [(a, b) for a, b, *_ in found.links if b is not None]
            sides, partners = [found.a, found.b], dict(ends if self.fixed_side else [(b, a) for a, b in ends])
        elif (press := self.canvas.pointer.press) and press.mark and press.held:
            labels = {**sides[press.side].labels, press.mark.name: Keypoint(*press.held)}
            sides[press.side] = replace(sides[press.side], labels=labels)
        try:
            return Overlaid.through(sides[1 - self.fixed_side], sides[self.fixed_side], self.kind, partners)
        except InputError as error:
            return str(error)

    def _carry(self, side: int, points: Floats) -> Floats:
        """From one pane's image to the other's, for linked panning."""
        if (pair := self.pair) is None:
            return np.full_like(points, np.nan)
        return pair.lookup(points) if side == self.fixed_side else pair.forward(points)

    # The user's choices

    def set_mode(self, mode: str) -> None:
        self.mode, self._moving_is_up = mode, True
        self._repaint()

    def set_opacity(self, opacity: float) -> None:
        self.opacity = opacity
        self._repaint()

    def set_kind(self, kind: Kind) -> None:
        self.kind = kind
        self._realign()

    def set_source(self, source: str) -> None:
        self._preferred = source
        self._realign()

    def swap(self) -> None:
        """A pair keeps its choice in the project, so that it is saved and can be undone."""
        document, self.fixed_side = self._document, 1 - self.fixed_side
        if (index := document.pair_index) is not None:
            swapped = edits.set_moving(document.project, index, "a" if self.fixed_side else "b")
            document.apply("Swap the moving and the fixed image", swapped)
        self._realign()

    # The picture

    @property
    def style(self) -> Style:
        return "checkerboard" if self.mode == "checkerboard" else "blend"

    @property
    def is_inline(self) -> bool:
        return self.mode != "pair" and self._document.step == "Label"

    def picture(self) -> Composite | None:
        moving, fixed = (self.canvas.panes[side].picture for side in (1 - self.fixed_side, self.fixed_side))
        if self._picture is None and moving and fixed and (pair := self.pair):
            opacity = float(self._moving_is_up) if self.mode == "flicker" else self.opacity
            self._picture = Composite(moving, fixed, pair.lookup, self.style, opacity)
        return self._picture

    def _reset(self) -> None:
        self.mode, self.fixed_side = "pair", 1
        self._realign()

    def _follow_pair(self) -> None:
        pair = self._document.pair
        self.fixed_side = int(pair is None or pair.moving == "a")
        self._realign()

    def _on_project_changed(self, change: Change) -> None:
        if "pairs" in change.parts and self._document.pair_index is not None:
            self._follow_pair()
        elif any(change.touches(key) for key in self._document.view):
            self._realign()

    def _forget(self) -> None:
        self._fitted = self._lengths = self._folds = self._picture = None

    def _realign(self) -> None:
        self._forget()
        self.canvas.view_link = self._carry if self.sources() else None
        self._repaint()

    def _flip(self) -> None:
        self._moving_is_up = not self._moving_is_up
        self._show()

    def _repaint(self) -> None:
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        self._picture = None
        is_whole = self.mode != "pair" and self._document.step in WHOLE_CANVAS_STEPS
        picture = self.picture() if is_whole or self.is_inline else None
        if picture and self.mode == "flicker":
            self._flicker.start()
        else:
            self._flicker.stop()
        if picture and is_whole and (pair := self.pair):
            title = f"{pair.moving.title} over {pair.fixed.title}"
            if self.mode == "flicker":
                title = f"{pair.moving.title}, aligned" if self._moving_is_up else pair.fixed.title
            self.canvas.set_overlay(picture, title)
        elif self.canvas.overlay is not None:
            self.canvas.set_overlay(None)
        self.canvas.lines_shown = not (picture and self.is_inline)
        self.canvas.update()
