"""The gRPC face of the service."""

import functools
from collections.abc import Callable
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from serving.metrics import Metrics
from serving.protocol import ServerError, fill_tensors, invalid
from serving.service import SIGNATURE_DEF, Service, Target

_Call = Callable[["GrpcApi", Any, grpc.ServicerContext], Any]
# gRPC gives centuries for a call without a deadline, more than a lock can wait.
_LONGEST_SECONDS = 86_400


def _with_status(method: _Call) -> _Call:
    @functools.wraps(method)
    def call(self: "GrpcApi", request: Any, context: grpc.ServicerContext) -> Any:
        try:
            with self.metrics.call("grpc", method.__name__):
                if not request.HasField("model_spec"):
                    raise invalid("Missing ModelSpec")
                return method(self, request, context)
        except ServerError as error:
            # gRPC drops a status that is longer than a few kilobytes.
            context.abort(error.code, str(error)[:1024])

    return call


class GrpcApi(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    def __init__(self, service: Service, metrics: Metrics) -> None:
        self.service = service
        self.metrics = metrics

    def add_to(self, server: grpc.Server) -> None:
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(self, server)
        model_service_pb2_grpc.add_ModelServiceServicer_to_server(self, server)

    @_with_status
    def Predict(self, request: Any, context: grpc.ServicerContext) -> Any:
        target = self.service.target(request.model_spec)
        target.check_names(request.inputs, request.output_filter)
        inputs = {name: _decode(target, name, tensor) for name, tensor in request.inputs.items()}
        seconds = min(context.time_remaining(), _LONGEST_SECONDS)
        outputs = self.service.predict(target, inputs, seconds)

        response = predict_pb2.PredictResponse()
        response.model_spec.name = request.model_spec.name
        response.model_spec.version.value = target.version
        response.model_spec.signature_name = target.signature
        wanted = request.output_filter or outputs
        fill_tensors(response.outputs, {name: outputs[name] for name in wanted})
        return response

    @_with_status
    def GetModelMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        if not request.metadata_field:
            raise invalid("GetModelMetadataRequest must specify at least one metadata_field")
        for field in request.metadata_field:
            if field != SIGNATURE_DEF:
                raise invalid(f"Metadata field {field} is not supported")
        spec, signatures = self.service.metadata(request.model_spec)
        response = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=spec)
        response.metadata[SIGNATURE_DEF].Pack(signatures)
        return response

    @_with_status
    def GetModelStatus(self, request: Any, context: grpc.ServicerContext) -> Any:
        return self.service.status(request.model_spec)


def _decode(target: Target, name: str, tensor: Any) -> np.ndarray:
    dtype = target.inputs[name].dtype
    if tensor.dtype != dtype:
        raise invalid(f"input '{name}' must have type {tf.as_dtype(dtype).name}")
    target.check_shape(name, [dim.size for dim in tensor.tensor_shape.dim])
    try:
        values = tf.make_ndarray(tensor)
    except ValueError as error:
        raise invalid(f"the values of input '{name}' do not fit its shape") from error
    if values.dtype == object and not tensor.string_val:
        values[...] = b""
    return values
