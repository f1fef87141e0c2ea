"""Which specimens the cells of a column name: by image, with or without folder and ending, or by ID."""

import os
import unicodedata
from collections.abc import Sequence

from homolog.images.listing import is_image_name
from homolog.project import InstanceKey, Project, is_video_name
from homolog.project.specimen_table import specimen_id

Fit = tuple[int, int]
"""How many parts of a path agree, and how exactly the last does. The greater fit is the surer."""


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().replace("\\", "/").casefold())


def _spellings(path: str) -> list[tuple[str, Fit]]:
    """From the surest down. A spreadsheet drops the zeros from 007, so that is the last resort."""
    *folders, name = [part for part in _folded(path).split("/") if part not in ("", ".", "..")] or [""]
    stem = os.path.splitext(name)[0] if is_image_name(name) or is_video_name(name) else name
    names = {(stem.lstrip("0") or "0") if stem.isdecimal() else stem: 0, stem: 1, name: 2}
    return [
        ("/".join([*folders[start:], spelling]), (len(folders) - start + 1, exactness))
        for start in range(len(folders) + 1)
        for spelling, exactness in sorted(names.items(), key=lambda each: -each[1])
        if spelling
    ]


class SpecimenIndex:
    def __init__(self, project: Project) -> None:
        self._by_image: dict[str, list[InstanceKey]] = {}
        self._by_id: dict[str, list[InstanceKey]] = {}
        for key, instance in project.instances.items():
            for spelling, _ in _spellings(key.image):
                self._by_image.setdefault(spelling, []).append(key)
            if own := _folded(specimen_id(instance)):
                for spelling in {own, own.lstrip("0") or "0" if own.isdecimal() else own}:
                    self._by_id.setdefault(spelling, []).append(key)

    def knows(self, cell: str) -> bool:
        return _folded(cell) in self._by_id or bool(self._images(cell)[1])

    def rows_by_image(self, cells: Sequence[str], instances: Sequence[str]) -> dict[InstanceKey, list[int]]:
        """The rows that fit each specimen best. `instances` has each row's instance, or "" for all."""
        found = list(map(self._images, cells))
        # If some rows' folders are the project's, a row with another folder is about another image.
        has_folders = any(fit[0] > 1 for fit, _ in found)
        best: dict[InstanceKey, tuple[tuple[Fit, bool], list[int]]] = {}
        for row, ((fit, keys), cell, instance) in enumerate(zip(found, cells, instances, strict=True)):
            if has_folders and fit[0] == 1 and _spellings(cell)[0][1][0] > 1:
                continue
            for key in (key for key in keys if instance in ("", key.name)):
                rank = fit, instance == key.name
                if key not in best or best[key][0] < rank:
                    best[key] = rank, []
                if best[key][0] == rank:
                    best[key][1].append(row)
        return {key: rows for key, (_, rows) in best.items()}

    def rows_by_id(self, cells: Sequence[str]) -> dict[InstanceKey, list[int]]:
        rows: dict[InstanceKey, list[int]] = {}
        for row, cell in enumerate(cells):
            for key in self._by_id.get(_folded(cell), ()):
                rows.setdefault(key, []).append(row)
        return rows

    def _images(self, cell: str) -> tuple[Fit, list[InstanceKey]]:
        known = ((fit, self._by_image[each]) for each, fit in _spellings(cell) if each in self._by_image)
        return next(known, ((0, 0), []))
