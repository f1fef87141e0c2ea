"""What the user chooses before training."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from homolog.checks import checked_path, checked_switch
from homolog.errors import InputError
from homolog.features import AUTOMATIC, BUILT_IN, FEATURES, Features
from homolog.project import Project, Tolerance
from homolog.project.tolerance import tolerance_in_force, usual_tolerance_px
from homolog.structured.losses import Loss, as_loss, loss_from_json

CHOICES: Mapping[str, tuple[str | None, ...]] = {
    "method": ("ssvm", "krr"),
    "features": (*FEATURES, AUTOMATIC),
    "objective": (None, "margin", "slack", "sampled"),
    "preset": (None, "paper"),
    "kernel": ("gaussian", "laplacian", "linear"),
    "regularisation": ("auto", "n^-1/4", "n^-1/2"),
}
DEFAULT_LOSSES = {"ssvm": "hamming", "krr": "cauchy"}
SSVM_PLACING_LOSS = "gaussian"  # it did best across the training splits of eight sets


@dataclass(frozen=True)
class Settings:
    method: str = "ssvm"
    loss: str | Loss | None = None
    features: str = "sift"
    seed: int = 0
    objective: str | None = None  # of the SSVM: margin by default, sampled in the paper preset
    preset: str | None = None
    mirror: bool = False  # whether an object may appear as its mirror image
    kernel: str = "gaussian"  # of kernel ridge
    regularisation: str | float = "auto"  # λ for either learner, or one of kernel ridge's schedules
    place: bool = True  # whether to learn placing too, where names recur
    features_folder: str | None = None  # a backbone's weights, in place of the download
    # What "right" means. A run takes both from its project.
    tolerance: float = 0.05  # of the object's length
    tolerance_px: float | None = None  # in its place, where it was given as a length

    def __post_init__(self) -> None:
        if has_lambda := isinstance(self.regularisation, Real):
            if not 0 < float(self.regularisation) < math.inf:
                raise InputError(f"The regularisation λ must be above 0, not {self.regularisation!r}.")
            object.__setattr__(self, "regularisation", float(self.regularisation))
        for name in ("mirror", "place"):
            object.__setattr__(self, name, checked_switch(getattr(self, name), name))
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices and not (name == "regularisation" and has_lambda):
                listed = ", ".join(choice for choice in choices if choice)
                raise InputError(f"There is no {name} {getattr(self, name)!r}. Choose one of: {listed}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"The seed must be a whole number from 0 up, not {self.seed!r}.")
        if self.preset and self.chooses_features:
            object.__setattr__(self, "features", BUILT_IN.name)
        if self.preset and (self.method != "ssvm" or self.features != "sift" or self.mirror):
            raise InputError(
                "The paper preset is the SSVM with SIFT features and no mirroring. "
                "Change these, or drop the preset."
            )
        self.chosen_loss()
        object.__setattr__(self, "seed", int(self.seed))
        if self.features_folder is not None:
            object.__setattr__(
                self,
                "features_folder",
                os.path.abspath(checked_path(self.features_folder, "features_folder")),
            )

    def chosen_loss(self) -> Loss:
        return as_loss(DEFAULT_LOSSES[self.method] if self.loss is None else self.loss)

    @property
    def chooses_features(self) -> bool:
        return self.features == AUTOMATIC

    def chosen_features(self) -> Features:
        """If they are automatic, those that a run begins with. `Model.features` has those that it kept."""
        return replace(FEATURES.get(self.features, BUILT_IN), folder=self.features_folder)

    def using(self, features: str) -> "Settings":
        """With these features, if the choice was left open."""
        return replace(self, features=features) if self.chooses_features else self

    def with_tolerance_of(self, project: Project) -> "Settings":
        pixels = usual_tolerance_px(project)
        share = Tolerance() if pixels else tolerance_in_force(project)
        return replace(self, tolerance=share.amount, tolerance_px=pixels)

    def chosen_objective(self) -> str:
        return self.objective or ("sampled" if self.preset else "margin")

    def to_json(self) -> dict[str, Any]:
        """The settings with the defaults spelled out, since a later release may have other defaults."""
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        chosen = {"loss": self.chosen_loss().to_json(), "objective": self.chosen_objective()}
        return stored | chosen | {"automatic_loss": self.loss is None}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Settings":
        """As the user chose them: a loss that was left to the learner stays so."""
        known = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        known["loss"] = loss_from_json(stored["loss"]) if stored.get("loss") else None
        settings = cls(**known)
        automatic = replace(settings, loss=None)
        # Where it is not said, the learner's own loss is taken to have been left to the learner.
        is_default = settings.chosen_loss() == automatic.chosen_loss()
        return automatic if stored.get("automatic_loss", is_default) else settings
