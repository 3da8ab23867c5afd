"""The time and memory of `label` and `extract`, on a corpus and on ten times as much.

    python -m benchmarks.documents --text F --kb F --model DIR --out FOLDER

Each further copy of the corpus and the knowledge base has other names and numbers, so that its
documents, entities and pairs are all new.
"""

import argparse
import csv
import json
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.commands import run
from ra_capnet_keras.extraction.documents import read_documents
from ra_capnet_keras.knowledge.files import as_knowledge_base
from ra_capnet_keras.knowledge.names import is_legal_form
from ra_capnet_keras.markdown import markdown_table

_RUN = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+")


def disguise(copy: int, common_words: set[str]) -> Callable[[str], str]:
    def changed(word: re.Match[str]) -> str:
        if word[0].isdigit():
            return str((int(word[0]) + copy) % 10)
        is_name = word[0].lower() not in common_words and not is_legal_form(word[0].lower())
        return word[0] + "aeiou"[copy % 5] + "nrst"[copy // 5 % 4] if is_name else word[0]

    return lambda text: re.sub(r"\b[A-Z][a-z]{2,}\b|\d\b", changed, text) if copy else text


def write_copies(text: Path, kb: Path | None, copies: int, folder: Path, *, names: int = 0) -> int:
    """Writes `text.jsonl` and `kb.csv`, with made-up `names` added; gives the words."""
    documents, knowledge = list(read_documents(text)), as_knowledge_base(kb)
    common_words = {word for each in documents for word in re.findall(r"\b[a-z]+\b", each.text)}
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / "text.jsonl").open("w", encoding="utf-8") as lines,
        (folder / "kb.csv").open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(["head", "relation", "tail"])
        for copy in range(copies):
            change = disguise(copy, common_words)
            for each in documents:
                print(
                    json.dumps({"id": f"{copy}/{each.id}", "text": change(each.text)}), file=lines
                )
            for head, relation, tail in knowledge.triples():
                table.writerow([change(head.name), relation, change(tail.name)])
        # The corpus's runs of capitalised words, so that most sentences hold names, and then its
        # common words, so that most words start some name.
        runs = (name for each in documents for name in re.findall(_RUN, each.text) if names)
        dice, words, made_up = random.Random(0), sorted(common_words), dict.fromkeys(runs)
        while len(made_up) < names:
            made_up[" ".join(dice.choices(words, k=dice.randint(2, 4))).title()] = None
        unpaired = iter(made_up)
        table.writerows((a, "made_up", b) for a, b in zip(unpaired, unpaired, strict=False))
    return copies * sum(len(each.text.split()) for each in documents)


def measure(*arguments: object) -> tuple[float, float, float]:
    """A command's seconds, those that it says the NER took, and the peak MB of its processes."""
    ran = run(*arguments)
    ner = re.search(r"the NER took ([\d.]+) s", ran.log)
    return ran.seconds, float(ner[1]) if ner else 0, ran.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("text", "kb", "model", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--names", type=int, default=1_000_000)
    options = parser.parse_args()

    rows = []
    out = ["--out", options.out / "out.jsonl"]
    runs = {
        f"label --ner none, {options.names} names": (options.names, ["label", "--ner=none"]),
        "label": (0, ["label"]),
        "extract": (0, ["extract", "--model", options.model]),
    }
    for name, (names, command) in runs.items():
        for copies in options.copies:
            words = write_copies(options.text, options.kb, copies, options.out, names=names)
            inputs = ["--text", options.out / "text.jsonl", "--kb", options.out / "kb.csv"]
            seconds, ner, megabytes = measure(*command, *inputs, *out)
            figures = [words, seconds, words / seconds, ner, megabytes]
            rows.append([name, *(f"{figure:,.0f}" if figure else "" for figure in figures)])
            print(rows[-1], file=sys.stderr, flush=True)
    print(markdown_table(["", "words", "seconds", "words a second", "NER seconds", "MB"], rows))


if __name__ == "__main__":
    main()
