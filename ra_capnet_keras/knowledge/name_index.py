"""Finding any of a great many names in a text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ra_capnet_keras.data.words import folded_words, word_spans
from ra_capnet_keras.knowledge.names import LEGAL_SUFFIXES, is_legal_form, name_id

Ids = tuple[str, ...]

# As names, such as "US" and "IT", these must be in capitals.
_FUNCTION_WORDS = frozenset(
    "a all am an and are as at be but by can do for he her his i if in is it its me my no not of "  # noqa: SIM905
    "on one or our she so that the they this to up us was we what when who you".split()
)
_SUFFIX = re.compile(LEGAL_SUFFIXES)
# As in "Rolls-Royce", "O'Brien" and "AT&T", but not "Texas-based" or "APPLE'S".
_GLUE_BEFORE = re.compile(r"\b[A-Z]\w*[-&'\u2019]$")
_GLUE_AFTER = re.compile(r"[-&][A-Z]|['\u2019](?!S\b)[A-Z]")
_CAPITAL_BEFORE = re.compile(r"[\w,]\s+[A-Z][\w-]*\s$")
_CAPITAL_AFTER = re.compile(r"\s(?:(?:of|&)\s)?[A-Z]")
_LOOK_BACK = 40


class Match(NamedTuple):
    start: int
    end: int
    ids: Ids
    """More than one if entities share the name."""
    shortened: bool = False
    """The name has a legal suffix or "the", which the text lacks."""


class NameIndex:
    """Names are compared word by word, regardless of accents and spacing.

    Its cost for each word of text does not depend on how many names it holds.
    """

    def __init__(self, names: Iterable[tuple[str, str, bool]]) -> None:
        """For each name: its spelling, its entity's id, and whether it is a proper name."""
        self._whole: dict[str, Ids] = {}
        self._shortened: dict[str, Ids] = {}
        self._beginnings: set[str] = set()
        self._any_case: set[str] = set()
        for name, entity, is_proper in names:
            key = self._add(self._whole, name, entity)
            if not (is_proper and _is_capitalised(name)):
                self._any_case.add(key)
            if (short := name_id(name)) != name.lower() and _key(short) != key:
                self._add(self._shortened, short, entity)

    def _add(self, table: dict[str, Ids], name: str, entity: str) -> str:
        key = beginning = _key(name)
        if entity not in (ids := table.get(key, ())):
            table[key] = (*ids, entity)
        while (beginning := beginning.rpartition(" ")[0]) and beginning not in self._beginnings:
            self._beginnings.add(beginning)
        return key

    def lookup(self, name: str, *, shortened: bool = True) -> Ids:
        """The entities with this name, or else with this name under another legal suffix."""
        if ids := self._whole.get(_key(name)):
            return ids
        short = _key(name_id(name))
        return self._whole.get(short) or (self._shortened.get(short, ()) if shortened else ())

    def find(self, text: str) -> list[Match]:
        """In the text's order. Of names that overlap, the longest is taken."""
        candidates = list(self._candidates(folded_words(text)))
        if not candidates:
            return []
        spans, has_capitals = word_spans(text), not text.islower()
        matches = (
            self._match(text, spans[first][0], spans[last][1], key, has_capitals)
            for first, last, key in candidates
        )
        taken, kept = bytearray(len(text)), []
        for match in sorted(filter(None, matches), key=lambda each: each.start - each.end):
            if taken.find(1, match.start, match.end) < 0:
                taken[match.start : match.end] = b"\1" * (match.end - match.start)
                kept.append(match)
        return sorted(kept)

    def _candidates(self, words: list[str]) -> Iterator[tuple[int, int, str]]:
        whole, shortened, beginnings = self._whole, self._shortened, self._beginnings
        for first, key in enumerate(words):
            last = first
            while True:
                if key in whole or key in shortened:
                    yield first, last, key
                last += 1
                if key not in beginnings or last == len(words):
                    break
                key = f"{key} {words[last]}"

    def _match(self, text: str, start: int, end: int, key: str, has_capitals: bool) -> Match | None:
        found = text[start:end]
        if key in _FUNCTION_WORDS and not (found.isupper() and len(found) > 1):
            return None
        if has_capitals and key not in self._any_case and not _is_capitalised(found):
            return None
        before = max(0, start - _LOOK_BACK), start
        if _GLUE_AFTER.match(text, end) or (
            text[start - 1 : start] in "-&'\u2019" and _GLUE_BEFORE.search(text, *before)
        ):
            return None
        if key in self._shortened and (suffix := _SUFFIX.match(text, end)):
            return Match(start, suffix.end(), self.lookup(text[start : suffix.end()]))
        if key in self._whole:
            return Match(start, end, self._whole[key])
        if stands_alone(text, start, end):
            return Match(start, end, self._shortened[key], shortened=True)
        return None


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether no capitalised word next to it, but a sentence's first, suggests a longer name."""
    before = _CAPITAL_BEFORE.search(text, max(0, start - _LOOK_BACK), start)
    return not (before or _CAPITAL_AFTER.match(text, end))


def _key(name: str) -> str:
    return " ".join(folded_words(name))


def _is_capitalised(name: str) -> bool:
    """Neither end is in lower case, "the" and legal suffixes aside."""
    words = name.removeprefix("the").split() or [name]
    return not words[0].islower() and (not words[-1].islower() or is_legal_form(words[-1]))
