import argparse
import signal
import sys
import threading

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command, add_path


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "serve", "answer TF Serving's gRPC Predict")
    add_path(parser, "--models", "DIR", "a folder of numbered versions; the highest is served")
    parser.add_argument("--name", default="ra_capnet", help="the model's name (%(default)s)")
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
