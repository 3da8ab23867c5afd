"""What a model made of one mention, and a picture of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.data.records import Mention, Span
from ra_capnet_keras.data.words import refuse_invalid

_INCHES_A_WORD, _INCHES_A_HEAD = 0.24, 0.12
_LABEL_CHARACTERS = 20


@dataclass(frozen=True)
class Explanation:
    mention: Mention
    scores: dict[str, float]
    """Every relation's, the best first."""
    relations: list[str]
    """Those above their thresholds, the best first."""
    spans: list[Span]
    """The characters of each word that the model read."""
    attention: np.ndarray
    """[heads, words]"""

    @classmethod
    def of(cls, mention: Mention, card: ModelCard, outputs: Mapping[str, Any]) -> Self:
        """From what the `explain` signature gave for this mention. A word's pieces add up."""
        valid, scores, attention, token_spans = (
            np.asarray(outputs[name])[0] for name in ("valid", "scores", "attention", "token_spans")
        )
        if not valid:
            refuse_invalid(mention)
        ranked = {card.relations[i]: float(scores[i]) for i in np.argsort(-scores, kind="stable")}
        spans, first_pieces = np.unique(token_spans, axis=0, return_index=True)
        return cls(
            mention,
            ranked,
            [name for name, score in ranked.items() if score > card.thresholds[name]],
            [(start, end) for start, end in spans.tolist()],
            np.add.reduceat(attention, first_pieces, axis=1),
        )

    @property
    def words(self) -> list[str]:
        return [self.mention.text[start:end] for start, end in self.spans]

    def describe(self) -> str:
        shown = self.relations or list(self.scores)[:1]
        scored = ", ".join(f"{name} {self.scores[name]:.2f}" for name in shown)
        return scored if self.relations else f"no relation; the nearest is {scored}"


def plot_attention(explanations: Mapping[str, Explanation], path: Path) -> None:
    """A panel for each model, with a row for each head. The entities' words are coloured."""
    from matplotlib.figure import Figure

    heights = [_INCHES_A_HEAD * max(len(each.attention), 2) for each in explanations.values()]
    words = max(len(each.spans) for each in explanations.values())
    size = max(6.0, 1 + _INCHES_A_WORD * words), sum(heights) + 1.15 * len(heights)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, explanation) in zip(panels, explanations.items(), strict=True):
        _draw(axes, name, explanation)
    figure.savefig(path, dpi=100)


def _draw(axes: Any, name: str, explanation: Explanation) -> None:
    # Without `parse_math=False`, a pair of dollar signs would be read as a formula.
    axes.imshow(explanation.attention, cmap="Greys", vmin=0, aspect="auto", interpolation="none")
    axes.set_title(f"{name}: {explanation.describe()}", loc="left", size=9, parse_math=False)
    axes.set(yticks=[], ylabel="Heads")
    labels = [word[:_LABEL_CHARACTERS] for word in explanation.words]
    axes.set_xticks(range(len(labels)), labels, rotation=90, size=8, parse_math=False)
    entities = {"tab:red": explanation.mention.head, "tab:blue": explanation.mention.tail}
    for label, (start, end) in zip(axes.get_xticklabels(), explanation.spans, strict=True):
        for colour, (entity_start, entity_end) in entities.items():
            if start < entity_end and entity_start < end:
                label.set(color=colour, weight="bold")
