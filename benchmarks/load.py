"""The server under load, on loopback: what batching gains, and what swapping versions costs.

python -m benchmarks.load --model DIR --data FILE
"""

import argparse
import contextlib
import itertools
import json
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
import numpy as np

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_keras import DEFAULT_NAME, Mention, read_bags

CLIENTS = 32
_TURNS = 4
_PATIENCE_SECONDS = 120


@dataclass
class Traffic:
    seconds: list[float] = field(default_factory=list)
    versions: set[int] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)

    def figures(self, duration: float) -> dict[str, Any]:
        p50, p99, worst = (1000 * np.percentile(self.seconds, [50, 99, 100])).round(1).tolist()
        return {
            "answered": len(self.seconds),
            "failed": Counter(self.failures),
            "a_second": round(len(self.seconds) / duration),
            "milliseconds": {"p50": p50, "p99": p99, "worst": worst},
        }


@contextlib.contextmanager
def traffic(address: str, mentions: Sequence[Mention], clients: int) -> Iterator[Traffic]:
    """Each client has its own connection, sends one sentence at a time, and never retries."""
    from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

    from ra_capnet_keras.features.featurizer import named_mention_tensors
    from serving.protocol import predict_request

    requests = [predict_request(DEFAULT_NAME, "", named_mention_tensors([m])) for m in mentions]
    seen, stopping = Traffic(), threading.Event()

    def client(number: int) -> None:
        options = [("grpc.enable_retries", 0), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.insecure_channel(address, options) as channel:
            predict = PredictionServiceStub(channel).Predict
            for request in itertools.cycle(requests[number::clients] or requests):
                if stopping.is_set():
                    return
                started = time.perf_counter()
                try:
                    seen.versions.add(predict(request, timeout=30).model_spec.version.value)
                    seen.seconds.append(time.perf_counter() - started)
                except grpc.RpcError as error:
                    seen.failures.append(error.code().name)

    threads = [threading.Thread(target=client, args=[number]) for number in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield seen
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def add_version(model: Path, models: Path, version: int, *, broken: bool = False) -> None:
    staged = Path(shutil.copytree(model, models / "staged"))
    if broken:
        (staged / "saved_model.pb").write_bytes(b"broken")
    staged.rename(models / str(version))


def swap_versions(model: Path, models: Path, seen: Traffic, swaps: int) -> None:
    """The middle one is broken. Each of the others is waited for until it answers."""
    for version in range(2, swaps + 2):
        is_broken = version == swaps // 2 + 2
        add_version(model, models, version, broken=is_broken)
        give_up = time.monotonic() + (3 if is_broken else _PATIENCE_SECONDS)
        while version not in seen.versions and time.monotonic() < give_up:
            time.sleep(0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seconds", type=float, default=12)
    options = parser.parse_args()
    mentions = [bag.mentions[0] for bag in read_bags(options.data, labelled=False)][:4096]
    import_tensorflow(only_scoring=True)
    import psutil

    from serving.process import server_process

    with tempfile.TemporaryDirectory() as folder:
        add_version(options.model, models := Path(folder), 1)
        with server_process(models, "--max-batch=1") as plain, server_process(models) as batching:
            loads = {
                "one client": (batching, 1),
                "no batching": (plain, CLIENTS),
                "batching": (batching, CLIENTS),
            }
            totals = {name: Traffic() for name in loads}
            # In turns, so that a slow moment of the machine falls on all of them.
            for name, (server, clients) in [*loads.items()] * _TURNS:
                with traffic(server.address, mentions, clients) as seen:
                    time.sleep(options.seconds / _TURNS)
                totals[name].seconds += seen.seconds
                totals[name].failures += seen.failures
            results = {name: total.figures(options.seconds) for name, total in totals.items()}
        with server_process(models) as server:
            memory, started = psutil.Process(server.process.pid).memory_info, time.monotonic()
            before = memory().rss
            with traffic(server.address, mentions, CLIENTS) as seen:
                swap_versions(options.model, models, seen, 10)
            results["ten swaps"] = seen.figures(time.monotonic() - started) | {
                "versions": sorted(seen.versions),
                "megabytes": [before // 10**6, memory().rss // 10**6],
            }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
