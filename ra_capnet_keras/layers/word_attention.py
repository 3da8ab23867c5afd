import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class WordAttention(keras.layers.Layer):
    """One head with one learned query w (Zhou et al. 2016): softmax(tanh(H) · w + bias) · H.

    Takes `states` H `[M, L, d]` and an optional `bias` `[M, L, 1]`. Gives the pooled states
    `[M, d]` and the attention `[M, 1, L]`.
    """

    def build(self, states_shape: Shape) -> None:
        self.query = self.add_weight(shape=(states_shape[-1], 1), name="query")

    def call(
        self, states: Tensor, bias: Tensor = None, states_mask: Tensor = None
    ) -> tuple[Tensor, Tensor]:
        attention = attend(ops.matmul(ops.tanh(states), self.query), bias, states_mask)
        return ops.matmul(attention, states)[:, 0], attention

    def compute_mask(self, states: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, states_shape: Shape) -> tuple[Shape, Shape]:
        mentions, length, width = states_shape
        return (mentions, width), (mentions, 1, length)


def attend(energies: Tensor, bias: Tensor | None, mask: Tensor | None) -> Tensor:
    """From `energies` and `bias` `[M, L, heads]` to each head's attention, `[M, heads, L]`."""
    energies = ops.transpose(energies if bias is None else energies + bias, (0, 2, 1))
    if mask is not None:
        # As low as float16 can go.
        energies = ops.where(mask[:, None, :], energies, -3e4)
    return ops.softmax(energies)
