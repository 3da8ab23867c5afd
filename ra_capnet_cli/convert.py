import argparse
import sys
from contextlib import nullcontext

from ra_capnet_cli.options import Commands, add_command, add_no_relation, add_path
from ra_capnet_keras.data.files import open_output, require_apart
from ra_capnet_keras.data.formats.native import to_line
from ra_capnet_keras.data.reading import read_records


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "convert", "write labelled data in the native format")
    add_path(parser, "--data", "FILE", "records in any known format, gzipped or not")
    add_path(parser, "--out", "FILE", "without it, standard output", required=False)
    add_no_relation(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if options.out:
        require_apart(options.out, options.data)
    with open_output(options.out) if options.out else nullcontext(sys.stdout.buffer) as file:
        file.writelines(map(to_line, read_records(options.data, no_relation=options.no_relation)))
