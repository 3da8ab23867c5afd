"""`pipeline run`, and what the other pipeline commands share with it."""

import argparse
import contextlib
import importlib.util
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ra_capnet_cli.backport_wheels import how_to_install_tfx
from ra_capnet_cli.console import import_tensorflow, print_result
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_data_folder,
    add_document_options,
    add_model_name,
    add_path,
    add_relations,
    add_training_options,
    config_from,
    document_options,
)
from ra_capnet_keras.errors import InputError

if TYPE_CHECKING:
    from tfx_pipeline import PipelineSpec

REFUSED = 3


def add_to(actions: Commands) -> None:
    add_run_options(add_action(actions, "run", "train, gate and push; a refusal exits 3", run))


def add_action(
    actions: Commands, name: str, summary: str, action: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    def run_with_tfx(options: argparse.Namespace) -> int | None:
        if importlib.util.find_spec("tfx") is None:
            raise InputError(f"the pipeline needs TFX; run `{how_to_install_tfx()}`")
        return action(options)

    parser = add_command(actions, name, summary)
    add_path(parser, "--root", "DIR", "holds artifacts, metadata and serving/NAME/VERSION")
    add_model_name(parser)
    parser.set_defaults(run=run_with_tfx)
    return parser


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add_data_folder(parser, required=False)
    add_document_options(parser, required=())
    add_relations(parser)
    parser.add_argument(
        "--window", type=int, metavar="N", help="read the last N folders named YYYY-MM-DD"
    )
    add_training_options(parser)
    parser.add_argument(
        "--warm-start", action="store_true", help="start from the served version's weights"
    )
    parser.add_argument(
        "--metadata", metavar="URL", help="mysql://USER@HOST[:PORT]/DATABASE, in place of SQLite"
    )
    parser.add_argument(
        "--beam",
        action="append",
        default=[],
        metavar="OPTION",
        help="an option for Beam, as in --beam=--runner=FlinkRunner",
    )


def spec_from(options: argparse.Namespace) -> "PipelineSpec":
    from tfx_pipeline import PipelineSpec

    names = "data", "root", "name", "vectors", "no_relation", "window", "warm_start", "metadata"
    return PipelineSpec.check(
        config=config_from(options, options.preset),
        beam_options=options.beam,
        text=options.text,
        **{name: getattr(options, name) for name in names},
        **document_options(options),
        relations=options.relation,
        min_confidence=options.min_confidence,
    )


@contextlib.contextmanager
def running_tfx() -> Iterator[None]:
    import_tensorflow()
    # Some of TFX prints, and standard output is for the outcome.
    with contextlib.redirect_stdout(sys.stderr):
        yield


def print_outcome(result: Mapping[str, Any]) -> int:
    print_result(result, as_json=True)
    return REFUSED if result["outcome"] in ("refused", "held") else 0


def run(options: argparse.Namespace) -> int:
    spec = spec_from(options)
    with running_tfx():
        from tfx_pipeline.local_runner import run_pipeline

        result = run_pipeline(spec)
    return print_outcome(result)
