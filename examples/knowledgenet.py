"""Turns KnowledgeNet into what a user arrives with: documents, and a table of known facts.

    python examples/knowledgenet.py knowledgenet.jsonl.gz FOLDER

Two folds give `corpus.jsonl` and `kb.csv`, and the third gives `new.jsonl`.
"""

import argparse
import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

PRONOUNS = frozenset(
    "he she it i we they you his her its my our their your him me us them who whom whose which "  # noqa: SIM905
    "that where himself herself".split()
)


def read_folds(path: Path, held_out: int) -> tuple[list[Row], list[Row]]:
    """The rows of the folds before `held_out`, and those of that fold."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [r for r in rows if r["fold"] < held_out], [r for r in rows if r["fold"] == held_out]


def is_named(entity: Row) -> bool:
    name = entity["name"]
    return not name.islower() and (name == "US" or name.lower() not in PRONOUNS)


def documents(rows: Iterable[Row]) -> dict[str, str]:
    """The data holds only a document's checked sentences; each becomes a paragraph."""
    passages: dict[str, dict[int, str]] = defaultdict(dict)
    for row in rows:
        passages[str(row["doc"])][row["passage_start"]] = row["text"]
    return {key: "\n\n".join(by[at] for at in sorted(by)) for key, by in sorted(passages.items())}


def known_facts(rows: Iterable[Row]) -> list[tuple[str, ...]]:
    """A pronoun stands for its entity's name, if it has an id and some other fact names it."""
    facts = [row for row in rows if row["holds"]]
    entities = [row[side] for row in facts for side in "ht"]
    name_of = {each["id"]: each["name"] for each in entities if each["id"] and is_named(each)}

    def name(entity: Row) -> str:
        return entity["name"] if is_named(entity) else name_of.get(entity["id"], "")

    table = {
        (
            name(row["h"]),
            row["property"],
            name(row["t"]),
            row["h"]["id"] or "",
            row["t"]["id"] or "",
        )
        for row in facts
    }
    return sorted(fact for fact in table if all(fact[:3]))


def write_inputs(path: Path, folder: Path, held_out: int = 3) -> None:
    known, new = read_folds(path, held_out)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in {"corpus.jsonl": known, "new.jsonl": new}.items():
        lines = (json.dumps({"id": key, "text": text}) for key, text in documents(rows).items())
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    with (folder / "kb.csv").open("w", encoding="utf-8", newline="") as file:
        header = "head", "relation", "tail", "head_id", "tail_id"
        csv.writer(file).writerows([header, *known_facts(known)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    write_inputs(options.data, options.folder)
