"""The embedded server."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import grpc
from tensorflow_serving.apis import prediction_service_pb2_grpc

from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.features.featurizer import named_mention_tensors
from serving.prediction_service import PredictionService
from serving.protocol import DEFAULT_NAME, MAX_REQUEST_BYTES
from serving.session_model import load_highest_version

_WORKERS = 8
_GRACE_SECONDS = 10


class Server:
    """Answers gRPC Predict from the highest version in `models` that loads.

    It listens from when it is made until `stop`. With `port=0` it takes any free port.
    """

    def __init__(
        self,
        models: str | Path,
        *,
        name: str = DEFAULT_NAME,
        host: str = "127.0.0.1",
        port: int = 8500,
    ) -> None:
        if not 0 <= port < 2**16:
            raise InputError(f"the port must be between 0 and 65535, got {port}")
        loaded = load_highest_version(Path(models))
        if loaded is None:
            raise InputError(
                f"{models}: no version to serve; expected a numbered folder that holds a model, "
                f"such as {Path(models, '1')}"
            )
        self.version, model = loaded
        # The first call optimises the graph, which no client should wait for.
        model.run("serving_default", named_mention_tensors([Mention("a b", (0, 1), (2, 3))]))

        # Without so_reuseport=0, two servers would silently share one port.
        options = {"grpc.max_receive_message_length": MAX_REQUEST_BYTES, "grpc.so_reuseport": 0}
        self._grpc = grpc.server(ThreadPoolExecutor(_WORKERS), options=list(options.items()))
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(
            PredictionService(name, self.version, model), self._grpc
        )
        host = f"[{host}]" if ":" in host else host
        try:
            self.address = f"{host}:{self._grpc.add_insecure_port(f'{host}:{port}')}"
        except RuntimeError as error:
            raise InputError(f"cannot listen on {host}:{port}; is the port in use?") from error
        self._grpc.start()

    def stop(self) -> None:
        """Takes no more requests, and gives those under way some seconds to finish."""
        self._grpc.stop(_GRACE_SECONDS).wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
