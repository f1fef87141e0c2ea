"""Procrustes ANOVA: sums of squares over all coordinates of superimposed shapes."""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats, Ints


class AnovaRow(NamedTuple):
    effect: str
    df: int  # counted in labellings, as geomorph does, and not multiplied by the dimensions of shape
    ss: float
    ms: float
    share: float  # of the total sum of squares
    f: float | None  # over the residual's mean square


class ProcrustesAnova(NamedTuple):
    rows: tuple[AnovaRow, ...]  # specimen, observer where there are several, and residual
    repeatability: float
    by_landmark: Floats  # (k,) repeatabilities


def intraclass(among: Floats, within: Floats, replicates: float) -> Floats:
    """s²ₐ / (s²ₐ + MSw) with s²ₐ = (MSa − MSw) / m, from a one-way ANOVA's two mean squares."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray((among - within) / (among + (replicates - 1) * within))


def procrustes_anova(aligned: Complex, specimens: Ints, observers: Ints) -> ProcrustesAnova:
    """shape ~ specimen + observer, with sequential sums of squares, for any numbers of replicates.

    `aligned` is (labellings, k). The other two number each labelling's specimen and observer from 0.
    Repeatability counts what differs between observers as error.
    """
    total, counts = len(aligned), np.bincount(specimens)
    within = aligned - _specimen_means(aligned, specimens)
    among = _squares(aligned - aligned.mean(axis=0) - within)
    who = np.eye(observers.max() + 1)[observers]
    who -= _specimen_means(who, specimens).real
    effects, _, rank, _ = np.linalg.lstsq(who, within, rcond=1e-9)
    dfs = len(counts) - 1, total - len(counts)
    sums = [
        ("Specimen", dfs[0], float(among.sum())),
        ("Observer", int(rank), float(_squares(who @ effects).sum())),
        ("Residual", dfs[1] - int(rank), float(_squares(within - who @ effects).sum())),
    ]
    whole, residual = sum(ss for _, _, ss in sums), sums[2][2] / max(sums[2][1], 1)
    rows = tuple(
        AnovaRow(
            effect,
            df,
            ss,
            ss / df,
            ss / whole if whole else 0.0,
            ss / df / residual if residual > 1e-20 and effect != "Residual" else None,
        )
        for effect, df, ss in sums
        if df
    )
    usual = (total - (counts**2).sum() / total) / dfs[0]  # n₀: the number of replicates, if all have as many
    ms_among, ms_within = among / dfs[0], _squares(within) / dfs[1]
    overall = intraclass(ms_among.sum(), ms_within.sum(), usual)
    return ProcrustesAnova(rows, float(overall), intraclass(ms_among, ms_within, usual))


def _specimen_means(values: Complex | Floats, specimens: Ints) -> Complex:
    """For each row, the mean of its specimen's rows."""
    sums = np.zeros((specimens.max() + 1, values.shape[1]), complex)
    np.add.at(sums, specimens, values)
    return np.asarray((sums / np.bincount(specimens)[:, None])[specimens])


def _squares(values: Complex) -> Floats:
    return np.asarray((abs(values) ** 2).sum(axis=0))
