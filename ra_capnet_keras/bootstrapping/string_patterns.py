"""SPL, string pattern learning."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ra_capnet_keras.bootstrapping.assessment import assess
from ra_capnet_keras.bootstrapping.passages import LONGEST_MIDDLE, REACH, Context, Passage
from ra_capnet_keras.bootstrapping.task import Findings, Match, Task
from ra_capnet_keras.bootstrapping.templates import seeds_from, template_matches
from ra_capnet_keras.data.records import Pair

MATCH_SCORE = 0.6


class Candidate(NamedTuple):
    text: str
    middle: str


def spl(passages: list[Passage], task: Task, seed_frequency: int) -> Findings:
    baseline = template_matches(passages, task)
    seeds = seeds_from(baseline, task, seed_frequency)
    patterns = learn_patterns(passages, seeds, task)
    matches = [
        Match(context, candidate.text, MATCH_SCORE)
        for passage in passages
        for context in task.contexts(passage)
        for candidate in candidates(context)
        if candidate.text in patterns
    ]
    return assess(matches, baseline, seeds, task)


def learn_patterns(passages: Iterable[Passage], seeds: set[Pair], task: Task) -> dict[str, float]:
    """The best candidate for each middle, by (pos + 1) / (pos + neg + 3), if that is over 0.5."""
    counts: dict[bool, Counter[Candidate]] = {True: Counter(), False: Counter()}
    for context, is_positive in examples(passages, seeds, task):
        counts[is_positive].update(candidates(context))
    by_middle = defaultdict(list)
    for candidate, positives in counts[True].items():
        score = (positives + 1) / (positives + counts[False][candidate] + 3)
        if score > 0.5 and not task.is_struck(candidate.text):
            # Of equals, the shortest is the most general.
            by_middle[candidate.middle].append((score, -len(candidate.text), candidate.text))
    return {text: score for score, _, text in map(max, by_middle.values())}


def examples(
    passages: Iterable[Passage], seeds: set[Pair], task: Task
) -> Iterator[tuple[Context, bool]]:
    """Positive: both values of a seed. Negative: one, with the nearest argument for the other."""
    heads, tails = {head for head, _ in seeds}, {tail for _, tail in seeds}
    if task.symmetric:
        heads = tails = heads | tails
    for passage in passages:
        contexts = list(task.contexts(passage))
        yield from ((c, False) for c in contexts if task.key(c) in task.negative_seeds)
        if positives := [context for context in contexts if task.key(context) in seeds]:
            yield from ((context, True) for context in positives)
            continue
        halves = defaultdict(list)
        for context in contexts:
            for role, values in {"head": heads, "tail": tails}.items():
                if getattr(context, role).id in values:
                    halves[role, getattr(context, role)].append(context)
        nearest = (min(each, key=lambda context: context.distance) for each in halves.values())
        yield from ((context, False) for context in dict.fromkeys(nearest))


def candidates(context: Context) -> Iterator[Candidate]:
    """0 to 3 tokens on each side and the whole middle, with a label among them."""
    if context.distance > LONGEST_MIDDLE:
        return
    left, middle, right = context.around(REACH)
    between = " ".join(context.words(middle))
    for start, end in itertools.product(range(left[0], left[1] + 1), range(right[0], right[1] + 1)):
        sides = (start, left[1]), (right[0], end)
        if context.has_label_in(middle, *sides):
            before, after = (" ".join(context.words(side)) for side in sides)
            text = context.written(before, between, after)
            yield Candidate(text, context.written("", between, ""))
