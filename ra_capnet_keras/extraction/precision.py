"""Choosing a threshold for a precision, from a model's validation."""

import math

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.errors import InputError


def threshold_for(card: ModelCard, precision: float) -> tuple[float, str]:
    """The lowest threshold that gives this precision, and what validation said of it."""
    if not 0 < precision <= 1:
        raise InputError(f"a precision lies between 0 and 1, got {precision}")
    points = [
        (_credible(p, r, card.validation_facts), score, p, r)
        for score, p, r in card.precision_curve
    ]
    if reached := [point for point in points if point[0] >= precision]:
        _, score, got, recall = reached[-1]
        return math.nextafter(score, -1), (
            f"Threshold {score:.3f}: on validation, precision {got:.3f} at recall {recall:.3f}. "
            + describe_labels(card)
        )
    best = math.floor(100 * max(points)[0]) / 100
    raise InputError(
        f"precision {precision} cannot be reached: the most that this model's validation supports "
        f"is {best:.2f}. {describe_labels(card)}"
    )


def _credible(precision: float, recall: float, facts: int) -> float:
    """As if the next fact were wrong, so that the first few cannot promise perfection."""
    hits = recall * facts
    return hits / (hits / precision + 1) if hits else precision


def describe_labels(card: ModelCard) -> str:
    sources = card.validation_sources
    if not sources:
        return "The model does not record whether its validation labels were distant or reviewed."
    counts = ", ".join(f"{count} {source}" for source, count in sources.items())
    caveat = " Distant labels count a true fact as wrong if the knowledge base lacks it."
    return f"The labels of its validation pairs were: {counts}." + caveat * ("distant" in sources)
