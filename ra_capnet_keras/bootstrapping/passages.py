"""What the methods work on: parsed sentences, and pairs of arguments in them."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec

from ra_capnet_keras.bootstrapping.parsing import Tokens
from ra_capnet_keras.data.records import Span
from ra_capnet_keras.extraction.corpus import Sentence

# The paper's context: so many tokens between the arguments, and on each side of them.
LONGEST_MIDDLE, REACH = 5, 3
# The subject of these judges what another does, as in "the board approved its purchase".
JUDGING = frozenset(
    "accept allow approval approve authorize back block challenge clear clearance endorse "  # noqa: SIM905
    "investigate oppose overturn recommend reject review support welcome".split()
)


class Argument(msgspec.Struct, frozen=True, gc=False):
    """Tokens `start` to `end`, and the entity that they name or stand for."""

    start: int
    end: int
    id: str
    name: str
    type: str
    form: str = "name"
    """Or "pronoun", "description" as in "the company", or "phrase"."""


class Label(NamedTuple):
    start: int
    end: int
    word: str
    """As it was given or learned."""


class Passage(msgspec.Struct, gc=False, eq=False):
    sentence: Sentence
    position: int
    """How many sentences come before it in its document."""
    tokens: Tokens
    arguments: list[Argument]
    labels: list[Label]
    copies: list[Sentence]
    """The same sentence in other places. They are evidence, and add no confidence."""

    def has_others_in(self, passages: Collection["Passage"]) -> bool:
        return len(passages) > (self in passages)


class Context(NamedTuple):
    passage: Passage
    head: Argument
    tail: Argument

    @property
    def head_is_first(self) -> bool:
        return self.head.start < self.tail.start

    @property
    def distance(self) -> int:
        """How many tokens stand between the two."""
        return max(self.tail.start - self.head.end, self.head.start - self.tail.end)

    def around(self, reach: int) -> tuple[Span, Span, Span]:
        """The tokens on the left, in the middle and on the right."""
        first, second = (self.head, self.tail)[:: 1 if self.head_is_first else -1]
        last = len(self.passage.tokens.words)
        return (
            (max(0, first.start - reach), first.start),
            (first.end, second.start),
            (second.end, min(last, second.end + reach)),
        )

    def words(self, span: Span) -> tuple[str, ...]:
        return tuple(word.lower() for word in self.passage.tokens.words[slice(*span)])

    def written(self, left: str, middle: str, right: str) -> str:
        """A pattern with this context's order of arguments."""
        first, second = ("HEAD", "TAIL")[:: 1 if self.head_is_first else -1]
        return " ".join(filter(None, (left, first, middle, second, right)))

    def has_label_in(self, *spans: Span) -> bool:
        labels = self.passage.labels
        return any(a <= label.start and label.end <= b for label in labels for a, b in spans)
