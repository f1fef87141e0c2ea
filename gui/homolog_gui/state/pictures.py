"""Loads images in the background: pictures for the canvas, ahead of need, and thumbnails for the lists."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import partial

from cachetools import LRUCache
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.images.channels import Channels, open_channel
from homolog.images.loading import load_thumbnail
from homolog.images.source import ImageSource
from homolog_gui.state.jobs import Job, Jobs
from homolog_gui.widgets.canvas import PairCanvas, tiles
from homolog_gui.widgets.canvas.picture import CanvasPicture, to_qimage

PICTURE_BYTES = 300 * 2**20
SPARE_PICTURES = 16
PARALLEL_LOADS = 2
TILES_AT_ONCE = 8
THUMBNAIL_SIDE = 96
THUMBNAILS_KEPT = 500
THUMBNAILS_QUEUED = 40  # a fast scroll asks for thousands, of which only the last are still on screen


def _source(path: str, channel: str | None) -> ImageSource:
    is_there = channel is not None and channel in Channels(path).names
    return open_channel(path, channel if is_there else None)


def _load_picture(path: str, channel: str | None) -> CanvasPicture | ImageError:
    try:
        return CanvasPicture(_source(path, channel))
    except ImageError as error:
        return ImageError(str(error))  # without the traceback, which holds the file's bytes


def _load_thumbnails(paths: Sequence[str]) -> Iterator[tuple[str, Pixels | None]]:
    for path in paths:
        try:
            yield path, load_thumbnail(path, THUMBNAIL_SIDE)
        except ImageError:
            yield path, None


class Pictures(QObject):
    loaded = Signal(str)

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._kept: OrderedDict[str, CanvasPicture] = OrderedDict()
        self._errors: dict[str, ImageError] = {}
        self._loading: set[str] = set()
        self._needed: Sequence[str] = ()
        self._likely: list[str] = []
        self.channel: str | None = None  # an image that lacks it is shown whole

    def get(self, path: str) -> CanvasPicture | ImageError | None:
        return self._kept.get(path) or self._errors.get(path)

    def want(self, needed: Sequence[str], likely: Sequence[str]) -> None:
        """Load `needed` now, and then as many of `likely` as there is room for."""
        self._needed, self._likely = needed, list(likely)
        self._errors.clear()  # the file may have been mended
        for path in (*reversed(likely), *needed):
            if path in self._kept:
                self._kept.move_to_end(path)
        self._evict()
        self._load_next()

    def clear(self) -> None:
        self._kept.clear()

    def set_channel(self, name: str | None) -> None:
        if name != self.channel:
            self.channel = name
            self.clear()
            self._load_next()

    def _load_next(self) -> None:
        missing = [path for path in self._needed if self.get(path) is None]
        if not missing and not self._loading:
            largest = max((self._kept[path].nbytes for path in self._needed if path in self._kept), default=1)
            room = max(PICTURE_BYTES // largest - len(self._needed), 0)
            self._likely = [path for path in self._likely[:room] if self.get(path) is None]
            missing, self._likely = self._likely[:1], self._likely[1:]
        for path in missing:
            if path not in self._loading and len(self._loading) < PARALLEL_LOADS:
                self._loading.add(path)
                self._jobs.call(
                    "",
                    partial(_load_picture, path, self.channel),
                    on_finished=partial(self._keep, path, self.channel),
                    lasting=True,
                )

    def _keep(self, path: str, channel: str | None, result: CanvasPicture | ImageError) -> None:
        self._loading.discard(path)
        if channel != self.channel:
            self._load_next()
            return
        if isinstance(result, ImageError):
            self._errors[path] = result
        else:
            self._kept[path] = result
            self._evict()
        self.loaded.emit(path)
        self._load_next()

    def _evict(self) -> None:
        spare = [path for path in self._kept if path not in self._needed]
        size = sum(picture.nbytes for picture in self._kept.values())
        while spare and (len(spare) > SPARE_PICTURES or size > PICTURE_BYTES):
            size -= self._kept.pop(spare.pop(0)).nbytes


class TileLoader(QObject):
    """Decodes the tiles that a canvas had to paint without. Its next painting says what is lacking then."""

    def __init__(self, jobs: Jobs, canvas: PairCanvas) -> None:
        super().__init__(canvas)
        self._jobs, self._canvas = jobs, canvas
        self._job: Job | None = None
        canvas.tiles_missed.connect(self._load, Qt.ConnectionType.QueuedConnection)

    def _load(self, missed: list[tiles.Tile]) -> None:
        if not (self._job and self._job.running):
            steps = tiles.decode(missed[:TILES_AT_ONCE])
            self._job = self._jobs.start("", steps, owner=self, on_finished=self._repaint)

    def _repaint(self, _: object) -> None:
        self._canvas.update()


class Thumbnails(QObject):
    loaded = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._kept: LRUCache[str, QImage] = LRUCache(THUMBNAILS_KEPT)
        self._queue: dict[str, None] = {}
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=20)
        self._timer.timeout.connect(self._load_queue)

    def get(self, path: str) -> QImage | None:
        """None until it has loaded, and a null image if it cannot be read."""
        if path in self._kept:
            return self._kept[path]
        self._queue.pop(path, None)
        self._queue[path] = None
        if not self._timer.isActive():
            self._timer.start()
        return None

    def clear(self) -> None:
        self._kept.clear()
        self._queue.clear()

    def _load_queue(self, _: object = None) -> None:
        if self._job and self._job.running:
            return
        paths = [path for path in self._queue if path not in self._kept][-THUMBNAILS_QUEUED:]
        self._queue.clear()
        if paths:
            steps = _load_thumbnails(paths)
            self._job = self._jobs.start(
                "", steps, on_items=self._keep, on_finished=self._load_queue, owner=self
            )

    def _keep(self, items: list[tuple[str, Pixels | None]]) -> None:
        for path, pixels in items:
            self._kept[path] = QImage() if pixels is None else to_qimage(pixels)
        self.loaded.emit()
