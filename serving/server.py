"""The embedded server."""

import logging
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import cheroot.wsgi
import grpc
from cheroot.ssl.builtin import BuiltinSSLAdapter
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from ra_capnet_keras import DEFAULT_NAME
from ra_capnet_keras.errors import InputError
from serving.batching import Batcher
from serving.grpc_api import GrpcApi
from serving.metrics import Metrics
from serving.protocol import MAX_REQUEST_BYTES
from serving.rest_api import RestApi
from serving.service import Service
from serving.versions import Versions

_GRACE_SECONDS = 10
_POLL_SECONDS = 1
_REST_THREADS = 64

logger = logging.getLogger(__name__)


class Tls(NamedTuple):
    """PEM files. With `client_ca`, a client must show a certificate that it signed."""

    certificate: str | Path
    key: str | Path
    client_ca: str | Path | None = None


class Server:
    """Answers as TF Serving does, from the highest versions in `models` that load.

    It listens from when it is made until `stop`. A port of 0 takes any free one.

    Args:
        rest_port: also answers REST, and Prometheus, there.
        keep: how many versions stay loaded, for clients that pinned one.
        max_batch: requests are run together up to this many items; 1 turns batching off.
        max_queue: requests past this many waiting ones get UNAVAILABLE.
    """

    def __init__(
        self,
        models: str | Path,
        *,
        name: str = DEFAULT_NAME,
        host: str = "127.0.0.1",
        port: int = 8500,
        rest_port: int | None = None,
        keep: int = 2,
        max_batch: int = 256,
        max_queue: int = 256,
        tls: Tls | None = None,
    ) -> None:
        for number in (port, rest_port or 0):
            if not 0 <= number < 2**16:
                raise InputError(f"the port must be between 0 and 65535, got {number}")
        if min(keep, max_batch, max_queue) < 1:
            raise InputError("keep, max_batch and max_queue must each be at least 1")
        adapter = _tls_adapter(tls) if tls else None
        self._versions = Versions(Path(models), name, keep)
        self._versions.refresh()
        if not self._versions.loaded:
            raise InputError(
                f"{models}: no version to serve; expected a numbered folder that holds a model, "
                f"such as {Path(models, '1')}"
            )
        self._metrics = Metrics()
        self._metrics.version.set_function(lambda: self.version)
        self._metrics.broken.set_function(self._versions.count_broken)
        batcher = Batcher(max_batch=max_batch, max_queue=max_queue, metrics=self._metrics)
        self._service = Service(self._versions, batcher)

        with ExitStack() as self._stack:
            batcher.start()
            self._stack.callback(batcher.stop)
            self._watch()
            self.rest_address = None if rest_port is None else self._rest(host, rest_port, adapter)
            self.address = self._grpc(host, port, max_queue, tls)
            self._stack = self._stack.pop_all()

    @property
    def version(self) -> int:
        """The one that a call gets unless it names another."""
        return max(self._versions.loaded)

    def stop(self) -> None:
        """Takes no more requests, and gives those under way some seconds to finish."""
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _watch(self) -> None:
        stopping = threading.Event()

        def watch() -> None:
            while not stopping.wait(_POLL_SECONDS):
                try:
                    self._versions.refresh()
                except OSError as error:
                    logger.warning("Cannot look for new versions: %s", error)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        self._stack.callback(watcher.join)
        self._stack.callback(stopping.set)

    def _grpc(self, host: str, port: int, max_queue: int, tls: Tls | None) -> str:
        # A thread for all that can be queued or running, and more to refuse the rest at once.
        threads = 3 * max_queue + 32
        # Without so_reuseport=0, two servers would silently share one port.
        options = {"grpc.max_receive_message_length": MAX_REQUEST_BYTES, "grpc.so_reuseport": 0}
        server = grpc.server(
            ThreadPoolExecutor(threads),
            options=list(options.items()),
            maximum_concurrent_rpcs=threads,
        )
        GrpcApi(self._service, self._metrics).add_to(server)
        checks = health.HealthServicer()
        for service in ("PredictionService", "ModelService"):
            checks.set(service, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        try:
            if tls:
                bound = server.add_secure_port(_address(host, port), _credentials(tls))
            else:
                bound = server.add_insecure_port(_address(host, port))
        except RuntimeError as error:
            raise _port_in_use(host, port) from error
        server.start()
        self._stack.callback(lambda: server.stop(_GRACE_SECONDS).wait())
        self._stack.callback(checks.enter_graceful_shutdown)
        return _address(host, bound)

    def _rest(self, host: str, port: int, adapter: BuiltinSSLAdapter | None) -> str:
        server = cheroot.wsgi.Server(
            (host, port),
            RestApi(self._service, self._metrics),
            numthreads=_REST_THREADS,
            request_queue_size=1024,
            shutdown_timeout=_GRACE_SECONDS,
            accepted_queue_size=4 * _REST_THREADS,
            accepted_queue_timeout=0,
        )
        server.ssl_adapter = adapter
        server.keep_alive_conn_limit = 4 * _REST_THREADS
        server.max_request_header_size = 2**16
        try:
            server.prepare()
        except OSError as error:
            raise _port_in_use(host, port) from error
        threading.Thread(target=server.serve, daemon=True).start()
        self._stack.callback(server.stop)
        return _address(host, int(server.bind_addr[1]))


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _port_in_use(host: str, port: int) -> InputError:
    return InputError(f"cannot listen on {_address(host, port)}; is the port in use?")


def _tls_adapter(tls: Tls) -> BuiltinSSLAdapter:
    try:
        adapter = BuiltinSSLAdapter(str(tls.certificate), str(tls.key))
        if tls.client_ca:
            # Not the system's authorities too, any of whose certificates would then get in.
            adapter.context = ssl.create_default_context(
                ssl.Purpose.CLIENT_AUTH, cafile=tls.client_ca
            )
            adapter.context.load_cert_chain(tls.certificate, tls.key)
            adapter.context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        files = ", ".join(map(str, filter(None, tls)))
        raise InputError(f"{files}: not a PEM certificate with its key: {error}") from error
    return adapter


def _credentials(tls: Tls) -> grpc.ServerCredentials:
    certificate, key, client_ca = (Path(path).read_bytes() if path else None for path in tls)
    return grpc.ssl_server_credentials([(key, certificate)], client_ca, bool(client_ca))
