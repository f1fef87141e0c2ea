"""What ridge would predict for each group of rows had it not seen that group, without refitting."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.structured.ridge.path import RidgePath, Targets, blocks
from homolog.structured.ridge.solving import solve_ridge

MAX_HELD_OUT_ROWS = 4000


def choose_groups(groups: Ints, limit: int, seed: int) -> list[Ints]:
    """The rows of each group: of all groups, or of random ones until `limit` rows are reached."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.r_[True, groups[order][1:] != groups[order][:-1]])
    ends = np.r_[starts[1:], len(order)]
    if len(starts) < 2:
        return []
    drawn = np.random.default_rng(seed).permutation(len(starts))
    count = np.searchsorted(np.cumsum((ends - starts)[drawn]), limit) + 1
    return [order[starts[group] : ends[group]] for group in np.sort(drawn[:count])]


@dataclass(frozen=True, eq=False)
class _SmallGroups:
    """Groups of one size g, stacked. Their held-out residuals are (I − H_gg)⁻¹ times the fitted ones."""

    rows: Ints  # (groups, g)
    features: Floats
    targets: Floats

    def predict(self, projected: Floats, spectrum: Floats, ridge: float) -> Floats:
        diagonal = spectrum + ridge
        scaled = self.features / np.sqrt(diagonal)
        fitted = scaled.reshape(self.rows.size, -1) @ (projected / np.sqrt(diagonal)[:, None])
        residuals = self.targets - fitted.reshape(self.targets.shape)
        freedom = np.eye(self.rows.shape[1]) - scaled @ scaled.swapaxes(1, 2)
        held_out = residuals / freedom if self.rows.shape[1] == 1 else np.linalg.solve(freedom, residuals)
        return (self.targets - held_out).reshape(self.rows.size, -1)


@dataclass(frozen=True, eq=False)
class _LargeGroup:
    """A group with more rows than Z has columns: cheaper to take out of the normal equations."""

    rows: Ints
    features: Floats
    gram: Floats
    projected: Floats

    def predict(self, projected: Floats, spectrum: Floats, ridge: float) -> Floats:
        return self.features @ solve_ridge(np.diag(spectrum) - self.gram, projected - self.projected, ridge)


@dataclass(frozen=True, eq=False)
class LeftOutGroups:
    """Leave-group-out predictions for `rows`, for any λ. The ridge nλ stays that of the whole set."""

    path: RidgePath
    projected: Floats
    rows: Ints  # ascending
    parts: list[_SmallGroups | _LargeGroup]

    def predict(self, regularisation: float) -> Generator[None, None, Floats]:
        ridge = len(self.path.inputs) * regularisation
        predictions = np.empty((len(self.rows), self.projected.shape[1]))
        for part in self.parts:
            predictions[np.searchsorted(self.rows, part.rows.ravel())] = part.predict(
                self.projected, self.path.spectrum, ridge
            )
            yield
        return predictions


def hold_out(
    path: RidgePath, targets: Targets, projected: Floats, groups: list[Ints]
) -> Generator[None, None, LeftOutGroups]:
    """Prepare to leave out each of `groups` (arrays of rows) in turn."""
    parts: list[_SmallGroups | _LargeGroup] = []
    for size in sorted({len(group) for group in groups}):
        alike = np.array([group for group in groups if len(group) == size])
        if size > max(len(path.spectrum), 1):
            for group in alike:
                parts.append((yield from _large_group(path, targets, group)))
            continue
        for rows in blocks(alike, max(1, 1024 // size)):
            features, wanted = path.features(rows.ravel()), targets[rows.ravel()]
            shape = (*rows.shape, len(path.spectrum))
            parts.append(_SmallGroups(rows, features.reshape(shape), wanted.reshape(*rows.shape, -1)))
            yield
    return LeftOutGroups(
        path, projected, np.sort(np.concatenate([part.rows.ravel() for part in parts])), parts
    )


def _large_group(path: RidgePath, targets: Targets, group: Ints) -> Generator[None, None, _LargeGroup]:
    gram = np.zeros((len(path.spectrum), len(path.spectrum)))
    projected = np.zeros((len(path.spectrum), targets[group[:1]].shape[1]))
    for rows in blocks(group):
        features = path.features(rows)
        gram += features.T @ features
        projected += features.T @ targets[rows]
        yield
    scored = group[:: -(-len(group) // MAX_HELD_OUT_ROWS)]
    return _LargeGroup(scored, path.features(scored), gram, projected)
