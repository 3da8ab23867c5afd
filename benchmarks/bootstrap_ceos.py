"""CeoOf on KnowledgeNet's text with Reuters added.

    python -m benchmarks.bootstrap_ceos --data TEXT_FOLDER [--folds 1]

Only the sentences that were checked for CEO are judged. Fold 1 is for tuning.
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import ra_capnet_keras as rc
from examples.knowledgenet import Row, documents, is_named
from ra_capnet_cli.console import set_up_console
from ra_capnet_keras.bootstrapping.gold import Point, best_at, plain_name
from ra_capnet_keras.bootstrapping.results import Tuple
from ra_capnet_keras.bootstrapping.run import METHODS
from ra_capnet_keras.data.records import Span
from ra_capnet_keras.extraction.documents import Document, read_documents
from ra_capnet_keras.markdown import markdown_table


class Checked:
    """The rows that were checked for CEO, with their places in the documents."""

    def __init__(self, folder: Path, folds: Sequence[int]) -> None:
        with gzip.open(folder / "knowledgenet.jsonl.gz", "rt", encoding="utf-8") as file:
            rows = [json.loads(line) for line in file]
        texts = documents(rows)
        self.corpus = [
            *(Document(f"kn/{key}", text) for key, text in texts.items()),
            *read_documents(folder / "reuters.jsonl.gz"),
        ]
        self.rows: dict[str, list[tuple[int, Row]]] = defaultdict(list)
        self._names: dict[object, set[str]] = defaultdict(set)
        for row in rows:
            if row["property"] == "CEO" and row["fold"] in folds:
                start = texts[str(row["doc"])].index(row["text"])
                self.rows[f"kn/{row['doc']}"].append((start, row))
            for entity in filter(is_named, (row["h"], row["t"]) if row["holds"] else ()):
                for key in filter(None, (entity["id"], row["doc"])):
                    self._names[key].add(plain_name(entity["name"]))

    def verdict(self, fact: Tuple) -> bool | None:
        """None for a tuple with no evidence in a checked sentence."""
        verdicts = [
            row["holds"]
            and self._is_same(row, "t", start, fact.head, evidence.head)
            and self._is_same(row, "h", start, fact.tail, evidence.tail)
            for evidence in fact.evidence
            for start, row in self.rows_at(evidence.doc, evidence.head[0])
        ]
        return any(verdicts) if verdicts else None

    def rows_at(self, document: str, place: int) -> list[tuple[int, Row]]:
        rows = self.rows.get(document, [])
        return [(start, row) for start, row in rows if start <= place < start + len(row["text"])]

    def _is_same(self, row: Row, side: str, start: int, name: str, span: Span) -> bool:
        """By any name of the entity, or else by its place.

        A pronoun with no id must have been given a name from one of the document's facts.
        """
        entity, name = row[side], plain_name(name)
        if name in {plain_name(entity["name"]), *self._names[entity["id"]]}:
            return True
        is_there = span == tuple(start + at for at in entity["pos"])
        is_unnamed = not self._names[entity["id"]] and name in self._names[row["doc"]]
        return is_there and (is_named(entity) or is_unnamed)


def curve(facts: Sequence[Tuple], checked: Checked) -> list[Point]:
    verdicts, points = [], {}
    for fact in facts:
        if (verdict := checked.verdict(fact)) is not None:
            verdicts.append(verdict)
            points[fact.score] = Point(fact.score, sum(verdicts), sum(verdicts) / len(verdicts))
    return list(points.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--folds", type=int, nargs="+", default=[2, 3])
    options = parser.parse_args()
    set_up_console()

    checked, rows = Checked(options.data, options.folds), []
    for result in rc.bootstrap_each(checked.corpus, ["CeoOf"], methods=METHODS):
        points = curve(result.facts, checked) or [Point(0, 0, 0)]
        figures = result.seeds, len(result.facts), best_at(points, 0.8).correct
        rows.append([result.method, *map(str, figures), "{1} at {2:.2f}".format(*points[-1])])
    print(markdown_table(["", "seeds", "tuples", "right at 0.8", "right in all"], rows))


if __name__ == "__main__":
    main()
