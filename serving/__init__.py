"""A client for TF Serving's gRPC protocol, and an embedded server that speaks it."""

from serving.client import Client
from serving.protocol import ServerError
from serving.server import Server, Tls

__all__ = ["Client", "Server", "ServerError", "Tls"]
