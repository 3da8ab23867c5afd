"""Parses the command line, and turns failures into one line and an exit status."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from ra_capnet_cli import (
    bootstrap,
    compare,
    convert,
    evaluate,
    explain,
    extract,
    inspect,
    label,
    pipeline,
    predict,
    serve,
    train,
    tune,
)
from ra_capnet_cli.console import set_up_console
from ra_capnet_keras.errors import InputError

_COMMANDS = (
    *(bootstrap, label, train, extract, evaluate, predict, explain),
    *(inspect, convert, compare, tune, pipeline, serve),
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ra-capnet", description="Train, gate and serve an extractor of facts."
    )
    parser.add_argument("--version", action="version", version=version("ra-capnet"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_to(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    set_up_console()
    try:
        status = options.run(options) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(f"ra-capnet: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return status
