import argparse
import json
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import Commands, add_command, add_model_and_data
from ra_capnet_keras import read_bags


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", "measure a model on labelled data")
    add_model_and_data(parser)
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="DIR",
        help="also write the figures, the PR curve and its plot",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    bags = read_bags(options.data)
    import_tensorflow()
    from ra_capnet_keras import evaluate, load_model
    from ra_capnet_keras.evaluation.report import summary, write_report

    evaluation = evaluate(load_model(options.model), bags)
    print(json.dumps(evaluation.to_dict(), indent=2) if options.json else summary(evaluation))
    if options.report:
        write_report(evaluation, options.report)
