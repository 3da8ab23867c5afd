import gzip
import json

import pytest

from ra_capnet_keras import InputError, Mention, read_bags
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import Record
from tests.support import SAMPLE, public_data, write_jsonl

GOOD = {
    "text": "🎉 São Paulo is in Brazil",
    "h": {"name": "sao  PAULO", "id": 7, "pos": [2, 11], "type": "city"},
    "t": {"pos": [18, 24]},
    "relation": "in",
}


def test_a_record_with_text(tmp_path):
    (record,) = read_records(write_jsonl(tmp_path / "a.jsonl", [GOOD]))
    assert record == Record(("7", "Brazil"), Mention(GOOD["text"], (2, 11), (18, 24), "city"), "in")


def test_tokens_are_joined_by_spaces(tmp_path):
    line = {
        "token": ["\xa0", "New", "York", " ", "Times"],
        "h": {"name": "New_York Times", "pos": [1, 5]},
        "t": {"pos": [1, 3]},
        "relation": "NA",
    }
    (record,) = read_records(write_jsonl(tmp_path / "a.jsonl", [line]))
    mention = Mention("\xa0 New York   Times", (2, 18), (2, 10))
    assert record == Record(("New_York Times", "New York"), mention, None)


def without(key):
    return json.dumps({name: value for name, value in GOOD.items() if name != key})


def changed(**fields):
    return json.dumps(GOOD | fields)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (changed(t={"pos": [24, 18]}), r"`t.pos` \[24, 18\] is reversed"),
        (changed(t={"pos": [18, 25]}), "past the end of the 24 characters"),
        (changed(t={"pos": [-1, 3]}), "is negative"),
        (changed(t={"pos": [3, 3]}), "is empty"),
        (changed(t={"pos": [1, 2]}), "only whitespace"),
        (changed(t={"pos": [3]}), r"length 2.*t\.pos"),
        (changed(t={"pos": [18, 24], "name": "Peru"}), "covers 'Brazil', but `t.name` is 'Peru'"),
        (changed(text=None, token=["a", "b"]), "past the end of the 2 tokens"),
        (changed(text=""), "the text is empty"),
        (changed(text=None, token=[]), "the text is empty"),
        (changed(relation=""), "`relation` is empty"),
        (changed(relation=["a"]), "Expected `str`, got `array`.*relation"),
        (without("text"), "missing required field `text` or `token`"),
        (without("h"), "missing required field `h`"),
        (without("relation"), "missing required field `relation`"),
        (changed()[:-9], "not one JSON object"),
        ("[1]", "Expected `object`"),
    ],
)
def test_an_invalid_record_is_named_by_file_line_and_cause(line, cause, tmp_path):
    path = tmp_path / "bad.jsonl"
    path.write_text(f"{changed()}\n\n{line}\n")
    with pytest.raises(InputError, match=rf"bad\.jsonl:3: .*{cause}"):
        read_bags(path)


def test_labels_can_be_ignored(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(f"{without('relation')}\n{changed(relation=[1])}\n{changed()}")
    assert [bag.relations for bag in read_bags(path, labelled=False)] == [()]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("windows.jsonl", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
        ("blank.jsonl", lambda data: data.replace(b"\n", b"\n \n").rstrip()),
        ("floats.jsonl", lambda data: data.replace(b"]}", b".0]}")),
        ("spaces.jsonl", lambda data: data.replace(b'"name": "', b'"name": " ')),
        ("packed.jsonl.GZ", gzip.compress),
    ],
)
def test_files_as_users_save_them(name, save, tmp_path):
    (tmp_path / name).write_bytes(save((SAMPLE / "val.jsonl").read_bytes()))
    assert read_bags(tmp_path / name) == read_bags(SAMPLE / "val.jsonl")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("latin.jsonl", '\n{"text": "é"}'.encode("latin-1"), ":2: not UTF-8"),
        ("wide.jsonl", changed().encode("utf-16"), ":1: not UTF-8"),
        ("cut.jsonl.gz", gzip.compress(changed().encode(), mtime=0)[:-12], "cannot be read"),
        ("missing.jsonl", None, "No such file"),
    ],
)
def test_unreadable_files(name, content, message, tmp_path):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_bags(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("nyt", (5428, 1950, 167)), ("redocred", (14336, 2380, 451)), ("semeval", (2717, 2263, 0))],
)
def test_the_benchmarks_have_their_published_counts(name, counts):
    sizes = [len(bag.relations) for bag in read_bags(public_data(f"bench/{name}/test.jsonl.gz"))]
    assert (len(sizes), sum(sizes), sum(size > 1 for size in sizes)) == counts
