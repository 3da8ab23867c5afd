"""LRPL, less restrictive pattern learning."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ra_capnet_keras.bootstrapping.assessment import assess
from ra_capnet_keras.bootstrapping.passages import (
    LONGEST_MIDDLE,
    REACH,
    Argument,
    Context,
    Passage,
)
from ra_capnet_keras.bootstrapping.relation_ner import RelationNer
from ra_capnet_keras.bootstrapping.task import Findings, Match, Task
from ra_capnet_keras.bootstrapping.templates import seeds_from, template_matches
from ra_capnet_keras.data.records import Pair, Span
from ra_capnet_keras.knowledge.names import name_id

# Left: other, adjacent. Middle: first, other, last. Right: adjacent, other.
WEIGHTS = (0.067, 0.133, 0.24, 0.12, 0.24, 0.133, 0.067)
# A context joins a cluster at this M, and under it matches no rule.
LEAST_MATCH = 0.6

Vector = dict[tuple[bool, int, str], float]
"""By the arguments' order, the set's number and the word. Two vectors' dot product is M."""


def lrpl(passages: list[Passage], task: Task, seed_frequency: int) -> Findings:
    baseline = template_matches(passages, task)
    seeds = seeds_from(baseline, task, seed_frequency)
    examples = seed_contexts(passages, seeds, task)
    ner = RelationNer(examples)
    rules = Rules(context for context in examples if is_candidate(context))
    matches = []
    for context in (context for each in passages for context in _tagged(each, ner, task)):
        rule, score = rules.best(vector_of(context))
        if score >= LEAST_MATCH and not task.is_struck(rules.names[rule]):
            matches.append(Match(context, rules.names[rule], score))
    return assess(matches, baseline, seeds, task)


def seed_contexts(passages: Iterable[Passage], seeds: set[Pair], task: Task) -> list[Context]:
    return [c for passage in passages for c in task.contexts(passage) if task.key(c) in seeds]


def is_candidate(context: Context) -> bool:
    return context.distance <= LONGEST_MIDDLE and context.has_label_in(*context.around(REACH))


def _tagged(passage: Passage, ner: RelationNer, task: Task) -> Iterator[Context]:
    """Where the CRF agrees with an argument's edges, its short name or pronoun is resolved."""
    known = {(each.start, each.end): each for each in passage.arguments}

    def argument(span: Span) -> Argument:
        name = passage.sentence.text[slice(*passage.tokens.characters(span))]
        return known.get(span) or Argument(*span, name_id(name), name, "")

    heads, tails = (list(map(argument, spans)) for spans in ner(passage).values())
    return filter(is_candidate, task.pair_up(passage, heads, tails))


def vector_of(context: Context) -> Vector:
    left, middle, right = map(context.words, context.around(REACH))
    sets = left[:-1], left[-1:], middle[:1], middle[1:-1], middle[-1:], right[:1], right[1:]
    # Two empty sets are alike, so emptiness is a word.
    return _normalised(
        {
            (context.head_is_first, number, word): 1
            for number, words in enumerate(sets)
            for word in words or ("",)
        }
    )


def _normalised(vector: Vector) -> Vector:
    squares = [0.0] * len(WEIGHTS)
    for (_, number, _), value in vector.items():
        squares[number] += value**2
    return {k: value * math.sqrt(WEIGHTS[k[1]] / squares[k[1]]) for k, value in vector.items()}


class Rules:
    """The means of clusters of contexts, made in a single pass."""

    def __init__(self, contexts: Iterable[Context]) -> None:
        self._rules_with: dict[tuple[bool, int, str], dict[int, float]] = defaultdict(dict)
        sums: list[Vector] = []
        members: list[list[Context]] = []
        for context in contexts:
            vector = vector_of(context)
            rule, score = self.best(vector)
            if score < LEAST_MATCH:
                rule = len(sums)
                sums.append({})
                members.append([])
            members[rule].append(context)
            for key, value in vector.items():
                sums[rule][key] = sums[rule].get(key, 0) + value
            for key, value in _normalised(sums[rule]).items():
                self._rules_with[key][rule] = value
        self.names = list(map(_name, members))

    def best(self, vector: Vector) -> tuple[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for key, value in vector.items():
            for rule, weight in self._rules_with.get(key, {}).items():
                scores[rule] += value * weight
        return max(scores.items(), key=lambda scored: scored[1], default=(-1, 0))


def _name(contexts: Sequence[Context]) -> str:
    """Its commonest wording; "~" says that others like it match too."""
    texts = (c.written(*(" ".join(c.words(span)) for span in c.around(1))) for c in contexts)
    return f"~ {Counter(texts).most_common(1)[0][0]}"
