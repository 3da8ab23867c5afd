"""Input past a limit is refused, by a process with little memory and time."""

import gzip
import json
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from ra_capnet_keras import Bag, Document, InputError, KnowledgeBase, Mention, label, read_bags
from ra_capnet_keras.data.bags import as_bags
from ra_capnet_keras.data.files import MAX_LINE_CHARACTERS
from ra_capnet_keras.data.words import lacks_spaces
from tests.support import ATLAS, SAMPLE, write_jsonl

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from ra_capnet_cli.main import main
sys.exit(main())
"""
DATA, KB = ["inspect", "--data"], ["label", "--out=out", "--text", ATLAS / "news.txt", "--kb"]
CONFIG = ["train", "--out=out", "--train", SAMPLE / "val.jsonl", "--config"]
MANY = 100_000
THAI = "กรุงเทพมหานครเป็นเมืองหลวงของประเทศไทย"


def endless_line(path):
    with path.open("wb") as file:
        file.truncate(20 * MAX_LINE_CHARACTERS)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b" " * 2**24) * 1000)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**26)


def stray_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "head"
    book.save(path)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
SPANS = [{"start": 0, "end": 1, "sent_id": 0, "pos": [0, 1]}] * MANY
ENTITIES = "entities or occurrences of names; the limit is 1,000"
CASES = {
    "line.jsonl": (DATA, endless_line, "a line of 500,000,000 characters"),
    "bomb.jsonl.gz": (DATA, gzip_bomb, "unpacks to over 300 times"),
    "bomb.xlsx": (KB, zip_bomb, "unpacks to over 300 times"),
    "stray.xlsx": (KB, stray_cell, "column XFD and row 1048576"),
    "nested.json": (DATA, "[" * MANY, "recursion"),
    "nested.jsonl": (KB, '{"head": ' * MANY, "recursion"),
    "nested.ttl": (KB, f"<a:a> <a:b> {'<<( <a:a> <a:b> ' * MANY} 1 {')>>' * MANY} .", "nested"),
    "nested.yaml": (CONFIG, "[" * MANY, "nested over 20 deep"),
    "aliases.yaml": (CONFIG, ALIASES, "aliases stand for over"),
    "long.yaml": (CONFIG, "\n" * 20 * MANY, "over 1,000,000 characters"),
    "spert.json": (DATA, json.dumps({"tokens": ["a"], "entities": SPANS}), ENTITIES),
    "docred.json": (
        DATA,
        json.dumps({"sents": [["a"]], "vertexSet": [SPANS] * 2, "labels": []}),
        ENTITIES,
    ),
    "casrel.json": (DATA, json.dumps({"text": "a b " * MANY, "triple_list": [[*"arb"]]}), ENTITIES),
    "names.csv": (DATA, f"text,head,tail,relation\n{'a b ' * MANY},a,b,r", ENTITIES),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit(name, tmp_path):
    arguments, content, message = CASES[name]
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content)
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *arguments, name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    path.unlink()
    assert (run.returncode, run.stderr.count("\n")) == (2, 1), run.stderr[-1000:]
    assert run.stderr.startswith(f"ra-capnet: {name}")
    assert message in run.stderr


def test_a_vectors_file_cannot_ask_for_more_memory_than_it_fills(command, tmp_path):
    (tmp_path / "huge.bin").write_bytes(b"9000000000000 300\nword \0\0\0\0")
    files = "--train", SAMPLE / "train.jsonl", "--vectors", tmp_path / "huge.bin"
    status, _, err = command("train", *files, "--out", tmp_path / "model")
    assert (status, "huge.bin: is far too short" in err) == (2, True)


def test_text_that_cannot_be_split_is_refused_or_counted(tmp_path):
    def record(text):
        return {"text": text, "h": {"pos": [0, 2]}, "t": {"pos": [4, 6]}, "relation": "r"}

    with pytest.raises(InputError, match=r"a\.jsonl: .* is Thai"):
        read_bags(write_jsonl(tmp_path / "a.jsonl", [record(THAI)]))
    with pytest.raises(InputError, match="without spaces"):
        as_bags([Bag(("a", "b"), [Mention(THAI, (0, 2), (4, 6))])])
    splittable = [
        "กรุงเทพ เป็น เมืองหลวง",
        "北京是中国的首都" * 9,
        f"The sign says {THAI}" + " etc" * 9,
    ]
    assert len(read_bags(write_jsonl(tmp_path / "b.jsonl", map(record, splittable)))) == 3

    known = KnowledgeBase([("กรุงเทพมหานคร", "in", "ประเทศไทย")])
    coverage = label([Document("a", THAI)], kb=known, out=tmp_path / "out.jsonl", ner=None)
    assert "1 documents in Thai" in str(coverage)


def test_one_such_sentence_does_not_spoil_a_documents_labels(tmp_path):
    text = f"Acme bought Zeta, as the papers had long said that it would.\n\nAcme {THAI} Zeta"
    out, known = tmp_path / "out.jsonl", KnowledgeBase([("Acme", "owns", "Zeta")])
    assert "1 sentences in Thai" in str(label([Document("a", text)], kb=known, out=out, ner=None))
    assert {mention.text[-6:] for bag in read_bags(out) for mention in bag.mentions} == {"would."}


def test_the_model_marks_such_text_invalid_by_the_readers_rule(model):
    texts = [f"a b {THAI}" + "x" * extra for extra in range(len(THAI) - 8, len(THAI))]
    mentions = [Mention(text, (0, 1), (2, 3)) for text in texts]
    valid = model.score(mentions).valid.tolist()
    assert valid == [not lacks_spaces(text) for text in texts] == [False] * 4 + [True] * 4
    with pytest.raises(InputError, match="without spaces"):
        model.explain(mentions[0])
