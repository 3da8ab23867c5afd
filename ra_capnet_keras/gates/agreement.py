"""Whether the served model agrees with new labels about as well as it did with its own.

Wrong labels may leave every count as it was, and a model that has learned them may validate well.
"""

import heapq
import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import stable_hash
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.gates.check import Check
from ra_capnet_keras.inference import Scorer, score_bags

NEW_LABELS, VALIDATION_LABELS = "new_labels", "validation_labels"
_MOST_PAIRS = 10_000
_BAGS_A_LOOKUP = 4096


def were_seen(bags: Sequence[Bag], trained_on: np.ndarray) -> np.ndarray:
    """Whether each holds a mention that a model trained on, given that model's sorted digests."""
    digests = np.array([mention.digest() for bag in bags for mention in bag.mentions])
    is_known = trained_on.searchsorted(digests, "right") > trained_on.searchsorted(digests)
    return np.logical_or.reduceat(is_known, np.cumsum([0, *(len(b.mentions) for b in bags[:-1])]))


def new_pairs(bags: Iterable[Bag], trained_on: np.ndarray) -> list[Bag]:
    """A sample of those that a model has not seen: mostly the newest day's, whatever the window."""
    chunks = itertools.batched(bags, _BAGS_A_LOOKUP, strict=False)
    new = (bag for c in chunks for bag in itertools.compress(c, ~were_seen(c, trained_on)))
    return heapq.nsmallest(_MOST_PAIRS, new, key=lambda bag: stable_hash(*bag.pair))


def check_new_labels(bags: Sequence[Bag], served: Scorer, config: GateConfig) -> Check:
    scores, card = score_bags(served, bags)
    known = set(card.relations)
    labels = [[name for name in bag.relations if name in known] for bag in bags]
    gold = Gold([bag.pair for bag in bags], labels, card.relations)
    return check_agreement(NEW_LABELS, gold.rank(scores).auc, gold.facts, card, config)


def check_agreement(
    name: str, auc: float, facts: int, served: ModelCard, config: GateConfig
) -> Check:
    own = max(served.validation_aucs)
    # Two standard errors, of which that of a proportion is a bound.
    chance = math.sqrt(1 / max(facts, 1) + 1 / (served.validation_facts or facts or 1))
    needed = max(own * config.min_agreement - chance, 0)
    return Check.of(
        name,
        auc >= needed,
        f"the served version gets AUC {auc:.4f} on {facts} facts that it has not trained on, and "
        f"got {own:.4f} on its own; {needed:.4f} is needed",
        advice="These labels disagree with the older ones, or the text is of another kind.",
        acceptable=True,
        auc=auc,
        own=own,
        needed=needed,
        facts=facts,
    )
