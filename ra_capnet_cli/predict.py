import argparse
import sys
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command, add_model_and_data
from ra_capnet_keras import Bag, read_bags

if TYPE_CHECKING:
    from ra_capnet_keras.inference import Scorer

_LINES_A_WRITE = 1024


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "predict", "print each pair's relations as a line of JSON")
    add_model_and_data(parser)
    parser.add_argument("--all-scores", action="store_true", help="add every relation's score")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    bags = read_bags(options.data, labelled=False)
    import_tensorflow(only_scoring=True)
    from ra_capnet_keras import load_model

    model = load_model(options.model)
    write_predictions(model, bags, sys.stdout.buffer, all_scores=options.all_scores)


def write_predictions(
    scorer: "Scorer", bags: list[Bag], output: BinaryIO, *, all_scores: bool
) -> None:
    from ra_capnet_keras import predict

    encoder = msgspec.json.Encoder()
    predictions = predict(scorer, bags, all_scores=all_scores)
    for start in range(0, len(predictions), _LINES_A_WRITE):
        output.write(encoder.encode_lines(predictions[start : start + _LINES_A_WRITE]))
