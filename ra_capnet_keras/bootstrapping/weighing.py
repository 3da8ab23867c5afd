"""How far to believe each reading and each tuple."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ra_capnet_keras.bootstrapping.passages import Passage
from ra_capnet_keras.bootstrapping.readings import Reading
from ra_capnet_keras.bootstrapping.roles import MODIFIER, OWNER
from ra_capnet_keras.bootstrapping.task import Match, Task
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.knowledge.entity_types import PERSON
from ra_capnet_keras.knowledge.names import has_legal_suffix

_RIVALRY = 0.7
_LEAST_EXAMPLES = 20
_RARE = 10
_CLASSIFIER_WEIGHT = 0.75
_SECOND_SENTENCE = 0.1
# A deal is announced many times, and called off once.
_DENIAL_WEIGHT = 3


def prior(reading: Reading, trust: float, words: Mapping[str, float]) -> float:
    """Log-odds. `trust` is the agreement of its frame, and `words` that of words in the way."""
    head, tail = reading.head, reading.tail
    # As in "Acme supports Bolt's bid", which may be for anyone.
    is_onlooker = bool(tail.above) and head.role in (OWNER, MODIFIER)
    return (
        0.7
        + math.log(trust)
        + 1.3 * (reading.passage.position == 0)
        - 2.2 * reading.is_of_a_part
        - 2.2 * reading.has_gap
        - 0.8 * reading.is_doubted
        - 0.8 * any(_may_be_cut(reading.passage, link.argument.id) for link in (head, tail))
        - 0.5 * is_onlooker
        - 0.4 * max(0, len(tail.above) - 1)
        - 0.5 * (not (head.argument.type and tail.argument.type))
        - 1.0 * (1 - min((words[word] for word in tail.through[::2]), default=1))
        - 0.4 * len(head.through)
        - 0.15 * max(0, len(head.above) + len(tail.above) - 2)
    )


def _may_be_cut(passage: Passage, entity: str) -> bool:
    """Whether capitals go on past the name, as in "Union Bank of Ohio" or "Baker's Choice"."""
    words = passage.tokens.words
    for name in (each for each in passage.arguments if (each.id, each.form) == (entity, "name")):
        before = words[max(0, name.start - 2) : name.start]
        after = words[name.end : name.end + 2]
        goes_on = any(word[0].isupper() for word in after[after[:1] == ["of"] :][:1])
        is_closed = name.type == PERSON or (has_legal_suffix(name.name) and " " in name.id)
        return (goes_on and not is_closed) or (name.start == 2 and before[-1] == "'s")
    return False


def with_rivals(readings: Sequence[Reading], odds: np.ndarray, task: Task) -> np.ndarray:
    """`odds`, lowered where the document has a likelier tuple with one of the same arguments.

    The tuples of a list, as in "bought A and B", are no rivals.
    """
    best: dict[tuple[str, str], Reading] = {}
    for at in np.argsort(-odds, kind="stable").tolist():
        for argument in task.key(readings[at].context):
            best.setdefault((readings[at].passage.sentence.document, argument), readings[at])

    def is_beaten(reading: Reading) -> bool:
        key = task.key(reading.context)
        return any(
            task.key(other.context) != key
            and (other.passage, other.frame) != (reading.passage, reading.frame)
            for other in (best[reading.passage.sentence.document, each] for each in key)
        )

    return odds - _RIVALRY * np.array(list(map(is_beaten, readings)), bool)


def self_trained(readings: Sequence[Reading], odds: np.ndarray, task: Task) -> np.ndarray:
    """`odds`, moved by a logistic regression that learns which wordings others bear out."""
    keys = [task.key(reading.context) for reading in readings]
    verdicts = dict(_verdicts(readings, keys, odds, task))
    right = sum(verdicts.values())
    if min(right, len(verdicts) - right) < _LEAST_EXAMPLES or not (odds > 0).any():
        return odds
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    usual = Counter(word for reading in readings for word in reading.tail.through)
    rows = (dict.fromkeys(_features(reading, usual), 1) for reading in readings)
    features = DictVectorizer().fit_transform(rows)
    # A pair that is in every day's news must not outweigh the rest.
    counts = Counter(keys[at] for at in verdicts)
    weights = [1 / counts[keys[at]] for at in verdicts]
    model = LogisticRegression(C=0.3, max_iter=1000)
    model.fit(features[[*verdicts]], [*verdicts.values()], weights)
    learned = model.decision_function(features)
    return odds + _CLASSIFIER_WEIGHT * (learned - np.median(learned[odds > 0]))


def _verdicts(
    readings: Sequence[Reading], keys: list[Pair], odds: np.ndarray, task: Task
) -> Iterator[tuple[int, bool]]:
    """Right if another sentence says the same; wrong if one nearby gives another partner.

    A reading never judges itself, so the classifier cannot just learn the prior back.
    """
    believed: dict[Pair, set[Passage]] = defaultdict(set)
    mentioned: dict[tuple[str, str], set[Passage]] = defaultdict(set)
    for reading, key, value in zip(readings, keys, odds, strict=True):
        if value > 0:
            believed[key].add(reading.passage)
            for argument in key:
                mentioned[reading.passage.sentence.document, argument].add(reading.passage)
    for at, (reading, key) in enumerate(zip(readings, keys, strict=True)):
        passage = reading.passage
        if key in task.negative_seeds:
            yield at, False
        elif key in task.seeds or passage.has_others_in(believed[key]):
            yield at, True
        elif any(passage.has_others_in(mentioned[passage.sentence.document, a]) for a in key):
            yield at, False


def _features(reading: Reading, usual: Counter[str]) -> Iterator[str]:
    yield f"through a rare word {any(usual[word] < _RARE for word in reading.tail.through)}"
    yield f"frame {reading.frame}"
    yield f"pattern {reading.pattern}"
    yield f"distance {reading.context.distance.bit_length()}"
    for side, link in (("head", reading.head), ("tail", reading.tail)):
        yield f"{side} {link.argument.form}"
        yield f"{side} type {link.argument.type}"
        yield f"{side} in full {link.argument.name.lower() != link.argument.id}"
        yield from (f"{side} through {word}" for word in link.through)
        yield from (f"{side} above {word}" for word in link.above)


def confidences(matches: Sequence[Match], task: Task) -> dict[Pair, float]:
    """A tuple's best two sentences count, less those that deny it or state it backwards."""
    stating: dict[Pair, dict[Passage, float]] = defaultdict(dict)
    denying: dict[Pair, dict[Passage, float]] = defaultdict(dict)
    for match in matches:
        scores = (denying if match.denies else stating)[task.key(match.context)]
        scores[match.context.passage] = max(match.score, scores.get(match.context.passage, 0))
    found = {}
    for key, scores in stating.items():
        best, second, *_ = *sorted(scores.values(), reverse=True), 0
        support = sum(scores.values())
        against = _DENIAL_WEIGHT * sum(denying[key].values())
        against += sum(stating.get(key[::-1], {}).values())
        found[key] = (best + (1 - best) * _SECOND_SENTENCE * second) * support / (support + against)
    return found
