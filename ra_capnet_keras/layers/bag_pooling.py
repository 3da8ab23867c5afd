from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor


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


def pool_bags(scores: Tensor, bag_sizes: Tensor, sharpness: float, mask: Tensor = None) -> Tensor:
    """The weighted mean of each bag's scores, for each relation apart; zero for an empty bag."""
    weighted, total = pooling_sums(scores, bag_sizes, sharpness, mask)
    # Scores are not negative, so only an empty bag's weights sum to less than 1.
    return weighted / ops.maximum(total, 1.0)


@keras.saving.register_keras_serializable("ra_capnet")
class BagPooling(keras.layers.Layer):
    """Pools mention `scores` `[M, R]`, in [0, 1] and listed bag by bag, into `[B, R]`.

    A bag's score is the mean of its mentions' scores p, weighted by exp(sharpness · p): one
    clear mention outweighs many silent ones, and repetition alone cannot raise a score.
    `bag_sizes` `[B]` counts each bag's rows, masked ones included.
    """

    def __init__(self, sharpness: float = 8.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sharpness = sharpness

    def call(self, scores: Tensor, bag_sizes: Tensor, scores_mask: Tensor = None) -> Tensor:
        return pool_bags(scores, bag_sizes, self.sharpness, scores_mask)

    def compute_mask(self, scores: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, scores_shape: Shape, bag_sizes_shape: Shape) -> Shape:
        return (bag_sizes_shape[0], scores_shape[-1])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"sharpness": self.sharpness}
