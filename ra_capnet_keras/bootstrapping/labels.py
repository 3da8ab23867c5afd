"""Finding label words in text, in any regular inflection."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from ra_capnet_keras.data.records import Span

_REACH = 6


class Labels:
    """The `given` match in any regular inflection.

    The `learned` match as they are written, and only before one of their prepositions, if they
    have any. That keeps most sentences with "offer" or "control" from the slow NER and parser.
    """

    def __init__(
        self, given: Iterable[str], learned: Mapping[str, Collection[str]] | None = None
    ) -> None:
        self.given = {" ".join(word.lower().split()) for word in given}
        phrases = {word: re.escape(word) + _before(ties) for word, ties in (learned or {}).items()}
        for word in self.given:
            phrases[word] = r"[\s-]+".join(map(_inflected, re.split("[ -]", word)))
        self._words = sorted(phrases, key=lambda word: (-len(word), word))
        either = "|".join(f"({phrases[word]})" for word in self._words)
        initials = re.escape("".join({word[0] for word in self._words}))
        self._any = re.compile(rf"\b(?=[{initials}])(?:{either})(?!\w)", re.IGNORECASE)

    def occur_in(self, text: str) -> bool:
        return self._any.search(text) is not None

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each place, with the label as it was given."""
        for found in self._any.finditer(text):
            yield found.span(), self._words[(found.lastindex or 1) - 1]


def _before(prepositions: Collection[str]) -> str:
    either = "|".join(map(re.escape, sorted(prepositions)))
    return rf"(?=(?:\s+\S+){{0,{_REACH}}}?\s+(?:{either})\s)" if either else ""


def _inflected(word: str) -> str:
    stem, last = re.escape(word[:-1]), re.escape(word[-1:])
    if last == "e":
        return f"{stem}(?:e[sd]?|ing)"
    if last == "y":
        return f"{stem}(?:y(?:s|ed|ing)?|ie[sd])"
    return f"{stem}{last}(?:e?s|{last}?(?:ed|ing))?" if last.isalpha() else stem + last
