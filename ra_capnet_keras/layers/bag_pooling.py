from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor

METHODS = ("softmax_mean", "max", "selective_attention")
# Keeps the logarithm of a probability, and its gradient, finite.
SMALLEST_PROBABILITY = 1e-20


def bag_of_each_mention(bag_sizes: Tensor, mentions: Tensor) -> Tensor:
    """Sizes [2, 1] and 3 mentions give [0, 0, 1]."""
    ends = ops.cumsum(ops.cast(bag_sizes, "int32"))
    return ops.searchsorted(ends, ops.arange(mentions, dtype="int32"), side="right")


def pooling_sums(
    scores: Tensor, bag_sizes: Tensor, sharpness: float, mask: Tensor = None
) -> tuple[Tensor, Tensor]:
    """Σ w·p and Σ w for each bag, with w = exp(sharpness · p). Those of a bag's pieces add up."""
    weights = ops.exp(sharpness * scores)
    if mask is not None:
        weights = ops.where(mask[:, None], weights, 0.0)
    bag_of = bag_of_each_mention(bag_sizes, ops.shape(scores)[0])
    bags = ops.shape(bag_sizes)[0]
    return ops.segment_sum(weights * scores, bag_of, bags), ops.segment_sum(weights, bag_of, bags)


def attend_selectively(
    distributions: Tensor, columns: Tensor, bag_sizes: Tensor, mask: Tensor = None
) -> Tensor:
    """Each bag's probability `[B]` of its own entry in `columns` `[B]` (Lin et al. 2016).

    `distributions` `[M, K]` come from a linear layer and a softmax, so a weighted mean of their
    logarithms classifies the same mean of the mentions' features. A mention's weight is its
    probability of the column.
    """
    distributions = ops.maximum(distributions, SMALLEST_PROBABILITY)
    bags = ops.shape(bag_sizes)[0]
    bag_of = bag_of_each_mention(bag_sizes, ops.shape(distributions)[0])
    weights = ops.take_along_axis(distributions, ops.take(columns, bag_of)[:, None], axis=1)
    if mask is not None:
        weights = ops.where(mask[:, None], weights, 0.0)
    total = ops.segment_sum(weights, bag_of, bags)
    weighted = ops.segment_sum(weights * ops.log(distributions), bag_of, bags)
    pooled = ops.softmax(weighted / ops.maximum(total, SMALLEST_PROBABILITY))
    return ops.where(total > 0, ops.take_along_axis(pooled, columns[:, None], axis=1), 0.0)[:, 0]


def pool_bags(
    scores: Tensor,
    bag_sizes: Tensor,
    sharpness: float,
    mask: Tensor = None,
    *,
    method: str = "softmax_mean",
) -> Tensor:
    """Each bag's scores, as `BagPooling` describes them; zero for an empty bag."""
    if method == "max":
        scores = scores if mask is None else ops.where(mask[:, None], scores, 0.0)
        bag_of = bag_of_each_mention(bag_sizes, ops.shape(scores)[0])
        return ops.relu(ops.segment_max(scores, bag_of, ops.shape(bag_sizes)[0]))
    if method == "selective_attention":
        with_na = ops.concatenate([scores, 1 - ops.sum(scores, axis=1, keepdims=True)], axis=1)
        ones = ops.ones_like(bag_sizes, "int32")
        # A relation at a time: all at once would take [M, R, R].
        by_relation = ops.map(
            lambda column: attend_selectively(with_na, column * ones, bag_sizes, mask),
            ops.arange(scores.shape[1], dtype="int32"),
        )
        return ops.transpose(by_relation)
    weighted, total = pooling_sums(scores, bag_sizes, sharpness, mask)
    # Scores are not negative, so only an empty bag's weights sum to less than 1.
    return weighted / ops.maximum(total, 1.0)


@keras.saving.register_keras_serializable("ra_capnet")
class BagPooling(keras.layers.Layer):
    """Pools mention `scores` `[M, R]`, in [0, 1] and listed bag by bag, into `[B, R]`.

    `bag_sizes` `[B]` counts each bag's rows, masked ones included. The `method` is one of:

    - "softmax_mean": the mean of the scores p, weighted by exp(sharpness · p). One clear mention
      outweighs many silent ones, and repetition alone cannot raise a score.
    - "max": the best mention's score.
    - "selective_attention": see `attend_selectively`. What a row lacks of 1 is NA's probability.
    """

    def __init__(
        self, sharpness: float = 8.0, *, method: str = "softmax_mean", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if method not in METHODS:
            raise ValueError(f"`method` must be one of {METHODS}, got {method!r}")
        self.sharpness = sharpness
        self.method = method

    def call(self, scores: Tensor, bag_sizes: Tensor, scores_mask: Tensor = None) -> Tensor:
        return pool_bags(scores, bag_sizes, self.sharpness, scores_mask, method=self.method)

    def compute_mask(self, scores: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, scores_shape: Shape, bag_sizes_shape: Shape) -> Shape:
        return (bag_sizes_shape[0], scores_shape[-1])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"sharpness": self.sharpness, "method": self.method}
