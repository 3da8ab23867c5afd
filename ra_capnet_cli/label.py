import argparse
from pathlib import Path

from ra_capnet_cli.console import print_result
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_document_options,
    add_json,
    add_path,
    add_relations,
    document_options,
)
from ra_capnet_keras.data.files import require_apart
from ra_capnet_keras.errors import InputError


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "label", "make training data from documents and known facts")
    add_document_options(parser, required=("text",))
    add_relations(parser)
    add_path(parser, "--out", "FILE", "the training data to write")
    add_json(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ra_capnet_keras import bootstrapped_knowledge, label

    if not options.kb and not options.relation:
        raise InputError("give known facts with --kb, or a --relation whose facts are to be found")
    settings = document_options(options)
    if options.relation:
        require_apart(options.out, options.text, options.kb, *map(Path, options.relation))
        settings["kb"] = bootstrapped_knowledge(
            options.text, options.relation, min_confidence=options.min_confidence, **settings
        )
    coverage = label(options.text, out=options.out, **settings)
    print_result(coverage, as_json=options.json)
