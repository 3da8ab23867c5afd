"""Reading documents."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ra_capnet_keras.data.files import read_lines, suffix_of
from ra_capnet_keras.data.folders import files_in
from ra_capnet_keras.data.formats.building import check_span
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import same_name, stable_hash
from ra_capnet_keras.data.tables import Columns, Row, read_table
from ra_capnet_keras.errors import InputError

_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".xlsx")
_PLAIN = (".txt", ".text", ".md", "")
_SUFFIXES = _PLAIN + _JSON + _TABLES
_COLUMNS = Columns({"text": "text body content", "id": "id docid documentid"}, required=("text",))


class EntitySpan(msgspec.Struct, frozen=True, gc=False):
    """An entity that the user has found: `text[start:end]`, counted in characters."""

    start: int
    end: int
    type: str | None = None
    id: str | int | None = None
    name: str | None = None
    """If given, it is checked against the span."""


class Document(msgspec.Struct, frozen=True, gc=False):
    id: str
    text: str
    entities: list[EntitySpan] | None = None
    """If given, even empty, they take the place of the NER's."""

    def __post_init__(self) -> None:
        for entity in self.entities or ():
            span = [entity.start, entity.end]
            check_span((entity.start, entity.end), len(self.text), "characters", "entities")
            covered = self.text[entity.start : entity.end]
            if covered.isspace():
                raise InputError(f"`entities` {span} covers only whitespace")
            if entity.name and not same_name(entity.name, covered):
                raise InputError(
                    f"`entities` {span} covers {covered!r:.80}, not {entity.name!r:.80}"
                )


class _Line(msgspec.Struct, gc=False):
    text: str
    id: str | int | None = None
    entities: list[EntitySpan] | None = None


Documents = str | Path | Iterable[Document]


def holds_documents(source: Path) -> bool:
    files = files_in(source, _SUFFIXES)
    return any(each.text.strip() for path in files for each in _read_file(path, path.name))


def document_files(source: Path) -> list[Path]:
    files = files_in(source, _SUFFIXES)
    if not files:
        raise InputError(f"{source}: holds no documents")
    return files


def read_documents(source: str | Path) -> Iterator[Document]:
    """From a text file, JSON Lines or a table, or from a folder of such files.

    A text file's id is its path in the folder. A row without an id gets that path and its line.
    """
    source = Path(source)
    for path in document_files(source):
        name = path.relative_to(source).as_posix() if source.is_dir() else path.name
        yield from _read_file(path, name.encode(errors="replace").decode())


def _read_file(path: Path, name: str) -> Iterable[Document]:
    def from_line(line: _Line, number: int) -> Document:
        key = f"{name}:{number}" if line.id in (None, "") else str(line.id)
        return Document(key, line.text, line.entities)

    def from_row(row: Row, number: int) -> Document:
        return from_line(_Line(row["text"], row.get("id", "").strip()), number)

    if suffix_of(path) in _TABLES:
        return read_table(path, _COLUMNS, from_row)
    if suffix_of(path) in _JSON:
        return JsonItems(path, read_lines(path)).read(_Line, from_line)
    return [Document(name, "".join(line for _, line in read_lines(path)))]


def with_digests(documents: Documents) -> Iterator[tuple[Document, int]]:
    """Each with a hash of its content, whatever the spacing. An id must name one content."""
    content_of: dict[str, int] = {}
    for document in read_documents(documents) if isinstance(documents, str | Path) else documents:
        content = stable_hash(" ".join(document.text.split()), repr(document.entities))
        if content_of.setdefault(document.id, content) != content:
            raise InputError(f"two different documents have the id {document.id!r}")
        yield document, content


def distinct_documents(documents: Documents, counts: Counter[str]) -> Iterator[Document]:
    """Without those that repeat an earlier one."""
    contents: set[int] = set()
    for document, content in with_digests(documents):
        if content in contents:
            counts["duplicate documents"] += 1
        else:
            contents.add(content)
            yield document
