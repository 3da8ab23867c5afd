from typing import Any

import keras

from ra_capnet_keras.tensor_types import Shape, Tensor


def both_directions(rnn: keras.layers.RNN) -> keras.layers.Bidirectional:
    """The sum of the states that `rnn` gives forwards and backwards."""
    both = keras.layers.Bidirectional(rnn, merge_mode="sum", dtype=rnn.dtype_policy)
    # Keras 3.16's RNNs honour a mask, but drop it from their output and warn of that.
    for layer in (both, both.forward_layer, both.backward_layer):
        layer.supports_masking = True
    return both


@keras.saving.register_keras_serializable("ra_capnet")
class SummedBLSTM(keras.layers.Layer):
    """hᵢ = forward LSTM + backward LSTM (Eq. 1-3): `[S, L, k]` → `[S, L, units]`.

    Masked steps are skipped and give zeros. `use_cudnn=False` keeps GPU-only ops out of the graph.
    """

    def __init__(self, units: int, *, use_cudnn: bool | str = "auto", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.use_cudnn = use_cudnn
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        lstm = keras.layers.LSTM(
            self.units, return_sequences=True, use_cudnn=self.use_cudnn, dtype=self.dtype_policy
        )
        self.directions = both_directions(lstm)
        self.directions.build(input_shape)

    def call(self, inputs: Tensor, mask: Tensor = None, training: bool = False) -> Tensor:
        return self.directions(inputs, mask=mask, training=training)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "use_cudnn": self.use_cudnn}
