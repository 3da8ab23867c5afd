"""Distant supervision under real noise: half of the gold acquisitions, and all of Reuters.

    python -m benchmarks.acquisitions --data TEXT_FOLDER --vectors F --out FOLDER

It prints the recall on the other half, and writes `sample.csv`: 100 new facts drawn at random.
Once that file has verdicts, another run prints its precision too.
"""

import argparse
import csv
import itertools
import json
import random
from pathlib import Path
from typing import Any

import msgspec

import ra_capnet_keras as rc
from ra_capnet_cli.console import import_tensorflow, set_up_console
from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.knowledge.corrections import has_verdicts, read_verdicts
from ra_capnet_keras.knowledge.names import name_id

Deal = dict[str, Any]


def halves(path: Path) -> tuple[list[Deal], list[Deal]]:
    """Every other one of the articles that give both a purchaser and what was acquired."""
    deals = [json.loads(line) for _, line in read_lines(path)]
    deals = [deal for deal in deals if deal["purchaser"] and deal["acquired"]]
    return deals[::2], deals[1::2]


def write_knowledge_base(deals: list[Deal], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["head", "relation", "tail", "head_aliases", "tail_aliases"])
        for deal in deals:
            for buyer, bought in itertools.product(deal["purchaser"], deal["acquired"]):
                table.writerow([buyer[0], "acquired", bought[0], "|".join(buyer), "|".join(bought)])


def id_pairs(deal: Deal) -> set[tuple[str, ...]]:
    sides = (map(name_id, itertools.chain(*deal[side])) for side in ("purchaser", "acquired"))
    return set(itertools.product(*sides))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--preset")
    options = parser.parse_args()
    set_up_console()
    import_tensorflow()

    out, reuters = options.out, options.data / "reuters.jsonl.gz"
    known, others = halves(options.data / "acquisitions-gold.jsonl.gz")
    if not (out / "model").exists():
        out.mkdir(parents=True, exist_ok=True)
        write_knowledge_base(known, out / "kb.csv")
        print(rc.label(reuters, kb=out / "kb.csv", out=out / "train.jsonl"))
        config = rc.load_config(options.preset)
        rc.train(out / "train.jsonl", out=out / "model", config=config, vectors=options.vectors)
    if not (out / "facts.jsonl").exists():
        facts = rc.extract(rc.load_model(out / "model"), reuters, kb=out / "kb.csv")
        rc.write_facts(facts, out / "facts.jsonl")
    facts = [msgspec.json.decode(line, type=Fact) for _, line in read_lines(out / "facts.jsonl")]

    found = {(name_id(fact.head), name_id(fact.tail)) for fact in facts}
    unseen = [deal for deal in others if not any(id_pairs(deal) & id_pairs(k) for k in known)]
    named = [deal for deal in unseen if any(names[0][0].isupper() for names in deal["acquired"])]
    for title, deals in {"not in the knowledge base": unseen, "of them by name": named}.items():
        hits = sum(bool(id_pairs(deal) & found) for deal in deals)
        print(f"Recall on the {len(deals)} deals {title}: {hits}, or {hits / len(deals):.2f}")
    new = [fact for fact in facts if not fact.in_kb]
    print(f"{len(facts)} facts, {len(new)} of them new")
    if (out / "sample.csv").exists() and has_verdicts(out / "sample.csv"):
        verdicts = [verdict.is_right for verdict in read_verdicts(out / "sample.csv")]
        print(f"Precision of the sample: {sum(verdicts)} of {len(verdicts)}")
    else:
        rc.write_facts(random.Random(0).sample(new, min(100, len(new))), out / "sample.csv")


if __name__ == "__main__":
    main()
