import json

import pytest

from tests.support import DEALS, read_jsonl

NEWS = "--text", DEALS / "news.jsonl"
ACQUISITION = "bootstrap", *NEWS, "--relation", "Acquisition"


def pairs(output):
    return [(line["head"], line["tail"]) for line in map(json.loads, output.splitlines())]


def test_tuples_are_ranked_and_have_their_evidence(command):
    status, out, err = command(*ACQUISITION)
    lines = [json.loads(line) for line in out.splitlines()]
    confidences = [line["confidence"] for line in lines]
    assert (status, confidences) == (0, sorted(confidences, reverse=True))
    assert pairs(out)[0] == ("Alder Foods Inc", "Birch Dairy Corp")
    texts = {each["id"]: each["text"] for each in read_jsonl(DEALS / "news.jsonl")}
    assert all(e["text"] in texts[e["doc"]] for line in lines for e in line["evidence"])
    assert "HEAD acquire TAIL" in err


def test_too_few_seeds_are_reported_with_what_would_help(command):
    err = command(*ACQUISITION, "--method", "spl")[2]
    assert "0 seeds" in err
    assert "--seed-frequency 1, which gives" in err
    assert (
        "no sentence holds a label (mayor)" in command("bootstrap", *NEWS, "--relation=MayorOf")[2]
    )


def test_a_relation_from_a_file_or_from_options(command, tmp_path):
    (path := tmp_path / "Bought.yaml").write_text("labels: [bought, purchase]\nhead: company\n")
    from_file = command("bootstrap", *NEWS, "--relation", path)[1]
    options = "--labels", "bought,purchase", "--head", "ORG"
    assert from_file == command("bootstrap", *NEWS, "--relation", "Bought", *options)[1]
    assert ("Spruce Motors Corp", "Teak Engines Inc") in pairs(from_file)


def test_marked_patterns_are_struck_and_never_overwritten(command, tmp_path):
    patterns, deal = tmp_path / "patterns.csv", ("Ginkgo Energy Corp", "Hazel Gas Ltd")
    assert deal in pairs(command(*ACQUISITION, "--report", tmp_path)[1])
    marked = patterns.read_text("utf-8").replace(",HEAD buy stake in", "x,HEAD buy stake in")
    patterns.write_text(marked, "utf-8")
    assert "would be lost" in command(*ACQUISITION, "--report", tmp_path)[2]
    for _ in range(2):
        status, out, _ = command(*ACQUISITION, "--report", tmp_path, "--strike", patterns)
        assert (status, deal in pairs(out)) == (0, False)


def test_gold_compares_the_methods(command, tmp_path):
    err = command(*ACQUISITION, "--gold", DEALS / "gold.csv", "--report", tmp_path)[2]
    rows = [line.strip("|").split("|") for line in err.splitlines() if line.count("|") == 5]
    correct = {row[0].strip(): int(row[1]) for row in rows[2:]}
    assert correct["all"] == 6 > correct["baseline"] > 0
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["facts.csv", "facts.jsonl"])
def test_label_takes_the_tuples_from_a_file_or_finds_them_itself(command, tmp_path, name):
    command(*ACQUISITION, "--min-confidence", 0.5, "--out", tmp_path / name)
    labelled = []
    for source in (["--kb", tmp_path / name], ["--relation", "Acquisition"]):
        assert command("label", *NEWS, *source, "--out", tmp_path / "train.jsonl")[0] == 0
        labelled.append(read_jsonl(tmp_path / "train.jsonl"))
    assert labelled[0] == labelled[1]
    assert {record["relation"] for record in labelled[0]} == {"Acquisition", "NA"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--relation", "Aquisition"], "name Acquisition or"),
        (["--relation", "missing.yaml"], "missing.yaml"),
        (["--relation", "Merger", "--method", "best"], "unknown method 'best'"),
        (["--relation", "Merger", "--head", "vendor"], "unknown type 'vendor'"),
        (["--relation", "Merger", "--min-confidence", "80"], "from 0 to 1"),
        (["--relation", "Merger", "--gold", DEALS / "news.jsonl"], "head"),
        (["--relation", "Mine", "--labels", "?"], "labels"),
        (["--relation", "Merger", "--out", DEALS / "news.jsonl"], "news.jsonl"),
    ],
)
def test_bad_input_is_named(command, options, message):
    status, out, err = command("bootstrap", *NEWS, *options)
    assert (status, out) == (2, "")
    assert message in err
