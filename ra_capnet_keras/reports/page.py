"""What the pages share: sentences with their attention, curves, and the template."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.inference import Explainer

FILE = "report.html"
_CURVE_POINTS = 300


class Piece(NamedTuple):
    text: str
    role: str
    """Any of "head" and "tail"."""
    attention: float
    """From 0 for the sentence's least attended word to 1 for its most."""


class Example(NamedTuple):
    head: str
    relation: str
    tail: str
    score: float
    note: str
    pieces: list[Piece]


def marked(model: Explainer, mention: Mention) -> list[Piece]:
    """The text, cut wherever a word or an entity starts or ends; attention is the heads' mean."""
    explanation = model.explain(mention)
    attention = explanation.attention.mean(axis=0)
    attention = (attention - attention.min()) / (np.ptp(attention) or 1)
    weights = np.zeros(len(mention.text))
    for (start, end), weight in zip(explanation.spans, attention, strict=True):
        weights[start:end] = weight
    entities = {"head": mention.head, "tail": mention.tail}
    edges = itertools.chain([0, len(mention.text)], *explanation.spans, *entities.values())
    return [
        Piece(
            mention.text[start:end],
            " ".join(role for role, span in entities.items() if span[0] <= start < span[1]),
            round(float(weights[start]), 2),
        )
        for start, end in itertools.pairwise(sorted(set(edges)))
    ]


def polyline(recall: Sequence[float] | np.ndarray, precision: Sequence[float] | np.ndarray) -> str:
    """SVG points in a square of 100, thinned out."""
    points = np.column_stack([recall, precision])
    kept = np.unique(np.linspace(0, len(points) - 1, min(len(points), _CURVE_POINTS)).astype(int))
    return " ".join(f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in points[kept].tolist())


def write_page(folder: Path, template: str, **values: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    with open_output(folder / FILE) as file:
        file.write(templates.get_template(template).render(values).encode())
