"""Options that several commands share."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ra_capnet_keras import DEFAULT_NAME
from ra_capnet_keras.data.files import require_apart
from ra_capnet_keras.presets import PRESETS

if TYPE_CHECKING:
    from ra_capnet_keras.config import Config

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def add_command(commands: Commands, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )


def add_path(
    parser: argparse.ArgumentParser, flag: str, metavar: str, text: str, *, required: bool = True
) -> None:
    parser.add_argument(flag, type=Path, required=required, metavar=metavar, help=text)


def add_model_and_data(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "--model", "DIR", "a trained folder or a pushed version")
    add_path(parser, "--data", "FILE", "records in any known format, gzipped or not")


def add_data_folder(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    text = "train.*, and optionally val.* and test.*; or unsplit files"
    add_path(parser, "--data", "DIR", text, required=required)
    add_no_relation(parser)


def add_no_relation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-relation",
        action="append",
        default=[],
        metavar="LABEL",
        help="a label that means NA, in place of the usual ones such as no_relation and Other",
    )


def add_document_options(parser: argparse.ArgumentParser, *, required: Collection[str]) -> None:
    for name, text in {
        "text": "documents: a text file, JSON Lines, CSV, or a folder of them",
        "kb": "known facts: CSV, TSV, XLSX, JSON Lines, N-Triples or Turtle",
    }.items():
        add_path(parser, f"--{name}", "PATH", text, required=name in required)
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument(
        "--corrections",
        type=Path,
        metavar="PATH",
        help="CSV files from `extract` with verdicts, or folders of them; later ones win",
        **several,
    )
    parser.add_argument(
        "--ner", metavar="MODEL", help="a spaCy model or folder (en_core_web_sm), or `none`"
    )
    parser.add_argument(
        "--types", metavar="TYPE=SHARED", help="more type synonyms, as in vendor=ORG", **several
    )


def relation_source(given: str) -> str | Path:
    """A file, or else a name."""
    return Path(given) if Path(given).suffix.lower() in (".yaml", ".yml", ".json") else given


def add_relations(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--relation",
        type=relation_source,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="shipped names or YAML files of relations, whose facts `bootstrap` is to find",
    )
    parser.add_argument(
        "--min-confidence", type=float, metavar="C", help="what makes a tuple a fact (0.5)"
    )


def document_options(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments that `label` and `Extractor` share."""
    types = dict(mapping.partition("=")[::2] for mapping in options.types)
    shared = {"kb": options.kb, "corrections": options.corrections, "types": types}
    if options.ner:
        shared["ner"] = None if options.ner.lower() == "none" else options.ner
    return shared


def add_facts_output(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "--out", "PATH", "without it, standard output", required=False)
    parser.add_argument(
        "--format", help="jsonl, csv, turtle, ntriples, graphml or neo4j; by default, that of --out"
    )


def facts_format(options: argparse.Namespace, *more_inputs: Path | None) -> str:
    """Makes sure, before any work is done, that `--out` can be written."""
    from ra_capnet_keras.extraction.writers import choose_format

    if options.out:
        require_apart(options.out, options.text, options.kb, *more_inputs)
        options.out.parent.mkdir(parents=True, exist_ok=True)
    return choose_format(options.out, options.format)


def add_model_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--name", default=DEFAULT_NAME, help="the served model's name (%(default)s)"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", help=f"{', '.join(PRESETS)}; or several joined by +")
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="YAML or JSON that changes the preset"
    )
    parser.add_argument(
        "--vectors",
        type=Path,
        metavar="FILE",
        help="word2vec or GloVe vectors; without them, skip-gram is trained on the text",
    )
    parser.add_argument("--epochs", type=int, metavar="N", help="sets training.epochs")
    parser.add_argument("--seed", type=int, metavar="N", help="sets training.seed")


def config_from(options: argparse.Namespace, preset: str | None) -> "Config":
    from ra_capnet_keras.config import load_config

    flags = {"epochs": options.epochs, "seed": options.seed}
    training = {key: value for key, value in flags.items() if value is not None}
    return load_config(preset, options.config, **({"training": training} if training else {}))
