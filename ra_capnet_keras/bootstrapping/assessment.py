"""The paper's EM assessment of rules and tuples, and its merge with the baseline."""

from collections.abc import Sequence

import numpy as np

from ra_capnet_keras.bootstrapping.task import Findings, Match, Pattern, Task
from ra_capnet_keras.data.records import Pair

_MOST_ROUNDS = 100
_SETTLED = 1e-6


def assess(
    matches: Sequence[Match], baseline: Sequence[Match], seeds: set[Pair], task: Task
) -> Findings:
    """Each of `matches` has a context's best rule as its pattern, and M as its score.

    RC(r) = (1 + the sum of TC over r's tuples) / (r's tuples + 3)
    TC(t) = 1 - the product of (1 - RC * M) over t's contexts; seeds stay at 1.
    """
    keys = [task.key(match.context) for match in matches]
    tuples, tuple_of = _numbered(keys)
    rules, rule_of = _numbered([match.pattern for match in matches])
    similarity = np.array([match.score for match in matches])
    rule, member = np.unique(np.stack([rule_of, tuple_of]), axis=1)
    sizes = np.bincount(rule, minlength=len(rules))
    is_seed = np.array([key in seeds for key in tuples], bool)
    is_free = np.array([key not in task.negative_seeds for key in tuples], bool) & ~is_seed

    confidence = is_seed.astype(float)
    for _ in range(_MOST_ROUNDS):
        reliability = (1 + np.bincount(rule, confidence[member], len(rules))) / (sizes + 3)
        scores = reliability[rule_of] * similarity
        doubt = np.exp(np.bincount(tuple_of, np.log1p(-scores), len(tuples)))
        before, confidence = confidence, np.where(is_free, 1 - doubt, confidence)
        if np.allclose(before, confidence, rtol=0, atol=_SETTLED):
            break

    scored = [m._replace(score=score) for m, score in zip(matches, scores.tolist(), strict=True)]
    merged = merge(scored, baseline)
    patterns = list(map(Pattern, rules, reliability.tolist(), sizes.tolist()))
    return Findings(_confidences(merged, seeds, task), merged, patterns, seeds)


def merge(learned: Sequence[Match], baseline: Sequence[Match]) -> list[Match]:
    """A context that a template matches counts with the largest RC * M seen anywhere."""
    best = max((match.score for match in learned), default=None)
    by_context = {_place(match): match for match in learned}
    for match in baseline:
        by_context[_place(match)] = match._replace(score=best or match.score)
    return list(by_context.values())


def _place(match: Match) -> tuple[object, ...]:
    return match.context.passage, match.context.head.id, match.context.tail.id


def _confidences(matches: Sequence[Match], seeds: set[Pair], task: Task) -> dict[Pair, float]:
    doubt: dict[Pair, float] = {}
    for match in matches:
        key = task.key(match.context)
        doubt[key] = 0 if key in seeds else doubt.get(key, 1) * (1 - match.score)
    return {key: 1 - left for key, left in doubt.items()}


def _numbered(items: list) -> tuple[list, np.ndarray]:
    numbers: dict[object, int] = {}
    indices = np.array([numbers.setdefault(item, len(numbers)) for item in items], int)
    return list(numbers), indices
