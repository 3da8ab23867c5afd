"""The official score of SemEval-2010 Task 8."""

import re
import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

_DIRECTED = re.compile(r"(.+)\(e[12],e[12]\)")


def is_semeval(relations: Iterable[str]) -> bool:
    return all(map(_DIRECTED.fullmatch, relations))


def official_f1(gold: Sequence[Collection[str]], predicted: Sequence[str | None]) -> float:
    """The mean F1 of the undirected relations, where a wrong direction is an error.

    Each pair has at most one predicted label; None is Other.
    """
    hits: Counter[str] = Counter()
    facts_and_guesses: Counter[str] = Counter()
    for labels, guess in zip(gold, predicted, strict=True):
        facts_and_guesses.update(_undirected(label) for label in (*labels, guess) if label)
        if guess and guess in labels:
            hits[_undirected(guess)] += 1
    relations = {_undirected(label) for labels in gold for label in labels}
    return statistics.mean(2 * hits[name] / facts_and_guesses[name] for name in relations)


def _undirected(label: str) -> str:
    return label.partition("(")[0]
