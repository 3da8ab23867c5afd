"""TF Serving's Predict call, with its status codes."""

import math
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from serving.session_model import SessionModel

MAX_TENSOR_VALUES = 2**20


class PredictionService(prediction_service_pb2_grpc.PredictionServiceServicer):
    def __init__(self, name: str, version: int, model: SessionModel) -> None:
        self.name = name
        self.version = version
        self.model = model

    def Predict(
        self, request: predict_pb2.PredictRequest, context: grpc.ServicerContext
    ) -> predict_pb2.PredictResponse:
        self._check_model_spec(request.model_spec, context)
        signature = request.model_spec.signature_name or "serving_default"
        if signature not in self.model.signatures:
            context.abort(
                grpc.StatusCode.FAILED_PRECONDITION,
                f'Serving signature key "{signature:.100}" not found; the model has '
                f"{sorted(self.model.signatures)}",
            )
        try:
            inputs = _decode_inputs(request, self.model.signatures[signature])
            outputs = self.model.run(signature, inputs, request.output_filter)
        except UnicodeDecodeError:
            # TensorFlow quotes a broken Example in its error, and then cannot read the error.
            context.abort(
                grpc.StatusCode.INVALID_ARGUMENT, "could not parse an input as an Example"
            )
        except (ValueError, tf.errors.InvalidArgumentError) as error:
            # gRPC drops a status that is longer than a few kilobytes.
            cause = getattr(error, "message", str(error))
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, cause.split("\n\nOriginal")[0][-1000:])

        response = predict_pb2.PredictResponse()
        response.model_spec.name = self.name
        response.model_spec.version.value = self.version
        response.model_spec.signature_name = signature
        for name, values in outputs.items():
            _fill_tensor(response.outputs[name], values)
        return response

    def _check_model_spec(self, spec: Any, context: grpc.ServicerContext) -> None:
        if not spec.name:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "Missing ModelSpec name")
        if spec.version_label:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "This server has no version labels")
        other_version = spec.HasField("version") and spec.version.value != self.version
        if spec.name != self.name or other_version:
            context.abort(
                grpc.StatusCode.NOT_FOUND,
                f"Servable not found for request; this server has version {self.version} "
                f"of {self.name}",
            )


def _decode_inputs(request: predict_pb2.PredictRequest, signature: Any) -> dict[str, np.ndarray]:
    if set(request.inputs) != set(signature.inputs):
        raise ValueError(
            f"expected inputs {sorted(signature.inputs)}, got {sorted(request.inputs)}"
        )
    if unknown := set(request.output_filter) - set(signature.outputs):
        raise ValueError(f"no outputs {sorted(unknown)}; there are {sorted(signature.outputs)}")

    inputs = {}
    for name, tensor in request.inputs.items():
        expected = signature.inputs[name]
        shape = [dim.size for dim in tensor.tensor_shape.dim]
        expected_shape = tf.TensorShape(expected.tensor_shape)
        if tensor.dtype != expected.dtype:
            raise ValueError(f"input '{name}' must have type {tf.as_dtype(expected.dtype).name}")
        if not expected_shape.is_compatible_with(shape):
            raise ValueError(f"input '{name}' must have shape {expected_shape}, got {shape}")
        # A tensor may give one value for its whole shape, so a tiny request can be huge.
        if math.prod(shape) > MAX_TENSOR_VALUES:
            raise ValueError(f"input '{name}' has more than {MAX_TENSOR_VALUES} values")
        inputs[name] = tf.make_ndarray(tensor)
    if len({len(values) for values in inputs.values()}) > 1:
        rows = {name: len(values) for name, values in sorted(inputs.items())}
        raise ValueError(f"the inputs must have the same number of rows, got {rows}")
    return inputs


def _fill_tensor(tensor: Any, values: np.ndarray) -> None:
    """In the typed fields, as TF Serving answers; plain clients read `float_val` and its like."""
    field = {"f": "float_val", "i": "int_val", "b": "bool_val", "O": "string_val"}
    tensor.dtype = tf.as_dtype(values.dtype).as_datatype_enum
    tensor.tensor_shape.CopyFrom(tf.TensorShape(values.shape).as_proto())
    getattr(tensor, field[values.dtype.kind]).extend(values.ravel().tolist())
