"""Cutting a text into sentences, and keeping track of offsets when their spacing is evened out."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

import sentencex

from ra_capnet_keras.data.records import Span

MAX_CHARACTERS = 3000
# An empty line, or an indented one after the end of a sentence. Other line breaks are spaces.
_PARAGRAPH_BREAK = re.compile(r"""\n[^\S\n]*\n|\f|(?<=[.!?:"'])[ \t\r]*\n[ \t]+(?=[A-Z"'<(])""")
_AS_SPACES = str.maketrans("\n\r\t\v\x85\u2028\u2029", " " * 7)
_WIDE_GAP = re.compile(r"\s\s+")


def split_sentences(text: str, names: Sequence[Span] = ()) -> list[Span]:
    """No sentence ends inside one of `names`, or starts or ends with whitespace."""
    inside = bytearray(len(text) + 1)
    for start, end in names:
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    breaks = [0, *(gap.end() for gap in _PARAGRAPH_BREAK.finditer(text)), len(text)]
    cuts = set(breaks)
    for start, end in itertools.pairwise(breaks):
        found = sentencex.get_sentence_boundaries("en", text[start:end].translate(_AS_SPACES))
        cuts.update(start + sentence["start_index"] for sentence in found)
    spans = []
    for span in itertools.pairwise(sorted(cut for cut in cuts if not inside[cut])):
        for start, end in _within_limit(text, *span, inside):
            piece = text[start:end]
            if stripped := piece.strip():
                start += len(piece) - len(piece.lstrip())
                spans.append((start, start + len(stripped)))
    return spans


def _within_limit(text: str, start: int, end: int, inside: bytearray) -> Iterator[Span]:
    """What is too long is a list or a table: it is cut at its lines, or else between words."""
    if end - start > MAX_CHARACTERS:
        for gap in re.compile("\n").finditer(text, start, end):
            if not inside[gap.end()] and gap.end() < end:
                yield from _between_words(text, start, gap.end(), inside)
                start = gap.end()
    yield from _between_words(text, start, end, inside)


def _between_words(text: str, start: int, end: int, inside: bytearray) -> Iterator[Span]:
    while end - start > MAX_CHARACTERS:
        limit = start + MAX_CHARACTERS
        cut = inside.find(0, text.rfind(" ", start + 1, limit) + 1 or limit)
        yield start, cut
        start = cut
    yield start, end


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
