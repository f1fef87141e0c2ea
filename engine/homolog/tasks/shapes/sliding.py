"""Semilandmarks slid along their curves to the least bending energy (Bookstein 1997).

With the mean's bending energy matrix B, a shape z has the energy zᴴ B z. Moving the sliding points by t
along their unit tangents u lowers it most where

    Re(ū_j B_jl u_l) t_l = −Re(ū_j (B z)_j).

Each point then walks that far along the curve that was drawn, so it never leaves it.
"""

from collections.abc import Generator, Mapping

import numpy as np
from scipy.special import xlogy

from homolog.arrays import Complex, Floats
from homolog.geometry.procrustes import superimpose
from homolog.structured.ridge import solve_ridge
from homolog.tasks.shapes.layout import Layout

ROUNDS = 5
_LEAST_GAP = 0.1  # between neighbours, in even spacings: points keep their order and stay apart
_TOUCHING = 0.02  # of the shape's root-mean-square radius
_BATCH_ENTRIES = 2_000_000


def bending_energy(reference: Complex) -> Floats:
    """(k, k): the upper left block of the inverse of the thin-plate spline's system matrix."""
    squares = abs(reference[:, None] - reference) ** 2
    affine = np.column_stack([np.ones(len(reference)), reference.real, reference.imag])
    system = np.block([[xlogy(squares, squares) / 2, affine], [affine.T, np.zeros((3, 3))]])
    return np.linalg.pinv(system, rcond=1e-12, hermitian=True)[:-3, :-3]


def slide(shapes: Complex, layout: Layout, lines: Mapping[str, Complex]) -> Generator[None, None, Complex]:
    """Whole (n, k) shapes, slid. `lines` has each curve as (n, m) evenly spaced points from end to end."""
    shapes = shapes.copy()
    before, sliding, after = layout.sliders.T
    places = {name: np.tile(np.linspace(0, 1, len(layout.line(name))), (len(shapes), 1)) for name in lines}
    batch = max(_BATCH_ENTRIES // len(sliding) ** 2, 1)
    for _ in range(ROUNDS):
        energy = bending_energy(superimpose(shapes).mean)
        steps, ridge = np.zeros((len(shapes), len(sliding))), 1e-9 * abs(energy).max() + 1e-12
        for start in range(0, len(shapes), batch):
            yield
            some = shapes[start : start + batch]
            tangents = np.exp(1j * np.angle(some[:, after] - some[:, before]))
            system = (tangents.conj()[:, :, None] * tangents[:, None]).real * energy[np.ix_(sliding, sliding)]
            pull = (tangents.conj() * (some @ energy[:, sliding])).real
            steps[start : start + batch] = -solve_ridge(system, pull[..., None], ridge)[..., 0]
        for name, line in lines.items():
            inner, place = layout.line(name)[1:-1], places[name]
            lengths = abs(np.diff(line, axis=1)).sum(axis=1, keepdims=True)
            place[:, 1:-1] += steps[:, np.isin(sliding, inner)] / np.maximum(lengths, 1e-12)
            place[:] = _in_order(place)
            shapes[:, inner] = _along(line, place[:, 1:-1])
    return shapes


def loose_ends(mean: Complex, layout: Layout) -> list[str]:
    """Notes on unanchored ends beside another fixed point: their slightest offset bends the spline hard."""
    fixed, notes = np.setdiff1d(np.arange(len(mean)), layout.sliders[:, 1]), []
    for name in layout.curves:
        for end in np.unique(layout.line(name)[[0, -1]]).tolist():
            near = fixed[(fixed < end) & (abs(mean[fixed] - mean[end]) < _TOUCHING * mean.std())]
            if end >= len(layout.landmarks) and len(near):
                notes.append(
                    f"An end of “{name}” nearly coincides with “{layout.names[near[0]]}”, which distorts "
                    "sliding. Anchor it at a landmark there."
                )
    return notes


def _in_order(places: Floats) -> Floats:
    """Rows that rise from 0 to 1 by at least the least gap. A row that already does is unchanged."""
    gaps = _LEAST_GAP * np.linspace(0, 1, places.shape[1])
    rest = (places - gaps).clip(0, 1 - _LEAST_GAP)
    rising, falling = np.maximum.accumulate(rest, axis=1), np.minimum.accumulate(rest[:, ::-1], axis=1)
    return np.asarray((rising + falling[:, ::-1]) / 2 + gaps)


def _along(lines: Complex, shares: Floats) -> Complex:
    part, whole = np.modf(shares * (lines.shape[1] - 1))
    low, high = (np.take_along_axis(lines, whole.astype(int) + step, axis=1) for step in (0, 1))
    return np.asarray(low + part * (high - low))
