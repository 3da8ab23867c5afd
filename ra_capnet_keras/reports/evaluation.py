"""The page of `evaluate --report`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import NO_RELATION
from ra_capnet_keras.evaluation.metrics import Evaluation
from ra_capnet_keras.evaluation.ranking import Ranking
from ra_capnet_keras.inference import Explainer
from ra_capnet_keras.reports.page import Example, marked, polyline, write_page

_ERRORS_OF_A_KIND = 100


def write_evaluation_page(
    evaluation: Evaluation, bags: Sequence[Bag], model: Explainer, folder: Path
) -> None:
    """`evaluation` is that of `model` on `bags`."""
    card, gold, scores = model.score([]).card, evaluation.gold, evaluation.scores
    predicted = scores > card.threshold_array()

    def example(row: int, column: int) -> Example:
        bag = bags[row]
        best = bag.mentions[model.score(bag.mentions).scores[:, column].argmax()]
        head, tail = (best.text[slice(*span)] for span in (best.head, best.tail))
        note = f"labelled {', '.join(bag.relations) or NO_RELATION}"
        return Example(
            head, card.relations[column], tail, scores[row, column], note, marked(model, best)
        )

    def most_confident(errors: np.ndarray, confidence: np.ndarray) -> tuple[int, list[Example]]:
        places = np.argwhere(errors)[np.argsort(-confidence[errors], kind="stable")]
        return len(places), [example(*place) for place in places[:_ERRORS_OF_A_KIND]]

    write_page(
        folder,
        "evaluation.html",
        card=card,
        evaluation=evaluation,
        curve=_curve(evaluation.ranking),
        curves={
            name: _curve(gold.rank_relation(scores, column))
            for column, name in enumerate(card.relations)
            if evaluation.relations[name].facts
        },
        false_facts=most_confident(predicted & ~gold.matrix, scores),
        missed_facts=most_confident(~predicted & gold.matrix, -scores),
    )


def _curve(ranking: Ranking) -> str:
    corners = ranking.corners()
    return polyline(ranking.recall[corners], ranking.precision[corners])
