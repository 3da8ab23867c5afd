"""What Prometheus scrapes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import prometheus_client as prometheus

from serving.protocol import ServerError

_SECONDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter(
            "ra_capnet_requests", "Calls, by status", ["api", "call", "status"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "ra_capnet_request_seconds",
            "From a call's start to its answer",
            ["api", "call"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.batch_rows = prometheus.Histogram(
            "ra_capnet_batch_rows",
            "Items in one run of the model",
            buckets=[2**power for power in range(12)],
            registry=registry,
        )
        self.queued = prometheus.Gauge(
            "ra_capnet_queued_requests", "Waiting for the model", registry=registry
        )
        self.version = prometheus.Gauge(
            "ra_capnet_version", "The version that unpinned calls get", registry=registry
        )
        self.broken = prometheus.Gauge(
            "ra_capnet_broken_versions", "Newer versions that do not load", registry=registry
        )

    @contextmanager
    def call(self, api: str, name: str) -> Iterator[None]:
        started, status = time.monotonic(), "INTERNAL"
        try:
            yield
            status = "OK"
        except ServerError as error:
            status = error.code.name
            raise
        finally:
            self.requests.labels(api, name, status).inc()
            self.seconds.labels(api, name).observe(time.monotonic() - started)
