"""Mending the usual faults of an NER's spans."""

import re
from collections.abc import Iterable

from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.tagging import Tag
from ra_capnet_keras.knowledge.entity_types import DATE, ORG
from ra_capnet_keras.knowledge.names import LEGAL_SUFFIX, LEGAL_SUFFIXES

_TRIMMED = re.compile(
    r"""(?:[\s"'\u201c\u2018(<\[,;:-]|[Tt]he\s|[\w. ]{1,30}-based\s)*+"""
    # A name stops at a bracket that has no partner in it, and before a possessive or a loose word.
    r"""((?:[^(<>)]|\([^()]*\))+?)(?:['\u2019][sS]|\s(?:of|to|and|in|for))?"""
    r"""[\s"'\u201d\u2019\],;:-]*(?:[(<>)].*)?""",
    re.DOTALL,
)
_NAME_WORD = r"(?:(?:[A-Z]\.)++|St\.|[A-Z][\w&/-]*+(?<!-based)(?:['\u2019](?!s\b)\w+)?)"
_ENDING = r"\s+(?:Associat(?:ion|es)|Bancorp|Group|Holdings|Industries|Partners)\b"
_COMPANY = re.compile(
    rf"(?<![\w.&/-])(?!The\b|THE\b)"
    rf"({_NAME_WORD}(?:\s+(?:(?:&|de|du)\s+)?{_NAME_WORD}|\s+\([A-Z][\w. ]{{0,30}}\)){{0,7}}?)"
    rf"(?:{LEGAL_SUFFIXES}|\s+Association\s+of(?:\s+{_NAME_WORD})++(?!\s+and\s+[A-Z])"
    rf"|{_ENDING}(?!\s+(?:[A-Z]|of\b|for\b|and\s+[A-Z])|{LEGAL_SUFFIX}))"
)
_SUFFIX = re.compile(f"{LEGAL_SUFFIX}|{_ENDING}")
_FIRST_PARTNER = re.compile(rf"(?<![\w.&/-])(?!The\b)((?:{_NAME_WORD}\s+){{1,4}})and\s+$")
_LISTED = re.compile(rf"\s{_NAME_WORD},\s+$")
_HOME_TOWN = re.compile(rf"(.*?{LEGAL_SUFFIXES})\.?\s+of\s+[^,]+,\s+[A-Z]", re.DOTALL)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_FULL_DATE = re.compile(rf"\b(?:{_DAY}\s+{_MONTH}|{_MONTH}\s+{_DAY}),?\s+\d{{4}}\b")
_NEARBY = 2000
_YEARS = re.compile(r"(\d{4})\s*(?:[-\u2013\u2014]|to)\s*(\d{4})")


def mend(text: str, sentence: Spacing, tags: Iterable[Tag]) -> list[Tag]:
    """A sentence's tags, trimmed, and with the companies and dates that their form gives away."""
    mended = []
    for start, end, label in tags:
        # "Acme Inc of Dallas, Texas" is no name, as "Acme Corp of America" is.
        if label == ORG and (home := _HOME_TOWN.match(text, start, min(end + 40, sentence.end))):
            end = min(end, home.end(1))
        found = _TRIMMED.fullmatch(text, start, min(end, sentence.end))
        if label == DATE and found and (years := _YEARS.fullmatch(text, *found.span(1))):
            mended += [Tag(*years.span(1), DATE), Tag(*years.span(2), DATE)]
        # "today" and "annual" name no date.
        elif (
            found and any(map(str.isalnum, found[1])) and (label != DATE or _names_a_date(found[1]))
        ):
            mended.append(Tag(*found.span(1), label))
    for date in _FULL_DATE.finditer(text, sentence.start, sentence.end):
        mended = _overruled(mended, Tag(*date.span(), DATE))
    companies = _COMPANY.finditer(text, sentence.start, sentence.end)
    for company in companies if _SUFFIX.search(sentence.text) else ():
        if not _starts_too_early(company, sentence, mended):
            # As in "Standard and Poor's Corp", where the NER sees "Standard and Poor".
            earlier = (
                t.start for t in mended if t.label == ORG and t.start < company.start() < t.end
            )
            start = min([*earlier, _with_partner(company, sentence)])
            mended = _overruled(mended, Tag(start, company.end(), ORG))
        elif (start := _with_partner(company, sentence)) < company.start():
            mended = _overruled(mended, Tag(start, company.end(), ORG))
    return sorted(mended)


def _with_partner(company: re.Match[str], sentence: Spacing) -> int:
    """Where "Smith and Wesson Corp" starts. Of two companies, the first has a suffix too."""
    text, start = company.string, company.start()
    first = _FIRST_PARTNER.search(text, max(sentence.start, start - 80), start)
    if not first or _SUFFIX.search(first[1]) or len(company[1].split()) > 2:
        return start
    is_listed = _LISTED.search(text, max(sentence.start, first.start() - 40), first.start())
    nearby = text[max(0, start - _NEARBY) : start + _NEARBY]
    second = re.escape(company[1].split()[0])
    stands_alone = re.search(rf"(?<!and\s)\b{second}\b(?!\s+and\b)", nearby)
    return start if is_listed or stands_alone else first.start()


def _starts_too_early(company: re.Match[str], sentence: Spacing, tags: list[Tag]) -> bool:
    """Whether the NER has the name and its suffix, and is the better judge of where it starts."""
    start, end = company.span()
    for tag in tags:
        if tag.label == ORG and tag.start < company.end(1) and tag.end >= end:
            # As in "Yesterday Acme Inc", "Ohio-based Acme Inc" and "French Acme SA".
            return (
                tag.start <= start
                or start == sentence.start
                or re.search("-[a-z]", company.string[start : tag.start]) is not None
                or any(start < other.end <= tag.start and other.label != ORG for other in tags)
            )
    return False


def _names_a_date(text: str) -> bool:
    return not text.islower() or re.search(r"\d{4}", text) is not None


def _overruled(tags: list[Tag], winner: Tag) -> list[Tag]:
    return [tag for tag in tags if tag.end <= winner.start or winner.end <= tag.start] + [winner]
