"""The features that a user can choose, each under a versioned id that models store.

Weights belong to the descriptors that they were fitted to. So when the same pixels would give other
descriptors, the version rises, and the earlier versions stay for the models that name them.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from homolog.arrays import Floats, Pixels, State
from homolog.errors import ModelError
from homolog.features import dinov2
from homolog.features.backbone import Backbone, Extractor, load
from homolog.stored import stored_array


@dataclass(frozen=True)
class Features:
    """The built-in descriptors, and with a backbone its tokens too."""

    name: str
    title: str = field(compare=False)
    version: int = 1
    backbone: Backbone | None = field(default=None, repr=False)
    folder: str | None = None  # holds the backbone's weights, in place of the download

    @property
    def id(self) -> str:
        return f"{self.name}/{self.version}"

    @property
    def patch(self) -> int:
        """Pixels along the side of a token."""
        return self.backbone.patch if self.backbone else 0

    @property
    def width(self) -> int:
        """Numbers in a token."""
        return self.backbone.width if self.backbone else 0

    def is_available(self) -> bool:
        """Whether `tokens` can do without a download."""
        return self.backbone is None or self.backbone.weights.find(self.folder) is not None

    def load(self) -> Extractor:
        assert self.backbone is not None
        return load(self.backbone, self.version, self.folder)

    def tokens(self, pixels: Pixels) -> Floats:
        """The backbone's descriptors, (height / patch, width / patch, self.width)."""
        return self.load().tokens(pixels)

    def state(self) -> State:
        return {"features": np.array(self.id)}

    def as_stored(self, state: State) -> "Features":
        """These features in the version that a task's state names."""
        name, version = str(stored_array(state, "features", kinds="U")).split("/")
        if name != self.name or not 1 <= int(version) <= FEATURES[name].version:
            raise ModelError(f"This model needs the features {name}/{version}. Upgrade Homolog to open it.")
        return replace(self, version=int(version))


BUILT_IN = Features("sift", "Built-in")
PRETRAINED = Features("dinov2", "DINOv2", 3, dinov2.BACKBONE)  # those that automatic features try
FEATURES = {each.name: each for each in (BUILT_IN, PRETRAINED)}
"""The newest version of each, by name."""
AUTOMATIC = "auto"  # in place of a name: each task takes whichever does better
