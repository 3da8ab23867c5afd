"""What `extract` gives."""

from collections.abc import Sequence

import msgspec

from ra_capnet_keras.data.records import Span


class Evidence(msgspec.Struct, gc=False):
    """Offsets count characters in the document's original text, and exclude their end."""

    doc: str
    text: str
    """The sentence: `document.text[start:end]`."""
    start: int
    end: int
    head: Span
    tail: Span
    score: float


class Fact(msgspec.Struct, gc=False):
    head: str
    relation: str
    tail: str
    score: float
    head_id: str
    tail_id: str
    head_type: str
    tail_type: str
    in_kb: bool
    """Whether the knowledge base already holds it."""
    reviewed: bool
    """Whether a reviewer marked it right."""
    model: str
    """The `model_id` of the model's card."""
    mentions: int
    """How many times the two stand together in distinct sentences, whether stating it or not."""
    evidence: Sequence[Evidence]
    """Mentions that state it, the best first."""
