"""Repeating patterns, such as spotted arrays and well plates, where any repeat fits like the true one.

Edges cannot tell repeats apart, so the brightness must: one spot is dimmer than the next, or a well is empty.
"""

from collections.abc import Generator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft

from homolog.arrays import Floats
from homolog.geometry.warp import Warp, Window
from homolog.geometry.warp_matrix import apply_matrix, misses, square
from homolog.tasks.registration.alignment import PLAIN, USUAL_BY_CHANCE, Aligner, RefinedWarp, WarpTrial
from homolog.tasks.registration.patches import View
from homolog.tasks.registration.structure import Scene

_SIDE = 200  # nodes along the part that both images show
_ECHO = 0.4  # of the edges' correlation under the warp: a shift with as much may be a repeat
_LEAST_OVERLAP = 0.2
_TURNS = np.radians([0, 60, 90, 120, 180, 240, 270, 300])  # that take a lattice onto itself
_CONTENDERS = 4
_FAR_BETTER = 1.4
_LATTICE = 100  # echoes
_AS_GOOD = 0.6  # of the best trial's merit, and of its edges' agreement
_FLOOR = 0.02  # a correlation this near 1 is perfect, since resampling alone costs as much
_LEAST_LEAD, _LEAD_IN_SPREADS = 0.12, 2.5


class Settled(NamedTuple):
    alignment: RefinedWarp
    repeats: int = 1  # how many fit, if nothing tells them apart


def settle_repeats(aligner: Aligner, found: RefinedWarp) -> Generator[None, None, Settled]:
    """Move to the true repeat if there are several, or say that it cannot be told."""
    view = aligner.view(found.warp, _SIDE)
    steps = view.echoes(_ECHO) * view.spacing
    if len(steps) == 0:
        return Settled(found)
    step = steps[np.hypot(*steps.T).argmin()]
    pitch, links = float(np.hypot(*step)), aligner.links
    matrices, likeness, overlaps = yield from _repeats(aligner, found.warp, step, view.spacing)
    if len(likeness) == 0:
        return Settled(found)
    usual = float(np.median(likeness))
    excess = (likeness - usual) * np.sqrt(overlaps)  # a small overlap is alike more easily by chance
    order = np.argsort(-excess)
    if len(links.a):
        off = np.array([np.median(misses(each, *links)) for each in matrices])
        order = order[off[order] < pitch * found.warp.scale / 2]
    trials = [] if len(links.a) and len(order) else [found.trial]
    for row in order[:_CONTENDERS]:
        # A fit follows a bend, but a pattern that is too fine for its thumbnails leads it astray.
        start = aligner.rigid(matrices[row])
        trial = max(aligner.tried(start), aligner.judged(start), key=lambda each: each.merit)
        yield
        if all(_apart(trial.warp, other.warp) > pitch / 2 for other in trials):
            trials.append(trial)
    top = max(trials, key=lambda each: each.merit)
    if top.merit > PLAIN and top.agreement > _FAR_BETTER * max(found.trial.agreement, 0.1):
        # The repeats were sought with a skewed warp, so few of them fit as well as they could.
        refitted = yield from aligner.refined(top)
        return (yield from settle_repeats(aligner, refitted._replace(by_chance=found.by_chance)))
    if len(steps) >= _LATTICE and top.merit <= PLAIN and not len(links.a):
        return Settled(found, len(steps))  # even at a wrong scale or turn, some part of a lattice fits
    trials = [
        t for t in trials if t.merit >= _AS_GOOD * top.merit and t.agreement >= _AS_GOOD * top.agreement
    ]
    trials = trials or [top]
    # Each is fitted once more, or the one that chanced to lie most exactly would seem the most alike.
    warps = (aligner.fit(each.warp, [each.candidates]) for each in trials)
    alike, weights = np.array([_compared(aligner, warp, view, pitch) for warp in warps]).T
    scores = (alike - usual) * weights
    best, ranked = trials[int(scores.argmax())], np.sort(scores)
    spread = 1.48 * float(np.median(abs(excess - np.median(excess))))
    lead = ranked[-1] - ranked[-2] if len(trials) > 1 and not len(links.a) else np.inf
    is_pattern = top.merit > PLAIN
    if is_pattern and np.isfinite(lead):  # it must win by its likeness, not only by overlapping more
        winner = scores.argmax()
        lead = min(lead, (alike[winner] - np.delete(alike, winner).max()) * weights[winner])
    if lead < max(_LEAST_LEAD, _LEAD_IN_SPREADS * spread):
        # Faint rivals make a pair as doubtful, but tell of no pattern.
        return Settled(found, max(len(likeness), 2)) if is_pattern else Settled(_doubted(found, trials))
    settled = found if best is found.trial else (yield from aligner.refined(best))
    return Settled(
        settled._replace(by_chance=min(found.by_chance, USUAL_BY_CHANCE) if is_pattern else found.by_chance)
    )


def _doubted(found: RefinedWarp, trials: list[WarpTrial]) -> RefinedWarp:
    return found._replace(by_chance=max(found.by_chance, sorted(each.merit for each in trials)[-2]))


def _repeats(
    aligner: Aligner, warp: Warp, step: Floats, spacing: float
) -> Generator[None, None, tuple[Floats, Floats, Floats]]:
    """Each shift, turn and mirror under which the pattern fits: its matrix, likeness and overlap."""
    a, b, pitch = aligner.a, aligner.b, float(np.hypot(*step)) / spacing
    corners = np.array(list(product(*np.c_[[0, 0], b.extent])))
    there = _around(apply_matrix(np.linalg.inv(warp.matrix), corners), warp, spacing)
    in_b = apply_matrix(warp.matrix, there.nodes())
    field_b = _detail(b, in_b, spacing * warp.scale, pitch)
    along = np.array([[step[0], -step[1]], [step[1], step[0]]]) / np.hypot(*step)
    corners, rows = np.array(list(product(*np.c_[[0, 0], a.extent]))), []
    for angle, flip in product(_TURNS, (1, -1)):
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn = turn @ along @ np.diag([1, flip]) @ along.T
        turning = square(np.c_[turn, warp.centre - turn @ warp.centre])
        here = _around(apply_matrix(turning, corners), warp, spacing)
        field_a = _detail(a, apply_matrix(np.linalg.inv(turning), here.nodes()), spacing, pitch)
        for shift, correlation, overlap in zip(*_peaks(field_a, field_b, pitch), strict=True):
            shifting = square(np.c_[np.eye(2), there.origin - here.origin + spacing * shift])
            rows.append((warp.matrix @ shifting @ turning, correlation, overlap))
        yield
    if not rows:
        return np.empty((0, 3, 3)), np.empty(0), np.empty(0)
    matrices, correlations, overlaps = map(np.array, zip(*rows, strict=True))
    # Between repeats lie peaks of the other sign, which are no alignment. The stronger sign is the true one.
    correlations *= np.sign(correlations[abs(correlations).argmax()])
    kept = correlations > 0.6 * correlations.max()
    return matrices[kept], _likeness(correlations[kept]), overlaps[kept]


def _around(corners: Floats, warp: Warp, spacing: float) -> Window:
    low, high = (np.clip(end, warp.centre - warp.size, warp.centre + warp.size) for end in _ends(corners))
    return Window.around(low, high, spacing)


def _ends(points: Floats) -> tuple[Floats, Floats]:
    return points.min(axis=0), points.max(axis=0)


def _detail(image: Scene, positions: Floats, spacing: float, pitch: float) -> tuple[Floats, Floats]:
    """The brightness at a grid of positions without the lighting, and where the image shows it."""
    shown = image.contains(positions).astype(np.float32)
    grey = image.sample(positions, image.level_for(spacing)) * shown
    near, far = (
        cv2.GaussianBlur(grey, (0, 0), width) / np.maximum(cv2.GaussianBlur(shown, (0, 0), width), 1e-3)
        for width in (max(pitch / 12, 1), min(2 * pitch, _SIDE / 8))
    )
    return (near - far) * shown, shown


def _peaks(a: tuple[Floats, Floats], b: tuple[Floats, Floats], pitch: float) -> tuple[Floats, Floats, Floats]:
    """Each shift at which the fields' correlation has a top or a bottom, its value, and the overlap."""
    shape = [fft.next_fast_len(int(n), real=True) for n in np.add(a[0].shape, b[0].shape)]
    (values, squares, mask), (others, other_squares, other_mask) = (
        fft.rfft2(np.array([field, field**2, shown]), shape) for field, shown in (a, b)
    )
    pairs = (values, others), (squares, other_mask), (mask, other_squares), (mask, other_mask)
    both, own, theirs, count = (
        np.roll(fft.irfft2(x.conj() * y, shape), a[0].shape, (0, 1)) for x, y in pairs
    )
    overlap = count / max(min(a[1].sum(), b[1].sum()), 1)
    surface = (both / np.sqrt(np.maximum(own * theirs, 1))).astype(np.float32)
    strength = abs(surface) * (overlap > _LEAST_OVERLAP)
    reach = np.ones((int(pitch) | 1,) * 2, np.uint8)
    is_peak = (surface >= cv2.dilate(surface, reach)) | (surface <= cv2.erode(surface, reach))
    y, x = np.nonzero(is_peak & (strength > max(0.5 * strength.max(), 0.05)))
    return np.c_[x, y] - np.array(a[0].shape[::-1]), surface[y, x], overlap[y, x]


def _compared(aligner: Aligner, warp: Warp, view: View, pitch: float) -> tuple[float, float]:
    """The likeness of the brightness, now that the warp is fitted, and the weight of its overlap."""
    a, b, spacing, nodes = aligner.a, aligner.b, view.spacing, view.shared.sum()
    window = Window.around(warp.centre - warp.size / 2, warp.centre + warp.size / 2, spacing)
    here, there = window.nodes(), warp.field(window)
    shown = a.contains(here) & b.contains(there)
    if shown.sum() < _LEAST_OVERLAP * nodes:
        return 0.0, 0.0
    outside = np.float32(-1e4) * ~shown[..., None]
    x, y = (
        _detail(image, places + outside, step, pitch / spacing)[0][shown]
        for image, places, step in ((a, here, spacing), (b, there, spacing * warp.scale))
    )
    correlation = abs(x @ y) / np.sqrt(max(float(x @ x) * float(y @ y), 1))
    return float(_likeness(correlation)), float(np.sqrt(min(shown.sum() / nodes, 1)))


def _likeness(correlations: Floats) -> Floats:
    """Much as Fisher's z, so that 0.99 is as far from 0.9 as that is from nothing."""
    return np.asarray(-0.5 * np.log(1 - np.minimum(correlations, 1) + _FLOOR))


def _apart(one: Warp, other: Warp) -> float:
    """In pixels of A."""
    probes = one.centre + one.size / 4 * np.array([[-1, -1], [1, -1], [0, 1]])
    return float(np.linalg.norm(one(probes) - other(probes), axis=1).max() / one.scale)
