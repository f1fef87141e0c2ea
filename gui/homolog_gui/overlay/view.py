"""Keeps the overlay on the canvas up to date."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.arrays import Floats, Pixels
from homolog.errors import InputError
from homolog.images.loading import load_image, write_image
from homolog.reports.links import PairLinks, labelled_links, predicted_links
from homolog.reports.overlay import Style, alignment, compose, resized, warp_steps
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace

MODES = {"pair": "Pair", "blend": "Blend", "checkerboard": "Checker", "flicker": "Flicker"}
ALIGNMENTS = {
    "labels warp": "Smooth warp, your links",
    "labels pose": "Rotation and scale, your links",
    "model warp": "Smooth warp, the model's links",
    "model pose": "Rotation and scale, the model's",
}
STEPS = ("Inspect", "Export")
LANE = "overlay"
LONGEST_SIDE = 2400  # on screen; files are written at full size
FLICKER_MILLISECONDS = 550


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that a background job needs to lay A over B."""

    links: PairLinks
    smooth: bool
    transform: Floats | None

    def layers(
        self, a: Pixels, b: Pixels, zoom: float = 1.0
    ) -> Generator[float, None, tuple[Pixels, Pixels]]:
        """A in B's frame, and B."""
        b_to_a = alignment(self.links, smooth=self.smooth, transform=self.transform)
        warped = yield from warp_steps(a, (b.shape[1], b.shape[0]), b_to_a, zoom)
        return warped, b if zoom == 1 else resized(b, zoom)

    def write(self, path: Path, style: Style, opacity: float) -> Generator[float, None, None]:
        warped, b = yield from self.layers(load_image(self.links.a.image), load_image(self.links.b.image))
        write_image(path, compose(warped, b, style, opacity))


class Overlay(QObject):
    changed = Signal()

    @classmethod
    def of(cls, workspace: Workspace) -> "Overlay":
        return workspace.shared(cls)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self.mode, self.opacity = "pair", 0.5
        self._document, self._jobs, self._canvas = workspace.document, workspace.jobs, workspace.canvas
        self._preferred = next(iter(ALIGNMENTS))
        self._layers: tuple[Pixels, Pixels] | None = None
        self._a_is_up = True
        self._flicker = QTimer(self, interval=FLICKER_MILLISECONDS)
        self._flicker.timeout.connect(self._flip)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.opened.connect(self._reset)
        for signal in (
            self._document.prediction_changed,
            self._document.step_changed,
            self._document.view_changed,
            self._canvas.images_changed,
        ):
            signal.connect(self._realign)

    def possible(self) -> list[str]:
        """The alignments that the pair on screen has the links for."""
        document, sources = self._document, []
        if document.pair and len(document.project.links(document.pair)) >= 2:
            sources.append("labels")
        if document.prediction and (document.prediction.matches.partner >= 0).sum() >= 2:
            sources.append("model")
        return [key for key in ALIGNMENTS if key.split()[0] in sources]

    @property
    def aligned_by(self) -> str | None:
        possible = self.possible()
        return self._preferred if self._preferred in possible else next(iter(possible), None)

    def obstacle(self) -> str | None:
        if self._document.pair is None:
            return "Show a pair first."
        return None if self.possible() else "Link at least two points of this pair first, in the Label step."

    def recipe(self) -> Recipe | None:
        if (key := self.aligned_by) is None:
            return None
        document, smooth = self._document, key.endswith("warp")
        if key.startswith("model") and (found := document.prediction):
            return Recipe(predicted_links(found.a, found.b, found.matches), smooth, found.matches.transform)
        return Recipe(
            labelled_links(*(document.project.instances[key] for key in document.view)), smooth, None
        )

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        if self._layers is None or mode == "pair":
            self._realign()
        else:
            self._paint()
            self.changed.emit()

    def align_by(self, key: str) -> None:
        self._preferred = key
        self._realign()

    def set_opacity(self, opacity: float) -> None:
        self.opacity = opacity
        self._paint()
        self.changed.emit()

    def _reset(self) -> None:
        self.set_mode("pair")

    def _on_project_changed(self, change: Change) -> None:
        if any(change.touches(key) for key in self._document.view):
            self._realign()

    def _realign(self) -> None:
        self._jobs.cancel(LANE)
        self._flicker.stop()
        self._layers = None
        a, b = self._canvas.pixels(0), self._canvas.pixels(1)
        is_wanted = self.mode != "pair" and self._document.step in STEPS
        if is_wanted and a is not None and b is not None and (recipe := self.recipe()):
            steps = recipe.layers(a, b, min(1.0, LONGEST_SIDE / max(b.shape)))
            self._jobs.start(
                "Aligning",
                steps,
                lane=LANE,
                owner=self,
                on_finished=self._on_aligned,
                on_failed=self._on_failed,
            )
        elif self._canvas.overlay is not None:
            self._canvas.set_overlay(None)
        self.changed.emit()

    def _on_aligned(self, layers: tuple[Pixels, Pixels]) -> None:
        self._layers = layers
        self._paint()

    def _on_failed(self, error: Exception) -> None:
        self._reset()
        if isinstance(error, InputError):
            self._document.notify(str(error))
        else:
            self._document.report(error)

    def _flip(self) -> None:
        self._a_is_up = not self._a_is_up
        self._paint()

    def _paint(self) -> None:
        self._flicker.stop()
        if self._layers is None:
            return
        a, b = (key.title for key in self._document.view)
        style: Style = "checkerboard" if self.mode == "checkerboard" else "blend"
        title, opacity = f"{a} over {b}", self.opacity
        if self.mode == "flicker":
            title, opacity = (f"{a}, aligned", 1.0) if self._a_is_up else (b, 0.0)
            self._flicker.start()
        self._canvas.set_overlay(compose(*self._layers, style, opacity), title)
