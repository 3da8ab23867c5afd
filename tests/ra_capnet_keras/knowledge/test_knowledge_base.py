import datetime
import gzip
import json
from collections import Counter

import openpyxl
import pytest

from ra_capnet_keras import Entity, InputError, KnowledgeBase, read_knowledge_base
from ra_capnet_keras.knowledge.entity_types import TypeFilter, TypeMap, usual_type_pairs

ROWS = [["Acme, Inc.", "based_in", "São Paulo"], ["Acme, Inc.", "founded", "1995"]]
FACTS = {("acme", "sao paulo"): ("based_in",), ("acme", "1995"): ("founded",)}
CLEAN = 'head,relation,tail\n"Acme, Inc.",based_in,São Paulo\n"Acme, Inc.",founded,1995\n'


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_knowledge_base(tmp_path / name)


def lines(separator, rows):
    return "\r\n".join(separator.join(row) for row in rows)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("kb.csv", CLEAN),
        ("kb.CSV.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("kb.csv", CLEAN.replace(",b", ", b").replace(",r", ", r") + ",,\n" + CLEAN),
        ("kb.csv", "\ufeffOur facts, 2026;;\r\n;;\r\nHead;RELATION;Tail \r\n" + lines(";", ROWS)),
        (
            "kb.tsv",
            "object\tnote\tpredicate\tsubject\n" + lines("\t", [[t, "", r, h] for h, r, t in ROWS]),
        ),
        (
            "kb.jsonl",
            "\n".join(
                json.dumps({"Head": h, "relation": r, "tail": t}) for h, r, t in ROWS
            ).replace('"1995"', "1995"),
        ),
    ],
)
def test_tables_as_they_are_saved(name, content, tmp_path):
    knowledge = read(tmp_path, name, content)
    assert knowledge.facts == FACTS
    assert knowledge.entities == read(tmp_path, "clean.csv", CLEAN).entities


def test_a_workbook_with_a_cover_sheet_numbers_and_dates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    listed = ["Acme", "listed", datetime.date(2001, 2, 3)]
    for row in (
        ["Facts"],
        [],
        ["Head", "Relation", "Tail"],
        ROWS[0],
        [],
        [*ROWS[1][:2], 1995],
        listed,
    ):
        sheet.append([None, *row])
    book.save(tmp_path / "kb.xlsx")
    expected = FACTS | {("acme", "2001-02-03"): ("listed",)}
    assert read_knowledge_base(tmp_path / "kb.xlsx").facts == expected


def test_ids_types_and_aliases(tmp_path):
    knowledge = read(
        tmp_path,
        "kb.csv",
        "Head ID,head,head_aliases,Head Type,relation,tail\n"
        "Q1,IBM,Big Blue|I.B.M.,company,Based_in,Armonk\n"
        "Q1,International Business Machines,,,based_in,New York\n"
        ",Big Blue,,,based_in,America\n"
        ",Ann,,,NA,Bob\n",
    )
    names = "Big Blue", "I.B.M.", "IBM"
    assert knowledge.entities["Q1"] == Entity(
        "International Business Machines", "Q1", "company", names
    )
    assert knowledge.facts == {("Q1", t): ("based_in",) for t in ("armonk", "new york", "america")}
    assert "bob" in knowledge.entities


def test_aliases_may_be_a_json_list(tmp_path):
    line = {"head": "a", "relation": "r", "tail": "b", "head_aliases": ["c", "d"], "tail_id": None}
    assert read(tmp_path, "kb.jsonl", json.dumps(line)).entities["a"].aliases == ("c", "d")


def test_n_triples(tmp_path):
    knowledge = read(
        tmp_path,
        "kb.nt",
        r"""# A comment
<http://x.org/Q1> <http://www.w3.org/2000/01/rdf-schema#label> "Acmé"@fr .
<http://x.org/Q1> <http://www.w3.org/2000/01/rdf-schema#label> "Caf\u00E9 \"Acme\""@en .
<http://x.org/Q1> <http://www.w3.org/2004/02/skos/core#altLabel> "ACM" .
<http://x.org/Q1> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://x.org/Agent> .
<http://x.org/Q1> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://x.org/Company> .
<http://x.org/Q1> <http://x.org/basedIn> <http://x.org/S%C3%A3o_Paulo> .
<http://x.org/Q1> <http://x.org/founded> "1995"^^<http://www.w3.org/2001/XMLSchema#gYear> .
""",
    )
    acme, city = "http://x.org/Q1", "http://x.org/S%C3%A3o_Paulo"
    assert knowledge.entities[acme] == Entity('Café "Acme"', acme, "Company", ("ACM", "Acmé"))
    assert knowledge.entities[city].name == "São Paulo"
    assert knowledge.facts == {(acme, city): ("basedIn",), (acme, "1995"): ("founded",)}
    assert knowledge.relation_iris["basedIn"] == "http://x.org/basedIn"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("kb.csv", "head,tail\na,b", "lacks relation"),
        ("kb.csv", "head,relation,tail\n\na,r,\n", r"kb.csv:3: `tail` is empty"),
        ("kb.csv", "head,relation,tail\nAcme, Inc.,r,b", ":2: 4 cells where 3"),
        ("kb.csv", "head,relation,tail\n", "holds no facts"),
        ("kb.csv", "", "the file is empty"),
        ("kb.csv", CLEAN.encode("cp1252"), ":2: not UTF-8"),
        ("kb.jsonl", '{"head": "a", "tail": "b"}', ":1: missing required field `relation`"),
        ("kb.jsonl", '{"head": "a", "relation": "r", "tail": ["b"]}', ":1: expected text"),
        ("kb.xlsx", CLEAN, "cannot be read as a workbook"),
        ("kb.nt", "<urn:a> <urn:b> <urn:c> .\n<urn:a> oops", ":2: not valid RDF"),
    ],
)
def test_faults_are_named(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_the_order_of_the_triples_does_not_matter():
    triples = [
        ("ACME Corp", "Owns", "b"),
        (Entity("Acme", type="firm"), "owns", "c"),
        ("acme", "x", "b"),
    ]
    first, second = KnowledgeBase(triples), KnowledgeBase(triples[::-1])
    assert (first.entities, first.facts) == (second.entities, second.facts)


def test_an_unknown_type_is_never_skipped():
    types = TypeMap({"Vendor": "company", "drug": "chemical"})
    assert [types[x] for x in ("vendor", "GPE", "Drug", "CHEMICAL", "gadget")] == [
        "ORG",
        "PLACE",
        "CHEMICAL",
        "CHEMICAL",
        "",
    ]
    takes = TypeFilter({"ceo": [("PER", "ORG")], "makes": [("ORG", "gadget")]}, types)
    taken = [("PERSON", "vendor"), ("ORG", "DATE"), ("gadget", "DATE"), ("DATE", "")]
    assert all(takes[pair] for pair in taken)
    assert not any(takes[pair] for pair in [("PERSON", "PLACE"), ("DATE", "ORG")])


def test_a_few_names_that_the_ner_missed_do_not_open_a_relation_to_every_type():
    seen = {
        "ceo": Counter({("PERSON", "ORG"): 9, ("", "ORG"): 1}),
        "makes": Counter({("ORG", ""): 5, ("ORG", "PRODUCT"): 5}),
    }
    assert usual_type_pairs(seen) == {
        "ceo": [("PERSON", "ORG")],
        "makes": [("ORG", ""), ("ORG", "PRODUCT")],
    }
