"""Finding the splits in a data folder."""

import logging
import re
from pathlib import Path

from ra_capnet_keras.errors import InputError

_DATA_FILE = re.compile(r"(?!\.|.*rel(ation)?2id|readme|licen[cs]e).*\.(jsonl?|ndjson|txt)(\.gz)?")
_SPLIT_OF = {"train": "train", "test": "test"} | dict.fromkeys(
    ["val", "valid", "validation", "dev"], "val"
)

logger = logging.getLogger(__name__)


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """The files of `train`, and of `val` and `test` where the folder has them.

    A name's last word gives its split, as in `train.jsonl` or `nyt10_dev.txt`. Without a training
    file, every data file that names no split is training data.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    splits: dict[str, list[Path]] = {}
    others = []
    for path in sorted(folder.iterdir()):
        name = path.name.lower()
        if path.is_file() and _DATA_FILE.fullmatch(name):
            last_word = re.split("[-_ ]", name.partition(".")[0])[-1]
            if split := _SPLIT_OF.get(last_word):
                splits.setdefault(split, []).append(path)
            else:
                others.append(path)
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
