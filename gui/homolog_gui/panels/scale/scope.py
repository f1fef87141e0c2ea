"""Which images a scale is for."""

import os

from homolog.project import file_of
from homolog_gui.state.document import Document
from homolog_gui.state.history import Change
from homolog_gui.widgets.choice import Choice

TITLES = {
    "lacking": "Images without a scale ({:,})",
    "this": "This image",
    "same": "Images with this scale ({:,})",
    "folder": "This folder ({:,})",
    "all": "All images ({:,})",
}


class Scope(Choice):
    """Unless the user chooses, it reaches no other image that has a scale."""

    def __init__(self, document: Document) -> None:
        super().__init__("Which images", TITLES)
        self._document, self._is_chosen = document, False
        self.activated.connect(self._on_chosen)
        document.project_changed.connect(self._on_project_changed)

    @property
    def noun(self) -> str:
        return "video" if self._document.workflow == "video" else "image"

    def images(self, scope: str | None = None) -> list[str]:
        """As files, since the frames of a video share a scale."""
        project, instance = self._document.project, self._document.instance
        if instance is None:
            return []
        here = file_of(instance.image)
        scale, folder = project.scales.get(here), os.path.dirname(here)
        belongs = {
            "lacking": lambda file: file not in project.scales,
            "this": lambda file: file == here,
            "same": lambda file: scale is not None and project.scales.get(file) == scale,
            "folder": lambda file: os.path.dirname(file) == folder,
            "all": lambda file: True,
        }[scope or self.value()]
        return list(filter(belongs, project.files()))

    def scaled_images(self) -> list[str]:
        """Those that a scale can be taken off."""
        images = self.images("this" if self.value() == "lacking" else None)
        return [file for file in images if file in self._document.project.scales]

    def others_replaced(self) -> int:
        return len({*self.scaled_images()} - {*self.images("this")})

    def forget_choice(self) -> None:
        """A wide choice is for one scale only, or it would reach the next batch unnoticed."""
        self._is_chosen = self._is_chosen and self.value() == "this"

    def refresh(self, *, is_measured: bool) -> None:
        """A length that is measured on an image which has a scale corrects that image, and no other."""
        noun = self.noun
        reached = {scope: self.images(scope) for scope in TITLES}
        for index, (scope, title) in enumerate(TITLES.items()):
            self.setItemText(
                index, title.format(len(reached[scope])).replace("image", noun).replace("Image", noun.title())
            )
        if not self._is_chosen:
            is_correction = is_measured and bool(reached["same"])
            self.set_value("lacking" if reached["lacking"] and not is_correction else "this")

    def _on_chosen(self) -> None:
        self._is_chosen = True

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed:
            self._is_chosen = False
