import argparse
import contextlib
import importlib.util
import json
import sys

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_data_folder,
    add_document_options,
    add_model_name,
    add_path,
    add_training_options,
    config_from,
    document_options,
)
from ra_capnet_keras.errors import InputError

REFUSED = 3


def add_to(commands: Commands) -> None:
    group = add_command(commands, "pipeline", "the TFX pipeline")
    actions = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser = add_command(actions, "run", "train, gate and push a model; a refusal exits 3")
    add_data_folder(parser, required=False)
    add_document_options(parser, required=())
    add_path(parser, "--root", "DIR", "holds artifacts, metadata and serving/NAME/VERSION")
    add_model_name(parser)
    add_training_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if importlib.util.find_spec("tfx") is None:
        raise InputError(
            "the pipeline needs TFX; in a clone, run `make setup` (see docs/install.md)"
        )
    from tfx_pipeline import PipelineSpec

    spec = PipelineSpec.check(
        data=options.data,
        root=options.root,
        config=config_from(options, options.preset),
        vectors=options.vectors,
        name=options.name,
        no_relation=options.no_relation,
        text=options.text,
        **document_options(options),
    )
    import_tensorflow()
    # Some of TFX prints, and standard output is for the outcome.
    with contextlib.redirect_stdout(sys.stderr):
        from tfx_pipeline.local_runner import run_pipeline

        result = run_pipeline(spec)
    print(json.dumps(result, indent=2))
    return REFUSED if result["outcome"] == "refused" else 0
