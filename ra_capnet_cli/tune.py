import argparse
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_data_folder,
    add_path,
    add_training_options,
    config_from,
)


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "tune", "choose settings by k-fold cross-validation")
    add_data_folder(parser)
    add_path(parser, "--out", "DIR", "gets the results and best.yaml; the same one resumes")
    parser.add_argument(
        "--grid",
        type=Path,
        metavar="FILE",
        help="like a config, with a list of values for each key; without it, just the preset",
    )
    parser.add_argument("--folds", type=int, default=5, metavar="K", help="(%(default)s)")
    parser.add_argument(
        "--trials", type=int, metavar="N", help="sample N combinations in place of trying all"
    )
    add_training_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    import optuna

    from ra_capnet_keras.data.settings_files import read_settings

    config = config_from(options, options.preset)
    grid = read_settings(options.grid) if options.grid else {}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    import_tensorflow()
    from ra_capnet_keras import tune

    tuning = tune(
        options.data,
        grid,
        out=options.out,
        config=config,
        folds=options.folds,
        trials=options.trials,
        vectors=options.vectors,
        no_relation=options.no_relation,
    )
    print(tuning.table())
