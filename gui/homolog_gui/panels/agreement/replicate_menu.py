"""The replicates of the specimen on screen: putting one in use, and deleting one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from homolog.project import InstanceKey, Project
from homolog.project.blind_check import BY_HAND, BY_MODEL
from homolog.project.replicates import observer_of, remove_replicate, use_replicate
from homolog_gui.state.workspace import Workspace


class ReplicateMenu(QMenu):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Replicates of this specimen", workspace.window)
        self._document, parent = workspace.document, workspace.commands.menus["Model"]
        parent.addMenu(self)
        parent.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        """Those of the blind check stay as they are while it lasts."""
        self.clear()
        instance = self._document.instance
        for name, each in instance.replicates.items() if instance else ():
            if instance and not (instance.specimen.blind_check and name in (BY_HAND, BY_MODEL)):
                observer = observer_of(each)
                title = f"“{name or 'first'}”" + f" by {observer}" * (observer not in ("", name))
                self.addSeparator()
                for verb, edit in (("Use", use_replicate), ("Delete", remove_replicate)):
                    text = f"{verb} {title}"
                    self.addAction(
                        text.replace("&", "&&"), partial(self._apply, text, edit, instance.key, name)
                    )
        self.setEnabled(not self.isEmpty())

    def _apply(
        self, text: str, edit: Callable[[Project, InstanceKey, str], Project], key: InstanceKey, name: str
    ) -> None:
        self._document.apply(text, edit(self._document.project, key, name))
