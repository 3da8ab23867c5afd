"""Reading a knowledge base from a table or from RDF."""

import re
from pathlib import Path

from ra_capnet_keras.data.files import suffix_of
from ra_capnet_keras.data.tables import (
    ENTITY_HEADINGS,
    LIST_SEPARATOR,
    Columns,
    Row,
    read_table,
    tidied,
)
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.knowledge.base import Entity, KnowledgeBase, Triple
from ra_capnet_keras.knowledge.rdf import read_rdf

TRIPLE_HEADINGS = ENTITY_HEADINGS | {"relation": "relation predicate property rel relationship"}
_COLUMNS = Columns(TRIPLE_HEADINGS, required=("head", "relation", "tail"))


def read_knowledge_base(path: str | Path) -> KnowledgeBase:
    """From CSV, TSV, XLSX, JSON Lines, N-Triples or Turtle."""
    path = Path(path)
    if suffix_of(path) in (".nt", ".ntriples", ".ttl"):
        knowledge = read_rdf(path)
    else:
        knowledge = KnowledgeBase(read_table(path, _COLUMNS, lambda row, _: to_triple(row)))
    if not knowledge.entities:
        raise InputError(f"{path}: holds no facts")
    return knowledge


def as_knowledge_base(source: str | Path | KnowledgeBase | None) -> KnowledgeBase:
    return (
        read_knowledge_base(source) if isinstance(source, str | Path) else source or KnowledgeBase()
    )


def to_triple(row: Row) -> Triple:
    cells = tidied(row, _COLUMNS.required)
    return _entity(cells, "head"), cells["relation"], _entity(cells, "tail")


def _entity(cells: Row, role: str) -> Entity:
    listed = cells.get(f"{role}_aliases")
    aliases = map(str.strip, re.split(f"[{LIST_SEPARATOR};]", listed)) if listed else ()
    identity = cells.get(f"{role}_id", ""), cells.get(f"{role}_type", "")
    return Entity(cells[role], *identity, tuple(filter(None, aliases)))
