import argparse

from ra_capnet_cli.console import print_result
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_document_options,
    add_json,
    add_path,
    document_options,
)


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "label", "make training data from documents and known facts")
    add_document_options(parser, required=("text", "kb"))
    add_path(parser, "--out", "FILE", "the training data to write")
    add_json(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ra_capnet_keras import label

    coverage = label(options.text, out=options.out, **document_options(options))
    print_result(coverage, as_json=options.json)
