"""Which of a project's landmarks the numbered ones of a file are, going by the two mean shapes."""

from collections.abc import Generator, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from homolog.arrays import Complex, Floats, Ints
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_points, mean_of_known
from homolog.geometry.procrustes import Superimposition, superimpose
from homolog.learning.folds import evenly
from homolog.project import Project
from homolog.project.edits import used_names
from homolog.project.positions import shapes_of
from homolog.project.rewriting import with_names_replaced
from homolog.project.tie_names import spellings

Naming: TypeAlias = Mapping[str, str | None]
"""For each of the file's numbers: the project's landmark, `NEW`, or None to leave it out."""

NEW = ""  # no landmark has this name
_MOST_SEARCHED, _MOST_SPECIMENS, _PROBES, _TRIED_POSES = 150, 100, 12, 24
# A landmark costs log(1 + miss² / variance). The least spread is this share of the gap between neighbours.
_SCATTER = 0.2
_COST_OF_NEW, _COST_OF_UNPLACED = 5.0, 2.0
_COST_OF_STEP_BACK, _COST_OF_MIRRORING = 2.0, 1.0
_CLEAR_LEAD = 1.0


class ProposedNaming(NamedTuple):
    names: Naming
    reason: str
    is_sure: bool  # otherwise the user must confirm it


def is_only_numbered(project: Project, incoming: Project) -> bool:
    """Whether the incoming landmarks are 1, 2, 3..., and so could be any of the project's."""
    return bool(project.names and incoming.names) and all(
        name == str(number) for number, name in enumerate(incoming.names, 1)
    )


def with_naming(project: Project, incoming: Project, naming: Naming) -> Project:
    """`incoming` under the project's names. A new landmark keeps its number if that is free."""
    taken = {*used_names(project), *project.curves}
    names = {
        number: next(each for each in spellings(number) if each not in taken) if name == NEW else name
        for number, name in naming.items()
    }
    return with_names_replaced(incoming, names)


def propose_naming(project: Project, incoming: Project) -> Generator[None, None, ProposedNaming]:
    numbers, names = incoming.names, project.names
    is_as_many = len(numbers) == len(names)
    plain = np.array(
        [names.index(each) for each in numbers] if {*numbers} == {*names} else range(len(numbers))
    )
    plain[plain >= len(names)] = -1

    def proposal(chosen: Ints, reason: str, is_sure: bool) -> ProposedNaming:
        found = (names[index] if index >= 0 else NEW for index in chosen.tolist())
        return ProposedNaming(dict(zip(numbers, found, strict=True)), reason, is_sure)

    theirs, ours = _aligned(incoming), _aligned(project)
    yield
    if theirs is None or ours is None or max(len(numbers), len(names)) > _MOST_SEARCHED:
        return proposal(plain, "Taken in order, as the shapes cannot be compared.", is_as_many)
    search = _NamingSearch(theirs, ours)
    costs = yield from search.costs(plain)
    (best, least), *others = sorted(costs.items(), key=lambda each: each[1])
    usual = costs[tuple(plain.tolist())]
    if is_as_many and usual < 2 * least + _CLEAR_LEAD:  # another species or pose is no reason to reorder
        return proposal(plain, "Taken in order. The shapes suggest nothing else.", True)
    is_close = least < 1.25 * min(len(numbers), len(names)) + _COST_OF_NEW * max(len(numbers) - len(names), 0)
    if is_close and (not others or others[0][1] > least + _CLEAR_LEAD):
        return proposal(np.array(best), "Matched by the shapes of the labelled specimens.", True)
    return proposal(np.array(best), "A guess: the shapes do not settle it.", False)


def _aligned(project: Project) -> Superimposition | None:
    """None unless some specimen has three apart."""
    labelled = evenly([each for each in project.instances.values() if each.labels], _MOST_SPECIMENS)
    shapes = [row for row in shapes_of(labelled, project.names) if len(set(row[np.isfinite(row)])) >= 3]
    if not shapes:
        return None
    fit = partial(fit_similarity, mirror="if far better", keep_size=True)
    return superimpose(np.array(shapes), fit=fit, fewest_shared=3, rounds=10)


class _NamingSearch:
    """A naming has, for each of their landmarks, the index of ours or -1."""

    def __init__(self, theirs: Superimposition, ours: Superimposition) -> None:
        self._theirs, self._ours = theirs.mean, ours.mean  # NaN for a landmark that no specimen has
        known = np.unique(ours.mean[np.isfinite(ours.mean)])
        self._tree = KDTree(as_points(known))
        self._scatter = _SCATTER * float(np.median(self._tree.query(as_points(known), 2)[0][:, 1]))
        # A landmark that varies, as the tip of a tail does, may lie further off.
        own, other = (
            np.nan_to_num(mean_of_known(abs(each.aligned - each.mean) ** 2 + 0j).real)
            for each in (ours, theirs)
        )
        self._variances = self._scatter**2 + own + other[:, None]

    def costs(self, plain: Ints) -> Generator[None, None, dict[tuple[int, ...], float]]:
        """Of `plain`, and of the namings that the likeliest poses settle on."""
        found = {tuple(plain.tolist()): self._fitted(plain)[1]}
        for start in [self._fitted(plain)[0], *(yield from self._poses())]:
            for assign in (_in_any_order, _in_order):
                placed = start
                for _ in range(3):
                    placed, cost = self._fitted(naming := assign(self._misses(placed)))
                    found[tuple(naming.tolist())] = cost
            yield
        for rival in self._rivals(np.array(min(found, key=found.__getitem__))):
            found[tuple(rival.tolist())] = self._fitted(rival)[1]
        return found

    def _rivals(self, naming: Ints) -> list[Ints]:
        """With one landmark given to the nearest of ours that is left over, which may fit as well."""
        misses, rivals = self._misses(self._fitted(naming)[0]), []
        for free in np.setdiff1d(np.arange(len(self._ours)), naming).tolist():
            rivals.append(naming.copy())
            rivals[-1][misses[:, free].argmin()] = free
        return rivals

    def _poses(self) -> Generator[None, None, list[Complex]]:
        """Their shape, laid by two of its far-apart points on every two of ours. The best are kept."""
        theirs, ours = self._theirs[np.isfinite(self._theirs)], self._ours[np.isfinite(self._ours)]
        probes, poses = np.array(evenly(theirs.tolist(), _PROBES)), []
        first, second = (ours[each] for each in np.nonzero(ours[:, None] != ours))
        for start in evenly(theirs.tolist(), 4):
            span = theirs[abs(theirs - start).argmax()] - start
            for hand in (np.asarray, np.conj):
                laid = first[:, None] + (second - first)[:, None] * hand((probes - start) / span)
                # Shrinking the shape onto one point of ours must not pay.
                size = abs(second - first) / abs(span) * theirs.std() / ours.std()
                away = self._tree.query(as_points(laid))[0] / np.minimum(size, 1)[:, None]
                scores = np.log1p((away / self._scatter) ** 2).sum(axis=1)
                for row in scores.argsort()[:_TRIED_POSES].tolist():
                    whole = first[row] + (second - first)[row] * hand((self._theirs - start) / span)
                    poses.append((scores[row], whole))
                yield
        return [whole for _, whole in sorted(poses, key=lambda each: each[0])[:_TRIED_POSES]]

    def _misses(self, placed: Complex) -> Floats:
        """(theirs, ours): the cost of taking one for the other."""
        costs = np.log1p(abs(placed[:, None] - self._ours) ** 2 / self._variances)
        return np.asarray(np.nan_to_num(costs, nan=_COST_OF_UNPLACED))

    def _fitted(self, naming: Ints) -> tuple[Complex, float]:
        """Their shape laid on ours by this naming, and the naming's cost."""
        named = np.flatnonzero(naming >= 0)
        target = np.where(naming >= 0, self._ours[naming], np.nan)
        fits = []
        for is_mirrored, source in enumerate((self._theirs, self._theirs.conj())):
            placed = fit_similarity(source, target).apply(source)
            trust = np.nan_to_num(1 / (1 + (abs(placed - target) / self._scatter) ** 2))
            placed = fit_similarity(source, target, trust).apply(source)
            cost = self._misses(placed)[named, naming[named]].sum() + _COST_OF_MIRRORING * is_mirrored
            fits.append((placed, float(cost)))
        placed, cost = min(fits, key=lambda each: each[1])
        steps_back = int((np.diff(naming[named]) < 0).sum())
        return placed, cost + _COST_OF_NEW * (len(naming) - len(named)) + _COST_OF_STEP_BACK * steps_back


def _in_any_order(misses: Floats) -> Ints:
    count, known = misses.shape
    columns = linear_sum_assignment(np.hstack([misses, np.full((count, count), _COST_OF_NEW)]))[1]
    return np.where(columns < known, columns, -1)


def _in_order(misses: Floats) -> Ints:
    """The cheapest naming that keeps the order, as when landmarks were only added or dropped."""
    count, known = misses.shape
    least = np.zeros((count + 1, known + 1))  # of their first so many, among our first so many
    for row in range(count):
        taken = np.r_[np.inf, least[row, :-1] + misses[row]]
        least[row + 1] = np.minimum.accumulate(np.minimum(taken, least[row] + _COST_OF_NEW))
    naming, column = np.full(count, -1), known
    for row in reversed(range(count)):
        column = int(least[row + 1, : column + 1].argmin())
        if least[row + 1, column] < least[row, column] + _COST_OF_NEW:
            naming[row] = column = column - 1
    return naming
