"""A warm start against a cold one, when the window, the vocabulary and the relations have changed.

    python -m benchmarks.warm_start --data DIR --out FOLDER [--vectors FILE] [--preset P]

The pairs are dealt out to five days. The earlier model has the first four and lacks the second
commonest relation; the later ones have the last four and lack the fifth commonest.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import ra_capnet_keras as rc
from ra_capnet_cli.console import import_tensorflow
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.splits import fold_of


def without(relation: str, bags: list[rc.Bag]) -> list[rc.Bag]:
    return [b._replace(relations=tuple(r for r in b.relations if r != relation)) for b in bags]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--preset")
    options = parser.parse_args()
    import_tensorflow()
    files = find_splits(options.data)
    train, val, test = (rc.read_bags(*files[split]) for split in ("train", "val", "test"))
    ranked = [name for name, _ in Counter(r for b in train for r in b.relations).most_common()]

    for name, missing_day, missing, start in (
        ("earlier", 4, ranked[1], None),
        ("warm", 0, ranked[4], options.out / "earlier"),
        ("cold", 0, ranked[4], None),
    ):
        model = rc.train(
            without(missing, [bag for bag in train if fold_of(bag.pair, 5) != missing_day]),
            val=without(missing, val),
            out=options.out / name,
            config=rc.load_config(options.preset),
            vectors=options.vectors,
            warm_start=start,
        )
        figures = {
            "words": len(model.vocabulary.words),
            "validation_aucs": [round(auc, 4) for auc in model.card.validation_aucs],
            "test_auc": rc.evaluate(model, without(missing, test)).auc,
        }
        print(json.dumps({name: figures}), flush=True)


if __name__ == "__main__":
    main()
