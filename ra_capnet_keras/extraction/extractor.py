"""Documents in, facts out."""

import copy
import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.data.records import Mention, Span
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extraction.corpus import Corpus, Sentence
from ra_capnet_keras.extraction.documents import Documents
from ra_capnet_keras.extraction.facts import Evidence, Fact
from ra_capnet_keras.extraction.gathering import Gathered, Place, Scored, gather, pool_past_chance
from ra_capnet_keras.extraction.precision import threshold_for
from ra_capnet_keras.extraction.tagging import DEFAULT_NER, Ner, Tagger, as_tagger
from ra_capnet_keras.inference import Scorer, pinned
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.corrections import Corrections
from ra_capnet_keras.knowledge.entity_types import TypeFilter, TypeMap
from ra_capnet_keras.knowledge.files import as_knowledge_base
from ra_capnet_keras.memory import Spool

_PAIRS_A_POOLING = 10_000
# Coarser than the differences between runtimes, so that a server's facts equal a local model's.
_DIGITS = 4

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extraction:
    facts: list[Fact]
    """The best first."""
    documents: int
    mentions: int
    """How many were scored."""
    skipped: Counter[str]
    ner_seconds: float


class Extractor:
    """Call it with documents, or with the file or folder that holds them.

    Args:
        scorer: a `TrainedModel` or a `serving.Client`.
        kb: a knowledge base or its file. Its names are looked for, and its facts marked `in_kb`.
        ner: a spaCy model's name or folder; None finds only known names and supplied spans.
        types: additions to the type mapping, as in `{"vendor": "ORG"}`.
        corrections: reviewed CSV files, or folders of them. A fact marked wrong is never given.
        min_precision: takes the threshold that had this precision on validation.
        evidence: the most sentences to give for a fact.
    """

    def __init__(
        self,
        scorer: Scorer,
        *,
        kb: str | Path | KnowledgeBase | None = None,
        ner: Ner = DEFAULT_NER,
        types: Mapping[str, str] | None = None,
        corrections: str | Path | Iterable[str | Path] = (),
        min_precision: float | None = None,
        evidence: int = 5,
    ) -> None:
        if evidence < 1:
            raise InputError(f"a fact needs at least 1 piece of evidence, got {evidence}")
        self.scorer = scorer
        self.min_precision = min_precision
        self.types = TypeMap(types)
        self._adopt(scorer.score([]).card)
        self.knowledge = as_knowledge_base(kb)
        self.corrections = Corrections(corrections, self.knowledge)
        self.tagger = as_tagger(ner)
        self.evidence = evidence

    def _adopt(self, card: ModelCard) -> None:
        self.card = card
        self.thresholds = card.threshold_array()
        if self.min_precision is not None:
            self.thresholds[:], description = threshold_for(card, self.min_precision)
            logger.info("%s", description)
        self._takes = TypeFilter(card.type_pairs, self.types)
        self._model_types = _model_types(card, self.types)

    def __call__(self, documents: Documents, *, tagger: Tagger | None = None) -> Extraction:
        """`tagger` takes the NER's place for this call, which one version of the model answers."""
        scorer = pinned(self.scorer)
        if scorer is not self.scorer and (card := scorer.score([]).card) != self.card:
            self._adopt(card)
        job = copy.copy(self)
        job.scorer = scorer
        return job._extract(documents, tagger)

    def _extract(self, documents: Documents, tagger: Tagger | None) -> Extraction:
        corpus = Corpus(self.knowledge, tagger or self.tagger, self.types)
        promising, mentions = [], 0
        with Spool[Scored]() as spool:
            for sentences in corpus.read(documents):
                scored = self._score(sentences, corpus.skipped)
                promising.append(scored.pairs[(scored.scores > self.thresholds).any(axis=1)])
                mentions += len(scored.pairs)
                spool.append(scored)
            bags = gather(spool, np.unique(np.concatenate(promising)))
            facts = list(self._facts(bags, corpus.skipped))
        facts.sort(key=lambda fact: (-fact.score, fact.head_id, fact.relation, fact.tail_id))
        return Extraction(facts, corpus.documents, mentions, corpus.skipped, corpus.ner_seconds)

    def as_mention(
        self, text: str, head: Span, tail: Span, head_type: str, tail_type: str
    ) -> Mention:
        """With the types under the names that the model was trained with."""
        names = self._model_types
        return Mention(
            text, head, tail, names.get(head_type, head_type), names.get(tail_type, tail_type)
        )

    def _score(self, sentences: list[Sentence], skipped: Counter[str]) -> Scored:
        mentions, places, pairs = [], [], []
        for index, sentence in enumerate(sentences):
            for h, t in sentence.pairs(self._takes, skipped):
                head, tail, spans = sentence.entities[h], sentence.entities[t], sentence.spans
                if self._takes[head.type, tail.type]:
                    mentions.append(
                        self.as_mention(sentence.text, spans[h], spans[t], head.type, tail.type)
                    )
                    places.append((index, h, t))
                    pairs.append(hash((head.id, tail.id)))
                else:
                    skipped["pairs of types that no relation takes"] += 1
        scores, valid, card = self.scorer.score(mentions)
        if card.model_id != self.card.model_id:
            raise InputError("the server changed its model during the run; run it again")
        if not valid.all():
            skipped["pairs in which the model found no words to read"] += int((~valid).sum())
        rows = np.array(places, np.int32).reshape(-1, 3)
        return Scored(sentences, rows, np.array(pairs, np.int64), scores)

    def _facts(self, gathered: Iterator[Gathered], skipped: Counter[str]) -> Iterator[Fact]:
        for bags in itertools.batched(gathered, _PAIRS_A_POOLING, strict=False):
            pooled = pool_past_chance([bag.scores for bag in bags], self.card.pooling)
            for row, column in np.argwhere(pooled > self.thresholds).tolist():
                fact = self._fact(bags[row], column, float(pooled[row, column]))
                if fact is None:
                    skipped["facts that were marked wrong"] += 1
                else:
                    yield fact

    def _fact(self, bag: Gathered, column: int, score: float) -> Fact | None:
        scores = bag.scores[:, column]
        ranked = np.argsort(-scores.round(_DIGITS), kind="stable")[: self.evidence].tolist()
        best = [row for row in ranked if scores[row] > self.thresholds[column]] or ranked[:1]
        sentence, h, t = bag.places[best[0]]
        head, tail = sentence.entities[h], sentence.entities[t]
        relation = self.card.relations[column]
        verdict = self.corrections.verdict_on((head.id, tail.id), relation)
        if verdict is False:
            return None
        known = self.knowledge.facts.get((head.id, tail.id), ())
        return Fact(
            head=head.name,
            relation=relation,
            tail=tail.name,
            score=round(score, _DIGITS),
            head_id=head.id,
            tail_id=tail.id,
            head_type=head.type,
            tail_type=tail.type,
            in_kb=relation.casefold() in map(str.casefold, known),
            reviewed=bool(verdict),
            model=self.card.model_id,
            mentions=len(scores),
            evidence=[_evidence(bag.places[row], float(scores[row])) for row in best],
        )


def extract(scorer: Scorer, documents: Documents, **options: Any) -> list[Fact]:
    """The facts in some documents, the best first. The options are those of `Extractor`."""
    return Extractor(scorer, **options)(documents).facts


def _evidence(place: Place, score: float) -> Evidence:
    sentence = place.sentence
    head, tail = sentence.entities[place.head], sentence.entities[place.tail]
    return Evidence(
        doc=sentence.document,
        text=sentence.original,
        start=sentence.start,
        end=sentence.start + len(sentence.original),
        head=(head.start, head.end),
        tail=(tail.start, tail.end),
        score=round(score, _DIGITS),
    )


def _model_types(card: ModelCard, types: TypeMap) -> dict[str, str]:
    """A model trained on "PER" and "LOC" is told those, where they are its only such types."""
    names: dict[str, set[str]] = {}
    for name in {name for pairs in card.type_pairs.values() for pair in pairs for name in pair}:
        names.setdefault(types[name], set()).add(name)
    return {shared: each.pop() for shared, each in names.items() if shared and len(each) == 1}
