import math
from typing import Any

import keras
from keras import ops

from ra_capnet_keras.layers.squash import squash
from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class DynamicRouting(keras.layers.Layer):
    """Relation capsules rⱼ = g(Σᵢ cᵢⱼ Wᵢⱼ uᵢ) (Eq. 18): `[M, t, dᵘ]` → `[M, capsules, dim]`.

    The couplings c are a softmax, over j, of the agreement between the votes Wᵢⱼ uᵢ and rⱼ,
    refined `iterations` times (Sabour et al. 2017). No gradient flows through the agreement.
    A mask `[M, t]` silences input capsules, and a mask `[M]` whole rows.

    Args:
        shared_weights: Wᵢⱼ = Wⱼ, as Eq. 18 is written.
        coupling_scale: multiplies c. A softmax over many relations otherwise leaves every
            capsule too short to learn.
        positive: squash softplus(Σ + a learned bias) in place of the sum Σ. A signed capsule is
            short only where the votes cancel in every dimension; this one, wherever they are low.
    """

    def __init__(
        self,
        capsules: int,
        dim: int,
        *,
        iterations: int = 3,
        shared_weights: bool = False,
        coupling_scale: float = 1.0,
        positive: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if iterations < 1:
            raise ValueError(f"`iterations` must be at least 1, got {iterations}")
        self.capsules = capsules
        self.dim = dim
        self.iterations = iterations
        self.shared_weights = shared_weights
        self.coupling_scale = coupling_scale
        self.positive = positive

    def build(self, input_shape: Shape) -> None:
        _, count, width = input_shape
        shape = (count, width, self.capsules, self.dim)
        self.kernel = self.add_weight(
            shape=shape[1:] if self.shared_weights else shape,
            # A shared matrix starts out keeping a vector's length.
            initializer=keras.initializers.RandomNormal(
                stddev=self.dim**-0.5 if self.shared_weights else 0.1
            ),
            name="kernel",
        )
        if self.positive:
            # Hundreds of capsules that all start too long push the layers below to one output.
            rare = keras.initializers.Constant(-2 - math.log(max(self.capsules / 100, 1)))
            self.bias = self.add_weight((self.dim, 1, self.capsules), rare, name="bias")

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        if mask is not None:
            mask = mask[:, None, None] if len(mask.shape) == 1 else mask[:, :, None]
            inputs = ops.where(mask, inputs, 0.0)
        # Relations go last, so that every op runs over long rows: [t, M, dᵘ] in, [t, M, R] logits.
        source = ops.transpose(inputs, (1, 0, 2))
        if not self.shared_weights:
            # The votes, [dim, t, M, R]. With shared weights they need never be formed.
            source = ops.matmul(source[None], ops.transpose(self.kernel, (3, 0, 1, 2)))

        fixed, logits = ops.stop_gradient(source), None
        for _ in range(self.iterations - 1):
            agreement = self._agreement(fixed, self._gather(fixed, logits))
            logits = ops.stop_gradient(agreement if logits is None else logits + agreement)
        return ops.transpose(self._gather(source, logits), (1, 2, 0))

    def _gather(self, source: Tensor, logits: Tensor | None) -> Tensor:
        """The relation capsules, `[dim, M, R]`. Without logits the couplings are all 1 / R."""
        scale = self.coupling_scale / (self.capsules if logits is None else 1)
        if not self.shared_weights:
            sums = ops.sum(source if logits is None else source * ops.softmax(logits), axis=1)
        elif logits is None:
            sums = ops.einsum("mk,kjd->dmj", ops.sum(source, axis=0), self.kernel)
        else:
            mixed = ops.einsum("imj,imk->mjk", ops.softmax(logits), source)
            sums = ops.einsum("mjk,kjd->dmj", mixed, self.kernel)
        sums = scale * sums
        return squash(_softplus(sums + self.bias) if self.positive else sums, axis=0)

    def _agreement(self, source: Tensor, outputs: Tensor) -> Tensor:
        if self.shared_weights:
            pulled_back = ops.einsum("dmj,kjd->mjk", outputs, self.kernel)
            return ops.einsum("mjk,imk->imj", pulled_back, source)
        return ops.sum(source * outputs[:, None], axis=0)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> Tensor:
        masks_rows = previous_mask is not None and len(previous_mask.shape) == 1
        return previous_mask if masks_rows else None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.capsules, self.dim)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "capsules": self.capsules,
            "dim": self.dim,
            "iterations": self.iterations,
            "shared_weights": self.shared_weights,
            "coupling_scale": self.coupling_scale,
            "positive": self.positive,
        }


def _softplus(x: Tensor) -> Tensor:
    """Faster on a CPU than TensorFlow's own. The cap keeps exp finite, even in float16."""
    capped = ops.minimum(x, 10.0)
    return ops.log1p(ops.exp(capped)) + (x - capped)
