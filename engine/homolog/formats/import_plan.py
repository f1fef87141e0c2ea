"""What importing labels into a project would do, and which other files go with them."""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from homolog.formats.common.omissions import Inventory, take_inventory
from homolog.formats.common.options import Options
from homolog.formats.numbering import Naming, with_naming
from homolog.formats.pose.deeplabcut_writing import FRAMES_FOLDER
from homolog.formats.reading import LABEL_SUFFIXES, Reading, with_pairs
from homolog.project import Project
from homolog.project.differences import Difference
from homolog.project.merging import Merge, Rules, merge_steps
from homolog.project.pairing import automatic_pairs
from homolog.project.rewriting import with_instances, without
from homolog.project.specimen_table import ID_NOTE
from homolog.project.splitting import with_test_images

Pairing: TypeAlias = Literal["automatic", "none"] | Path


@dataclass(frozen=True)
class ImportPlan:
    base: Project  # the project that `merge` starts from
    reading: Reading  # with the names and pairs that the user chose
    inventory: Inventory
    rules: Rules
    merge: Merge
    changes: bool  # whether the project would be any different
    images: int  # in the reading
    new_images: int
    as_test: bool = False  # whether those images become the test set


def plan_steps(
    base: Project,
    reading: Reading,
    pairing: Pairing,
    options: Options,
    rules: Rules,
    naming: Naming | None = None,
    *,
    as_test: bool = False,
) -> Generator[None, None, ImportPlan]:
    """`naming` says which of the project's landmarks the file's numbered ones are."""
    if naming:
        reading = replace(reading, project=with_naming(base, reading.project, naming))
    if isinstance(pairing, Path):
        reading = yield from with_pairs(reading, pairing, options)
    elif pairing == "automatic":
        reading = replace(reading, project=replace(reading.project, pairs=automatic_pairs(reading.project)))
    inventory = yield from take_inventory(reading.project)
    merge = yield from import_steps(base, reading.project, rules, as_test=as_test)
    images, new_images = _image_count(reading.project), _image_count(merge.project) - _image_count(base)
    return ImportPlan(
        base, reading, inventory, rules, merge, merge.project != base, images, new_images, as_test
    )


def import_steps(
    base: Project, incoming: Project, rules: Rules, *, as_test: bool = False
) -> Generator[None, None, Merge]:
    """The merge, in which an ID stays with one specimen. Two that shared it would both lose it on export."""
    merge = yield from merge_steps(base, incoming, rules)
    instances = merge.project.instances
    owners = {
        text: key
        for key, each in base.instances.items()
        if (text := each.notes.get(ID_NOTE)) and key in instances and instances[key].notes[ID_NOTE] == text
    }
    losers = []
    for key, each in instances.items():
        text, before = each.notes.get(ID_NOTE, ""), base.instances.get(key)
        if text in owners and not (before and before.notes.get(ID_NOTE) == text):
            merge.differences.append(Difference(f"ID {text}", "Its specimen", owners[text].title, key.title))
            losers.append(instances[owners[text]] if rules.prefer_incoming_facts else each)
    merge.project = with_instances(
        merge.project, (replace(each, notes=without(each.notes, ID_NOTE)) for each in losers)
    )
    if as_test:
        merge.project = with_test_images(merge.project, merge.images)
        if _has_labels(base) and not (base.pairs or base.workflow):  # test pairs are no change of job
            merge.project = replace(merge.project, workflow="specimens")
    return merge


def is_named_as_test(base: Project, path: Path) -> bool:
    """Whether a file is likely the test set of a project, which has something else to learn from."""
    return "test" in _words(path) and _has_labels(base)


def train_and_test(files: Sequence[Path]) -> list[Path]:
    """The label files that are named as the two halves of a set; empty unless there is one of each."""
    tables = [file for file in files if _words(file).isdisjoint(("pairs", "curves"))]
    halves = [[file for file in tables if word in _words(file)] for word in ("train", "test")]
    return halves[0] + halves[1] if len(halves[0]) == len(halves[1]) == 1 and halves[0] != halves[1] else []


def _words(path: Path) -> set[str]:
    return set(re.findall("[a-z]+", path.stem.lower()))


def _has_labels(project: Project) -> bool:
    return any(each.labels for each in project.instances.values())


def _image_count(project: Project) -> int:
    return len({key.image for key in project.instances})


def file_beside(path: Path, kind: str) -> Path | None:
    """The table of "pairs" or "curves" that goes with a label file."""
    names = (f"{path.stem}-{kind}.csv", f"{path.stem}_{kind}.csv", f"{kind}.csv")
    return next((file for name in names if (file := path.parent / name).is_file() and file != path), None)


def folder_of_the_rest(paths: Sequence[Path], reading: Reading) -> Path | None:
    """Where the other files are, for a format that spreads one set of labels over many."""
    if (
        reading.format is None
        or len(paths) > 1
        or paths[0].suffix.lower() not in LABEL_SUFFIXES
        or paths[0].is_dir()
    ):
        return None
    folder = paths[0].parent
    if reading.format.key == "deeplabcut" and folder.parent.name == FRAMES_FOLDER:
        return folder.parent
    return folder if reading.is_per_image else None
