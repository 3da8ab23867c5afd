"""TF Serving's calls and status codes, whether they come over gRPC or REST."""

import math
import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import grpc
import numpy as np
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, status_pb2

from serving.batching import Arrays, Batcher, Task
from serving.protocol import DEFAULT_SIGNATURE, MAX_REQUEST_BYTES, ServerError, invalid
from serving.session_model import SessionModel
from serving.versions import Versions

MAX_TENSOR_VALUES = 2**20
# Each row of these gives many kilobytes.
MAX_ROWS = {"explain": 1024, "metadata": 64}
SIGNATURE_DEF = "signature_def"

_State = get_model_status_pb2.ModelVersionStatus


class Target(NamedTuple):
    """What a call has been resolved to. It stays with this version, whatever is loaded next."""

    version: int
    model: SessionModel
    signature: str

    @property
    def inputs(self) -> Mapping[str, Any]:
        return self.model.signatures[self.signature].inputs

    def check_names(self, inputs: Collection[str], outputs: Collection[str] = ()) -> None:
        if set(inputs) != set(self.inputs):
            raise invalid(f"expected inputs {sorted(self.inputs)}, got {sorted(inputs)}")
        known = self.model.signatures[self.signature].outputs
        if unknown := set(outputs) - set(known):
            raise invalid(f"no outputs {sorted(unknown)}; there are {sorted(known)}")
        if len(set(outputs)) < len(outputs):
            raise invalid("duplicate output tensor alias")

    def check_shape(self, name: str, shape: list[int]) -> None:
        expected = [dim.size for dim in self.inputs[name].tensor_shape.dim]
        if len(shape) != len(expected) or shape[1:] != expected[1:] or shape[0] < 0:
            raise invalid(f"input '{name}' must have shape {expected}, got {shape}")
        if math.prod(shape) > MAX_TENSOR_VALUES:
            raise invalid(f"input '{name}' has more than {MAX_TENSOR_VALUES} values")


class Service:
    def __init__(self, versions: Versions, batcher: Batcher) -> None:
        self.versions = versions
        self.batcher = batcher

    def target(self, spec: Any) -> Target:
        version, model = self._model(spec)
        signature = spec.signature_name or DEFAULT_SIGNATURE
        if signature not in model.signatures or signature.startswith("__"):
            raise ServerError(
                f'Serving signature key "{signature:.100}" not found.',
                grpc.StatusCode.FAILED_PRECONDITION,
            )
        return Target(version, model, signature)

    def predict(self, target: Target, inputs: Arrays, seconds: float) -> Arrays:
        counts = {name: len(values) for name, values in sorted(inputs.items())}
        rows, *others = set(counts.values())
        if others:
            raise invalid(f"the inputs must have the same number of rows, got {counts}")
        if rows > (most := MAX_ROWS.get(target.signature, rows)):
            raise invalid(f"'{target.signature}' takes at most {most} rows, got {rows}")
        # A tensor may give one value for its whole shape, so a tiny request can be huge.
        size = sum(map(_bytes_of, inputs.values()))
        if size > 2 * MAX_REQUEST_BYTES:
            raise invalid(f"the inputs come to {size} bytes, once repeated values are written out")
        deadline = time.monotonic() + seconds
        return self.batcher.run(Task(target.model, target.signature, inputs, rows, size, deadline))

    def metadata(self, spec: Any) -> tuple[Any, Any]:
        """The spec of the version, and its signatures."""
        version, model = self._model(spec)
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=model.signatures)
        return type(spec)(name=spec.name, version={"value": version}), signatures

    def status(self, spec: Any) -> Any:
        states = {
            version: _State(
                version=version,
                state=_State.END,
                status={"error_code": "UNKNOWN", "error_message": cause} if cause else {},
            )
            for version, (cause, _) in self.versions.ended.items()
        } | {
            version: _State(
                version=version, state=_State.AVAILABLE, status=status_pb2.StatusProto()
            )
            for version in self.versions.loaded
        }
        which = "any versions"
        if spec.HasField("version"):
            which = f"version {spec.version.value}"
            states = {key: state for key, state in states.items() if key == spec.version.value}
        if spec.name != self.versions.name or not states:
            message = f"Could not find {which} of model {spec.name}"
            raise ServerError(message, grpc.StatusCode.NOT_FOUND)
        newest_first = [states[version] for version in sorted(states, reverse=True)]
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=newest_first)

    def _model(self, spec: Any) -> tuple[int, SessionModel]:
        if not spec.name:
            raise invalid("ModelSpec has no name specified.")
        if spec.HasField("version_label"):
            raise invalid(f"Unrecognized servable version label: {spec.version_label}")
        return self.versions.get(
            spec.name, spec.version.value if spec.HasField("version") else None
        )


def _bytes_of(values: np.ndarray) -> int:
    return sum(map(len, values.flat)) if values.dtype == object else values.nbytes
