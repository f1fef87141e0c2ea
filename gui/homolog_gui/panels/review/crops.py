"""Cuts the sheet's crops in the background, and keeps a bounded number of them."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, cast

import cv2
import numpy as np
from cachetools import LRUCache
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from homolog.arrays import Floats, Pixels
from homolog.errors import ImageError
from homolog.images.cache import MemoryCache
from homolog.images.pyramid import Pyramid
from homolog.images.source import image_stamp, open_image
from homolog.tasks.review.framing import TileFrame
from homolog.tasks.review.oddness import sketch_of
from homolog_gui.state.jobs import Job, Jobs
from homolog_gui.widgets.canvas.picture import Tone, to_qimage

SHOWN_BYTES = PACKED_BYTES = 48 * 2**20
IMAGE_BYTES = 96 * 2**20
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
SPREAD, MOST_GAIN = 170, 3.5  # of a close crop's grey levels
AHEAD_SHARE = 0.4  # of the time that an image took to open, the most that is spent on later crops
LANE = "crops"


class Crop(NamedTuple):
    frame: TileFrame
    size: tuple[int, int]  # on screen
    ratio: float  # device pixels to each of the screen's
    tone: Tone
    close: bool  # of one landmark


class Cut(NamedTuple):
    image: QImage  # null if the file cannot be read
    sketch: Floats | None = None


class Order(NamedTuple):
    crop: Crop
    later: Sequence[TileFrame] = ()  # of the next landmarks, cut while the image is open


def cut(image: Pyramid, crop: Crop) -> Pixels:
    width, height = (round(side * crop.ratio) for side in crop.size)
    from_pixels = (
        np.array([[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, crop.ratio]]) / crop.ratio
    )
    step = abs(crop.frame.step) / crop.ratio
    level = min(max(math.floor(math.log2(step)), 0), int(math.log2(image.size)))
    interpolation = cv2.INTER_CUBIC if step < 1 else cv2.INTER_LINEAR
    matrix = crop.frame.matrix() @ from_pixels
    pixels = image.warp(matrix, (width, height), level, interpolation=interpolation)
    pixels = _stretched(pixels) if crop.close else pixels
    _blank_outside(pixels, matrix, image)
    return cast(Pixels, cv2.LUT(pixels, crop.tone.table()) if any(crop.tone) else pixels)


def _blank_outside(pixels: Pixels, matrix: Floats, image: Pyramid) -> None:
    """Beyond the image's edge goes one flat colour, like the edge's, so that it does not draw the eye."""
    inverse, inside = cv2.invertAffineTransform(matrix), np.zeros(pixels.shape[:2], np.uint8)
    corners = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * image.extent - 0.5) @ inverse[:, :2].T + inverse[
        :, 2
    ]
    cv2.fillConvexPoly(inside, np.rint(corners).astype(np.int32), 1)
    if not inside.all():
        pixels[inside == 0] = cv2.mean(pixels, 1 - inside)[:3]


def _stretched(pixels: Pixels) -> Pixels:
    """With more contrast, so that faint structure shows and unlike exposures can be compared."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[::2, ::2].ravel()
    low, high = np.partition(grey, ends := [len(grey) // 100, -1 - len(grey) // 100])[ends].astype(float)
    gain = min(max(SPREAD / max(high - low, 1), 1), MOST_GAIN)
    slack = max(118 - gain * (high - low) / 2, 0)  # how far from mid-grey it can lie without clipping
    middle = min(max((low + high) / 2, 128 - slack / 2), 128 + slack)
    return cast(Pixels, cv2.addWeighted(pixels, gain, pixels, 0, float(middle - gain * (low + high) / 2)))


class Cutter:
    """Decoding costs far more than a crop, so later sheets' crops are cut ahead and kept as JPEG."""

    def __init__(self) -> None:
        self._images: MemoryCache[Pyramid] = MemoryCache(
            IMAGE_BYTES, lambda each: 4 * each.width * each.height
        )
        self._packed: MemoryCache[Pixels] = MemoryCache(PACKED_BYTES)

    def steps(self, orders: Sequence[Order]) -> Iterator[tuple[Crop, Pixels | None]]:
        for order in orders:
            try:
                yield order.crop, self._fetch(order)
            except ImageError:
                yield order.crop, None

    def _fetch(self, order: Order) -> Pixels:
        crop, path = order.crop, order.crop.frame.image
        stamp = image_stamp(path)
        if (packed := self._packed.get((stamp, crop))) is not None:
            return cast(Pixels, cv2.imdecode(packed, cv2.IMREAD_COLOR))
        start = time.perf_counter()
        image = self._images.fetch(stamp, lambda: Pyramid(open_image(path)))
        pixels = cut(image, crop)
        deadline = time.perf_counter() + AHEAD_SHARE * (time.perf_counter() - start)
        for frame in takewhile(lambda _: time.perf_counter() < deadline, order.later):
            other = crop._replace(frame=frame)
            if self._packed.get((stamp, other)) is None:
                self._packed.put((stamp, other), cv2.imencode(".jpg", cut(image, other), JPEG)[1])
        return pixels


class Crops(QObject):
    loaded = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs, self._cutter = jobs, Cutter()
        self._shown: LRUCache[Crop, Cut] = LRUCache(SHOWN_BYTES, lambda each: each.image.sizeInBytes() + 4096)
        self._wanted: Sequence[Order] = ()
        self._started: set[Crop] = set()
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._load)

    def get(self, crop: Crop) -> QImage | None:
        """None until it is cut, and a null image if its file cannot be read."""
        return found.image if (found := self._shown.get(crop)) else None

    def sketch(self, crop: Crop) -> Floats | None:
        return found.sketch if (found := self._shown.get(crop)) else None

    def want(self, orders: Sequence[Order]) -> None:
        """Cut these, in this order, in place of whatever was wanted before."""
        self._wanted = orders
        self._timer.start()

    def release(self) -> None:
        self._jobs.cancel(LANE)
        self._cutter, self._wanted = Cutter(), ()
        self._shown.clear()

    def _load(self, _: object = None) -> None:
        orders = [order for order in self._wanted if order.crop not in self._shown]
        if self._job and self._job.running:
            if orders and orders[0].crop not in self._started:
                self._job.stop()
        elif orders:
            self._started, self._wanted = {order.crop for order in orders}, ()
            steps = self._cutter.steps(orders)
            self._job = self._jobs.start(
                "", steps, lane=LANE, owner=self, on_items=self._keep, on_finished=self._load
            )

    def _keep(self, items: list[tuple[Crop, Pixels | None]]) -> None:
        for crop, pixels in items:
            self._shown[crop] = Cut(QImage()) if pixels is None else Cut(to_qimage(pixels), sketch_of(pixels))
        self.loaded.emit()
