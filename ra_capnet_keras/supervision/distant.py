"""Distant supervision: a sentence that names both entities of a fact is an example of it."""

import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ra_capnet_keras.data.files import open_output, require_apart
from ra_capnet_keras.data.formats.native import to_line
from ra_capnet_keras.data.records import Mention, Pair, Record, Source, stable_hash
from ra_capnet_keras.extraction.corpus import MAX_ENTITIES, Corpus, Sentence
from ra_capnet_keras.extraction.documents import Documents
from ra_capnet_keras.extraction.spacy_model import is_installed
from ra_capnet_keras.extraction.tagging import DEFAULT_NER, Ner, as_tagger
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.corrections import Corrections
from ra_capnet_keras.knowledge.entity_types import TypeFilter, TypeMap, usual_type_pairs
from ra_capnet_keras.knowledge.files import as_knowledge_base
from ra_capnet_keras.memory import Spool
from ra_capnet_keras.supervision.coverage import ENOUGH_FACTS, Coverage, RelationCoverage

logger = logging.getLogger(__name__)


def label(
    documents: Documents,
    *,
    kb: str | Path | KnowledgeBase,
    out: str | Path,
    ner: Ner = DEFAULT_NER,
    types: Mapping[str, str] | None = None,
    corrections: str | Path | Iterable[str | Path] = (),
) -> Coverage:
    """Writes training data in the native format, and says how much of `kb` it found.

    Args:
        documents: documents, or the file or folder that holds them.
        kb: a knowledge base or its file.
        out: the file to write.
        ner: a spaCy model, whose entities make more NA pairs; None uses known names alone.
        types: additions to the type mapping, as in `{"vendor": "ORG"}`.
        corrections: reviewed CSV files, or folders of them, which override `kb`.
    """
    reviewed = Corrections(corrections, as_knowledge_base(kb))
    inputs = (Path(each) for each in (documents, kb) if isinstance(each, str | Path))
    require_apart(Path(out), *inputs, *reviewed.files)
    tagger = as_tagger(usable_ner(ner))
    labeller = _Labeller(Corpus(reviewed.applied(), tagger, TypeMap(types)), reviewed.pairs)
    with open_output(Path(out)) as file:
        file.writelines(to_line(*labelled) for labelled in labeller.records(documents))
    return labeller.coverage()


def usable_ner(ner: Ner) -> Ner:
    """Labelling can do without the default model."""
    if ner != DEFAULT_NER or is_installed(DEFAULT_NER):
        return ner
    logger.warning(
        "Using known names alone. For NA pairs like those that `extract` meets, run "
        "`python -m spacy download %s`",
        DEFAULT_NER,
    )
    return None


class _Labeller:
    def __init__(self, corpus: Corpus, reviewed: set[Pair]) -> None:
        self.corpus = corpus
        self.knowledge = corpus.knowledge
        self.reviewed = reviewed
        self.mentions: Counter[str | None] = Counter()
        self.found: set[Pair] = set()
        self.na_pairs: set[int] = set()

    def records(self, documents: Documents) -> Iterator[tuple[Record, str]]:
        """Two passes, because the facts' types decide which NA pairs `extract` will meet."""
        types = self.corpus.types
        seen: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        with Spool[list[Sentence]]() as spool:
            for sentences in self._distinct_sentences(documents):
                spool.append(sentences)
                for sentence in sentences:
                    known = [e for e in sentence.entities if e.id in self.knowledge.entities]
                    for head, tail in itertools.permutations(known[:MAX_ENTITIES], 2):
                        for relation in self.knowledge.facts.get((head.id, tail.id), ()):
                            seen[relation][types[head.type], types[tail.type]] += 1
            takes = TypeFilter(usual_type_pairs(seen), types)
            for sentence in itertools.chain.from_iterable(spool):
                for record in self._label(sentence, takes):
                    yield record, sentence.document

    def _distinct_sentences(self, documents: Documents) -> Iterator[list[Sentence]]:
        seen: set[int] = set()
        for batch in self.corpus.read(documents, sample=True):
            distinct = []
            for sentence in batch:
                ids = [each.id for each in sentence.entities if each.id in self.knowledge.entities]
                if (key := stable_hash(sentence.text, *ids)) in seen:
                    self.corpus.skipped["duplicate sentences"] += 1
                else:
                    seen.add(key)
                    distinct.append(sentence)
            yield distinct

    def _label(self, sentence: Sentence, takes: TypeFilter) -> Iterator[Record]:
        entities, spans, types = sentence.entities, sentence.spans, self.corpus.types
        is_known = [entity.id in self.knowledge.entities for entity in entities]
        for h, t in sentence.pairs(takes, self.corpus.skipped):
            head, tail = entities[h], entities[t]
            if not (is_known[h] and is_known[t]) and not takes[head.type, tail.type]:
                self.corpus.skipped["pairs of types that no relation takes"] += 1
                continue
            pair = head.id, tail.id
            relations = self.knowledge.facts.get(pair)
            if relations or pair in self.reviewed:
                self.found.add(pair)
            if not relations:
                self.na_pairs.add(hash(pair))
            mention = Mention(sentence.text, spans[h], spans[t], types[head.type], types[tail.type])
            source: Source = "reviewed" if pair in self.reviewed else "distant"
            for relation in relations or (None,):
                self.mentions[relation] += 1
                yield Record(pair, mention, relation, source)

    def coverage(self) -> Coverage:
        facts, corpus = self.knowledge.facts, self.corpus
        held = Counter(relation for relations in facts.values() for relation in relations)
        found = Counter(relation for pair in self.found for relation in facts.get(pair, ()))
        corpus.skipped["facts of an entity with itself"] = sum(
            len(relations) for (head, tail), relations in facts.items() if head == tail
        )
        written_types = {entity.type for entity in self.knowledge.entities.values()}
        return Coverage(
            documents=corpus.documents,
            relations={
                name: RelationCoverage(
                    held[name], found[name], self.mentions[name], found[name] < ENOUGH_FACTS
                )
                for name in sorted(held, key=lambda name: (-found[name], name))
            },
            na_pairs=len(self.na_pairs),
            na_mentions=self.mentions[None],
            reviewed_pairs=len(self.found & self.reviewed),
            skipped=dict(+corpus.skipped),
            shared_names=dict(corpus.linker.shared_names.most_common(10)),
            unmapped_types=sorted(
                name for name in written_types if name and not corpus.types[name]
            ),
        )
