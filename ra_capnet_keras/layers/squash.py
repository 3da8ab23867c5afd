from keras import ops

from ra_capnet_keras.tensor_types import Tensor

# Keeps the gradient of a zero vector's length finite.
_EPSILON = 1e-12


def capsule_length(capsules: Tensor, axis: int = -1) -> Tensor:
    """The Euclidean norm over `axis`: a capsule's probability."""
    return ops.sqrt(ops.sum(ops.square(capsules), axis=axis) + _EPSILON)


def squash(vectors: Tensor, axis: int = -1) -> Tensor:
    """g(h) = ‖h‖² / (1 + ‖h‖²) · h / ‖h‖ over `axis` (Eq. 14)."""
    length = ops.expand_dims(capsule_length(vectors, axis), axis)
    return vectors * (length / (1 + ops.square(length)))
