"""The sentences that hold a label, with their arguments."""

import bisect
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ra_capnet_keras.bootstrapping.anaphora import Topics, topics_after, with_anaphors
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.parsing import Tokens, parse
from ra_capnet_keras.bootstrapping.passages import Argument, Label, Passage
from ra_capnet_keras.bootstrapping.relation import PHRASE
from ra_capnet_keras.data.records import Span
from ra_capnet_keras.extraction.corpus import Corpus, Sentence
from ra_capnet_keras.extraction.documents import Document
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.spacy_model import SpacyModel
from ra_capnet_keras.extraction.tagging import Tag, Tagger
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.entity_types import DATE, GROUP, NUMBER, TypeMap
from ra_capnet_keras.knowledge.names import name_id

NO_NAMES = (DATE, GROUP, NUMBER)
# Longer ones are lists and tables.
MAX_WORDS = 120
_ASIDE = re.compile(r"\([^()]{0,100}\)|[<\[][^<>\[\]a-z]{0,20}[>\]]|[<>]")
_CAPITALISED = re.compile(r"(?<!^)\b[A-Z]\w+|^(?!The\b|It\b|In\b|A\b)[A-Z]\w+")


class Placed(NamedTuple):
    sentence: Sentence
    position: int
    topics: Topics


class Reservoir:
    """Reads only the documents that hold a label. It may be asked again, with other labels.

    `documents` must give them anew at each pass.
    """

    def __init__(
        self,
        documents: Iterable[Document],
        knowledge: KnowledgeBase,
        tagger: Tagger | None,
        parser: SpacyModel,
        types: TypeMap,
    ) -> None:
        self.documents = documents
        self.wanted: set[str] = set()
        """The types that the relation asks for."""
        self.skipped: Counter[str] = Counter()
        self._corpus = _FocusedCorpus(knowledge, tagger and _Remembering(tagger), types)
        self._parser = parser
        self._types = types
        self._parsed: dict[tuple[object, ...], Tokens] = {}

    def read(self, labels: Labels) -> list[Placed]:
        """Every sentence of the documents that hold a label."""
        self._corpus.labels = labels
        self._corpus.skipped.clear()
        documents = (each for each in self.documents if labels.occur_in(each.text))
        sentences = itertools.chain.from_iterable(self._corpus.read_all(documents))
        placed = []
        for _, document in itertools.groupby(sentences, lambda sentence: sentence.document):
            topics: Topics = {}
            for position, sentence in enumerate(document):
                placed.append(Placed(sentence, position, topics))
                topics = topics_after(sentence, topics)
        self.skipped = +self._corpus.skipped
        return placed

    def labelled(self, placed: Iterable[Placed], labels: Labels, *, whole: bool) -> list[Passage]:
        chosen = (each for each in placed if labels.occur_in(each.sentence.text))
        return self.passages(chosen, labels, whole=whole)

    def passages(self, placed: Iterable[Placed], labels: Labels, *, whole: bool) -> list[Passage]:
        """One for each distinct sentence. With `whole`, a name is one token."""
        chosen, too_long = [], 0
        for each in placed:
            if each.sentence.text.count(" ") >= MAX_WORDS:
                too_long += 1
            else:
                text = _without_asides(each.sentence, labels)
                chosen.append((each, text, self._names(each.sentence, text)))
        self.skipped |= {f"sentences of more than {MAX_WORDS} words": too_long}
        keys = [(whole, text, *names) for _, text, names in chosen]
        new = [key for key in dict.fromkeys(keys) if key not in self._parsed]
        task = functools.partial(parse, whole=whole)
        parsed = self._parser.map(task, [(text, list(names)) for _, text, *names in new])
        self._parsed.update(zip(new, parsed, strict=True))

        distinct: dict[tuple[object, ...], Passage] = {}
        for (each, _, names), key in zip(chosen, keys, strict=True):
            passage = self._passage(each, names, self._parsed[key], labels)
            first = distinct.setdefault(
                (each.sentence.text, *(a.id for a in passage.arguments)), passage
            )
            if first is not passage:
                first.copies.append(each.sentence)
                first.position = min(first.position, each.position)
        return list(distinct.values())

    def _names(self, sentence: Sentence, text: str) -> dict[Span, int]:
        """The entities that may be arguments, by their places. They do not overlap."""
        names, done = {}, 0
        for index, (entity, span) in enumerate(zip(sentence.entities, sentence.spans, strict=True)):
            is_name = entity.type not in NO_NAMES or entity.type in self.wanted
            if is_name and span[0] >= done and not text[span[0]].isspace():
                names[span], done = index, span[1]
        return names

    def _passage(
        self, placed: Placed, names: dict[Span, int], tokens: Tokens, labels: Labels
    ) -> Passage:
        sentence = placed.sentence
        arguments = []
        for span, index in names.items():
            entity, (start, end) = sentence.entities[index], _in_tokens(tokens, span)
            if start < end:
                arguments.append(Argument(start, end, entity.id, entity.name, entity.type))
        # "Acme Acquisition Corp" says nothing of an acquisition.
        found = [
            Label(*_in_tokens(tokens, (start, end)), word)
            for (start, end), word in labels.find(sentence.text)
            if not any(a < end and start < b for a, b in names)
        ]
        found = [label for label in found if label.start < label.end]
        arguments += _missed_names(sentence.text, tokens, [*arguments, *found], sentence.spans)
        arguments = with_anaphors(tokens, arguments, placed.topics, self._types)
        if PHRASE in self.wanted:
            arguments += _phrases(sentence.text, tokens, [*arguments, *found])
        return Passage(sentence, placed.position, tokens, arguments, found, [])


def _without_asides(sentence: Sentence, labels: Labels) -> str:
    """With spaces for "(born 1950)", "<IBM>" and a name's brackets, which mislead the parser."""

    def blanked(aside: re.Match[str]) -> str:
        is_in_name = any(start < aside.start() < end for start, end in sentence.spans)
        return aside[0] if is_in_name or labels.occur_in(aside[0]) else " " * len(aside[0])

    return _ASIDE.sub(blanked, sentence.text)


def _in_tokens(tokens: Tokens, span: Span) -> Span:
    return (
        bisect.bisect_right(tokens.spans, span[0], key=lambda token: token[1]),
        bisect.bisect_left(tokens.spans, span[1], key=lambda token: token[0]),
    )


def _missed_names(
    text: str, tokens: Tokens, taken: Sequence[Argument | Label], entities: list[Span]
) -> Iterator[Argument]:
    """Runs of proper nouns in which the NER saw nothing. Their type is unknown."""
    spans = [(each.start, each.end) for each in taken] + [_in_tokens(tokens, e) for e in entities]
    used = {at for span in spans for at in range(*span)}
    label_ends = {each.end for each in taken if isinstance(each, Label)}

    def is_proper(at: int) -> bool:
        return tokens.tags[at].startswith("NNP") and tokens.words[at][0].isupper()

    for proper, run in itertools.groupby(range(len(tokens.words)), is_proper):
        places = list(run)
        # One capitalised word is more often a title, unless it follows a label.
        is_likely = len(places) > 1 or not label_ends.isdisjoint((places[0], places[0] - 1))
        if proper and is_likely and used.isdisjoint(places) and tokens.deps[places[-1]] != "conj":
            span = places[0], places[-1] + 1
            name = text[slice(*tokens.characters(span))]
            yield Argument(*span, name_id(name), name, "")


def _phrases(text: str, tokens: Tokens, taken: Sequence[Argument | Label]) -> Iterator[Argument]:
    for start, end in tokens.phrases:
        while start < end and tokens.tags[start] in ("DT", "PRP$", "``"):
            start += 1
        is_free = not any(each.start < end <= each.end for each in taken)
        if start < end and is_free and tokens.tags[end - 1].startswith("NN"):
            name = text[slice(*tokens.characters((start, end)))]
            yield Argument(start, end, name_id(name), name, PHRASE, "phrase")


class _FocusedCorpus(Corpus):
    labels: Labels

    def worth_tagging(self, sentences: list[Spacing]) -> list[bool]:
        """The first, those with a label, and those that introduce a name which these use."""
        chosen = [at == 0 or self.labels.occur_in(s.text) for at, s in enumerate(sentences)]
        words = [set(_CAPITALISED.findall(sentence.text)) for sentence in sentences]
        unseen = set().union(*itertools.compress(words, chosen))
        for at, used in enumerate(words):
            chosen[at] |= not unseen.isdisjoint(used)
            unseen -= used
        return chosen


class _Remembering:
    """A tagger that reads no sentence twice."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._tags: dict[tuple[int, str], list[Tag]] = {}

    def __call__(self, sentences: Sequence[Spacing]) -> list[list[Tag]]:
        by_key = {(s.start, s.original): s for s in sentences}
        new = {key: sentence for key, sentence in by_key.items() if key not in self._tags}
        self._tags.update(zip(new, self._tagger(list(new.values())), strict=True))
        return [self._tags[s.start, s.original] for s in sentences]
