"""Structured prediction by kernel ridge (Ciliberto, Rosasco and Rudi, 2016), in scikit-learn's manner."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from numbers import Integral
from typing import Any, Self

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.errors import InputError, ModelError
from homolog.learning.progress import finish
from homolog.structured.decoders.base import Decoder, Outputs, Vectors, as_outputs
from homolog.structured.decoders.candidates import Box, Interval
from homolog.structured.kernels import typical_bandwidth
from homolog.structured.ridge.path import MAX_CENTRES, RidgePath, blocks
from homolog.structured.ridge.selection import Regularisation, RidgeTrial, fit_ridge, positive_numbers

BANDWIDTH_FACTORS = (4.0, 2.0, 1.0, 1 / 2, 1 / 4, 1 / 8, 1 / 16)
MAX_REFINED_ROWS = 20_000
PREDICTED_ROWS = 256


class _Codes:
    """The training outputs' codes, made on demand. The last block is kept, as each λ asks for it again."""

    def __init__(self, decoder: Decoder, outputs: Outputs) -> None:
        self._decoder, self._outputs = decoder, outputs
        self._rows: Ints = np.empty(0, dtype=int)
        self._codes: Floats = np.empty((0, 0))

    def __getitem__(self, rows: Ints) -> Floats:
        places = np.searchsorted(self._rows, rows)
        if places.max() < len(self._rows) and np.array_equal(self._rows[places], rows):
            return self._codes[places]
        self._rows = np.sort(rows)
        self._codes = self._decoder.encode(self._outputs[self._rows])
        if not np.isfinite(self._codes).all():
            raise InputError("The outputs, or their losses, hold NaN or infinity. Remove those examples.")
        return self[rows]


@dataclass(eq=False)
class StructuredRidge:
    """f(x) = argmin_y Σ α_i(x) Δ(y, y_i), with α(x) = (K + nλI)⁻¹ K_x.

    Parameters
    ----------
    decoder : the outputs and their loss, such as `Interval("cauchy")`; by default plain regression.
    kernel : "gaussian", "laplacian" or "linear".
    bandwidth : "auto", a number, or numbers to choose among.
    regularisation : λ, as "auto", "n^-1/4", "n^-1/2", a number, or numbers to choose among.
    max_centres : the solution is exact up to this many examples, and Nyström's beyond.

    Choices are made by the decoder's own loss on left-out examples. After `fit`, they are in
    `bandwidth_` and `regularisation_`, and all that were tried are in `trials_`.
    """

    decoder: Decoder | None = None
    kernel: str = "gaussian"
    bandwidth: str | float | Sequence[float] = "auto"
    regularisation: Regularisation = "auto"
    max_centres: int = MAX_CENTRES
    seed: int = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from (n, d) inputs and n outputs. Examples with the same group are left out together."""
        finish(self.fit_steps(X, y, groups))
        return self

    def fit_steps(self, X: Any, y: Any, groups: Any = None) -> Generator[RidgeTrial | None, None, None]:
        """`fit` as a generator of each RidgeTrial, with None in between as a chance to stop."""
        inputs, outputs = _checked(X), as_outputs(y).copy()
        if not len(inputs) or outputs.shape[:1] != (len(inputs),):
            raise InputError(f"X has {len(inputs)} rows. It needs at least one, and y one output for each.")
        if groups is not None and np.shape(groups) != (len(inputs),):
            raise InputError(f"groups needs one label for each of the {len(inputs)} rows of X.")
        self._check_parameters()
        decoder = (self.decoder or Vectors()).fitted(outputs)
        codes = _Codes(decoder, outputs)
        fit = yield from fit_ridge(
            inputs,
            codes,
            groups=groups,
            kernel=self.kernel,
            bandwidths=self._bandwidths(inputs),
            regularisation=self.regularisation,
            score=lambda rows, expected: decoder.validation_loss(expected, outputs[rows], codes[rows]),
            max_centres=self.max_centres,
            seed=self.seed,
        )
        if isinstance(decoder, Interval) and len(fit.rows):
            decoder = decoder.narrowed(fit.held_out, codes[fit.rows])
        self.n_features_in_ = inputs.shape[1]
        self.decoder_, self.model_, self.trials_, self._outputs = decoder, fit.model, fit.trials, outputs
        self.bandwidth_, self.regularisation_ = fit.model.kernel.bandwidth, fit.model.regularisation
        self._path: RidgePath = fit.path

    def predict(self, X: Any) -> Outputs:
        """The output of least expected loss for each row."""
        inputs = self._queries(X)
        if not len(inputs):
            return self._outputs[:0]
        return np.concatenate(
            [self._decode(inputs[rows]) for rows in blocks(np.arange(len(inputs)), PREDICTED_ROWS)]
        )

    def alpha(self, X: Any) -> Floats:
        """The weights α_i(x), with a row for each row of X and a column for each training example."""
        inputs = self._queries(X)
        return self._path.alpha(inputs, self.regularisation_)

    def score(self, X: Any, y: Any) -> float:
        """Minus the mean loss, so that higher is better."""
        chosen, right = self.predict(X), as_outputs(y)
        if right.shape[:1] != chosen.shape[:1] or not len(chosen):
            raise InputError(f"X has {len(chosen)} rows. It needs at least one, and y one output for each.")
        if right.size != chosen.size:
            raise InputError(f"y has shape {right.shape}, but the predictions have {chosen.shape}.")
        return -float(np.mean(self.decoder_.losses(chosen, right.reshape(chosen.shape))))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            known = ", ".join(self.get_params())
            raise InputError(f"StructuredRidge has no parameter {min(unknown)}. Choose from {known}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        """Lets scikit-learn's pipelines and searches take this estimator. Only they call it."""
        utils = import_module("sklearn.utils")
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=True))

    def _check_parameters(self) -> None:
        if not isinstance(self.decoder, Decoder | None):
            raise InputError(
                f"StructuredRidge needs a decoder such as Finite('hamming'), not {self.decoder!r}."
            )
        for name, value, least in (("max_centres", self.max_centres, 1), ("seed", self.seed, 0)):
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")

    def _bandwidths(self, inputs: Floats) -> list[float]:
        if given := positive_numbers(self.bandwidth):
            return given
        if not isinstance(self.bandwidth, str) or self.bandwidth != "auto":
            raise InputError(f"The bandwidth must be 'auto' or positive numbers, not {self.bandwidth!r}.")
        typical = typical_bandwidth(self.kernel, inputs)
        return [typical] if self.kernel == "linear" else [typical * factor for factor in BANDWIDTH_FACTORS]

    def _queries(self, X: Any) -> Floats:
        if not hasattr(self, "model_"):
            raise ModelError("This StructuredRidge has learned nothing yet. Call fit first.")
        inputs, width = _checked(X), self.n_features_in_
        if inputs.shape[1] != width:
            raise InputError(f"X has {inputs.shape[1]} columns, but the training inputs had {width}.")
        return inputs

    def _decode(self, inputs: Floats) -> Outputs:
        chosen = self.decoder_.decode(self.model_.predict(inputs))
        if isinstance(self.decoder_, Box) and len(self._outputs) <= MAX_REFINED_ROWS:
            return self.decoder_.refine(chosen, self.alpha(inputs), self._outputs)
        return chosen


def _checked(X: Any) -> Floats:
    try:
        inputs = np.array(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("X must be a table of numbers, with one row for each example.") from error
    if inputs.ndim != 2 or not inputs.shape[1]:
        raise InputError(
            f"X must have shape (examples, features), not {inputs.shape}. "
            "For one feature, pass X[:, None]; for one example, X[None]."
        )
    if not np.isfinite(inputs).all():
        raise InputError("X holds NaN or infinity. Remove those rows or fill them in.")
    return inputs
