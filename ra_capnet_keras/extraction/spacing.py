"""Keeping track of offsets when a sentence's spacing is evened out."""

import bisect
import re

from ra_capnet_keras.data.records import Span

_WIDE_GAP = re.compile(r"\s\s+")


class Spacing:
    """A sentence with single spaces, as the NER and the model read it, and its place in a text."""

    def __init__(self, text: str, span: Span) -> None:
        self.start, self.end = span
        self.original = text[self.start : self.end]
        self.text = " ".join(self.original.split())
        # The offsets, in both texts, at which they fall back into step.
        self._in_document, self._in_sentence = [self.start], [0]
        if len(self.text) < len(self.original):
            for gap in _WIDE_GAP.finditer(text, *span):
                self._in_sentence.append(
                    self._in_sentence[-1] + gap.start() + 1 - self._in_document[-1]
                )
                self._in_document.append(gap.end())

    def to_document(self, span: Span) -> Span:
        return _moved(span, self._in_sentence, self._in_document)

    def to_sentence(self, span: Span) -> Span:
        return _moved(span, self._in_document, self._in_sentence)


def _moved(span: Span, source: list[int], target: list[int]) -> Span:
    start, end = span
    first, last = bisect.bisect_right(source, start) - 1, bisect.bisect_left(source, end) - 1
    return start + target[first] - source[first], end + target[last] - source[last]
