"""Each format is read back, by another library than wrote it where there is one."""

import csv
import json

import msgspec
import networkx
import pytest
import rdflib

from ra_capnet_keras import InputError, write_facts
from ra_capnet_keras.data.cells import from_cell, to_cell
from ra_capnet_keras.extraction.facts import Evidence, Fact

NAME = '=cmd|"Zoë" <b>&amp;, \\ 🎉'
EVIDENCE = [Evidence("a b.txt", '@one\r\n"two"\x03', 5, 17, (5, 9), (11, 16), 0.75)]
FACTS = [
    Fact(
        NAME,
        relation,
        "007",
        0.75,
        "x <y>",
        "http://x.org/Q7",
        "PERSON",
        "",
        known,
        False,
        "m",
        3,
        EVIDENCE,
    )
    for relation, known in (("works for", True), ("/people/founded", False))
]
EVIDENCE_JSON = json.loads(msgspec.json.encode(EVIDENCE))


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_json_lines(tmp_path):
    write_facts(FACTS, tmp_path / "a.jsonl")
    assert msgspec.json.Decoder(Fact).decode_lines((tmp_path / "a.jsonl").read_bytes()) == FACTS


def test_csv(tmp_path):
    write_facts(FACTS, tmp_path / "a.csv")
    first, second = rows(tmp_path / "a.csv")
    assert (first["verdict"], first["head"], first["tail"]) == ("", f"'{NAME}", "'007")
    assert (first["sentence"], first["tail_start"]) == ('\'@one "two"\x03', "11")
    assert (second["relation"], second["score"], second["in_kb"]) == (
        "/people/founded",
        "0.75",
        "False",
    )


@pytest.mark.parametrize(
    ("texts", "prefix"),
    [
        (
            [
                "=1+1",
                "+A",
                "-A",
                "@A",
                "\t=A",
                " =A",
                "'=A",
                "007",
                "1E5",
                "3 May 1950",
                "1-2",
                "TRUE",
            ],
            "'",
        ),
        (["1234567890123456", "50%", "1.10", "March 1", "2001-02-03"], "'"),
        (["Acme", "3M", "1995", "May", "'t Hooft", "A = B", "", "Q42", "7-Eleven"], ""),
    ],
)
def test_text_stays_text_in_a_spreadsheet(texts, prefix):
    assert [to_cell(text) for text in texts] == [prefix + text for text in texts]
    assert [from_cell(to_cell(text)) for text in texts] == texts


@pytest.mark.parametrize("name", ["a.ttl", "a.nt"])
def test_rdf(name, tmp_path):
    write_facts(FACTS, tmp_path / name, relation_iris={"works for": "http://x.org/worksFor"})
    graph, ours = rdflib.Graph().parse(tmp_path / name), rdflib.Namespace("urn:ra-capnet:")
    head, tail = ours["entity:x%20%3Cy%3E"], rdflib.URIRef("http://x.org/Q7")
    works_for = rdflib.URIRef("http://x.org/worksFor")
    assert set(graph.predicates(head, tail)) == {works_for, ours["relation:%2Fpeople%2Ffounded"]}
    assert str(graph.value(head, rdflib.RDFS.label)) == NAME
    statement = graph.value(None, rdflib.RDF.predicate, works_for)
    score, known, evidence = (
        graph.value(statement, ours[p]).toPython() for p in ("score", "in_kb", "evidence")
    )
    assert (score, known, json.loads(evidence)) == (0.75, True, EVIDENCE_JSON)


def test_graphml(tmp_path):
    write_facts(FACTS, tmp_path / "a.graphml")
    graph = networkx.read_graphml(tmp_path / "a.graphml")
    assert graph.nodes["x <y>"] == {"name": NAME, "type": "PERSON"}
    edges = graph["x <y>"]["http://x.org/Q7"].values()
    assert [(e["relation"], e["score"], e["in_kb"]) for e in edges] == [
        (fact.relation, 0.75, fact.in_kb) for fact in FACTS
    ]
    assert all(json.loads(edge["evidence"]) == EVIDENCE_JSON for edge in edges)


def test_neo4j(tmp_path):
    write_facts(FACTS, tmp_path / "graph", "neo4j")
    nodes = {row["id:ID"]: row["name"] for row in rows(tmp_path / "graph" / "nodes.csv")}
    edges = rows(tmp_path / "graph" / "relationships.csv")
    found = [(nodes[e[":START_ID"]], e[":TYPE"], nodes[e[":END_ID"]]) for e in edges]
    assert found == [(fact.head, fact.relation, fact.tail) for fact in FACTS]
    assert (edges[0]["in_kb:boolean"], json.loads(edges[0]["evidence"])) == ("true", EVIDENCE_JSON)
    # Neo4j refuses a field with a line break unless it is told otherwise.
    assert len((tmp_path / "graph" / "relationships.csv").read_text().splitlines()) == 3


def test_a_name_that_suggests_no_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="suggests no format"):
        write_facts(FACTS, tmp_path / "a.xlsx")
