"""The objects of a JSON file, whether it holds one a line or a list of them."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ra_capnet_keras.data.files import Lines, suffix_of
from ra_capnet_keras.errors import InputError


def peek(lines: Lines, count: int) -> tuple[list[str], Lines]:
    """The first lines that are not blank, and all the lines again; a pipe can be read only once."""
    ahead, again = itertools.tee(lines)
    return list(itertools.islice((line for _, line in ahead if not line.isspace()), count)), again


def is_json(path: Path, first_line: str) -> bool:
    if suffix_of(path) in (".csv", ".tsv"):
        return False
    start = "".join(first_line[:100].split())
    looks_so = start in ("[", "{", "[]") or start.startswith(('{"', "[{"))
    return looks_so or suffix_of(path) in (".json", ".jsonl", ".ndjson")


class JsonItems:
    """Read once. An error names the item's line, or its place in the list."""

    def __init__(self, path: Path, lines: Lines) -> None:
        head, lines = peek(lines, 1)
        start = "".join(head).strip()
        self._items: Iterator[tuple[int, Any]] = (item for item in lines if not item[1].isspace())
        self._where = f"{path}:"
        if start == "{" or start.startswith("["):
            kind: Any = msgspec.Raw if start == "{" else list[msgspec.Raw]
            try:
                content = msgspec.json.decode("".join(line for _, line in lines), type=kind)
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(
                    f"{path}: neither a JSON list nor one JSON object on each line: {error}"
                ) from error
            self._items = enumerate([content] if start == "{" else content, start=1)
            self._where = f"{path}: item "

    def first(self) -> dict[str, Any]:
        """The first object, which `read` gives again; empty if it is none."""
        for item in self._items:
            self._items = itertools.chain([item], self._items)
            try:
                return msgspec.json.decode(item[1], type=dict)
            except (msgspec.DecodeError, RecursionError):
                break
        return {}

    def read[T, U](self, kind: type[T], convert: Callable[[T, int], U]) -> Iterator[U]:
        """`convert` gets each item and its number, and may raise an `InputError`."""
        # Not strict, so that an offset exported as 3.0 or "3" is read as 3.
        decode = msgspec.json.Decoder(kind, strict=False).decode
        for number, item in self._items:
            try:
                yield convert(decode(item), number)
            except (msgspec.ValidationError, InputError) as error:
                raise InputError(f"{self._where}{number}: {error}") from error
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(
                    f"{self._where}{number}: not one JSON object on a line: {error}"
                ) from error
