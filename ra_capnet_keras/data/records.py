"""What every reader produces: text with character spans."""

import hashlib
import re
import unicodedata
from typing import Literal, NamedTuple

from ra_capnet_keras.errors import InputError

Span = tuple[int, int]
Pair = tuple[str, str]
# Where a label came from: the user's data set, a knowledge base, or a reviewer's correction.
Source = Literal["given", "distant", "reviewed"]

NO_RELATION = "NA"


class Mention(NamedTuple):
    """Two entities in one text. A span is [start, end), counted in characters."""

    text: str
    head: Span
    tail: Span
    head_type: str = ""
    tail_type: str = ""

    @classmethod
    def find(cls, text: str, head: str, tail: str) -> "Mention":
        """The mention of two names, each of which stands in the text once, as whole words."""
        return cls(text, _only_span(text, head), _only_span(text, tail))

    def digest(self) -> int:
        """A signed 64-bit hash of the text and spans, which outlives a change of entity ids."""
        return stable_hash(self.text, *map(str, self.head + self.tail))


class Record(NamedTuple):
    """A mention, its entities' ids, and one relation between them; None for NA."""

    pair: Pair
    mention: Mention
    relation: str | None
    source: Source = "given"


def stable_hash(*parts: str) -> int:
    """A signed 64-bit hash that is the same in every process and release."""
    digest = hashlib.blake2b("\0".join(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def same_name(first: str, second: str) -> bool:
    """Whether two names are equal regardless of case, spacing and accents."""
    return first == second or _fold(first) == _fold(second)


def _fold(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold().replace("_", " ")
    return "".join(c for c in letters if not c.isspace() and not unicodedata.combining(c))


def _only_span(text: str, name: str) -> Span:
    spans = [match.span() for match in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text)]
    if len(spans) != 1:
        raise InputError(f"{name!r} occurs {len(spans)} times in {text!r}; give its offsets")
    return spans[0]
