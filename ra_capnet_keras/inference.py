"""Predicting and evaluating, with a model in this process or one behind a server."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
from keras import ops

from ra_capnet_keras.card import ModelCard, Pooling
from ra_capnet_keras.data.bags import Bag, Data, as_bags
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.data.words import refuse_invalid
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.evaluation.explanation import Explanation
from ra_capnet_keras.evaluation.metrics import Evaluation, evaluate_scores
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.layers import pool_bags


class MentionScores(NamedTuple):
    scores: np.ndarray
    """[mentions, relations]; zeros for an invalid mention."""
    valid: np.ndarray
    card: ModelCard
    """That of the model which gave these scores."""


class Scorer(Protocol):
    """`TrainedModel` and `serving.Client` are scorers."""

    def score(self, mentions: Sequence[Mention]) -> MentionScores: ...


def pinned(scorer: Scorer) -> Scorer:
    """For a job of many calls: a server may get a new version meanwhile."""
    return scorer.pinned() if hasattr(scorer, "pinned") else scorer


class Explainer(Scorer, Protocol):
    def explain(self, mention: Mention) -> Explanation: ...


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    head: str
    tail: str
    relations: list[str]
    """Those above their thresholds, the best first."""
    scores: dict[str, float] | None = None
    """Every relation's score, if asked for."""


def score_bags(scorer: Scorer, bags: Sequence[Bag]) -> tuple[np.ndarray, ModelCard]:
    """Scores `[bags, relations]`, and the card that names the columns."""
    mentions = [mention for bag in bags for mention in bag.mentions]
    # Scorers work in pieces; with a text's mentions side by side, each text is encoded once.
    texts = [mention.text for mention in mentions]
    order = sorted(range(len(mentions)), key=texts.__getitem__)
    scores, valid, card = scorer.score([mentions[index] for index in order])
    if not valid.all():
        refuse_invalid(mentions[order[valid.argmin()]])
    sizes = np.array([len(bag.mentions) for bag in bags], np.int32)
    return pool_scores(scores, np.argsort(order), sizes, card.pooling), card


def pool_scores(
    scores: np.ndarray, rows: np.ndarray, sizes: np.ndarray, pooling: Pooling
) -> np.ndarray:
    """Each bag's scores, from those of the mentions, whose `rows` are listed bag by bag."""
    # Most bags have one mention, whose scores are already the bag's.
    pooled, several = scores[rows[np.cumsum(sizes) - 1]], sizes > 1
    members = scores[rows[np.repeat(several, sizes)]]
    pooled[several] = ops.convert_to_numpy(
        pool_bags(members, sizes[several], pooling.sharpness, method=pooling.method)
    )
    return pooled


def predict(scorer: Scorer, data: Data, *, all_scores: bool = False) -> list[Prediction]:
    """The relations of every pair in a data file, or in bags. Labels are ignored."""
    bags = as_bags(data, labelled=False)
    scores, card = score_bags(scorer, bags)
    predictions = [Prediction(*bag.pair, []) for bag in bags]
    if all_scores:
        for prediction, row in zip(predictions, scores, strict=True):
            prediction.scores = dict(zip(card.relations, row.tolist(), strict=True))
    rows, columns = np.nonzero(scores > card.threshold_array())
    for fact in np.argsort(-scores[rows, columns], kind="stable"):
        predictions[rows[fact]].relations.append(card.relations[columns[fact]])
    return predictions


def evaluate(scorer: Scorer, data: Data) -> Evaluation:
    """The metrics on a labelled data file, or on bags."""
    bags = as_bags(data)
    labels = [bag.relations for bag in bags]
    if not any(labels):
        raise InputError("the data holds no relation other than NA, so there is nothing to find")
    scores, card = score_bags(scorer, bags)
    gold = Gold([bag.pair for bag in bags], labels, card.relations)
    return evaluate_scores(gold, scores, card.threshold_array())
