import json
import os
import threading

import pytest

from ra_capnet_keras import InputError, read_bags
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.reading import DataFile
from tests.support import SAMPLE, public_data, read_jsonl, write_jsonl

TEXT = "Ann Lee left Annapolis for Ann Arbor , said Ann Lee ."
TOKENS = TEXT.split()
TAGGED = "Ann Lee left Annapolis for <e2>Ann Arbor</e2> , said <e1>Ann Lee</e1> ."
# The second "Ann Lee" is the nearer one.
HEAD, TAIL = (44, 51), (27, 36)
TACRED = {"token": TOKENS, "subj_start": 9, "subj_end": 10, "obj_start": 5, "obj_end": 6}
SPERT = {
    "tokens": TOKENS,
    "entities": [{"start": 9, "end": 11}, {"start": 5, "end": 7}],
    "relations": [{"head": 0, "tail": 1, "type": "lives in"}],
}
DOCRED = {
    "sents": [["Hello", "Bob"], TOKENS],
    "vertexSet": [
        [{"sent_id": 1, "pos": [9, 11]}],
        [{"sent_id": 1, "pos": [5, 7]}],
        [{"sent_id": 0, "pos": [1, 2]}],
    ],
    "labels": [{"h": 0, "t": 1, "r": "lives in"}, {"h": 0, "t": 2, "r": "knows"}],
}
FEWREL = {
    "lives in": [
        {"tokens": TOKENS, "h": ["ann lee", "Q1", [[0, 1], [9, 10]]], "t": ["a", "Q2", [[5, 6]]]}
    ]
}
COTYPE = {
    "sentText": TEXT,
    "relationMentions": [{"em1Text": "Ann Lee", "em2Text": "Ann Ärbor", "label": "lives in"}],
}
CASREL = {"text": TEXT, "triple_list": [["ANN LEE", "lives in", "Ann  Arbor"]]}
JOINED = TEXT.replace("Ann ", "Ann_")


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content.encode())
    file = DataFile(tmp_path / name, **options)
    return file, list(file)


@pytest.mark.parametrize(
    ("format", "name", "content"),
    [
        ("TACRED", "a.json", json.dumps([TACRED | {"relation": "lives in"}], indent=1)),
        ("TACRED", "a.txt", json.dumps(TACRED | {"relation": "lives in"})),
        ("SpERT", "a.json", json.dumps([SPERT])),
        ("DocRED", "a.json", json.dumps([DOCRED])),
        ("FewRel", "a.json", json.dumps(FEWREL)),
        ("FewRel", "a.json", json.dumps(FEWREL, indent=2)),
        ("CoType", "a.json", json.dumps(COTYPE)),
        ("CasRel", "a.json", json.dumps([CASREL], indent=2)),
        ("NYT-10", "a.txt", f"m1\tm2\tAnn_Lee\tAnn_Arbor\tlives in\t{JOINED}\t###END###"),
        ("NYT-10", "a.txt", f"m1\tm2\tAnn Lee\tAnn Arbor\tlives in\t{TEXT}"),
        ("SemEval", "a.txt", f'1\t"{TAGGED}"\r\nlives in\r\nComment: on <e1>\r\n\r\n'),
        ("SemEval", "a.tsv", f"lives in\t{TAGGED}"),
        ("SemEval", "a.csv", f'sentence;label\n"{TAGGED}";lives in'),
        ("table", "a.csv", f'sentence,head,tail,relation\n"{TEXT}",Ann Lee,Ann Arbor,lives in'),
        (
            "table",
            "a.csv",
            f"\ufeffData\n\nLabel;E1;E2;Text\n;;;\nlives in;Ann Lee;Ann Arbor;{TEXT}",
        ),
        ("table", "a.tsv", f"Ann Lee\tAnn Arbor\tlives in\t{TEXT}\n"),
        ("table", "a.tsv", f"Satz\tVon\tZu\tArt\n{TEXT}\tAnn Lee\tAnn Arbor\tlives in\n"),
    ],
)
def test_every_format_gives_the_same_fact_at_the_same_characters(format, name, content, tmp_path):
    file, records = read(tmp_path, name, content)
    assert file.format == format
    facts = [(*record.mention[:3], record.relation) for record in records if record.relation]
    assert facts == [(TEXT, HEAD, TAIL, "lives in")]


@pytest.mark.parametrize("item", [SPERT, DOCRED, COTYPE, CASREL])
def test_formats_that_list_only_facts_imply_the_other_pairs(item, tmp_path):
    _, (fact, reverse) = read(tmp_path, "a.json", json.dumps([item]))
    assert (reverse.pair, reverse.relation) == (fact.pair[::-1], None)


def test_nyt10_may_be_apart_by_spaces(tmp_path):
    _, (record,) = read(tmp_path, "a.txt", f"m1 m2 Ann_Lee Ann_Arbor /r {JOINED} ###END###")
    assert record[:3] == (("m1", "m2"), (TEXT, HEAD, TAIL, "", ""), "/r")


def test_what_cannot_be_placed_is_counted(tmp_path, caplog):
    triples = [["Anna", "r", "Ann Arbor"], ["Annapolis", "r", "Annapolis"]]
    file, records = read(tmp_path, "a.json", json.dumps([CASREL | {"triple_list": triples}]))
    assert not any(record.relation for record in records)
    assert file.skipped == {
        "pairs with a name that is not in its sentence": 1,
        "pairs of a name with itself": 1,
    }
    file, _ = read(tmp_path, "b.json", json.dumps([DOCRED]))
    assert file.skipped == {"facts whose entities share no sentence": 1}


def test_records_that_stand_alone_get_ids_of_their_own(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).write_text(f'1\t"{name} <e1>x</e1> <e2>y</e2>"\n{name}\n')
    assert [bag.relations for bag in read_bags(tmp_path / "a", tmp_path / "b")] == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("labels", "given", "relations"),
    [
        (["no_relation", "None", "N/A", "No Relation", "-", "r"], [], [None] * 5 + ["r"]),
        (["r", "Other"], [], ["r", None]),
        (["Other", "NA"], [], ["Other", None]),
        (["Keine", "none", "Other", "NA"], ["keine"], [None, "none", "Other", None]),
    ],
)
def test_spellings_of_no_relation(labels, given, relations, tmp_path):
    rows = "".join(f"a b,a,b,{label}\n" for label in labels)
    _, records = read(tmp_path, "a.csv", f"text,head,tail,label\n{rows}", no_relation=given)
    assert [record.relation for record in records] == relations


def test_without_a_header_the_first_rows_are_data_too(tmp_path):
    rows = (
        "Ann runs Acme,Ann,Acme,runs\nAnn left,Ann,Acme,r\n" + "Bob has Globex,Bob,Globex,r\n" * 3
    )
    file, records = read(tmp_path, "a.csv", rows)
    assert [record.relation for record in records] == ["runs", "r", "r", "r"]
    assert file.skipped.total() == 1


def test_a_quote_in_a_tsv_is_text_unless_it_quotes_a_cell(tmp_path):
    header = "text\thead\ttail\tlabel\n"
    _, raw = read(tmp_path, "a.tsv", header + '"a b\ta\tb\tr\nc d"\tc\td\tr\n')
    _, saved = read(tmp_path, "b.tsv", header + '"""a b"\ta\tb\tr\n"c d"""\tc\td\tr\n')
    assert [record.mention.text for record in raw] == ['"a b', 'c d"']
    assert saved == raw


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", json.dumps([SPERT, SPERT | {"entities": []}]), "item 2: a fact joins"),
        ("a.json", json.dumps([TACRED | {"obj_end": 99}]), "item 1: .*past the end"),
        ("a.json", json.dumps([TACRED]), "item 1: the label is missing"),
        ("a.json", json.dumps([SPERT])[:-5], "neither a JSON list nor"),
        ("a.json", "[" * 100_000, "neither a JSON list nor"),
        ("a.txt", '1\t"<e1>a</e1> <e2>b"\nr', r"a.txt:1: </e2> occurs 0 times"),
        ("a.txt", '1\t"<e1>a</e1> <e2>b</e2>"\nr\n2\t"c d"\nr', ":1: expected one label"),
        ("a.txt", '8001\t"<e1>a</e1> <e2>b</e2>"', ":1: the label is missing"),
        ("a.txt", "1 2 a b r a b ###END###\n1 2 a", ":2: expected two ids"),
        ("a.csv", "text,head,tail,label\na, b,a,b,r", ":2: 5 cells where 4"),
        ("a.csv", 'text,head,tail,label\n"a b,a,b,r\na b,a,b,r', ":2: a quote is not closed"),
        ("a.csv", "text,head,tail,label\na b,a,b,", ":2: `relation` is empty"),
        ("a.csv", "text,head,label\na b,a,r", "lacks tail"),
    ],
)
def test_a_fault_is_named_with_its_place(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_a_pipe_is_read_whole(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[(SAMPLE / "val.jsonl").read_bytes()]).start()
    assert read_bags(pipe) == read_bags(SAMPLE / "val.jsonl")


def test_a_data_sets_folder_as_it_is_distributed(tmp_path):
    for name in ("train_triples.json", "dev_triples.json", "rel2id.json", "scierc_types.json"):
        (tmp_path / name).touch()
    assert find_splits(tmp_path) == {
        "train": [tmp_path / "train_triples.json"],
        "val": [tmp_path / "dev_triples.json"],
    }


@pytest.mark.parametrize(
    ("name", "format", "facts", "skipped"),
    [
        ("docred.json", "DocRED", 7982, 9302),
        ("fewrel.json", "FewRel", 2500, 0),
        ("nyt10-lin.txt", "NYT-10", 1887, 0),
        ("nyt24-casrel.json", "CasRel", 3488, 0),
        ("nyt24-cotype.jsonl", "CoType", 3488, 0),
        ("scierc-spert.json", "SpERT", 453, 0),
        ("semeval-test.txt", "SemEval", 2263, 0),
    ],
)
def test_real_files_are_read_and_survive_convert(name, format, facts, skipped, command, tmp_path):
    path = public_data(f"formats/{name}.gz")
    (split,) = json.loads(command("inspect", "--data", path, "--json")[1])["splits"].values()
    assert (split["formats"], split["facts"]) == ([format], facts)
    assert sum(split["skipped"].values()) == skipped
    assert command("convert", "--data", path, "--out", tmp_path / "native.jsonl")[0] == 0
    assert read_bags(tmp_path / "native.jsonl") == read_bags(path)


def test_a_failed_convert_leaves_the_old_output_and_never_replaces_its_input(command, tmp_path):
    bad = write_jsonl(tmp_path / "bad.jsonl", [*read_jsonl(SAMPLE / "val.jsonl"), {}])
    (out := tmp_path / "out.jsonl").write_text("old")
    assert command("convert", "--data", bad, "--out", out)[0] == 2
    assert out.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [bad, out]
    assert "the input" in command("convert", "--data", bad, "--out", bad)[2]


def test_inspect(command, tmp_path):
    header = "text,head,tail,label\n"
    (tmp_path / "train.csv").write_text(
        header + "a b,a,b,r\na b,a,b,s\na and then b,a,b,r\nc d,c,d,none\nc d,c,x,r\n"
    )
    (tmp_path / "dev.csv").write_text(header + "b or a,b,a,r\nC  d e,c,e,r\nC  D,d,c,r\n")
    result = json.loads(command("inspect", "--data", tmp_path, "--json")[1])
    assert result["splits"]["train"] == {
        "formats": ["table"],
        "records": 4,
        "sentences": 3,
        "pairs": 2,
        "facts": 2,
        "na_share": 0.5,
        "no_relation_labels": ["none"],
        "several_relations": 1,
        "bag_sizes": {"median": 2, "p95": 2, "max": 2},
        "sentence_words": {"median": 2, "p95": 4, "max": 4},
        "relations": {"r": 1, "s": 1},
        "skipped": {"pairs with a name that is not in its sentence": 1},
    }
    assert result["shared"] == [{"splits": ["train", "val"], "pairs": 2, "sentences": 1}]
    assert (
        "train and val share 2 pairs and 1 sentences" in command("inspect", "--data", tmp_path)[1]
    )


@pytest.mark.parametrize("header", ["", "sentence,head,tail,relation\n"])
def test_a_table_whose_names_are_its_third_and_fourth_words_is_not_nyt10(header, tmp_path):
    sentence = "In 2009 Barack Obama moved to Washington."
    (path := tmp_path / "a.csv").write_text(
        header + f"{sentence},Barack Obama,Washington,home\n" * 3
    )
    assert {(r.mention.text, r.relation) for r in DataFile(path)} == {(sentence, "home")}
