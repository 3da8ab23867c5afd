import pytest

from ra_capnet_keras import Bag, InputError, Mention
from ra_capnet_keras.data.bags import MAX_MENTIONS, group_into_bags, make_bag
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.records import Record
from ra_capnet_keras.data.splits import is_held_out

PAIR = ("a", "b")
MENTION = Mention("a b", (0, 1), (2, 3))


def test_repeated_lines_are_one_mention_with_all_their_labels():
    typed = MENTION._replace(head_type="x")
    records = [Record(PAIR, typed, "r2"), Record(PAIR, MENTION, None), Record(PAIR, MENTION, "r1")]
    bags = group_into_bags([*records, Record(("b", "a"), MENTION, None)])
    assert bags == [Bag(PAIR, [typed], ("r1", "r2")), Bag(("b", "a"), [MENTION], ())]


def test_a_huge_bag_keeps_the_same_mentions_in_any_order_and_all_its_labels():
    records = [Record(PAIR, MENTION._replace(text=f"a b {n}"), f"r{n}") for n in range(1500)]
    bag = make_bag(PAIR, records)
    assert (len(bag.mentions), len(bag.relations)) == (MAX_MENTIONS, 1500)
    assert bag == make_bag(PAIR, reversed(records))


def test_both_directions_of_a_pair_fall_in_one_split():
    pairs = [(f"head {n}", f"tail {n}") for n in range(5000)]
    held = [is_held_out(pair, 0.1) for pair in pairs]
    assert held == [is_held_out(pair[::-1], 0.1) for pair in pairs]
    assert sum(held) == pytest.approx(500, abs=60)


def test_find_takes_whole_words_and_does_not_guess():
    assert Mention.find("Nigeria borders Niger", "Niger", "Nigeria")[1:3] == ((16, 21), (0, 7))
    with pytest.raises(InputError, match="'a' occurs 2 times"):
        Mention.find("a b a", "a", "b")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            "train.jsonl.gz Val.jsonl test.txt rel2id.json extra.jsonl",
            {"train": ["train.jsonl.gz"], "val": ["Val.jsonl"], "test": ["test.txt"]},
        ),
        ("b.jsonl a.json ._a.json README.txt x.png", {"train": ["a.json", "b.jsonl"]}),
        (
            "nyt_train.txt nyt_dev.txt nyt-test.txt nyt_rel2id.json",
            {"train": ["nyt_train.txt"], "val": ["nyt_dev.txt"], "test": ["nyt-test.txt"]},
        ),
        ("all.jsonl test.jsonl", {"train": ["all.jsonl"], "test": ["test.jsonl"]}),
    ],
)
def test_finding_splits(names, expected, tmp_path):
    for name in names.split():
        (tmp_path / name).touch()
    found = find_splits(tmp_path)
    assert {split: [path.name for path in paths] for split, paths in found.items()} == expected


def test_a_folder_without_data(tmp_path):
    with pytest.raises(InputError, match="no training data"):
        find_splits(tmp_path)
