"""Decoders that price a list of candidates: finite sets, intervals and the plane."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.structured.decoders.base import Decoder, Outputs, as_outputs, numeric
from homolog.structured.losses import Loss, as_loss

MAX_CANDIDATES = 2000
ZOOMS = 8
TRIMS = (0.0, 0.01, 0.025, 0.05, 0.1, 0.15)  # shares of the outputs to leave beyond each open end


@dataclass(frozen=True, eq=False)
class Finite(Decoder):
    """Chooses among `candidates`: by default the distinct training outputs, thinned evenly to 2,000."""

    loss: Loss | str = "hamming"
    candidates: Any = None

    def fitted(self, outputs: Outputs) -> "Finite":
        if self.candidates is not None:
            if not len(self.candidates):
                raise InputError("Finite needs at least one candidate.")
            return replace(self, candidates=as_outputs(list(self.candidates)))
        if as_loss(self.loss).key == "hinge" and outputs.ndim == 1 and set(outputs) == {0, 1}:
            raise InputError("The hinge loss needs labels of −1 and 1, not 0 and 1. Pass 2 * y - 1.")
        if outputs.dtype == object:
            distinct = outputs[list({repr(output): i for i, output in enumerate(outputs)}.values())]
        else:
            distinct = np.unique(outputs, axis=0)
        kept = np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_CANDIDATES))
        return replace(self, candidates=distinct[np.rint(kept).astype(int)])

    def encode(self, outputs: Outputs) -> Floats:
        return as_loss(self.loss).pairwise(self.candidates, outputs).T

    def decode(self, expected: Floats) -> Outputs:
        return self.candidates[expected.argmin(axis=1)]

    def losses(self, chosen: Outputs, right: Outputs) -> Floats:
        # The candidates come along because the diffusion loss builds its graph from them.
        loss, starts = as_loss(self.loss), range(0, len(right), 256)
        together = (
            (np.concatenate([chosen[i : i + 256], self.candidates]), right[i : i + 256]) for i in starts
        )
        return np.concatenate([loss.pairwise(*block).diagonal() for block in together])

    def validation_loss(self, expected: Floats, right: Outputs, codes: Floats) -> float:
        return float(codes[np.arange(len(codes)), expected.argmin(axis=1)].mean())


@dataclass(frozen=True, eq=False)
class Box(Finite):
    """A grid between `low` and `high`, whose best point `refine` then improves."""

    loss: Loss | str = "squared"
    low: Any = None
    high: Any = None
    candidates: Any = field(default=None, kw_only=True, repr=False)
    shape: ClassVar[tuple[int, ...]]
    steps: ClassVar[int]

    def fitted(self, outputs: Outputs) -> Self:
        values = numeric(outputs)
        if values.shape[1:] != self.shape or not np.isfinite(values).all():
            shape = "(n, 2)" if self.shape else "(n,)"
            raise InputError(f"{type(self).__name__} needs finite outputs of shape {shape}.")
        if as_loss(self.loss).key == "hamming":
            raise InputError(f"The Hamming loss gives {type(self).__name__} nothing to follow. Use Finite.")
        low, high = self._end(self.low, values.min(axis=0)), self._end(self.high, values.max(axis=0))
        if not np.all(low <= high):
            raise InputError(f"The range from {low} to {high} is empty.")
        return replace(self, low=low, high=high, candidates=low + (high - low) * self._grid(self.steps))

    def refine(self, starts: Outputs, alpha: Floats, outputs: Outputs) -> Outputs:
        """Search ever finer grids around each start for the least Σ α_i Δ(y, outputs[i])."""
        loss, refined = as_loss(self.loss), starts.copy()
        offsets = (2 * self._grid(6) - 1) * np.ptp(self.candidates, axis=0) / self.steps
        for query, weights in enumerate(alpha):
            for zoom in range(ZOOMS):
                near = np.clip(refined[query] + offsets / 3**zoom, self.low, self.high)
                refined[query] = near[np.argmin(loss.pairwise(near, outputs) @ weights)]
        return refined

    def _end(self, given: Any, default: Floats) -> Floats:
        end = np.asarray(default if given is None else given)
        if end.dtype.kind not in "iuf" or end.shape not in ((), self.shape) or not np.isfinite(end).all():
            wanted = "a finite point (x, y)" if self.shape else "a finite number"
            raise InputError(f"low and high must each be {wanted} or None, not {given!r}.")
        return np.broadcast_to(end, self.shape)

    def _grid(self, steps: int) -> Floats:
        axes = [np.linspace(0.0, 1.0, steps + 1)] * int(np.prod(self.shape))
        return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, *self.shape)


@dataclass(frozen=True, eq=False)
class Interval(Box):
    """A number between `low` and `high`.

    An end left open is that of the training outputs, or one of their quantiles if that validates better.
    A few wild outputs would otherwise leave room for wild answers where examples are sparse.
    """

    windows: tuple[slice, ...] = field(default=(), kw_only=True, repr=False)  # of candidates, widest first
    shape = ()
    steps = 256

    def fitted(self, outputs: Outputs) -> Self:
        whole, values, trims = super().fitted(outputs), numeric(outputs), np.array(TRIMS)
        lows, highs = np.quantile(values, [trims, 1 - trims])
        firsts = np.searchsorted(whole.candidates, lows, "right").clip(min=1) - 1
        lasts = np.searchsorted(whole.candidates, highs)
        firsts, lasts = np.where(self.low is None, firsts, 0), np.where(self.high is None, lasts, self.steps)
        return replace(whole, windows=tuple(map(slice, np.minimum(firsts, lasts), lasts + 1)))

    def decode(self, expected: Floats) -> Outputs:
        return self.candidates[self.windows[0]][expected[:, self.windows[0]].argmin(axis=1)]

    def validation_loss(self, expected: Floats, right: Outputs, codes: Floats) -> float:
        return min(self._window_losses(expected, codes))

    def narrowed(self, expected: Floats, codes: Floats) -> Self:
        """This decoder with the range in which these held-out predictions do best."""
        window = self.windows[np.argmin(self._window_losses(expected, codes))]
        low, high = self.candidates[window][[0, -1]].clip(self.low, self.high)
        return replace(self, low=low, high=high, windows=(window,))

    def _window_losses(self, expected: Floats, codes: Floats) -> list[float]:
        rows = np.arange(len(codes))
        return [float(codes[:, w][rows, expected[:, w].argmin(axis=1)].mean()) for w in self.windows]


class Plane(Box):
    """A point (x, y) between the corners `low` and `high`, by default those of the training outputs."""

    shape = (2,)
    steps = 40
