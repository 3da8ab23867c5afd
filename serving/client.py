"""The client. It uses Predict alone, so the embedded server and TF Serving look alike to it."""

import copy
import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_service_pb2_grpc

from ra_capnet_keras import DEFAULT_NAME
from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.evaluation.explanation import Explanation
from ra_capnet_keras.features.featurizer import named_mention_tensors
from ra_capnet_keras.inference import MentionScores
from serving.protocol import DEFAULT_SIGNATURE, MAX_REQUEST_BYTES, ServerError, predict_request

_MENTIONS_A_REQUEST = 2048
# A character takes up to 4 bytes, and the other inputs need room too.
_CHARACTERS_A_REQUEST = MAX_REQUEST_BYTES // 8
# Enough that the server is never idle while this side packs and unpacks.
_REQUESTS_AT_ONCE = 3
# Predict changes nothing, but only a server that is full or restarting may answer otherwise later.
_RETRY_POLICY = {
    "maxAttempts": 5,
    "initialBackoff": "0.2s",
    "backoffMultiplier": 3,
    "maxBackoff": "5s",
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": -1,
    "grpc.service_config": json.dumps(
        {"methodConfig": [{"name": [{}], "retryPolicy": _RETRY_POLICY}]}
    ),
    # gRPC does not retry a request that is larger than this.
    "grpc.per_rpc_retry_buffer_size": MAX_REQUEST_BYTES,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 1000,
}


class Client:
    """Scores mentions on a server. It is a `Scorer`, so `predict` and `evaluate` take it.

    Args:
        address: HOST:PORT.
        name: the model's name on the server.
        version: a version to insist on; unless given, the one being served.
        timeout: seconds allowed for each request, with its retries.
        ca: a PEM file of the authority that signed the server's certificate. It turns TLS on.
        identity: a PEM file with this client's certificate and key, if the server asks for one.
        retry: whether to try again, for some seconds, while the server is full or away.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:8500",
        *,
        name: str = DEFAULT_NAME,
        version: int | None = None,
        timeout: float = 60,
        ca: str | Path | None = None,
        identity: str | Path | None = None,
        retry: bool = True,
    ) -> None:
        self.address = address
        self.name = name
        self.version = version
        self.timeout = timeout
        options = [*_CHANNEL_OPTIONS.items(), ("grpc.enable_retries", int(retry))]
        # gRPC would send even these through the environment's proxy.
        if address.startswith(("127.", "localhost:", "[::1]")):
            options.append(("grpc.enable_http_proxy", 0))
        if ca or identity:
            roots, own = (Path(path).read_bytes() if path else None for path in (ca, identity))
            credentials = grpc.ssl_channel_credentials(roots, own, own)
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._cards: dict[int, ModelCard] = {}

    def pinned(self) -> Self:
        """A client on the same connection, which stays with the version now in use."""
        pinned = copy.copy(self)
        if self.version is None:
            pinned.version = self._fetch_card(None)
        return pinned

    def score(self, mentions: Sequence[Mention]) -> MentionScores:
        """Scores each mention by itself, all with one version. A bad one is marked invalid."""
        if not mentions:
            card = self.card()
            return MentionScores(np.zeros((0, len(card.relations)), "f"), np.zeros(0, bool), card)
        pieces = list(_pieces(mentions))
        if len(pieces) == 1:
            answers = [self._score_piece(self.version, pieces[0])]
        else:
            score = functools.partial(self._score_piece, self.pinned().version)
            with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                answers = list(pool.map(score, pieces))
        scores, valid = (
            np.concatenate([outputs[key] for _, outputs in answers]) for key in ("scores", "valid")
        )
        return MentionScores(scores, valid, self.card(answers[0][0]))

    def explain(self, mention: Mention) -> Explanation:
        """One mention's relations, and the words that each head attends to."""
        version, outputs = self._predict("explain", named_mention_tensors([mention]), self.version)
        return Explanation.of(mention, self.card(version), outputs)

    def card(self, version: int | None = None) -> ModelCard:
        """The relations, thresholds and pooling of a version; by default, the one in use."""
        version = self.version if version is None else version
        if version is None or version not in self._cards:
            version = self._fetch_card(version)
        return self._cards[version]

    def _fetch_card(self, version: int | None) -> int:
        version, outputs = self._predict("metadata", {"dummy": np.array([b""], object)}, version)
        self._cards[version] = ModelCard.from_json(outputs["metadata"][0], self.address)
        return version

    def _score_piece(
        self, version: int | None, mentions: Sequence[Mention]
    ) -> tuple[int, dict[str, np.ndarray]]:
        return self._predict(DEFAULT_SIGNATURE, named_mention_tensors(mentions), version)

    def _predict(
        self, signature: str, inputs: Mapping[str, np.ndarray], version: int | None
    ) -> tuple[int, dict[str, np.ndarray]]:
        request = predict_request(self.name, signature, inputs, version)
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
    """Each is small enough for a request."""
    piece: list[Mention] = []
    characters = 0
    for mention in mentions:
        characters += len(mention.text)
        if piece and (len(piece) == _MENTIONS_A_REQUEST or characters > _CHARACTERS_A_REQUEST):
            yield piece
            piece, characters = [], len(mention.text)
        piece.append(mention)
    yield piece
