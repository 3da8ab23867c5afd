"""What the client and the server agree on."""

from collections.abc import Mapping

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2

MAX_REQUEST_BYTES = 64 * 2**20
DEFAULT_SIGNATURE = "serving_default"

_FIELD_OF_KIND = {"f": "float_val", "i": "int_val", "b": "bool_val", "O": "string_val"}


class ServerError(RuntimeError):
    """A call failed; `code` is its gRPC status."""

    def __init__(self, message: str, code: grpc.StatusCode) -> None:
        super().__init__(message)
        self.code = code


def invalid(message: str) -> ServerError:
    return ServerError(message, grpc.StatusCode.INVALID_ARGUMENT)


def predict_request(
    name: str, signature: str, inputs: Mapping[str, np.ndarray], version: int | None = None
) -> predict_pb2.PredictRequest:
    request = predict_pb2.PredictRequest()
    request.model_spec.name = name
    request.model_spec.signature_name = signature
    if version is not None:
        request.model_spec.version.value = version
    fill_tensors(request.inputs, inputs)
    return request


def fill_tensors(tensors: Mapping[str, tf.Tensor], arrays: Mapping[str, np.ndarray]) -> None:
    """In the typed fields, as TF Serving answers; plain clients read `float_val` and its like."""
    for name, values in arrays.items():
        tensor, flat = tensors[name], values.ravel().tolist()
        tensor.dtype = tf.as_dtype(values.dtype).as_datatype_enum
        for size in values.shape:
            tensor.tensor_shape.dim.add(size=size)
        if values.dtype == object:
            flat = [value.encode() if isinstance(value, str) else value for value in flat]
        field = "int64_val" if values.dtype == np.int64 else _FIELD_OF_KIND[values.dtype.kind]
        getattr(tensor, field).extend(flat)
