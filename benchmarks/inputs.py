"""The same records and vectors, as each side reads them."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import NO_RELATION
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.features.vector_files import read_vectors

SPLITS = ("train", "val", "test")


def write_inputs(data: Path, vectors_file: Path, work: Path, *, keep_types: bool) -> int:
    """Writes plain files for each side, and returns the number of training lines."""
    files = find_splits(data)
    if missing := [split for split in SPLITS if split not in files]:
        raise InputError(f"{data}: the benchmark needs {' and '.join(missing)} files too")
    relations, lines = set(), dict.fromkeys(SPLITS, 0)
    for split in SPLITS:
        with (
            (work / f"{split}.jsonl").open("w", encoding="utf-8") as ours,
            (work / f"peer-{split}.jsonl").open("w", encoding="utf-8") as peers,
        ):
            for line in _lines(files[split], keep_types):
                relations.add(line["relation"])
                lines[split] += 1
                ours.write(json.dumps(line, ensure_ascii=False) + "\n")
                # The peer reads a line with `eval`, in the locale's encoding.
                peers.write(f"{line!a}\n")

    vectors = read_vectors(vectors_file, first=sys.maxsize, also=())
    np.save(work / "vectors.npy", np.stack(list(vectors.values())))
    (work / "words.json").write_text(json.dumps(list(vectors)))
    names = [NO_RELATION, *sorted(relations - {NO_RELATION})]
    (work / "relations.json").write_text(json.dumps(names))
    return lines["train"]


def _lines(paths: list[Path], keep_types: bool) -> Iterator[dict[str, Any]]:
    """Valid lines, with the ids that the peer needs."""
    kept = ("pos", "name", "type") if keep_types else ("pos", "name")
    for path in paths:
        given = (json.loads(line) for _, line in read_lines(path) if not line.isspace())
        for record, line in zip(read_records(path), given, strict=True):
            text = "text" if line.get("text") else "token"
            entities = {
                side: {key: line[side][key] for key in kept if line[side].get(key)} | {"id": name}
                for side, name in zip("ht", record.pair, strict=True)
            }
            yield {text: line[text], **entities, "relation": record.relation or NO_RELATION}
