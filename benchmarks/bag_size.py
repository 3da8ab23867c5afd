"""False facts against how often a pair is mentioned, and what preventing them costs.

    python -m benchmarks.bag_size --model DIR --data val.jsonl

Unrelated pairs of any size are made by drawing mentions from the data's NA pairs.
"""

import argparse
from pathlib import Path

import numpy as np

import ra_capnet_keras as rc
from ra_capnet_cli.console import import_tensorflow
from ra_capnet_keras.evaluation.metrics import evaluate_scores
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.markdown import markdown_table

SIZES = (1, 3, 9, 10, 100, 1000)
_BAGS_A_SIZE = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--chance", type=int, nargs="*", default=[], help="other values to try")
    options = parser.parse_args()
    import_tensorflow(only_scoring=True)
    from ra_capnet_keras.extraction.gathering import CHANCE, pool_past_chance

    bags = rc.read_bags(options.data)
    scores, _, card = rc.load_model(options.model).score([m for b in bags for m in b.mentions])
    by_bag = np.split(scores, np.cumsum([len(bag.mentions) for bag in bags])[:-1])
    unrelated = np.concatenate(
        [s for s, bag in zip(by_bag, bags, strict=True) if not bag.relations]
    )
    gold = Gold([bag.pair for bag in bags], [bag.relations for bag in bags], card.relations)
    random, thresholds = np.random.default_rng(0), card.threshold_array()
    drawn = [list(random.choice(unrelated, (_BAGS_A_SIZE, size))) for size in SIZES]

    rows = []
    for chance in (None, CHANCE, *options.chance):
        pooled = [pool_past_chance(b, card.pooling, chance or 2**62) for b in (by_bag, *drawn)]
        real = evaluate_scores(gold, pooled[0], thresholds)
        false = [f"{(each > thresholds).any(axis=1).mean():.1%}" for each in pooled[1:]]
        name = f"1 in {chance} set aside" if chance else "The model's pooling"
        rows.append([name, *false, f"{real.auc:.3f}", f"{real.micro_f1:.3f}"])
    print(markdown_table(["mentions", *map(str, SIZES), "AUC", "F1"], rows))


if __name__ == "__main__":
    main()
