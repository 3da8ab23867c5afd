"""Choosing an epoch's batches."""

import math
from typing import NamedTuple

import numpy as np

from ra_capnet_keras.config import TrainingConfig
from ra_capnet_keras.training.encoded_bags import EncodedBags

# Bags are sorted by length within runs of this many batches: enough to save most padding, while
# a batch still differs from epoch to epoch.
_BATCHES_A_POOL = 32


class Batch(NamedTuple):
    bags: np.ndarray
    mentions: np.ndarray
    """Bag by bag."""
    bag_sizes: np.ndarray


def bags_an_epoch(data: EncodedBags, config: TrainingConfig) -> int:
    related = sum(map(bool, data.labels))
    if config.na_ratio is None:
        return len(data.labels)
    return min(len(data.labels), int(data.precious.sum()) + math.ceil(related * config.na_ratio))


def plan_epoch(data: EncodedBags, config: TrainingConfig, epoch: int) -> list[Batch]:
    """Samples NA pairs and mentions anew, and batches bags that share sentences and lengths."""
    random = np.random.default_rng([config.seed, epoch])
    turns = ~data.precious + random.random(len(data.labels))
    bags = np.argsort(turns)[: bags_an_epoch(data, config)]

    bag_of = np.repeat(np.arange(len(data.sizes)), data.sizes)
    shuffled = np.argsort(bag_of + random.random(len(bag_of)))
    sizes = np.minimum(data.sizes, config.bag_mentions)
    sampled = np.arange(len(bag_of)) - data.starts[bag_of] < config.bag_mentions
    sentence_of = data.features.sentence_of[shuffled]
    lengths = np.diff(data.features.splits)
    longest = np.maximum.reduceat(lengths[sentence_of] * sampled, data.starts)
    sentence_key = random.permutation(len(lengths))[sentence_of[data.starts]]

    bags = bags[np.argsort(sentence_key[bags], kind="stable")]
    pool = np.arange(len(bags)) // (_BATCHES_A_POOL * config.batch_bags)
    bags = bags[np.lexsort((longest[bags], pool))]

    batches = []
    for members in _cut(bags, sizes, longest, config):
        ends = np.cumsum(sizes[members])
        places = np.repeat(data.starts[members] + sizes[members] - ends, sizes[members])
        batches.append(Batch(members, shuffled[places + np.arange(ends[-1])], sizes[members]))
    return [batches[index] for index in random.permutation(len(batches))]


def _cut(
    bags: np.ndarray, sizes: np.ndarray, longest: np.ndarray, config: TrainingConfig
) -> list[np.ndarray]:
    """Runs of at most `batch_bags` bags and `batch_tokens` padded tokens, but at least one bag."""
    runs = []
    while len(bags):
        members = bags[: config.batch_bags]
        padded = np.cumsum(sizes[members]) * np.maximum.accumulate(longest[members])
        count = max(1, int(np.count_nonzero(padded <= config.batch_tokens)))
        runs.append(bags[:count])
        bags = bags[count:]
    return runs
