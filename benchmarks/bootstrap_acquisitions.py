"""Acquisition on all of Reuters, by each method.

    python -m benchmarks.bootstrap_acquisitions --data TEXT_FOLDER --out FOLDER [--tuning]

It judges the half of the gold that nothing was tuned on. It writes `sample.csv`: 100 tuples from
above the cut-off with no evidence in a gold article. Once that file has verdicts, another run
prints its precision too.
"""

import argparse
import itertools
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

import ra_capnet_keras as rc
from ra_capnet_cli.console import set_up_console
from ra_capnet_keras.bootstrapping.gold import GoldFact, best_at, precision_curve
from ra_capnet_keras.bootstrapping.report import plot_curves
from ra_capnet_keras.bootstrapping.run import METHODS
from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.knowledge.corrections import has_verdicts, read_verdicts
from ra_capnet_keras.markdown import markdown_table

# The gold counts these as acquisitions, though the article says that the deal is denied or off.
CALLED_OFF = frozenset(
    ["6034", "6188", "10042", "11048", "19006", "9324", "10066", "19912", "21046"]
)
_IGNORED = frozenset(["the", "inc", "corp", "co", "ltd", "plc"])


def strict_name(name: str) -> str:
    words = re.sub(r"[^\w\s]", "", name.lower().replace("-", " ")).split()
    return " ".join(word for word in words if word not in _IGNORED)


def read_articles(folder: Path) -> list[GoldFact]:
    """All 223, in the file's order. Any buyer goes with any company bought."""
    articles = (json.loads(line) for _, line in read_lines(folder / "acquisitions-gold.jsonl.gz"))
    chain = itertools.chain.from_iterable
    return [
        GoldFact(tuple(chain(each["purchaser"])), tuple(chain(each["acquired"])), each["id"])
        for each in articles
    ]


def judged_half(articles: list[GoldFact], *, tuning: bool) -> list[GoldFact]:
    half = articles[0 if tuning else 1 :: 2]
    return [each for each in half if each.heads and each.tails and each.doc not in CALLED_OFF]


def sample(facts: Sequence[Fact], size: int, path: Path) -> str:
    """Draws it, or says how it was judged."""
    if path.exists() and has_verdicts(path):
        verdicts = [verdict.is_right for verdict in read_verdicts(path)]
        return f"{sum(verdicts)} of the {len(verdicts)} in {path} are right"
    rc.write_facts(random.Random(0).sample(facts, min(size, len(facts))), path)
    return f"{path} is drawn from {len(facts)} tuples"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--tuning", action="store_true", help="judge the other half")
    options = parser.parse_args()
    set_up_console()
    options.out.mkdir(parents=True, exist_ok=True)

    articles = read_articles(options.data)
    gold = judged_half(articles, tuning=options.tuning)
    reuters, rows, curves = options.data / "reuters.jsonl.gz", [], {}
    for result in rc.bootstrap_each(reuters, ["Acquisition"], methods=METHODS):
        curves[result.method] = precision_curve(result.facts, gold, plain=strict_name)
        best, last = (best_at(curves[result.method], precision) for precision in (0.8, 0))
        counts = result.seeds, len(result.facts), best.correct
        rest = f"{best.confidence:.3f}", f"{last.correct} at {last.precision:.2f}"
        rows.append([result.method, *map(str, counts), *rest])
    header = ["", "seeds", "tuples", f"of {len(gold)}, right at 0.8", "cut-off", "right in all"]
    print(markdown_table(header, rows))
    plot_curves(curves, "Acquisition", options.out / "curves.png")

    rc.write_facts(result.facts, options.out / "facts.jsonl")
    (options.out / "learned_labels.txt").write_text("\n".join(result.learned_labels), "utf-8")
    documents = {each.doc for each in articles}
    above = (fact for fact in result.facts if fact.score >= best.confidence)
    others = [fact for fact in above if documents.isdisjoint(e.doc for e in fact.evidence)]
    print(sample(others, 100, options.out / "sample.csv"))


if __name__ == "__main__":
    main()
