from typing import Any

import keras
from keras import ops

from ra_capnet_keras.layers.squash import squash
from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class LowLevelCapsules(keras.layers.Layer):
    """Cuts Hʳ into capsules and squashes each (Eq. 13-14): `[M, t · dᵘ]` → `[M, t, dᵘ]`.

    A masked row gives zero capsules. In training, `capsule_regularizer` is applied to the
    capsules (Eq. 15-16).
    """

    def __init__(self, capsules: int, *, capsule_regularizer: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.capsules = capsules
        self.capsule_regularizer = keras.regularizers.get(capsule_regularizer)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        if len(input_shape) != 2 or input_shape[-1] % self.capsules:
            raise ValueError(
                f"expected inputs [rows, a multiple of {self.capsules}], got {input_shape}"
            )

    def call(self, inputs: Tensor, mask: Tensor = None, training: bool = False) -> Tensor:
        if mask is not None:
            inputs = ops.where(mask[:, None], inputs, 0.0)
        capsules = squash(ops.reshape(inputs, (-1, *self.compute_output_shape(inputs.shape)[1:])))
        if training and self.capsule_regularizer is not None:
            self.add_loss(self.capsule_regularizer(capsules))
        return capsules

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.capsules, input_shape[-1] // self.capsules)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "capsules": self.capsules,
            "capsule_regularizer": keras.regularizers.serialize(self.capsule_regularizer),
        }
