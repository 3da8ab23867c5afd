import argparse
import sys

import msgspec

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command, add_model_and_data
from ra_capnet_keras import read_bags


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "predict", "print each pair's relations as a line of JSON")
    add_model_and_data(parser)
    parser.add_argument("--all-scores", action="store_true", help="add every relation's score")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    bags = read_bags(options.data, labelled=False)
    import_tensorflow()
    from ra_capnet_keras import load_model, predict

    for prediction in predict(load_model(options.model), bags, all_scores=options.all_scores):
        fields = {key: value for key, value in prediction._asdict().items() if value is not None}
        sys.stdout.buffer.write(msgspec.json.encode(fields) + b"\n")
