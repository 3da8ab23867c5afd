import argparse

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_data_folder,
    add_path,
    add_settings,
    config_from,
)


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "compare", "train several presets; give a table and a PR plot")
    add_data_folder(parser)
    add_path(parser, "--out", "DIR", "gets the results and the models; the same one resumes")
    parser.add_argument(
        "--presets", nargs="+", required=True, metavar="P", help="apart by spaces or commas"
    )
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="runs a preset (1)")
    add_settings(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    presets = " ".join(options.presets).replace(",", " ").split()
    configs = {preset: config_from(options, preset) for preset in presets}
    import_tensorflow()
    from ra_capnet_keras import compare

    comparison = compare(
        options.data,
        configs,
        out=options.out,
        seeds=options.seeds,
        vectors=options.vectors,
        no_relation=options.no_relation,
    )
    print(comparison.table())
