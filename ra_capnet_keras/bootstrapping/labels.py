"""Finding label words in text, in any regular inflection."""

import re
from collections.abc import Iterable, Iterator

from ra_capnet_keras.data.records import Span


class Labels:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = sorted({" ".join(word.lower().split()) for word in words}, key=_longest_first)
        phrases = [r"[\s-]+".join(map(_inflected, re.split("[ -]", word))) for word in self.words]
        self._any = re.compile(rf"\b(?:{'|'.join(phrases)})(?!\w)", re.IGNORECASE)
        self._each = [re.compile(phrase, re.IGNORECASE) for phrase in phrases]

    def occur_in(self, text: str) -> bool:
        return self._any.search(text) is not None

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each place, with the label as it was given."""
        for found in self._any.finditer(text):
            forms = zip(self.words, self._each, strict=True)
            yield found.span(), next(word for word, form in forms if form.fullmatch(found[0]))


def _longest_first(word: str) -> tuple[int, str]:
    return -len(word), word


def _inflected(word: str) -> str:
    stem, last = re.escape(word[:-1]), re.escape(word[-1:])
    if last == "e":
        return f"{stem}(?:e[sd]?|ing)"
    if last == "y":
        return f"{stem}(?:y(?:s|ed|ing)?|ie[sd])"
    return f"{stem}{last}(?:e?s|{last}?(?:ed|ing))?" if last.isalpha() else stem + last
