"""What makes two names the same name."""

import re

from ra_capnet_keras.data.words import fold

_LEGAL_FORMS = (
    "Inc Incorporated Corp Corporation Co Cos Company Ltd Limited Plc plc LLC LLP LP GmbH AG KG "
    "KGaA SA SAS Sarl SpA Srl NV BV AB ASA Oy Oyj Pty Pte Bhd KK"
)
# As text has them, with or without dots: "Inc", "INC", "S.A". "Spa" and "company" are words.
_WRITTEN = sorted(
    {form for each in _LEGAL_FORMS.split() for form in (each, each.upper())},
    key=lambda form: (-len(form), form),
)
_DOTTED = "|".join("[.]?".join(form) for form in _WRITTEN)
LEGAL_SUFFIX = rf"(?:,?\s+(?:(?:&|and)\s+(?=Co|CO))?(?:{_DOTTED})(?![\w-]))"
# As in "Co. Ltd".
LEGAL_SUFFIXES = rf"{LEGAL_SUFFIX}(?:\.?{LEGAL_SUFFIX})*"
_LEGAL_WORDS = frozenset(_LEGAL_FORMS.lower().split()) - {"spa"} | {"&", "and"}
_LEGAL_ENDING = re.compile(rf"{LEGAL_SUFFIX}\.?$")


def name_id(name: str) -> str:
    """The id of an entity that has no other: its name without case, accents, "the" and suffix."""
    words = fold(name).replace("_", " ").split()
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while len(words) > 1 and (is_legal_form(words[-1]) or words[-1] == "s.p.a."):
        words.pop()
    # "Jr." loses its dot, and "U.S." keeps both.
    if words and (last := words[-1].rstrip(",.")) and "." not in last:
        words[-1] = last
    return " ".join(words).removesuffix(",")


def is_legal_form(folded_word: str) -> bool:
    return folded_word.replace(".", "").rstrip(",") in _LEGAL_WORDS


def has_legal_suffix(name: str) -> bool:
    return _LEGAL_ENDING.search(name) is not None
