"""A canvas that is told nothing of a specimen's labels, its suggestions or the model."""

from collections.abc import Callable
from functools import partial

from homolog.project import Instance, InstanceKey, Project, Replicate
from homolog.tasks.suggesting.objects import region_around
from homolog_gui.state.pictures import Pictures, TileLoader
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasPicture, PairCanvas, Pane
from homolog_gui.widgets.canvas.picture import Tone
from homolog_gui.widgets.canvas.stage import GUIDE_PIXELS
from homolog_gui.widgets.naming import landmark_colours, marks_of
from homolog_gui.widgets.toolbar import MIRROR, QUARTER_TURN, TONE_STEP, ZOOM_STEP


class BlindView(PairCanvas):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._main = workspace.document, workspace.canvas
        self._pictures = Pictures(workspace.jobs, self)
        self._pictures.loaded.connect(self._show_pictures)
        TileLoader(workspace.jobs, self)
        self._key: InstanceKey | None = None
        self._example: Instance | None = None
        self._example_pane: Pane | None = None
        self.editable = True

    def view_keys(self) -> dict[tuple[str, ...], Callable[[], object]]:
        """As in the View menu, which is out of reach meanwhile."""
        return {
            ("F", "0"): self.fit,
            ("+", "="): partial(self.zoom, ZOOM_STEP),
            ("-",): partial(self.zoom, 1 / ZOOM_STEP),
            ("Shift+R",): partial(self.turn, QUARTER_TURN),
            ("Shift+M",): partial(self.turn, MIRROR),
            ("]",): partial(self._change_tone, 1, 0),
            ("[",): partial(self._change_tone, -1, 0),
            ("}",): partial(self._change_tone, 0, 1),
            ("{",): partial(self._change_tone, 0, -1),
        }

    def _change_tone(self, *steps: int) -> None:
        levels = (now + step * TONE_STEP / 100 for now, step in zip(self.tone, steps, strict=True))
        self.tone = Tone(*(min(max(level, -1), 1) for level in levels))
        self.update()

    def begin(self, keys: list[InstanceKey]) -> None:
        """The guide picture is of a specimen that is not among these."""
        images, instances = {key.image for key in keys}, self._document.project.instances.values()
        others = (each for each in instances if each.labels and each.image not in images)
        self._example = max(others, key=lambda each: len(each.labels), default=None)
        self._key = self._example_pane = None
        self._pictures.clear()
        self.reset()
        self.tone, self.loupe_shown = self._main.tone, self._main.loupe_shown
        self.guide_shown, self.captions_shown = self._main.guide_shown, self._main.captions_shown

    def show_specimen(self, key: InstanceKey, following: list[InstanceKey]) -> None:
        project, self._key = self._document.project, key
        self.set_sides([key.title])
        self.set_region(0, region_around(project, project.instances[key]))
        example = [self._example.image] if self._example and not self._example_pane else []
        self._pictures.want([key.image, *example], [each.image for each in following])
        self._show_pictures()

    def show_points(self, project: Project, placing: Replicate) -> None:
        assert self._key is not None
        self.panes[0].edges = project.skeleton
        self.set_marks(0, marks_of(Instance(self._key, placing.labels), landmark_colours(project)))

    def _show_pictures(self) -> None:
        if self._key is None:
            return
        found = self._pictures.get(self._key.image)
        if not isinstance(found, CanvasPicture):
            self.set_picture(0, None, "Loading…" if found is None else str(found))
        elif found is not self.panes[0].picture:
            self.set_picture(0, found)
        if (example := self._example) and not self._example_pane:
            picture = self._pictures.get(example.image)
            if isinstance(picture, CanvasPicture):
                self._example_pane = Pane()
                self._example_pane.set_picture(picture.coarse(GUIDE_PIXELS))
                colours = landmark_colours(self._document.project)
                self._example_pane.set_marks(marks_of(example, colours, suggestions=False))
        self.guide = self._example_pane
