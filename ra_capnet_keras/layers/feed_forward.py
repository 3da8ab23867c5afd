from typing import Any

import keras

from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class FeedForward(keras.layers.Layer):
    """Hʳ = max(0, x · W₁ + b₁) · W₂ + b₂ (Eq. 10), over the last axis."""

    def __init__(self, inner_dim: int, output_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.inner_dim = inner_dim
        self.output_dim = output_dim
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        self.inner = keras.layers.Dense(self.inner_dim, "relu", dtype=self.dtype_policy)
        self.inner.build(input_shape)
        self.outer = keras.layers.Dense(self.output_dim, dtype=self.dtype_policy)
        self.outer.build((*input_shape[:-1], self.inner_dim))

    def call(self, inputs: Tensor) -> Tensor:
        return self.outer(self.inner(inputs))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.output_dim)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"inner_dim": self.inner_dim, "output_dim": self.output_dim}
