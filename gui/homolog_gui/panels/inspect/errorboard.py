"""The current placer's errors on images that it had not seen, worked out while they are on screen."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from homolog.model import Model
from homolog.project import InstanceKey, Project
from homolog.training.images import split_instances
from homolog.training.placing_errors import PlacingErrors
from homolog.training.unseen import UNKNOWN, Placed, Unseen, errors_of, unseen_steps
from homolog.training.updating import update_note
from homolog_gui.panels.inspect.board import MeasuringBoard

SCOPES = {"test": "Test images", "train": "Training images"}
REPORT_SECONDS = 0.4


class Measured(NamedTuple):
    """Everything so far."""

    scopes: list[str]
    scope: str
    placed: Mapping[InstanceKey, Sequence[Placed]]
    errors: PlacingErrors
    done: int
    total: int
    caveat: str  # what the model's own record says against these figures


def _measure(
    model: Model, project: Project, preferred: str, known: Mapping[InstanceKey, Sequence[Placed]]
) -> Iterator[Measured | None]:
    assert model.placer is not None
    names, unseen = model.placer.names, Unseen.in_model(model)
    placed: dict[InstanceKey, Sequence[Placed]] = {}
    parts = zip(("train", "test"), split_instances(project), strict=True)
    usable = {
        scope: [each for each in part if not each.labels.keys().isdisjoint(names)] for scope, part in parts
    }
    scopes = [scope for scope in SCOPES if usable[scope]] or ["train"]
    scope = preferred if preferred in scopes else scopes[0]
    caveat = UNKNOWN if not unseen.taught else update_note(model) if scope == "train" else ""

    def so_far() -> Measured:
        errors = errors_of(project, names, [each for tries in placed.values() for each in tries])
        return Measured(scopes, scope, dict(placed), errors, len(placed), len(usable[scope]), caveat)

    told = time.monotonic()
    for instance in usable[scope]:
        tries = [each for each in known.get(instance.key, ()) if not each.problem]
        for each in () if tries else unseen_steps(model.placer, unseen, project, [instance]):
            tries += [each] if each else []
            yield None
        placed[instance.key] = tries
        if time.monotonic() - told > REPORT_SECONDS:
            yield so_far()
            told = time.monotonic()
    yield so_far()


class Errorboard(MeasuringBoard):
    task, lane = "placing", "errors"
    measured: Measured | None = None

    def _measure(self, model: Model) -> None:
        """No image is placed twice: a changed label only moves the mark that it is measured against."""
        if model.placer:
            steps = _measure(model, self._document.project, self._preferred, dict(self._known))
            self._jobs.start("", steps, lane=self.lane, owner=self, on_items=self._take)

    def _clear(self) -> None:
        self.measured = None
        self.changed.emit()

    def _take(self, items: list[Measured | None]) -> None:
        if newest := next(filter(None, reversed(items)), None):
            self.measured = newest
            self._known |= newest.placed
            self.changed.emit()
