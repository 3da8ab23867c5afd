"""From documents to sentences with their entities: the part that `label` and `extract` share."""

import bisect
import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from tqdm import tqdm

from ra_capnet_keras.data.records import Span
from ra_capnet_keras.data.words import NO_SPACES, lacks_spaces
from ra_capnet_keras.extraction.documents import Document, Documents, distinct_documents
from ra_capnet_keras.extraction.mending import mend
from ra_capnet_keras.extraction.occurrences import Linker, Occurrence
from ra_capnet_keras.extraction.sentences import split_sentences
from ra_capnet_keras.extraction.short_forms import join_short_forms
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.tagging import Tagger
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.entity_types import NUMBER, TypeFilter, TypeMap
from ra_capnet_keras.knowledge.name_index import Match

MAX_ENTITIES = 60
_CHARACTERS_A_BATCH = 500_000
_LONGEST_PIECE = 1_000_000
_FIRST_ALLOWANCE = 1000


class Sentence(msgspec.Struct, gc=False):
    document: str
    start: int
    original: str
    """As it stands in the document, from `start` on."""
    text: str
    """With single spaces."""
    entities: list[Occurrence]
    spans: list[Span]
    """The entities' places in `text`."""

    def pairs(self, takes: TypeFilter, counts: Counter[str]) -> Iterator[tuple[int, int]]:
        """The indices of every two different entities, in both orders, whatever their types."""
        entities = self.entities
        usable = [
            i
            for i, e in enumerate(entities)
            if takes.takes_numbers or e.type != NUMBER or e.candidates or e.supplied
        ]
        if len(usable) > MAX_ENTITIES:
            counts[f"sentences with more than {MAX_ENTITIES} entities"] += 1
            return iter(())
        both_orders = itertools.permutations(usable, 2)
        return ((h, t) for h, t in both_orders if entities[h].id != entities[t].id)


class _Part(NamedTuple):
    """A document, or a piece of a very long one that starts at `offset`."""

    document: Document
    offset: int
    matches: list[Match]
    sentences: list[Spacing]


class Corpus:
    """Reads documents, a batch at a time, and counts what it met."""

    def __init__(self, knowledge: KnowledgeBase, tagger: Tagger | None, types: TypeMap) -> None:
        self.knowledge = knowledge
        self.tagger = tagger
        self.types = types
        self.linker = Linker(knowledge, self.types)
        self.documents = 0
        self.skipped: Counter[str] = Counter()
        self.ner_seconds = 0.0

    def read(self, documents: Documents, *, sample: bool = False) -> Iterator[list[Sentence]]:
        """Sentences with two or more entities.

        With `sample`, the slow NER reads about as many documents without a known name as with one.
        """
        for sentences in self.read_all(distinct_documents(documents, self.skipped), sample=sample):
            yield [sentence for sentence in sentences if len(sentence.entities) > 1]

    def read_all(
        self, documents: Iterable[Document], *, sample: bool = False
    ) -> Iterator[list[Sentence]]:
        """Every sentence, of duplicate documents too."""
        batch: list[_Part] = []
        characters, allowance = 0, _FIRST_ALLOWANCE
        for offset, document in self._pieces(documents):
            matches = self.knowledge.names.find(document.text) if self.knowledge.entities else []
            if matches or document.entities or (self.tagger and (allowance > 0 or not sample)):
                allowance += 1 if matches or document.entities else -1
                names = [(each.start, each.end) for each in (*matches, *(document.entities or ()))]
                sentences = list(self._sentences(document.text, names))
                batch.append(_Part(document, offset, matches, sentences))
                characters += len(document.text)
            elif self.tagger:
                self.skipped["documents with no known name, beyond a sample of them"] += 1
            if characters > _CHARACTERS_A_BATCH:
                yield list(self._annotate(batch))
                batch, characters = [], 0
        yield list(self._annotate(batch))

    def worth_tagging(self, sentences: list[Spacing]) -> list[bool]:
        """Which of a document's sentences the NER reads."""
        return [True] * len(sentences)

    def _sentences(self, text: str, names: list[Span]) -> Iterator[Spacing]:
        for span in split_sentences(text, names):
            if lacks_spaces((sentence := Spacing(text, span)).text):
                self.skipped[f"sentences in {NO_SPACES}"] += 1
            else:
                yield sentence

    def _pieces(self, documents: Iterable[Document]) -> Iterator[tuple[int, Document]]:
        """A whole corpus in one file is cut between sentences, to bound the memory it takes."""
        for document in tqdm(documents, unit=" documents", leave=False, disable=None, delay=1):
            self.documents += 1
            start, text = 0, document.text
            if lacks_spaces(text):
                self.skipped[f"documents in {NO_SPACES}"] += 1
                continue
            while len(text) - start > _LONGEST_PIECE and document.entities is None:
                spans = split_sentences(text[start : start + _LONGEST_PIECE])
                end = start + ((spans and spans[-1][0]) or _LONGEST_PIECE)
                yield start, Document(document.id, text[start:end])
                start = end
            yield start, Document(document.id, text[start:]) if start else document

    def _annotate(self, batch: list[_Part]) -> Iterator[Sentence]:
        untagged = [
            sentence
            for document, _, _, sentences in batch
            if document.entities is None
            for sentence in itertools.compress(sentences, self.worth_tagging(sentences))
        ]
        started = time.perf_counter()
        tagged = dict(zip(untagged, self.tagger(untagged), strict=True)) if self.tagger else {}
        self.ner_seconds += time.perf_counter() - started
        for document, offset, matches, sentences in batch:
            tags = []
            if self.tagger and document.entities is None:
                tags = [t for s in sentences for t in mend(document.text, s, tagged.get(s, ()))]
            found = self.linker.link(document, matches, tags, self.skipped)
            entities = join_short_forms(document.text, found, search=document.entities is None)
            starts = [entity.start for entity in entities]
            for s in sentences:
                first, last = bisect.bisect_left(starts, s.start), bisect.bisect_left(starts, s.end)
                inside = [entity for entity in entities[first:last] if entity.end <= s.end]
                spans = [s.to_sentence((entity.start, entity.end)) for entity in inside]
                for entity in inside:
                    entity.start, entity.end = entity.start + offset, entity.end + offset
                yield Sentence(document.id, s.start + offset, s.original, s.text, inside, spans)
