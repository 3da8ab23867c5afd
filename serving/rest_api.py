"""The REST face of the service, as a WSGI application."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import grpc
import msgspec
import numpy as np
import prometheus_client
import tensorflow as tf
from google.protobuf import json_format
from tensorflow_serving.apis.model_pb2 import ModelSpec
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wrappers import Request, Response

from serving.batching import Arrays
from serving.metrics import Metrics
from serving.protocol import MAX_REQUEST_BYTES, ServerError, invalid
from serving.service import SIGNATURE_DEF, Service, Target

METRICS_PATH = "/monitoring/prometheus/metrics"
_SECONDS = 30  # TF Serving's default.
_PATH = re.compile(
    r"/v1/models/(?P<name>[^/:]+)(/versions/(?P<version>\d{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<call>:predict|/metadata|)",
    re.IGNORECASE | re.ASCII,
)
_HTTP_STATUS = {
    grpc.StatusCode.INVALID_ARGUMENT: 400,
    grpc.StatusCode.FAILED_PRECONDITION: 400,
    grpc.StatusCode.OUT_OF_RANGE: 400,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.RESOURCE_EXHAUSTED: 429,
    grpc.StatusCode.UNAVAILABLE: 503,
    grpc.StatusCode.DEADLINE_EXCEEDED: 504,
}


class _Body(msgspec.Struct):
    signature_name: str = ""
    instances: list[Any] | None = None
    inputs: Any = None


class RestApi:
    def __init__(self, service: Service, metrics: Metrics) -> None:
        self.service = service
        self.metrics = metrics
        self._scrape = prometheus_client.make_wsgi_app(metrics.registry)

    def __call__(self, environ: Any, start_response: Callable[..., Any]) -> Iterable[bytes]:
        request = Request(environ)
        if request.path == METRICS_PATH:
            return self._scrape(environ, start_response)
        request.max_content_length = MAX_REQUEST_BYTES
        try:
            status, answer = 200, self._answer(request)
        except ServerError as error:
            status, answer = _HTTP_STATUS.get(error.code, 500), {"error": str(error)[:1024]}
        except RequestEntityTooLarge:
            status, answer = 413, {"error": f"a request may have {MAX_REQUEST_BYTES} bytes"}
        response = Response(msgspec.json.encode(answer), status, mimetype="application/json")
        return response(environ, start_response)

    def _answer(self, request: Request) -> Any:
        body, path = request.get_data(), _PATH.fullmatch(request.path)
        calls = {
            ("POST", ":predict"): ("Predict", lambda spec: self._predict(spec, body)),
            ("GET", "/metadata"): ("GetModelMetadata", self._metadata),
            ("GET", ""): ("GetModelStatus", lambda spec: _as_json(self.service.status(spec))),
        }
        if not path or (request.method, path["call"]) not in calls:
            if not request.path.lower().startswith("/v1/"):
                raise ServerError(f"Not found: {request.path}", grpc.StatusCode.NOT_FOUND)
            raise invalid(f"Malformed request: {request.method} {request.path}")
        version = {"value": int(path["version"])} if path["version"] else None
        name, call = calls[request.method, path["call"]]
        with self.metrics.call("rest", name):
            return call(ModelSpec(name=path["name"], version=version, version_label=path["label"]))

    def _metadata(self, spec: ModelSpec) -> Any:
        found, signatures = map(_as_json, self.service.metadata(spec))
        return {"model_spec": found, "metadata": {SIGNATURE_DEF: signatures}}

    def _predict(self, spec: ModelSpec, content: bytes) -> Any:
        try:
            body = msgspec.json.decode(content, type=_Body)
        except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError) as error:
            raise invalid(f"JSON Parse error: {error}") from error
        if (body.instances is None) == (body.inputs is None):
            raise invalid("expected either 'instances' or 'inputs'")
        spec.signature_name = body.signature_name
        target = self.service.target(spec)
        given = _named(target, body.inputs) if body.instances is None else _columns(target, body)
        inputs = {name: _decode(target, name, values) for name, values in given.items()}
        outputs = _encode(self.service.predict(target, inputs, _SECONDS))

        # A lone output goes without its name.
        lone = next(iter(outputs.values())) if len(outputs) == 1 else None
        if body.instances is None:
            return {"outputs": lone or outputs}
        rows = (dict(zip(outputs, row, strict=True)) for row in zip(*outputs.values(), strict=True))
        return {"predictions": lone or list(rows)}


def _named(target: Target, value: Any) -> Mapping[str, Any]:
    """A lone input needs no name."""
    is_named = isinstance(value, dict) and list(value) != ["b64"]
    named = value if is_named else {next(iter(target.inputs)): value}
    target.check_names(named)
    return named


def _columns(target: Target, body: _Body) -> Mapping[str, Any]:
    if not body.instances:
        raise invalid("No values in 'instances' array")
    rows = [_named(target, instance) for instance in body.instances]
    return {name: [row[name] for row in rows] for name in target.inputs}


def _decode(target: Target, name: str, values: Any) -> np.ndarray:
    dtype = tf.as_dtype(target.inputs[name].dtype)
    try:
        nested = np.array(values, object)
        target.check_shape(name, list(nested.shape))
        flat = nested.ravel().tolist()
        flat = list(map(_bytes, flat)) if dtype == tf.string else msgspec.convert(flat, list[int])
        return np.array(flat, dtype.as_numpy_dtype).reshape(nested.shape)
    except (msgspec.ValidationError, OverflowError, ValueError) as error:
        raise invalid(f"input '{name}' is not of expected type {dtype.name}: {error}") from error


def _bytes(value: Any) -> bytes:
    if isinstance(value, dict) and list(value) == ["b64"]:
        return base64.b64decode(msgspec.convert(value["b64"], str), validate=True)
    return msgspec.convert(value, str).encode()


def _encode(outputs: Arrays) -> dict[str, list[Any]]:
    return {
        name: [text.decode() for text in values] if values.dtype == object else values.tolist()
        for name, values in outputs.items()
    }


def _as_json(message: Any) -> Any:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
