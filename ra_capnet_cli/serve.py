import argparse
import os
import signal
import sys
import threading

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command, add_model_name, add_path
from ra_capnet_keras.errors import InputError

_PORT, _REST_PORT = 8500, 8501


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "serve", "answer as TF Serving does, over gRPC and REST")
    add_path(parser, "--models", "DIR", "a folder of numbered versions; the highest is served")
    add_model_name(parser)
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (%(default)s)")
    parser.add_argument("--port", type=int, default=_PORT, help="0 takes a free one (%(default)s)")
    parser.add_argument(
        "--rest-port",
        type=int,
        metavar="PORT",
        help=f"for REST and metrics; {_REST_PORT} beside the default port, and otherwise none",
    )
    for flag, default, text in (
        ("--keep", 2, "versions that stay loaded"),
        ("--max-batch", 256, "items that are run together; 1 turns batching off"),
        ("--max-queue", 256, "requests that may wait; more get UNAVAILABLE"),
    ):
        parser.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{text} ({default})"
        )
    for flag, text in {
        "--tls-cert": "a PEM certificate chain; both ports then need TLS",
        "--tls-key": "its private key",
        "--tls-client-ca": "clients must show a certificate that this authority signed",
    }.items():
        add_path(parser, flag, "FILE", text, required=False)
    parser.add_argument("--until-end-of-input", action="store_true", help=argparse.SUPPRESS)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    files = options.tls_cert, options.tls_key, options.tls_client_ca
    if any(files) and not all(files[:2]):
        raise InputError("TLS needs both --tls-cert and --tls-key")
    if options.rest_port is None and options.port == _PORT:
        options.rest_port = _REST_PORT
    import_tensorflow(only_scoring=True)
    from serving import Server, Tls

    names = ("name", "host", "port", "rest_port", "keep", "max_batch", "max_queue")
    settings = {name: getattr(options, name) for name in names}
    with Server(options.models, tls=Tls(*files) if any(files) else None, **settings) as server:
        stopping = threading.Event()
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *_: stopping.set())
        if options.until_end_of_input:
            threading.Thread(target=_stop_with_input, args=[stopping], daemon=True).start()
        rest = f"with REST on {server.rest_address} and gRPC " if server.rest_address else ""
        print(
            f"Serving version {server.version} of {options.name} {rest}on {server.address}",
            file=sys.stderr,
        )
        stopping.wait()


def _stop_with_input(stopping: threading.Event) -> None:
    # Unbuffered, since a thread that holds the buffer's lock would abort the exit.
    while os.read(sys.stdin.fileno(), 4096):
        pass
    stopping.set()
