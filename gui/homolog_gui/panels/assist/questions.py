"""Questions about the images on screen, answered one at a time in the background."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from homolog.errors import HomologError
from homolog.project import Instance, InstanceKey
from homolog.project.tolerance import tolerance_px
from homolog.tasks.suggesting.objects import region_around
from homolog.tasks.suggesting.proposer import KeypointQuestion, Proposer
from homolog.tasks.transfer import Learned
from homolog_gui.panels.assist.freshness import Freshness
from homolog_gui.state.jobs import Lane
from homolog_gui.state.workflow import has_shared_images
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas.scene import Region

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer

Work = Callable[[Proposer], Iterator[Any]]


class QuestionQueue(QObject):
    """A newer question replaces a waiting one of its purpose, but lets the running one finish.

    So a flurry of clicks cannot keep restarting the slow first look at the images.
    """

    said = Signal(str)  # a line for the panel

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._trainer = workspace.trainer
        self.regions: Mapping[InstanceKey, Region] = {}
        self.past_regions: dict[InstanceKey, Region | None] = {}  # that suggestions were confined to
        self.several: bool | None = None  # whether images hold several objects, if the user has said
        self.freshness = Freshness(workspace, self)
        self._proposer = Proposer()
        self._waiting: dict[object, tuple[str, Work, Callable[[Any], object]]] = {}
        self._document.opened.connect(self._forget_several)
        self._document.opened.connect(self.past_regions.clear)
        self._document.view_changed.connect(self._clear)

    @property
    def placer(self) -> "Placer | None":
        return self._trainer.placer

    @property
    def run_id(self) -> str:
        return self._trainer.current.run_id

    @property
    def seeks_several(self) -> bool:
        if self.several is None:
            return self._document.workflow == "video" or has_shared_images(self._document.project)
        return self.several

    def instance(self, side: int) -> Instance:
        return self._document.project.instances[self._document.view[side]]

    def question(self, side: int, names: Sequence[str]) -> KeypointQuestion:
        target = self.instance(side)
        source = self.instance(1 - side) if len(self._document.view) == 2 else None
        # Tie points are better found from the other image than from what a model has seen of them.
        placer = self.placer if self._document.project.names else None
        return KeypointQuestion(
            target,
            names,
            placer,
            source,
            self.regions.get(target.key) or region_around(self._document.project, target),
            run=self.run_id,
            learned=model.learned() if source and (model := self._trainer.model) else Learned(),
            tolerance_px=tolerance_px(self._document.project, target.image),
        )

    def ask(self, purpose: object, title: str, work: Work, then: Callable[[Any], object]) -> None:
        self._waiting[purpose] = (title, work, then)
        self._start_next()

    def withdraw(self, purpose: object) -> None:
        """Drop a question that is still waiting."""
        self._waiting.pop(purpose, None)

    def _forget_several(self) -> None:
        self.several = None

    def _clear(self) -> None:
        self._waiting.clear()
        self._jobs.cancel(Lane.ASSISTING)
        self._proposer, self.regions = Proposer(), {}
        self.said.emit("")

    def _start_next(self) -> None:
        if self._waiting and not self._jobs.running(Lane.ASSISTING):
            title, work, then = self._waiting.pop(next(iter(self._waiting)))
            self._jobs.start(
                title,
                work(self._proposer),
                lane=Lane.ASSISTING,
                owner=self,
                on_finished=partial(self._on_answered, then),
                on_failed=self._on_failed,
            )

    def _on_answered(self, then: Callable[[Any], object], answer: object) -> None:
        then(answer)
        self._start_next()

    def _on_failed(self, error: Exception) -> None:
        self._waiting.clear()
        if isinstance(error, HomologError):
            self.said.emit("")
            self._document.notify(str(error))
        else:
            self._document.report(error)
