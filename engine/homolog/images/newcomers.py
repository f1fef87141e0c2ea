"""Photographs that lie beside a project's own, and are not in it."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from homolog.images.listing import is_image_name, list_images
from homolog.project import Project, edits


def _mark(file: str) -> str:
    """Its folder's name and its own, which stay the same when the study is moved."""
    return "/".join(file.replace("\\", "/").split("/")[-2:])


def decline_images(project: Project, files: Iterable[str]) -> Project:
    """They are not offered again."""
    marks = tuple(dict.fromkeys([*project.declined_images, *map(_mark, files)]))
    return project if marks == project.declined_images else replace(project, declined_images=marks)


def new_images(project: Project) -> list[str]:
    """In natural order, without those that the user has declined or removed."""
    found = (entry for folder in _watched_folders(project) for entry in _entries(folder))
    declined, own = set(project.declined_images), set(project.files())
    images = (entry.path for entry in found if entry.path not in own and is_image_name(entry.name))
    wanted = list_images([each for each in images if _mark(each) not in declined and os.path.isfile(each)])
    return [file for file in edits.add_images(project, wanted.found).files() if file not in own]


def _watched_folders(project: Project) -> list[str]:
    """Those of its images and, where most folders side by side are the project's, the rest: new batches."""
    own = dict.fromkeys(map(os.path.dirname, project.files()))
    watched = dict(own)
    for parent, count in Counter(map(os.path.dirname, own)).items():
        beside = [entry.path for entry in _entries(parent) if entry.is_dir()] if count > 1 else []
        watched |= dict.fromkeys(beside if len(beside) < 2 * count else ())
    return list(watched)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """Without the hidden ones. A folder that cannot be read has none."""
    try:
        with os.scandir(folder) as found:
            return [entry for entry in found if not entry.name.startswith(".")]
    except OSError:
        return []
