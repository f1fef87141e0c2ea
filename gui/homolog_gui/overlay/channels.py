"""Choosing one of the channels that some images have."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal

from homolog.images.channels import channel_names
from homolog_gui.state.jobs import Jobs
from homolog_gui.widgets.choice import Choice


def _names_of(images: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for image in images for name in channel_names(image)))


class ChannelChoiceBox(Choice):
    """Its first entry stands for no single channel."""

    listed = Signal()

    def __init__(self, jobs: Jobs, name: str, first: str) -> None:
        super().__init__(name, {"": first})
        self._jobs, self._first = jobs, first
        self._images: Sequence[str] = ()
        self._chosen = ""

    @property
    def has_choice(self) -> bool:
        return self.count() > 1

    def follow(self, images: Sequence[str], chosen: str | int | None) -> None:
        """List the channels of these images, which takes a moment."""
        self._chosen = "" if chosen is None else str(chosen)
        if images != self._images:
            self._images = images
            lane = f"channels {id(self)}"
            self._jobs.call(
                "", partial(_names_of, images), lane=lane, owner=self, on_finished=self._list, lasting=True
            )
        self._select()

    def _list(self, names: list[str]) -> None:
        self.set_titles({"": self._first} | {name: name for name in names})
        self._select()
        self.listed.emit()

    def _select(self) -> None:
        if self.findData(self._chosen) < 0:  # so that a choice that is in force is never hidden
            self.addItem(self._chosen, self._chosen)
        self.set_value(self._chosen)
