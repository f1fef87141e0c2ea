"""Ridge regression at one λ, from sums that may be gathered piece by piece."""

import numpy as np

from homolog.arrays import Floats


def solve_ridge(gram: Floats, products: Floats, penalty: Floats | float) -> Floats:
    """w = (XᵀX + P)⁻¹ XᵀY, which minimises ‖Xw − Y‖² + wᵀPw. It is solved in double precision.

    Parameters
    ----------
    gram : (..., d, d) XᵀX, or a kernel matrix for the dual form. Leading axes are a batch.
    products : (..., d, t) XᵀY; or (d,) for a single problem with one target.
    penalty : P, as a number, a (d,) diagonal or a (d, d) matrix. It must be positive definite.
    """
    gram, penalty = np.asarray(gram, float), np.asarray(penalty, float)
    if penalty.ndim < 2:
        penalty = penalty * np.eye(gram.shape[-1])
    try:
        # With half of P to spare, rounding cannot have made any direction nearly free.
        np.linalg.cholesky(gram + penalty / 2)
    except np.linalg.LinAlgError:
        spectrum, vectors = np.linalg.eigh(gram)
        noise = -spectrum.min(axis=-1, keepdims=True).clip(max=0)  # what is under it is only rounding
        gram = (vectors * np.maximum(spectrum, noise)[..., None, :]) @ vectors.mT
    return np.linalg.solve(gram + penalty, np.asarray(products, float))
