import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ra_capnet_cli.console import import_tensorflow
from ra_capnet_cli.options import (
    Commands,
    add_command,
    add_document_options,
    add_facts_output,
    add_model_name,
    add_path,
    document_options,
    facts_format,
)
from ra_capnet_keras.data.reading import describe_counts

if TYPE_CHECKING:
    from ra_capnet_keras.inference import Explainer


def add_to(commands: Commands) -> None:
    parser = add_command(commands, "extract", "find facts in documents, with their evidence")
    scorer = parser.add_mutually_exclusive_group(required=True)
    scorer.add_argument("--model", type=Path, metavar="DIR", help="a trained folder or a version")
    scorer.add_argument("--server", metavar="HOST:PORT", help="`ra-capnet serve` or TF Serving")
    add_model_name(parser)
    for flag, text in {
        "--tls-ca": "the PEM authority of the server's certificate; it turns TLS on",
        "--tls-identity": "a PEM file with this client's certificate and key",
    }.items():
        add_path(parser, flag, "FILE", text, required=False)
    add_document_options(parser, required=("text",))
    add_facts_output(parser)
    parser.add_argument(
        "--min-precision", type=float, metavar="P", help="take the threshold that validated at P"
    )
    parser.add_argument(
        "--evidence", type=int, default=5, metavar="N", help="sentences a fact (%(default)s)"
    )
    add_path(parser, "--report", "DIR", "also write report.html there", required=False)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ra_capnet_keras.extraction.writers import write_facts

    format = facts_format(options)
    import_tensorflow(only_scoring=True)
    from ra_capnet_keras import Extractor

    with _scorer(options) as scorer:
        extractor = Extractor(
            scorer,
            min_precision=options.min_precision,
            evidence=options.evidence,
            **document_options(options),
        )
        found = extractor(options.text)
        out, iris = options.out or sys.stdout.buffer, extractor.knowledge.relation_iris
        write_facts(found.facts, out, format, relation_iris=iris)
        print(
            f"Found {len(found.facts)} facts, {sum(not f.in_kb for f in found.facts)} of them new, "
            f"in {found.mentions} mentions of pairs in {found.documents} documents; "
            f"the NER took {found.ner_seconds:.1f} s",
            file=sys.stderr,
        )
        if skipped := describe_counts(found.skipped):
            print(f"Skipped: {skipped}", file=sys.stderr)
        if options.report:
            from ra_capnet_keras.reports.extraction import write_extraction_page

            write_extraction_page(found, extractor, scorer, options.report)


@contextmanager
def _scorer(options: argparse.Namespace) -> Iterator["Explainer"]:
    if options.model:
        from ra_capnet_keras import load_model

        yield load_model(options.model)
        return
    from serving import Client, ServerError

    try:
        tls = {"ca": options.tls_ca, "identity": options.tls_identity}
        with Client(options.server, name=options.name, **tls) as client:
            yield client.pinned()
    except ServerError as error:
        raise ConnectionError(error) from error
