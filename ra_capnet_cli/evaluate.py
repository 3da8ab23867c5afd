import argparse
import json
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_json,
    add_model_and_data,
    add_no_relation,
)
from ra_capnet_keras import read_bags


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", "measure a model on labelled data")
    add_model_and_data(parser)
    add_no_relation(parser)
    add_json(parser)
    parser.add_argument(
        "--report",
        type=Path,
        metavar="DIR",
        help="also write report.html, the figures, the PR curve and its plot",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    bags = read_bags(options.data, no_relation=options.no_relation)
    import_tensorflow()
    from ra_capnet_keras import evaluate, load_model
    from ra_capnet_keras.evaluation.report import summary, write_report

    model = load_model(options.model)
    evaluation = evaluate(model, bags)
    print(json.dumps(evaluation.to_dict(), indent=2) if options.json else summary(evaluation))
    if options.report:
        from ra_capnet_keras.reports.evaluation import write_evaluation_page

        write_report(evaluation, options.report)
        write_evaluation_page(evaluation, bags, model, options.report)
