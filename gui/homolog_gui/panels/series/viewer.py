"""The aligned stack: one image at a time in the reference's frame, alone or against the reference."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from homolog.reports.overlay import Style
from homolog_gui.overlay.annotation_drawing import AnnotationPainter
from homolog_gui.overlay.channels import ChannelChoiceBox
from homolog_gui.overlay.drawing import Composite, Resampled
from homolog_gui.overlay.view import FLICKER_MILLISECONDS
from homolog_gui.panels.series.keeper import SeriesKeeper
from homolog_gui.state.pictures import Pictures, TileLoader
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas import CanvasPicture, PairCanvas
from homolog_gui.widgets.canvas.layers import CanvasLayer
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.header import Segments

MODES = {
    "Alone": "The image by itself, in the reference's frame",
    "Blend": "The image over the reference, half transparent",
    "Checker": "The image and the reference in alternate squares",
    "Flicker": "The image and the reference in turn: whatever moves is not aligned",
}
PLAY_MILLISECONDS = 350


class _Drawn(CanvasLayer):
    def __init__(self, workspace: Workspace, keeper: SeriesKeeper, viewer: "StackViewer") -> None:
        self._document, self._keeper, self._viewer = workspace.document, keeper, viewer
        self._painter = AnnotationPainter()

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        series, fitted, shown = self._keeper.series, self._keeper.fitted, self._viewer.place
        routes = fitted.routes if fitted and shown in fitted.routes else {}
        for place, key in enumerate(series.order if series else ()):
            drawn = self._document.project.instances[key].annotations
            if drawn and fitted and place in routes:
                warps = fitted.warps(place, fitted.reference)
                self._painter.paint(painter, pane, drawn, warps, carried=place != shown)
            elif place == shown:
                self._painter.paint(painter, pane, drawn, (), carried=False)


class StackViewer(QWidget):
    stepped = Signal(int)  # to this place in the series

    def __init__(self, workspace: Workspace, keeper: SeriesKeeper) -> None:
        super().__init__()
        self._keeper, self.place, self._mode, self._is_flipped = keeper, 0, "Alone", False
        self._shown: tuple[object, ...] = ()
        self.canvas, self._pictures = PairCanvas(), Pictures(workspace.jobs, self)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.canvas.add_layer(_Drawn(workspace, keeper, self))
        TileLoader(workspace.jobs, self.canvas)
        self.play = parts.tool_button(
            "play", "Go through the aligned images, over and over", self._toggle_play
        )
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("The image of the series")
        self.modes = Segments(list(MODES))
        for button, tip in zip(self.modes.buttons, MODES.values(), strict=True):
            button.setToolTip(parts.tooltip(tip))
        self.channel = ChannelChoiceBox(workspace.jobs, "The channel that is shown", "All channels")
        self.channel.setMinimumContentsLength(11)
        fit = parts.tool_button("fit-to-screen-outline", "Show the whole image", self.canvas.fit)
        strip = parts.row(self.play, self.slider, self.modes, self.channel, fit, margin=8, spacing=10)
        strip.setStretch(1, 1)
        self.setLayout(parts.column(self.canvas, strip, spacing=0))
        self._playing, self._flicker = QTimer(self, interval=PLAY_MILLISECONDS), QTimer(self)
        self._playing.timeout.connect(self._advance)
        self._flicker.timeout.connect(self._flip)
        self.slider.valueChanged.connect(self.stepped)
        self.modes.chosen.connect(self._on_mode_chosen)
        self.channel.activated.connect(self._on_channel_chosen)
        workspace.document.opened.connect(self._on_opened)
        for signal in (keeper.changed, self._pictures.loaded, self.channel.listed):
            signal.connect(self._refresh)

    def show_place(self, place: int) -> None:
        self.place, self._is_flipped = place, False
        self._refresh()

    def show_channel(self, name: str | None) -> None:
        self._pictures.set_channel(name)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._flicker.stop()
        if self._playing.isActive():
            self._toggle_play()

    def _on_opened(self) -> None:
        self._pictures.set_channel(None)
        self._pictures.clear()
        self.canvas.reset()
        self._shown = ()

    def _on_mode_chosen(self, index: int) -> None:
        self._mode, self._is_flipped = list(MODES)[index], False
        self._refresh()

    def _on_channel_chosen(self) -> None:
        self.show_channel(self.channel.value() or None)

    def _toggle_play(self) -> None:
        self._playing.stop() if self._playing.isActive() else self._playing.start()
        self.play.setIcon(theme.icon("pause" if self._playing.isActive() else "play"))

    def _advance(self) -> None:
        fitted = self._keeper.fitted
        if fitted and self._pictures.get(fitted.images[self.place]) is not None:
            places = sorted(fitted.routes)
            self.stepped.emit(next((place for place in places if place > self.place), places[0]))

    def _flip(self) -> None:
        self._is_flipped = not self._is_flipped
        self._refresh()

    def _refresh(self) -> None:
        series, fitted = self._keeper.series, self._keeper.fitted
        if not self.isVisible() or series is None:
            return
        count = len(series.order)
        self.place = min(self.place, count - 1)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(count - 1)
            self.slider.setValue(self.place)
        image, reference = series.order[self.place].image, series.reference.image
        self.channel.follow([reference, image], self._pictures.channel)
        self.channel.setVisible(self.channel.has_choice)
        parts.disable_because(
            self.play, None if fitted and len(fitted.routes) > 1 else "Press Align all first."
        )
        if any(self._pictures.get(each) is None for each in (image, reference)) or self._shown[:1] != (
            image,
        ):
            self._pictures.want(
                [image, reference], [series.order[(self.place + by) % count].image for by in (1, -1)]
            )
        self._show(image, reference, f"{self.place + 1} of {count} · {series.order[self.place].title}")

    def _show(self, image: str, reference: str, title: str) -> None:
        canvas, fitted = self.canvas, self._keeper.fitted
        route = fitted.routes.get(self.place) if fitted and image != reference else None
        own, fixed = self._pictures.get(image), self._pictures.get(reference)
        is_flickering = route is not None and self._mode == "Flicker"
        if is_flickering != self._flicker.isActive():
            self._flicker.start(FLICKER_MILLISECONDS) if is_flickering else self._flicker.stop()
        canvas.update()
        if self._shown == (shown := (image, title, own, fixed, route, self._mode, self._is_flipped)):
            return
        self._shown = shown
        if not canvas.sides:
            canvas.set_sides([title])
        if own is None or (route and fixed is None):
            if canvas.panes[0].picture is None:  # otherwise the last stays, so that stepping does not blink
                canvas.set_picture(0, None, "Loading…")
            return
        picture = own if isinstance(own, CanvasPicture) else None
        if picture and route and isinstance(fixed, CanvasPicture):
            if is_flickering and self._is_flipped:
                picture, title = fixed, "The reference"
            elif self._mode in ("Blend", "Checker"):
                style: Style = "blend" if self._mode == "Blend" else "checkerboard"
                picture, title = (
                    Composite(picture, fixed, route.lookup, style, 0.5),
                    f"{title}, over the reference",
                )
            else:
                picture, title = Resampled(picture, fixed, route.lookup), f"{title}, aligned"
        else:
            title += ", the reference" if image == reference else ", not aligned"
        canvas.panes[0].title = title
        canvas.set_picture(0, picture, "" if picture else str(own))
