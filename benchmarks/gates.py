"""How often the gates are wrong: on retrainings, on worse models, and on windows of data.

python -m benchmarks.gates quality --data DIR --vectors FILE --out DIR
python -m benchmarks.gates data --data DIR --vectors FILE --out DIR
"""

import argparse
import itertools
import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import ra_capnet_keras as rc
from ra_capnet_cli.console import import_tensorflow
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.data.bags import group_into_bags
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.splits import hold_out, is_held_out
from ra_capnet_keras.gates.check import Check
from ra_capnet_keras.gates.data import Profile, check_data

SEEDS = [f"seed-{seed}" for seed in range(8)]
# Trained for fewer epochs, or on a percentage of the pairs; the last number is the seed.
WEAKENED = ["epochs7-11", "epochs7-12", "epochs6-13", "epochs6-14", "epochs6-15"]
WEAKENED += ["share60-20", "share50-21", "share50-22", "share50-23"]


def trained(name: str, files: dict[str, list[Path]], vectors: Path, out: Path) -> Any:
    if (out / name).exists():
        return rc.load_model(out / name)
    kind, seed = name.split("-")
    bags, training = rc.read_bags(*files["train"]), {"seed": int(seed)}
    if kind.startswith("epochs"):
        training["epochs"] = int(kind.removeprefix("epochs"))
    if kind.startswith("share"):
        bags = [bag for bag in bags if is_held_out(bag.pair, int(kind.removeprefix("share")) / 100)]
    config, val = rc.load_config(training=training), rc.read_bags(*files["val"])
    return rc.train(bags, val=val, out=out / name, config=config, vectors=vectors)


def tally(verdicts: Iterable[Sequence[Check]]) -> dict[str, Any]:
    failures = [[check.name for check in checks if not check.passed] for checks in verdicts]
    return {
        "runs": len(failures),
        "refused": sum(map(bool, failures)),
        "by_check": Counter(itertools.chain.from_iterable(failures)),
    }


def quality(options: argparse.Namespace) -> dict[str, Any]:
    """The gate reads `val`. How much worse a model really is, is measured on `test`."""
    import_tensorflow()
    from ra_capnet_keras.gates.quality import BASELINE, BEST, CANDIDATE, judge
    from ra_capnet_keras.gates.resampling import Scored

    files = find_splits(options.data)
    val, test = (rc.read_bags(*files[split]) for split in ("val", "test"))
    scored, val_auc, test_auc = {}, {}, {}
    for name in SEEDS + WEAKENED:
        model = trained(name, files, options.vectors, options.out)
        evaluation = rc.evaluate(model, val)
        scored[name], val_auc[name] = Scored(model.card, evaluation.scores), evaluation.auc
        test_auc[name] = rc.evaluate(model, test).auc

    def gate(*names: str) -> list[Check]:
        models = {
            role: scored[name]
            for role, name in zip((CANDIDATE, BASELINE, BEST), names, strict=False)
        }
        seen = dict.fromkeys(models, np.zeros(len(val), bool))
        pairs, labels = [bag.pair for bag in val], [bag.relations for bag in val]
        return judge(pairs, labels, models, seen, GateConfig()).checks

    def luckiest_but(*names: str) -> str:
        return max(set(SEEDS) - set(names), key=val_auc.__getitem__)

    gaps = {(w, s): test_auc[s] - test_auc[w] for w, s in itertools.product(WEAKENED, SEEDS)}
    worse = {names: gap for names, gap in gaps.items() if 0.04 <= gap <= 0.06}
    return {
        "auc": {name: {"val": val_auc[name], "test": test_auc[name]} for name in scored},
        # A second baseline makes a refusal likelier, so it is there only where one is a fault.
        "other_seed": tally(gate(*n, luckiest_but(*n)) for n in itertools.permutations(SEEDS, 2)),
        "worse": tally(gate(*names) for names in worse) | {"mean_gap": np.mean([*worse.values()])},
    }


class Remembering:
    """A scorer that has scored every mention once."""

    def __init__(self, model: Any, mentions: list[rc.Mention]) -> None:
        self.row_of = {mention: row for row, mention in enumerate(mentions)}
        self.scored = model.score(mentions)

    def score(self, mentions: Sequence[rc.Mention]) -> Any:
        rows = [self.row_of[mention] for mention in mentions]
        return self.scored._replace(scores=self.scored.scores[rows], valid=self.scored.valid[rows])


def profile_of(bags: Sequence[rc.Bag]) -> Profile:
    return Profile(len(bags), Counter(name for bag in bags for name in bag.relations))


def data(options: argparse.Namespace) -> dict[str, Any]:
    """Each run compares the counts of two random windows, and a third's model with the first."""
    import_tensorflow()
    from ra_capnet_keras.export.trained_model import load_trained_on
    from ra_capnet_keras.gates.agreement import check_new_labels, new_pairs

    records = [r for path in find_splits(options.data)["train"] for r in read_records(path)]
    mentions = sorted({record.mention for record in records})
    chance, config = random.Random(0), rc.load_config("quick", training={"epochs": 6})

    def window(lines: int) -> tuple[list[rc.Bag], list[rc.Bag]]:
        return hold_out(group_into_bags(chance.sample(records, lines)), 0.1)

    def verdicts(lines: int) -> Iterator[list[Check]]:
        (train, val), folder = window(lines), options.out / f"window-{lines}"
        if not folder.exists():
            rc.train(train, val=val, out=folder, config=config, vectors=options.vectors)
        served, trained_on = Remembering(rc.load_model(folder), mentions), load_trained_on(folder)
        for _ in range(options.runs):
            (new, _), (old, _) = window(lines), window(lines)
            yield [
                *check_data(profile_of(new), profile_of(old), config.gate),
                check_new_labels(new_pairs(new, trained_on), served, config.gate),
            ]

    return {f"{lines} lines": tally(verdicts(lines)) for lines in (1000, 5000, 25_000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gate", choices=["quality", "data"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/gates"), help="keeps the models")
    parser.add_argument("--runs", type=int, default=200, help="of each kind of window")
    options = parser.parse_args()
    print(json.dumps({"quality": quality, "data": data}[options.gate](options), indent=2))


if __name__ == "__main__":
    main()
