"""Cutting a text into sentences. A line break is a space, and an empty line ends a sentence."""

import itertools
import re
from collections.abc import Iterator, Sequence

from ra_capnet_keras.data.records import Span
from ra_capnet_keras.data.words import trimmed

MAX_CHARACTERS = 3000

_CLOSERS = r"""["'\u201d\u2019)\]]*+"""
_CUT = re.compile(
    r"\n[^\S\n]*\n|[\f\u2029\u3002\uff01\uff1f\u0964]"
    # The web often drops the space.
    r"|\.(?<=[a-z]{3}\.)(?=[A-Z][a-z]+ )"
    rf"|[.!?]{_CLOSERS}(?P<gap>\s++)(?=[^\w\s]{{0,3}}\s?(?P<next>\w+))"
)
_ABBREVIATION = re.compile(
    r"\b(?:[A-Z]|[A-Za-z]\.[A-Za-z]{1,2}|[bcdrv]|vs|ca|cf|approx|Mrs?|Ms|Messrs|Dr|Prof|Ph|Rev|Hon"
    r"|[SJ]r|Ste?|Mt|Ft|Gov|Sens?|Reps?|Pres|Gen|Col|Lt|Sgt|Capt|Maj|Adm|Cmdr|Nos?|Vol|Fig|Dept|Rs"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Bros|Pty|Pvt|(?P<legal>(?i:Inc|Corp|Co|Ltd)))$"
)
_OPENER = re.compile(
    "The|A|An|He|She|It|They|We|I|You|His|Her|Its|Their|This|That|These|In|On|At|For|But|And|After"
    "|As|When|While|However"
)
# As in "Acme Inc. CEO Ann Ray" and "Acme Co. Ltd".
_AFTER_A_COMPANY = re.compile(r"[A-Z\d]+|Ltd|Inc|Chair\w*|Chief|President|Vice|Senior|Founder")


def split_sentences(text: str, names: Sequence[Span] = ()) -> list[Span]:
    """No sentence ends inside one of `names`, or starts or ends with whitespace."""
    inside = bytearray(len(text) + 1)
    for start, end in names:
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    cuts = {0, *_cuts(text), len(text)}
    between = itertools.pairwise(sorted(cut for cut in cuts if not inside[cut]))
    spans = (
        trimmed(text, piece) for span in between for piece in _within_limit(text, *span, inside)
    )
    return [(start, end) for start, end in spans if start < end]


def _cuts(text: str) -> Iterator[int]:
    has_capitals = not text.islower()
    for cut in _CUT.finditer(text):
        if not cut["gap"] or cut["gap"].count("\n") > 1 or _ends_a_sentence(cut, has_capitals):
            yield cut.end()


def _ends_a_sentence(stop: re.Match[str], has_capitals: bool) -> bool:
    text, at, following = stop.string, stop.start(), stop["next"]
    if has_capitals and following.islower():
        return False
    abbreviation = _ABBREVIATION.search(text, max(0, at - 7), at) if text[at] == "." else None
    if abbreviation is None:
        return True
    if text[stop.end()] in "(<[" or text.startswith(".", stop.end("next")):
        return False
    if _OPENER.fullmatch(following):
        return True
    return (
        bool(abbreviation["legal"])
        and following[0].isupper()
        and not _AFTER_A_COMPANY.fullmatch(following)
    )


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
