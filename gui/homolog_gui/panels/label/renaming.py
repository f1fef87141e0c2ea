"""The entries of a point's menu that give it another name."""

from functools import partial

from PySide6.QtWidgets import QMenu

from homolog.project import Instance, edits
from homolog_gui.state.document import Document

MAX_MENU_NAMES = 100


def offer_renaming(menu: QMenu, document: Document, instance: Instance, name: str) -> None:
    def reassign(text: str, other: str) -> None:
        document.apply(text, edits.reassign(document.project, instance.key, name, other))
        document.select(other)

    names = menu.addMenu("This is really")
    for other in document.project.names[:MAX_MENU_NAMES]:
        if other != name:
            swap = other in instance.labels
            text = f"Swap {name} and {other}" if swap else f"Change {name} to {other}"
            names.addAction(
                other.replace("&", "&&") + ("\tswap" if swap else ""), partial(reassign, text, other)
            )
    names.menuAction().setVisible(not names.isEmpty())
    if len(document.view) == 2 and all(
        name in document.project.instances[key].labels for key in document.view
    ):
        menu.addAction(
            "Unlink", partial(reassign, "Unlink", edits.new_tie_name(document.project, instance.key))
        )
