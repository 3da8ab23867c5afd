"""What `bootstrap` gives."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from ra_capnet_keras.bootstrapping.passages import Argument
from ra_capnet_keras.bootstrapping.relation import Relation
from ra_capnet_keras.bootstrapping.task import Findings, Match, Pattern, Task
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.extraction.corpus import Sentence
from ra_capnet_keras.extraction.facts import Evidence, Fact
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.knowledge.base import Entity, Triple

CONFIDENT = 0.5


class Support(Evidence, gc=False):
    pattern: str


class Tuple(Fact, gc=False):
    """A fact whose `score` JSON calls "confidence", and whose `model` is the method."""

    score: float = msgspec.field(name="confidence")
    evidence: Sequence[Support]
    """Every sentence that states it, the best first."""
    denials: Sequence[Support]
    """Sentences that deny it or call it off."""


@dataclass(frozen=True)
class Bootstrap:
    relation: Relation
    method: str
    facts: list[Tuple]
    """The most confident first."""
    patterns: list[Pattern]
    """Those that gave the most tuples first."""
    learned_labels: list[str]
    seeds: int
    sentences: int
    """Those with a given label."""
    skipped: Counter[str]

    def triples(self, min_confidence: float = CONFIDENT) -> Iterator[Triple]:
        """For a `KnowledgeBase`. A symmetric relation gives both orders."""
        for fact in self.facts:
            if fact.score >= min_confidence:
                head = Entity(fact.head, fact.head_id, fact.head_type)
                tail = Entity(fact.tail, fact.tail_id, fact.tail_type)
                yield head, fact.relation, tail
                if self.relation.symmetric:
                    yield tail, fact.relation, head


def ranked_tuples(findings: Findings, task: Task, method: str) -> list[Tuple]:
    matches: dict[Pair, list[Match]] = defaultdict(list)
    for match in sorted(findings.matches, key=lambda match: -match.score):
        matches[task.key(match.context)].append(match)
    tuples = []
    for key, confidence in findings.confidences.items():
        if key in task.negative_seeds:
            continue
        stating = [match for match in matches[key] if not match.denies]
        _, head, tail = stating[0].context
        # A short name in one document may have been given in full in another.
        names = [each for match in stating for each in match.context[1:]]
        tuples.append(
            Tuple(
                head=_fullest(head, names),
                relation=task.name,
                tail=_fullest(tail, names),
                score=1.0 if key in task.seeds else round(confidence, 4),
                head_id=head.id,
                tail_id=tail.id,
                head_type=head.type,
                tail_type=tail.type,
                in_kb=key in task.known,
                reviewed=key in task.reviewed,
                model=f"bootstrap-{method}",
                mentions=len({match.context.passage for match in matches[key]}),
                evidence=_evidence(stating, head.id),
                denials=_evidence((match for match in matches[key] if match.denies), head.id),
            )
        )
    return sorted(tuples, key=lambda each: (-each.score, each.head_id, each.tail_id))


def _fullest(argument: Argument, others: list[Argument]) -> str:
    names = Counter(other.name for other in others if other.id == argument.id)
    return max(names, key=lambda name: (name.lower() != argument.id, names[name]))


def _evidence(matches: Iterable[Match], head_id: str) -> list[Support]:
    """Each sentence once, wherever it stands."""
    found: dict[tuple[str, int], Support] = {}
    for match in matches:
        passage = match.context.passage
        for sentence in (passage.sentence, *passage.copies):
            if (sentence.document, sentence.start) not in found:
                found[sentence.document, sentence.start] = _support(match, sentence, head_id)
    return list(found.values())


def _support(match: Match, sentence: Sentence, head_id: str) -> Support:
    passage, *arguments = match.context
    spacing = Spacing(sentence.original, (0, len(sentence.original)))

    def place(argument: Argument) -> tuple[int, int]:
        start, end = spacing.to_document(passage.tokens.characters((argument.start, argument.end)))
        return sentence.start + start, sentence.start + end

    head, tail = map(place, sorted(arguments, key=lambda argument: argument.id != head_id))
    where = sentence.start, sentence.start + len(sentence.original), head, tail
    score = round(match.score, 4)
    return Support(sentence.document, sentence.original, *where, score, match.pattern)
