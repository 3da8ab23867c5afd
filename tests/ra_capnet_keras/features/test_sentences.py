import random
import sys

import numpy as np
import pytest
import tensorflow as tf

from ra_capnet_keras import Mention
from ra_capnet_keras.config import FeatureConfig
from ra_capnet_keras.features.featurizer import Featurizer, mention_tensors
from ra_capnet_keras.features.sentences import split_sentences
from ra_capnet_keras.features.tokens import casing_of, tokenize
from ra_capnet_keras.features.vocabulary import Vocabulary
from tests.support import INVALID_MENTIONS


def split(mentions, **config):
    result = split_sentences(*mention_tensors(mentions)[:2], FeatureConfig(**config))
    return tf.nest.map_structure(np.asarray, result)


def seen(sentences, index=0):
    """A mention's sentence, head and tail, as lists of words."""
    row = sentences.sentence_of[index]
    words = [w.decode() for w in sentences.words[sentences.splits[row] : sentences.splits[row + 1]]]
    a, b, c, d = sentences.spans[index]
    assert 0 <= a < b <= len(words) and 0 <= c < d <= len(words)
    return words, words[a:b], words[c:d]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Mr. O'Neil's U.S.-based firm", "Mr . O ' Neil 's U.S. - based firm"),
        ("don't pay $1,000.50... now", "do n't pay $ 1,000.50 ... now"),
        ("do n't -- '' new_york", "do n't -- '' new_york"),
        ("Zoe\u0308🎉❤️!", "Zoe\u0308 🎉 ❤️ !"),
        ("北京是首都abc", "北 京 是 首 都 abc"),
    ],
)
def test_tokens(text, tokens):
    assert [word.decode() for word in tokenize([text]).words.numpy()] == tokens.split()


def test_whitespace_is_what_python_calls_whitespace():
    spaces = [chr(code) for code in range(sys.maxunicode) if chr(code).isspace()]
    assert tokenize(["a".join(spaces)]).words.numpy().tolist() == [b"a"] * (len(spaces) - 1)


def test_casing():
    words = ["and", ",", "1990", "b2b", "iPhone", "U.S.", "Évora", "A", "McCoy"]
    assert casing_of(tf.constant(words)).numpy().tolist() == [0, 1, 2, 2, 3, 4, 5, 5, 3]


def test_accents_emoji_and_nested_spans_land_on_their_tokens():
    text = "🎉🎉 Été à São\nPaulo's Paulo-Bank"
    sentences = split([Mention(text, (9, 18), (13, 18)), Mention(text, (27, 29), (1, 2))])
    assert seen(sentences, 0)[1:] == (["São", "Paulo"], ["Paulo"])
    assert seen(sentences, 1)[1:] == (["Bank"], ["🎉"])
    assert len(sentences.splits) - 1 == 1


def test_bad_mentions_are_marked_and_spoil_no_other():
    good = Mention("a b", (0, 1), (2, 3))
    sentences = split([*INVALID_MENTIONS, good])
    assert sentences.valid.tolist() == [False] * len(INVALID_MENTIONS) + [True]
    assert seen(sentences, -1) == (["a", "b"], ["a"], ["b"])


def test_entities_are_joined():
    text = "the New York Times in New York"
    sentences = split(
        [Mention(text, (4, 18), (22, 30)), Mention(text, (4, 18), (4, 12))], join_entities=True
    )
    assert seen(sentences, 0) == (
        ["the", "New_York_Times", "in", "New_York"],
        ["New_York_Times"],
        ["New_York"],
    )
    assert seen(sentences, 1)[1:] == (["New_York", "Times"], ["New_York"])


LETTERS = " ".join("abcdefghijklmnopqrst")


@pytest.mark.parametrize(
    ("head", "tail", "window", "lost"),
    [
        ("k", "m", "jklmno", False),
        ("t", "r s", "opqrst", False),
        ("a", "f", "abcdef", False),
        ("r", "b c", "bcdpqr", True),
        ("a b c d e", "t", "abcdet", True),
    ],
)
def test_windows(head, tail, window, lost):
    sentences = split([Mention.find(LETTERS, head, tail)], max_tokens=6)
    words, *entities = seen(sentences)
    assert entities == [head.split(), tail.split()]
    assert sentences.lost_middle.tolist() == [lost]
    assert len(words) == 6
    assert "".join(words) == window


@pytest.mark.parametrize("join_entities", [False, True])
@pytest.mark.parametrize("max_tokens", [4, 7, 512])
def test_offsets_hold_through_any_text(max_tokens, join_entities):
    dice = random.Random(max_tokens)
    mentions = []
    for _ in range(500):
        text = "".join(dice.choices("ab É\u0301 \n\xa0\0🎉北'ntS.,1-\u200b", k=dice.randint(1, 40)))
        head, tail = (tuple(sorted(dice.sample(range(len(text) + 1), 2))) for _ in range(2))
        mentions.append(Mention(text, head, tail))
    sentences = split(mentions, max_tokens=max_tokens, join_entities=join_entities)

    for index, (text, *spans, _, _) in enumerate(mentions):
        assert sentences.valid[index] == all(text[start:end].strip() for start, end in spans)
        if not sentences.valid[index]:
            continue
        words = seen(sentences, index)[0]
        offsets = sentences.offsets[sentences.splits[sentences.sentence_of[index]] :][: len(words)]
        assert len(words) <= max_tokens
        for word, (start, end) in zip(words, offsets, strict=True):
            assert word.replace("_", "") == "".join(text[start:end].split())
        for (start, end), (first, last) in zip(
            spans, sentences.spans[index].reshape(2, 2), strict=True
        ):
            touching = [i for i, (a, b) in enumerate(offsets) if a < end and b > start]
            assert touching == list(range(first, last))


def test_lookup_falls_back_to_lower_case():
    featurizer = Featurizer(Vocabulary(["us", "US", "été"], ["city"]), FeatureConfig())
    mention = Mention("US Us ÉTÉ x", (0, 2), (3, 5), "city", "other")
    features = featurizer(*mention_tensors([mention])).features
    assert features.tokens.numpy().tolist() == [3, 2, 4, 1]
    assert features.types.numpy().tolist() == [[2, 1]]
