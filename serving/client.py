"""The client. It uses Predict alone, so the embedded server and TF Serving look alike to it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.evaluation.explanation import Explanation
from ra_capnet_keras.export.card import ModelCard
from ra_capnet_keras.features.featurizer import named_mention_tensors
from ra_capnet_keras.inference import MentionScores
from serving.protocol import DEFAULT_NAME, MAX_REQUEST_BYTES

_MENTIONS_A_REQUEST = 2048
# A character takes up to 4 bytes, and the other inputs need room too.
_CHARACTERS_A_REQUEST = MAX_REQUEST_BYTES // 8


class ServerError(RuntimeError):
    """A call failed; `code` is its gRPC status."""

    def __init__(self, message: str, code: grpc.StatusCode) -> None:
        super().__init__(message)
        self.code = code


class Client:
    """Scores mentions on a server. It is a `Scorer`, so `predict` and `evaluate` take it.

    Args:
        address: HOST:PORT.
        name: the model's name on the server.
        version: a version to insist on; unless given, the one being served.
        timeout: seconds allowed for each request.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:8500",
        *,
        name: str = DEFAULT_NAME,
        version: int | None = None,
        timeout: float = 60,
    ) -> None:
        self.address = address
        self.name = name
        self.version = version
        self.timeout = timeout
        self._channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._cards: dict[int, ModelCard] = {}

    def score(self, mentions: Sequence[Mention]) -> MentionScores:
        """Scores each mention by itself, all with one version. A bad one is marked invalid."""
        version, parts = self.version, []
        for piece in _pieces(mentions):
            version, outputs = self._predict(
                "serving_default", named_mention_tensors(piece), version
            )
            parts.append(outputs)
        scores, valid = (
            np.concatenate([part[key] for part in parts]) for key in ("scores", "valid")
        )
        return MentionScores(scores, valid, self.card(version))

    def explain(self, mention: Mention) -> Explanation:
        """One mention's relations, and the words that each head attends to."""
        version, outputs = self._predict("explain", named_mention_tensors([mention]), self.version)
        return Explanation.of(mention, self.card(version), outputs)

    def card(self, version: int | None = None) -> ModelCard:
        """The relations, thresholds and pooling of a version; by default, the one in use."""
        version = self.version if version is None else version
        if version is None or version not in self._cards:
            version, outputs = self._predict(
                "metadata", {"dummy": np.array([b""], object)}, version
            )
            self._cards[version] = ModelCard.from_json(outputs["metadata"][0], self.address)
        return self._cards[version]

    def _predict(
        self, signature: str, inputs: Mapping[str, np.ndarray], version: int | None
    ) -> tuple[int, dict[str, np.ndarray]]:
        request = predict_pb2.PredictRequest()
        request.model_spec.name = self.name
        request.model_spec.signature_name = signature
        if version is not None:
            request.model_spec.version.value = version
        for name, values in inputs.items():
            request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
        try:
            response = self._stub.Predict(request, timeout=self.timeout)
        except grpc.RpcError as error:
            message = f"{self.address}: {error.code().name}: {error.details()}"
            raise ServerError(message, error.code()) from error
        outputs = {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}
        return response.model_spec.version.value, outputs

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _pieces(mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    """At least one piece, each small enough for a request."""
    piece: list[Mention] = []
    characters = 0
    for mention in mentions:
        characters += len(mention.text)
        if piece and (len(piece) == _MENTIONS_A_REQUEST or characters > _CHARACTERS_A_REQUEST):
            yield piece
            piece, characters = [], len(mention.text)
        piece.append(mention)
    yield piece
