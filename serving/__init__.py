"""A client for TF Serving's gRPC protocol, and an embedded server that speaks it."""

from serving.client import Client, ServerError
from serving.server import Server

__all__ = ["Client", "Server", "ServerError"]
