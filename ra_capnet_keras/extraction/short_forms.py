"""Joining a document's short forms, such as "Jobs", "Gulf Applied" and "IBM", to full names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec

from ra_capnet_keras.extraction.occurrences import NEVER_SHORTENED, Occurrence
from ra_capnet_keras.knowledge.entity_types import ORG, PERSON
from ra_capnet_keras.knowledge.name_index import NameIndex, stands_alone
from ra_capnet_keras.knowledge.names import has_legal_suffix, name_id

_GENERATIONS = ("jr", "sr", "ii", "iii")
_BRACKET = re.compile(r"""\.?\s+[(<]"?([A-Z][A-Z.&]+)"?[)>]""")


def join_short_forms(text: str, found: list[Occurrence], *, search: bool) -> list[Occurrence]:
    """In the text's order, with one type an entity. `search` adds short forms that were missed."""
    found, abbreviations = _without_bracketed(text, sorted(found, key=lambda each: each.start))
    by_name: dict[tuple[str, bool], list[Occurrence]] = defaultdict(list)
    for each in found:
        by_name[each.id, bool(each.candidates)].append(each)
    for same in by_name.values():
        _agree(same)

    full_names: dict[str, list[Occurrence]] = defaultdict(list)
    for form, defined in abbreviations:
        full_names[form].append(defined)
    sure_forms = []
    for same in sorted(by_name.values(), key=lambda same: -len(_written(text, same))):
        first, written = same[0], _written(text, same)
        if full := _full_name(first, written, full_names.get(first.id, [])):
            for each in same:
                each.id, each.name, each.type = full.id, full.name, full.type
        else:
            for form, is_sure in _forms(written, first.type):
                full_names[form].append(first)
                sure_forms += [form] * is_sure
    sure = {form: full_names[form] for form in [*sure_forms, *dict(abbreviations)]}
    missed = _missed(text, found, sure) if search else ()
    return sorted([*found, *missed], key=lambda each: (each.start, each.end))


def _written(text: str, same: list[Occurrence]) -> str:
    return max((text[each.start : each.end] for each in same), key=len)


def _without_bracketed(
    text: str, found: list[Occurrence]
) -> tuple[list[Occurrence], list[tuple[str, Occurrence]]]:
    """In "British Petroleum (BP)", the brackets only define an abbreviation."""
    abbreviations, places = [], set()
    for each in found:
        bracket = _BRACKET.match(text, each.end)
        if bracket and each.type not in NEVER_SHORTENED and bracket[1][0] == text[each.start]:
            abbreviations.append((name_id(bracket[1]), each))
            places.add(bracket.start(1))
    kept = [each for each in found if each.candidates or each.supplied or each.start not in places]
    return kept, abbreviations


def _agree(same: list[Occurrence]) -> None:
    """One name and one type for all the occurrences of an entity."""
    if len(same) > 1:
        name = max((each.name for each in same), key=len)
        types = Counter(each.type for each in same if each.type)
        kind = (
            ORG
            if ORG in types and has_legal_suffix(name)
            else max(types, key=types.__getitem__, default="")
        )
        for each in same:
            each.name, each.type = name, kind


def _full_name(short: Occurrence, written: str, choices: list[Occurrence]) -> Occurrence | None:
    if not choices or short.candidates or has_legal_suffix(written):
        return None
    if short.type in NEVER_SHORTENED:
        choices = [full for full in choices if full.type == short.type]
    # "Ford and its unit Ford Credit": a company is named in full before it is shortened.
    choices = [full for full in choices if full.type == PERSON or full.start < short.start]
    for narrowed in (choices, [full for full in choices if full.type == short.type]):
        if len({full.id for full in narrowed}) == 1:
            return narrowed[0]
    return None


def _forms(written: str, kind: str) -> Iterator[tuple[str, bool]]:
    """A name's short forms, and for each whether it may be looked for where no NER saw a name."""
    words = name_id(written).split()
    if kind == PERSON and len(words) > 1:
        plain = [word.rstrip(",") for word in words if word not in _GENERATIONS] or words
        yield plain[-1], True
        yield plain[0], False
        if len(words) > 2 and plain[-1] == words[-1]:
            yield f"{plain[0]} {plain[-1]}", True
    elif kind in (ORG, ""):
        for count in range(1, len(words)):
            if words[count - 1] not in ("of", "and", "&", "for", "the"):
                yield " ".join(words[:count]), False
        if has_legal_suffix(written):
            yield " ".join(words), True
        initials = "".join(word[0] for word in written.split() if word[0].isupper()).lower()
        for acronym in {initials, initials[:-1] if has_legal_suffix(written) else ""}:
            if len(acronym) > 1:
                yield acronym, False


def _missed(
    text: str, found: list[Occurrence], forms: dict[str, list[Occurrence]]
) -> Iterator[Occurrence]:
    owner = {form: fulls[0] for form, fulls in forms.items() if len({f.id for f in fulls}) == 1}
    if not owner:
        return
    taken = bytearray(len(text))
    for each in found:
        taken[each.start : each.end] = b"\1" * (each.end - each.start)
    # In capitals, so that only capitalised words match.
    index = NameIndex((form.upper(), form, True) for form in owner)
    for start, end, (form, *_), _ in index.find(text):
        is_free = taken.find(1, start, end) < 0 and start > owner[form].end
        if is_free and stands_alone(text, start, end) and text[end : end + 1] not in (">", ")"):
            yield msgspec.structs.replace(owner[form], start=start, end=end)
