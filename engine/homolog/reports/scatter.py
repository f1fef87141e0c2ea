"""Each landmark's errors around its place on the mean shape, as the window and the report draw them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.geometry.procrustes import superimpose
from homolog.reports.axes import round_ticks
from homolog.training.placing_errors import PlacingErrors

_ENLARGEMENTS = np.array([1, 2, 3, 5, 10, 20, 50])
_CLOUD = 0.06  # of the shape's length: how far nine errors in ten may reach once enlarged


@dataclass(frozen=True, eq=False)
class ErrorScatter:
    """Lengths are in `unit`, on an object of the median size."""

    names: tuple[str, ...]
    mean: Floats  # (k, 2); NaN for a landmark without labels
    offsets: Floats  # (n, k, 2); NaN without a person's own label or a placed point
    unit: str
    lacks_accepted: bool = False

    @classmethod
    def of(cls, errors: PlacingErrors) -> "ErrorScatter | None":
        """Each error is turned and scaled as its instance's labels must be to fit the mean shape."""
        shapes, misses = as_positions(errors.truth), as_positions(errors.found - errors.truth)
        misses = np.where(errors.is_accepted, complex(np.nan, np.nan), misses)
        usable = (np.isfinite(shapes).sum(axis=1) > 1) & (
            np.abs(shapes - mean_of_known(shapes.T)[:, None]) > 0
        ).any(axis=1)
        if not usable.any():
            return None
        mean, poses, *_ = superimpose(shapes[usable], fit=partial(fit_similarity, mirror="if far better"))
        upright = np.where(poses.turn == 0, 1, poses.turn)
        offsets = misses[usable] / upright[:, None]
        offsets = np.where(poses.mirrored[:, None], -offsets.conj(), offsets)
        # The mean lies as the images do where they agree, and else with its long axis level.
        usual = np.sum((upright / np.abs(upright))[~poses.mirrored])
        if abs(usual) < 0.6 * np.sum(~poses.mirrored):
            usual = np.sqrt(np.nansum((mean - np.nanmean(mean)) ** 2)).conj()
        frame = np.median(np.abs(upright) * errors.per_pixel[usable]) * np.exp(1j * np.angle(usual))
        return cls(
            errors.names,
            as_points(frame * mean),
            as_points(frame * offsets),
            errors.unit,
            bool(errors.is_accepted.any()),
        )

    @property
    def length(self) -> float:
        return float((np.nanmax(self.mean, axis=0) - np.nanmin(self.mean, axis=0)).max())

    @property
    def enlargement(self) -> int:
        """Small errors would vanish on the whole shape."""
        sizes = np.linalg.norm(self.offsets, axis=-1)
        reach = np.quantile(sizes[np.isfinite(sizes)], 0.9) if np.isfinite(sizes).any() else np.inf
        return int(_ENLARGEMENTS[reach * _ENLARGEMENTS <= _CLOUD * self.length].max(initial=1))

    @property
    def bar(self) -> float:
        """A round error for the key."""
        return round_ticks(0, 0.45 * self.length / self.enlargement)[1][0]

    @property
    def key(self) -> str:
        return f"{self.bar:g} {self.unit}{self.remarks}"

    @property
    def remarks(self) -> str:
        enlarged = f", errors enlarged {self.enlargement}×" * (self.enlargement > 1)
        return enlarged + ", own points only" * self.lacks_accepted

    def laid_out(
        self, width: float, height: float, margin: float
    ) -> tuple[dict[str, Floats], dict[str, Floats], float]:
        """In a picture of that size: each landmark's place, its (m, 2) errors, and the key's length."""
        low, high = np.nanmin(self.mean, axis=0), np.nanmax(self.mean, axis=0)
        room = np.array([width, height]) - 2 * margin
        zoom = float((np.maximum(room, 1) / np.maximum(high - low, 0.1 * self.length)).min())
        places = (self.mean - (low + high) / 2) * zoom + (width / 2, height / 2)
        stretch = zoom * self.enlargement
        dots = np.clip(places + stretch * self.offsets, 2, (width - 2, height - 2))
        known = [(name, index) for index, name in enumerate(self.names) if np.isfinite(places[index]).all()]
        clouds = {name: dots[np.isfinite(dots[:, index, 0]), index] for name, index in known}
        return {name: places[index] for name, index in known}, clouds, stretch * self.bar
