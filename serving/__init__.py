"""A client for TF Serving's gRPC protocol, and an embedded server that speaks it."""

# ruff: noqa: E402
from ra_capnet_keras.quiet import import_tensorflow_quietly

import_tensorflow_quietly()

from serving.client import Client
from serving.protocol import ServerError
from serving.server import Server, Tls

__all__ = ["Client", "Server", "ServerError", "Tls"]
