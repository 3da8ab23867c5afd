from keras import ops

from ra_capnet_keras.tensor_types import Tensor

# Keeps the gradient of a zero vector's length finite.
_EPSILON = 1e-12


def capsule_length(capsules: Tensor) -> Tensor:
    """The Euclidean norm over the last axis: a capsule's probability."""
    return ops.sqrt(ops.sum(ops.square(capsules), axis=-1) + _EPSILON)


def squash(vectors: Tensor) -> Tensor:
    """g(h) = ‖h‖² / (1 + ‖h‖²) · h / ‖h‖ over the last axis (Eq. 14)."""
    length = ops.expand_dims(capsule_length(vectors), -1)
    return vectors * (length / (1 + ops.square(length)))
