"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ra_capnet_keras.presets import PRESETS

if TYPE_CHECKING:
    from ra_capnet_keras.config import Config

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(commands: Commands, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )


def add_path(parser: argparse.ArgumentParser, flag: str, metavar: str, text: str) -> None:
    """A path that must be given."""
    parser.add_argument(flag, type=Path, required=True, metavar=metavar, help=text)


def add_model_and_data(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "--model", "DIR", "a trained folder or a pushed version")
    add_path(parser, "--data", "FILE", "records in JSON Lines, gzipped or not")


def add_data_folder(parser: argparse.ArgumentParser) -> None:
    add_path(parser, "--data", "DIR", "train.*, and optionally val.* and test.*; or unsplit files")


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
