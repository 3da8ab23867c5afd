"""Facts as JSON Lines, CSV, RDF, GraphML and Neo4j's import files."""

import codecs
import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast
from urllib.parse import quote

import msgspec

from ra_capnet_keras.data.cells import to_cell
from ra_capnet_keras.data.files import open_output, suffix_of
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.knowledge.corrections import has_verdicts

FORMATS = ("jsonl", "csv", "turtle", "ntriples", "graphml", "neo4j")
_FORMAT_OF = {".csv": "csv", ".ttl": "turtle", ".nt": "ntriples", ".graphml": "graphml"}
_OURS = "urn:ra-capnet:"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def choose_format(out: Path | None, format: str | None) -> str:
    """The one asked for, or else that of the file's name. Refuses what could not be written."""
    suffix = suffix_of(out) if out else ""
    if format == "rdf":
        format = "ntriples" if suffix == ".nt" else "turtle"
    if format is None and suffix not in (*_FORMAT_OF, "", ".jsonl", ".json", ".ndjson"):
        raise InputError(f"{out}: its name suggests no format; give one of {', '.join(FORMATS)}")
    format = format or _FORMAT_OF.get(suffix, "jsonl")
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; expected one of {', '.join(FORMATS)}")
    if format == "neo4j" and (out is None or out.is_file()):
        raise InputError("Neo4j's import is two files; name a folder for them with --out")
    if format != "neo4j" and out and out.is_dir():
        raise InputError(f"{out} is a folder; name a file")
    if out and out.is_file() and has_verdicts(out):
        raise InputError(f"{out} holds a reviewer's verdicts, which would be lost; write elsewhere")
    return format


def write_facts(
    facts: Sequence[Fact],
    out: str | Path | BinaryIO,
    format: str | None = None,
    *,
    relation_iris: Mapping[str, str] | None = None,
) -> None:
    """`format` is one of `FORMATS`. For "neo4j", `out` is a folder."""
    path = Path(out) if isinstance(out, str | Path) else None
    format = choose_format(path, format)
    if path and format == "neo4j":
        _write_neo4j(facts, path)
        return
    with open_output(path) if path else nullcontext(cast(BinaryIO, out)) as file:
        if format == "jsonl":
            file.writelines(msgspec.json.encode(fact) + b"\n" for fact in facts)
        elif format == "csv":
            _write_for_review(facts, file)
        elif format == "graphml":
            _write_graphml(facts, file)
        else:
            _write_rdf(facts, file, format, relation_iris or {})


def _write_rows(rows: Iterable[Iterable[object]], file: BinaryIO) -> None:
    csv.writer(codecs.getwriter("utf-8")(file)).writerows(rows)


def _write_for_review(facts: Sequence[Fact], file: BinaryIO) -> None:
    def row(fact: Fact) -> list[object]:
        best = fact.evidence[0]
        cells = [
            *("", fact.head, fact.relation, fact.tail, fact.score, " ".join(best.text.split())),
            *(fact.in_kb, fact.reviewed, fact.mentions, best.doc, best.start, best.end, *best.head),
            *(*best.tail, fact.head_id, fact.tail_id, fact.head_type, fact.tail_type, fact.model),
        ]
        return [to_cell(cell) if isinstance(cell, str) else cell for cell in cells]

    header = (
        "verdict head relation tail score sentence in_kb reviewed mentions doc start end "
        "head_start head_end tail_start tail_end head_id tail_id head_type tail_type model"
    )
    # Without it, Excel does not take the file for UTF-8.
    file.write(codecs.BOM_UTF8)
    _write_rows(itertools.chain([header.split()], map(row, facts)), file)


def _nodes(facts: Sequence[Fact]) -> dict[str, tuple[str, str]]:
    """Each entity's name and type, by id, from its best fact."""
    nodes: dict[str, tuple[str, str]] = {}
    for fact in facts:
        nodes.setdefault(fact.head_id, (fact.head, fact.head_type))
        nodes.setdefault(fact.tail_id, (fact.tail, fact.tail_type))
    return nodes


def _edge(fact: Fact) -> dict[str, Any]:
    """Graphs hold flat properties, so the evidence is JSON."""
    names = ("score", "in_kb", "reviewed", "model", "mentions")
    evidence = msgspec.json.encode(fact.evidence).decode()
    return {name: getattr(fact, name) for name in names} | {"evidence": evidence}


def _write_graphml(facts: Sequence[Fact], file: BinaryIO) -> None:
    import networkx

    def legal(value: Any) -> Any:
        return _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value

    graph: Any = networkx.MultiDiGraph()
    for key, (name, kind) in _nodes(facts).items():
        graph.add_node(legal(key), name=legal(name), type=legal(kind))
    for number, fact in enumerate(facts):
        properties = {"relation": fact.relation} | _edge(fact)
        ends = legal(fact.head_id), legal(fact.tail_id)
        graph.add_edge(*ends, f"e{number}", **{k: legal(value) for k, value in properties.items()})
    networkx.write_graphml(graph, file, named_key_ids=True)


def _write_neo4j(facts: Sequence[Fact], folder: Path) -> None:
    def relationship(fact: Fact) -> list[object]:
        values = [str(v).lower() if isinstance(v, bool) else v for v in _edge(fact).values()]
        return [fact.head_id, fact.tail_id, fact.relation, *values]

    with open_output(folder / "nodes.csv") as file:
        nodes = ([key, name, kind, "Entity"] for key, (name, kind) in _nodes(facts).items())
        _write_rows(itertools.chain([["id:ID", "name", "type", ":LABEL"]], nodes), file)
    header = ":START_ID :END_ID :TYPE score:float in_kb:boolean reviewed:boolean model"
    header += " mentions:int evidence"
    with open_output(folder / "relationships.csv") as file:
        _write_rows(itertools.chain([header.split()], map(relationship, facts)), file)


def _write_rdf(
    facts: Sequence[Fact], file: BinaryIO, format: str, relation_iris: Mapping[str, str]
) -> None:
    """Each fact as a triple, and as an `rdf:Statement` that carries its score and evidence."""
    from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

    @functools.cache
    def iri(name: str, kind: str = "") -> NamedNode:
        if re.match("https?://|urn:", name):
            with suppress(ValueError):
                return NamedNode(name)
        return NamedNode(f"{_OURS}{kind}{quote(name, safe='')}")

    def described(subject: Any, properties: Mapping[str, Any]) -> Iterator[Triple]:
        return (Triple(subject, iri(name), Literal(value)) for name, value in properties.items())

    def triples() -> Iterator[Triple]:
        for key, (name, kind) in _nodes(facts).items():
            yield Triple(iri(key, "entity:"), iri(f"{_RDFS}label"), Literal(name))
            if kind:
                yield Triple(iri(key, "entity:"), iri(f"{_RDF}type"), iri(kind, "type:"))
        for fact in facts:
            head, tail = iri(fact.head_id, "entity:"), iri(fact.tail_id, "entity:")
            relation = iri(relation_iris.get(fact.relation, fact.relation), "relation:")
            yield Triple(head, relation, tail)
            statement = BlankNode()
            parts = {"type": iri(f"{_RDF}Statement"), "subject": head, "predicate": relation}
            for name, part in (parts | {"object": tail}).items():
                yield Triple(statement, iri(_RDF + name), part)
            yield from described(statement, _edge(fact))

    syntax = RdfFormat.TURTLE if format == "turtle" else RdfFormat.N_TRIPLES
    serialize(triples(), file, syntax, prefixes={"rdf": _RDF, "rdfs": _RDFS, "rc": _OURS})
