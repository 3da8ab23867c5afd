"""The penalties of Eq. 20."""

from collections.abc import Iterable
from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class Disagreement(keras.regularizers.Regularizer):
    """`weight` · Σᵢⱼ cos(xᵢ, xⱼ) / n², averaged over the rows of `[M, n, d]` (Eq. 11-12, 15-16).

    The sum includes i = j, so it equals the squared norm of the mean unit vector, and no n-by-n
    matrix is needed. Rows of zeros, which is what masked rows are, do not count.
    """

    def __init__(self, weight: float = 1.0) -> None:
        self.weight = weight

    def __call__(self, x: Tensor) -> Tensor:
        x = ops.cast(x, "float32")
        squared_norms = ops.sum(ops.square(x), axis=-1, keepdims=True)
        mean_unit = ops.mean(x * ops.rsqrt(squared_norms + 1e-12), axis=-2)
        rows = ops.sum(ops.cast(ops.any(squared_norms > 0, axis=(-2, -1)), "float32"))
        return self.weight * ops.sum(ops.square(mean_unit)) / ops.maximum(rows, 1.0)

    def get_config(self) -> dict[str, Any]:
        return {"weight": self.weight}


def l2_penalty(parameters: Iterable[Tensor], weight: float) -> Tensor:
    """`weight` · ‖θ‖² over all the parameters at once (Eq. 20)."""
    penalty = keras.regularizers.L2(weight)
    return sum(penalty(parameter) for parameter in parameters)
