"""A document's entities, from the knowledge base's names, the NER's tags and the user's spans."""

import bisect
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from ra_capnet_keras.data.words import trimmed
from ra_capnet_keras.extraction.documents import Document
from ra_capnet_keras.extraction.tagging import Tag
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.entity_types import DATE, GROUP, NUMBER, PLACE, TypeMap
from ra_capnet_keras.knowledge.name_index import Ids, Match
from ra_capnet_keras.knowledge.names import has_legal_suffix, name_id

# "Texas" is short for neither "Texas Corp" nor "Texas Commerce Bank".
NEVER_SHORTENED = (PLACE, GROUP, DATE, NUMBER)
_NAME_WORD = re.compile(r"\b(?!(?:The|A|An|In|At|On|For|But|And|When|After)\b)[A-Z\d]")


class Occurrence(msgspec.Struct, gc=False):
    """An entity at one place in a document."""

    start: int
    end: int
    id: str
    name: str
    """The entity's fullest."""
    type: str
    """A shared type, or as it was written if it maps to none."""
    candidates: Ids = ()
    """The entities that it is known to be one of; none if its id comes from its name."""
    supplied: bool = False


class Linker:
    """Gives a document's spans their ids and types."""

    def __init__(self, knowledge: KnowledgeBase, types: TypeMap) -> None:
        self.knowledge = knowledge
        self.types = types
        self.shared_names: Counter[str] = Counter()
        """Those that were left out."""

    def link(
        self,
        document: Document,
        matches: Sequence[Match],
        tags: Sequence[Tag],
        counts: Counter[str],
    ) -> list[Occurrence]:
        if document.entities is None:
            found = list(self._with_tags(document.text, matches, tags))
        else:
            found = list(self._with_supplied(document, matches))
        return self._settle_shared_names(found, counts)

    def _with_tags(
        self, text: str, matches: Sequence[Match], tags: Sequence[Tag]
    ) -> Iterator[Occurrence]:
        starts, ends = [match.start for match in matches], [match.end for match in matches]
        labels: dict[Match, str] = {}
        displaced: set[Match] = set()
        for tag in tags:
            touched = matches[
                bisect.bisect_right(ends, tag.start) : bisect.bisect_left(starts, tag.end)
            ]
            is_common = self.types[tag.label] in NEVER_SHORTENED
            is_no_company = is_common and all(match.shortened for match in touched)
            if not touched or is_no_company or _is_longer_name(text, tag, touched):
                displaced.update(touched)
                name = text[tag.start : tag.end]
                ids = self.knowledge.names.lookup(name, shortened=not is_common)
                yield self._occurrence(text, tag.start, tag.end, ids, tag.label)
            else:
                labels |= dict.fromkeys(touched, tag.label)
        for match in matches:
            if match not in displaced:
                yield self._occurrence(text, *match[:3], labels.get(match, ""))

    def _with_supplied(self, document: Document, matches: Sequence[Match]) -> Iterator[Occurrence]:
        text, taken = document.text, bytearray(len(document.text))
        for entity in dict.fromkeys(document.entities or ()):
            start, end = trimmed(text, (entity.start, entity.end))
            taken[start:end] = b"\1" * (end - start)
            given = "" if entity.id is None else str(entity.id)
            ids = (
                (given,) if given else self.knowledge.names.lookup(text[entity.start : entity.end])
            )
            found = self._occurrence(text, start, end, ids, entity.type or "")
            yield msgspec.structs.replace(found, supplied=True)
        for match in matches:
            if taken.find(1, match.start, match.end) < 0:
                yield self._occurrence(text, *match[:3], "")

    def _occurrence(self, text: str, start: int, end: int, ids: Ids, label: str) -> Occurrence:
        name = " ".join(text[start:end].split())
        key = ids[0] if len(ids) == 1 else name_id(name)
        if len(ids) == 1 and (known := self.knowledge.entities.get(key)):
            name, label = known.name, known.type or label
        return Occurrence(start, end, key, name, self.types[label] or label, ids)

    def _settle_shared_names(
        self, found: list[Occurrence], counts: Counter[str]
    ) -> list[Occurrence]:
        """A shared name goes to the one of its entities that the document also names otherwise."""
        named = {each.id: each for each in found if len(each.candidates) == 1}
        settled = []
        for each in found:
            if len(each.candidates) < 2:
                settled.append(each)
            elif len(ids := named.keys() & each.candidates) == 1:
                counts["rival readings of a shared name, ruled out by the document"] += 1
                settled.append(
                    msgspec.structs.replace(named[ids.pop()], start=each.start, end=each.end)
                )
            else:
                counts["mentions of a name that several entities share"] += 1
                self.shared_names[each.name] += 1
        return settled


def _is_longer_name(text: str, tag: Tag, matches: Sequence[Match]) -> bool:
    """As "Texas Commerce Bank" is of "Texas", and "Acme and Globex" is not of those two."""
    if matches[0].start < tag.start or matches[-1].end > tag.end:
        return False
    # As in the headline "ACME BUYS GLOBEX INC".
    if has_legal_suffix(text[matches[-1].start : tag.end]) and tag.end - matches[-1].end <= 1:
        return False
    edges = [tag.start, *(edge for match in matches for edge in match[:2]), tag.end]
    return any(_NAME_WORD.search(text, *gap) for gap in zip(edges[::2], edges[1::2], strict=True))
