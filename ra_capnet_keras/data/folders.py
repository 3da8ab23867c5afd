"""Finding the files in a folder, and the splits among them."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

from ra_capnet_keras.data.files import suffix_of
from ra_capnet_keras.errors import InputError

# Not the lists of labels that data sets come with.
_DATA_FILE = re.compile(
    r"(?!\.|.*rel(ation)?2id|rel_info\.|pid2name\.|.*types\.json$|readme|licen[cs]e)"
    r".*\.(jsonl?|ndjson|txt|csv|tsv)(\.gz)?"
)
_SPLIT_OF = {"train": "train", "test": "test"} | dict.fromkeys(
    ["val", "valid", "validation", "dev"], "val"
)

logger = logging.getLogger(__name__)


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """The files of `train`, and of `val` and `test` where the folder has them.

    A name's last word, or else its first, gives its split, as in `nyt10_dev.txt` or
    `train_triples.json`. Without a training file, every file that names no split is training data.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    splits: dict[str, list[Path]] = {}
    others = []
    for path in data_files(folder):
        if split := named_split(path):
            splits.setdefault(split, []).append(path)
        else:
            others.append(path)
    if "train" not in splits:
        for path in others:
            if split := _SPLIT_OF.get(_words(path)[0]):
                splits.setdefault(split, []).append(path)
        others = [path for path in others if _words(path)[0] not in _SPLIT_OF]
    if "train" not in splits:
        if not others:
            raise InputError(
                f"{folder}: no training data; expected train.jsonl or other .jsonl files"
            )
        splits["train"] = others
    elif others:
        names = ", ".join(path.name for path in others)
        logger.warning("Reading only train.*, val.* and test.* in %s, not %s", folder, names)
    return splits


def named_split(path: Path) -> str | None:
    return _SPLIT_OF.get(_words(path)[-1])


def data_files(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if path.is_file() and _DATA_FILE.fullmatch(path.name.lower())]


def files_in(source: Path, suffixes: Collection[str]) -> list[Path]:
    """A file itself, or a folder's files of these kinds, at any depth and in order of name."""
    if not source.is_dir():
        return [source]
    # Not hidden files, nor what macOS adds to an archive and Office beside an open file.
    visible = sorted(
        path
        for path in source.rglob("*")
        if not any(
            part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(source).parts
        )
        and path.is_file()
    )
    if others := [path for path in visible if suffix_of(path) not in suffixes]:
        kinds = " ".join(filter(None, suffixes))
        logger.warning(
            "Passing over %d files such as %s; reading %s", len(others), others[0], kinds
        )
    return [path for path in visible if suffix_of(path) in suffixes]


def _words(path: Path) -> list[str]:
    return re.split("[-_ ]", path.name.lower().partition(".")[0])
