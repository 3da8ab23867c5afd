from typing import Any

import keras
from keras import ops

from ra_capnet_keras.layers.word_attention import attend
from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class RelationQueryAttention(keras.layers.Layer):
    """Multi-head attention over a sentence, with one query for the pair (Eq. 4-9).

        Q = query · W_Q,  K = H · W_K,  V = H · W_V
        headᵢ = softmax(Qᵢ Kᵢᵀ / energy_divisor + biasᵢ) Vᵢ
        Eᵐ = [head₁; …; headₙ] · W_O

    Takes `states` H `[M, L, d]`, a `query` `[M, d]` (the head's state minus the tail's) and an
    optional `bias` `[M, L, heads]`. Gives Eᵐ `[M, d]` and the attention `[M, heads, L]`.

    Args:
        heads: the number of heads, which must divide d.
        energy_divisor: √d unless given.
        head_regularizer: applied in training to the heads, `[M, heads, d / heads]` (Eq. 11-12).
    """

    def __init__(
        self,
        heads: int,
        *,
        energy_divisor: float | None = None,
        head_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.heads = heads
        self.energy_divisor = energy_divisor
        self.head_regularizer = keras.regularizers.get(head_regularizer)

    def build(self, states_shape: Shape) -> None:
        self.width = states_shape[-1]
        if self.width % self.heads:
            raise ValueError(
                f"`heads` must divide the states' width, got {self.heads} and {self.width}"
            )
        shape = (self.width, self.width)
        self.query_kernel = self.add_weight(shape=shape, name="query_kernel")
        self.key_kernel = self.add_weight(shape=shape, name="key_kernel")
        self.value_kernel = self.add_weight(shape=shape, name="value_kernel")
        self.output_kernel = self.add_weight(shape=shape, name="output_kernel")

    def call(
        self,
        states: Tensor,
        query: Tensor,
        bias: Tensor = None,
        states_mask: Tensor = None,
        training: bool = False,
    ) -> tuple[Tensor, Tensor]:
        by_head = (-1, self.heads, self.width // self.heads)
        divisor = self.energy_divisor or self.width**0.5
        query = ops.reshape(ops.matmul(query, self.query_kernel) / divisor, by_head)

        # With a single query, K and V need never be formed: W_K folds into the query, and W_V
        # applies after the pooling. That saves a factor of L.
        probes = ops.einsum("mhk,dhk->mdh", query, ops.reshape(self.key_kernel, by_head))
        attention = attend(ops.matmul(states, probes), bias, states_mask)
        pooled = ops.matmul(attention, states)
        heads = ops.einsum("mhd,dhk->mhk", pooled, ops.reshape(self.value_kernel, by_head))

        if training and self.head_regularizer is not None:
            self.add_loss(self.head_regularizer(heads))
        return ops.matmul(ops.reshape(heads, (-1, self.width)), self.output_kernel), attention

    def compute_mask(self, states: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, states_shape: Shape) -> tuple[Shape, Shape]:
        mentions, length, width = states_shape
        return (mentions, width), (mentions, self.heads, length)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "heads": self.heads,
            "energy_divisor": self.energy_divisor,
            "head_regularizer": keras.regularizers.serialize(self.head_regularizer),
        }
