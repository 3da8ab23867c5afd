"""The sliding-margin loss."""

from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class SlidingMarginLoss(keras.layers.Layer):
    """Σⱼ Lⱼ for each row of `labels` Y and capsule `lengths` ‖r‖, both `[B, R]` (Eq. 19).

        Lⱼ = Yⱼ max(0, S + margin - ‖rⱼ‖)² + absent_weight (1 - Yⱼ) max(0, ‖rⱼ‖ - (S - margin))²

    It is a layer because the threshold S is learned: make it an attribute of your model, and call
    it in `compute_loss`. S starts at 0.5 and stays within [margin, 1 - margin], so that a length
    can meet both bounds. Masked rows cost nothing.
    """

    def __init__(self, margin: float = 0.4, absent_weight: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 < margin <= 0.5:
            raise ValueError(f"`margin` must be in (0, 0.5], got {margin}")
        self.margin = margin
        self.absent_weight = absent_weight
        self.threshold = self.add_weight(
            shape=(),
            initializer=keras.initializers.Constant(0.5),
            constraint=_Between(margin, 1 - margin),
            name="threshold",
        )
        self.built = True

    def call(self, labels: Tensor, lengths: Tensor, lengths_mask: Tensor = None) -> Tensor:
        labels = ops.cast(labels, lengths.dtype)
        too_short = ops.relu(self.threshold + self.margin - lengths)
        too_long = ops.relu(lengths - (self.threshold - self.margin))
        losses = labels * too_short**2 + self.absent_weight * (1 - labels) * too_long**2
        losses = ops.sum(losses, axis=-1)
        return losses if lengths_mask is None else ops.where(lengths_mask, losses, 0.0)

    def compute_mask(self, labels: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, labels_shape: Shape, lengths_shape: Shape) -> Shape:
        return lengths_shape[:-1]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"margin": self.margin, "absent_weight": self.absent_weight}


class _Between(keras.constraints.Constraint):
    def __init__(self, low: float, high: float) -> None:
        self.low = low
        self.high = high

    def __call__(self, weight: Tensor) -> Tensor:
        return ops.clip(weight, self.low, self.high)
