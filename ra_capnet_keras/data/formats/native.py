"""The native format, OpenNRE's JSON Lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ra_capnet_keras.data.formats.building import characters_of, check_span
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import NO_RELATION, Mention, Record, Span, same_name
from ra_capnet_keras.errors import InputError

NAME = "OpenNRE"


class _Entity(msgspec.Struct, gc=False, omit_defaults=True):
    pos: Span
    name: str | None = None
    id: str | int | None = None
    type: str | None = None


class _Line(msgspec.Struct, gc=False, omit_defaults=True, kw_only=True):
    text: str | None = None
    token: list[str] | None = None
    h: _Entity
    t: _Entity


class _LabelledLine(_Line, kw_only=True):
    relation: str
    source: Any = None
    doc: Any = None


_encode = msgspec.json.Encoder().encode


def recognises(first: dict[str, Any]) -> bool:
    return "h" in first and "t" in first


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def convert(line: Any, number: int) -> tuple[Record]:
        if line.text is not None:
            text, tokens = line.text, None
        elif line.token is not None:
            text, tokens = " ".join(line.token), line.token
        else:
            raise InputError("missing required field `text` or `token`")
        if not text or text.isspace():
            raise InputError("the text is empty")
        head_id, head = _locate(line.h, "h.pos", text, tokens)
        tail_id, tail = _locate(line.t, "t.pos", text, tokens)
        mention = Mention(text, head, tail, line.h.type or "", line.t.type or "")
        if not labels.wanted:
            return (Record((head_id, tail_id), mention, None),)
        # Users' own files may hold anything under this key.
        source: Any = line.source if line.source in ("distant", "reviewed") else "given"
        return (Record((head_id, tail_id), mention, labels[line.relation], source),)

    return items.read(_LabelledLine if labels.wanted else _Line, convert)


def to_line(record: Record, document: str | None = None) -> bytes:
    (head_id, tail_id), (text, head, tail, head_type, tail_type), relation, source = record
    line = _LabelledLine(
        text=text,
        h=_Entity(head, text[slice(*head)], head_id, head_type or None),
        t=_Entity(tail, text[slice(*tail)], tail_id, tail_type or None),
        relation=relation or NO_RELATION,
        source=None if source == "given" else source,
        doc=document,
    )
    return _encode(line) + b"\n"


def _locate(entity: _Entity, field: str, text: str, tokens: list[str] | None) -> tuple[str, Span]:
    """An entity's id and its span in characters."""
    if tokens is None:
        start, end = entity.pos
        check_span(entity.pos, len(text), "characters", field)
    else:
        start, end = characters_of(tokens, entity.pos, field)
    covered = text[start:end].strip()
    if not covered:
        raise InputError(f"`{field}` {list(entity.pos)} covers only whitespace")
    if entity.name and entity.name != covered and not same_name(entity.name, covered):
        raise InputError(
            f"`{field}` {list(entity.pos)}, counted in {'tokens' if tokens else 'characters'}, "
            f"covers {covered!r:.80}, but `{field[0]}.name` is {entity.name!r:.80}"
        )
    given_id = "" if entity.id is None else str(entity.id)
    return (given_id or entity.name or covered).strip(), (start, end)
