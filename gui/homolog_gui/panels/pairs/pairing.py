"""What can be done with the chosen rows: pair them, split them, mark them and remove them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from homolog.errors import HomologError
from homolog.images.newcomers import decline_images
from homolog.project import InstanceKey, edits
from homolog.project.pairing import Partners, automatic_pairs
from homolog.project.records import Side
from homolog.project.splitting import leaked_images, split_pairs
from homolog_gui.state.document import Document
from homolog_gui.widgets.parts import count, native_keys


def add_pairs(
    document: Document, sides: Iterable[tuple[InstanceKey, InstanceKey]], moving: Side = "a", how: str = "."
) -> None:
    before = len(document.project.pairs)
    document.apply("Make pairs", edits.add_pairs(document.project, sides, moving))
    if new := document.project.pairs[before:]:
        document.go_to(new[0])
    document.notify(f"Made {count(len(new), 'pair')}{how}" if new else "There was no new pair to make.")


def pair_neighbours(document: Document, keys: Sequence[InstanceKey]) -> None:
    add_pairs(document, pairwise(keys))


def pair_by_rule(
    document: Document, rule: Callable[[Sequence[InstanceKey]], Partners], keys: Sequence[InstanceKey]
) -> None:
    try:
        found = rule(keys)
    except HomologError as error:
        document.report(error)
        return
    how = f" {found.rule}."
    if alone := found.left_over:
        how += f" Without a partner: {alone[0].title}{f' and {len(alone) - 1:,} more' * (len(alone) > 1)}."
    add_pairs(document, found.sides, how=how)


def pair_with_reference(document: Document, reference: InstanceKey, keys: Sequence[InstanceKey]) -> None:
    add_pairs(document, ((reference, key) for key in keys), moving="b")


def pair_by_names(document: Document) -> None:
    add_pairs(document, ((pair.a, pair.b) for pair in automatic_pairs(document.project)))


def mark(document: Document, positions: Sequence[int], text: str, **fields: Any) -> None:
    pairs = document.project.pairs
    document.apply(
        text, edits.replace_pairs(document.project, {i: replace(pairs[i], **fields) for i in positions})
    )
    if "split" in fields and (leaked := leaked_images(document.project)):
        document.notify(
            f"Train and test now share {count(len(leaked), 'image')}, which flatters the test score. "
            "“Split automatically” avoids that."
        )


def split(document: Document) -> None:
    try:
        project = split_pairs(document.project)
    except HomologError as error:
        document.report(error)
        return
    crossing = len(document.project.pairs) - len(project.pairs)
    tests = sum(pair.split == "test" for pair in project.pairs)
    document.apply("Split into train and test", project)
    removed = (
        f" Removed {count(crossing, 'pair')} that joined the two; all labels are kept." if crossing else ""
    )
    document.notify(
        f"{len(project.pairs) - tests:,} to train on and {tests:,} to test, with no image in both.{removed}"
    )


def remove_pairs(document: Document, positions: Sequence[int]) -> None:
    document.apply("Remove pairs", edits.replace_pairs(document.project, dict.fromkeys(positions)))
    document.notify(f"Removed {count(len(positions), 'pair')}. The images and their labels stay.")


def remove_images(document: Document, keys: Sequence[InstanceKey]) -> None:
    project = edits.remove_instances(document.project, keys)
    gone = sorted(set(document.project.files()).difference(project.files()))
    document.apply("Remove images", decline_images(project, gone))
    document.notify(
        f"Removed {count(len(keys), 'image')} from the project, not from the disk. "
        + native_keys("Ctrl+Z undoes it.")
    )
