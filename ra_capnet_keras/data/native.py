"""The reader of the native format, OpenNRE's JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.data.records import NO_RELATION, Mention, Record, Span, same_name
from ra_capnet_keras.errors import InputError


class _Entity(msgspec.Struct, gc=False):
    pos: Span
    name: str | None = None
    id: str | int | None = None
    type: str | None = None


class _Line(msgspec.Struct, gc=False):
    h: _Entity
    t: _Entity
    text: str | None = None
    token: list[str] | None = None


class _LabelledLine(_Line, kw_only=True):
    relation: str


def read_native(path: Path, *, labelled: bool = True) -> Iterator[Record]:
    """Records from a file; the first invalid line raises an `InputError` that names it.

    With `labelled=False`, labels are not looked at and may be absent.
    """
    # Not strict, so that an offset exported as 3.0 or "3" is read as 3.
    decode = msgspec.json.Decoder(_LabelledLine if labelled else _Line, strict=False).decode
    for number, line in read_lines(path):
        if line.isspace():
            continue
        try:
            yield _to_record(decode(line))
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{path}:{number}: {error}") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: not one JSON object on a line: {error}") from error


def _to_record(line: _Line) -> Record:
    if line.text is not None:
        text, tokens = line.text, None
    elif line.token is not None:
        text, tokens = " ".join(line.token), line.token
    else:
        raise InputError("missing required field `text` or `token`")
    if not text or text.isspace():
        raise InputError("the text is empty")
    head_id, head = _locate(line.h, "h", text, tokens)
    tail_id, tail = _locate(line.t, "t", text, tokens)
    mention = Mention(text, head, tail, line.h.type or "", line.t.type or "")
    return Record((head_id, tail_id), mention, _relation(line))


def _relation(line: _Line) -> str | None:
    if not isinstance(line, _LabelledLine):
        return None
    relation = line.relation.strip()
    if not relation:
        raise InputError(f'`relation` is empty; write "{NO_RELATION}" for no relation')
    return None if relation == NO_RELATION else relation


def _locate(entity: _Entity, field: str, text: str, tokens: list[str] | None) -> tuple[str, Span]:
    """An entity's id and its span in characters."""
    start, end = entity.pos
    size, unit = (len(text), "characters") if tokens is None else (len(tokens), "tokens")
    if not 0 <= start < end <= size:
        if start >= end:
            cause = "is empty" if start == end else "is reversed"
        else:
            cause = "is negative" if start < 0 else f"is past the end of the {size} {unit}"
        raise InputError(f"`{field}.pos` [{start}, {end}] {cause}")

    if tokens is not None:
        offset = len(" ".join(tokens[:start])) + (start > 0)
        start, end = offset, offset + len(" ".join(tokens[start:end]))
    covered = text[start:end].strip()
    if not covered:
        raise InputError(f"`{field}.pos` {list(entity.pos)} covers only whitespace")
    if entity.name and not same_name(entity.name, covered):
        raise InputError(
            f"`{field}.pos` {list(entity.pos)}, counted in {unit}, covers {covered!r:.80}, "
            f"but `{field}.name` is {entity.name!r:.80}"
        )
    given_id = "" if entity.id is None else str(entity.id)
    return (given_id or entity.name or covered).strip(), (start, end)
