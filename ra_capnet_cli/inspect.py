import argparse
from pathlib import Path

from ra_capnet_cli.console import print_result
from ra_capnet_cli.options import Commands, add_command, add_json, add_no_relation
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.inspection import inspect


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "inspect", "say what a data set holds")
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="PATH",
        help="a folder of splits, or files to compare",
    )
    add_no_relation(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    files: dict[str, list[Path]] = {}
    for path in options.data:
        if path.is_dir():
            prefix = f"{path}/" if len(options.data) > 1 else ""
            splits = find_splits(path)
            files |= {
                prefix + name: splits[name] for name in ("train", "val", "test") if name in splits
            }
        else:
            files[str(path) if path.name in files else path.name] = [path]
    print_result(inspect(files, no_relation=options.no_relation), as_json=options.json)
