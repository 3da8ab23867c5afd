import argparse
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_no_relation,
    add_path,
    add_training_options,
    config_from,
)


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "train", "train a model; after a kill, run it again to resume")
    add_path(parser, "--train", "FILE", "labelled records in any known format, gzipped or not")
    parser.add_argument(
        "--val",
        type=Path,
        metavar="FILE",
        help="validation records; without them, pairs are held out",
    )
    add_path(parser, "--out", "DIR", "the model folder to make")
    add_path(parser, "--warm-start", "DIR", "a model to start from", required=False)
    add_no_relation(parser)
    add_training_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    config = config_from(options, options.preset)
    import_tensorflow()
    from ra_capnet_keras import train

    model = train(
        options.train,
        out=options.out,
        val=options.val,
        config=config,
        vectors=options.vectors,
        no_relation=options.no_relation,
        warm_start=options.warm_start,
    )
    print(f"Wrote {options.out}: validation AUC {max(model.card.validation_aucs):.4f}")
