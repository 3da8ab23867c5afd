import argparse
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command, add_model_name, add_path


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "serve", "answer TF Serving's gRPC Predict")
    add_path(parser, "--models", "DIR", "a folder of numbered versions; the highest is served")
    add_model_name(parser)
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (%(default)s)")
    parser.add_argument("--port", type=int, default=8500, help="0 takes a free one (%(default)s)")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    import_tensorflow(only_scoring=True)
    from serving import Server

    with Server(options.models, name=options.name, host=options.host, port=options.port) as server:
        stopping = threading.Event()
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *_: stopping.set())
        print(
            f"Serving version {server.version} of {options.name} on {server.address}",
            file=sys.stderr,
        )
        stopping.wait()


@contextmanager
def server_process(models: Path) -> Iterator[str]:
    """Runs this command on a free loopback port for a while, and gives its address."""
    command = [sys.executable, "-m", "ra_capnet_cli", "serve", f"--models={models}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = ""
            for line in server.stderr or ():
                if line.startswith("Serving"):
                    break
            else:
                raise RuntimeError(f"the server did not start: {line}")
            yield line.split()[-1]
        finally:
            server.terminate()
