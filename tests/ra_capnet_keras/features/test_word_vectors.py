import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors
from numpy.testing import assert_allclose, assert_array_equal

from ra_capnet_keras import Bag, InputError, Mention, load_config, read_bags
from ra_capnet_keras.features.vector_files import read_vectors
from ra_capnet_keras.features.vocabulary import FIRST_ID
from ra_capnet_keras.features.word_vectors import build_word_vectors
from tests.support import SAMPLE

WORDS = ["the", "café", "1990", "new", "york"]
VECTORS = np.random.default_rng(0).normal(size=(5, 20)).astype("float32")


def save(path, **options):
    vectors = KeyedVectors(20)
    vectors.add_vectors(WORDS, VECTORS)
    vectors.save_word2vec_format(str(path), **options)
    return path


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("options", [{"binary": True}, {}, {"write_header": False}])
def test_each_format_is_recognised_by_its_content(options, packed, tmp_path):
    path = save(tmp_path / "vectors", **options)
    if packed:
        (tmp_path / "vectors.gz").write_bytes(gzip.compress(path.read_bytes()))
    vectors = read_vectors(tmp_path / "vectors.gz" if packed else path, first=2, also={"york"})
    assert list(vectors) == ["the", "café", "york"]
    assert_allclose(list(vectors.values()), VECTORS[[0, 1, 4]])


def test_untidy_text(tmp_path):
    (tmp_path / "v.txt").write_bytes(b"\xef\xbb\xbfa 1 2 \r\n\r\n. . . 3 4\r\nb\t5\t6")
    vectors = read_vectors(tmp_path / "v.txt", first=9, also=())
    assert {k: v.tolist() for k, v in vectors.items()} == {
        "a": [1, 2],
        ". . .": [3, 4],
        "b": [5, 6],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", ":2: expected a word and 2 numbers"),
        (b"a 1 2\nb 1 x\n", ":2: not a word and its vector"),
        (b"a 1 nan\n", ":1: .* not finite"),
        (b"3 2\na 1 2\n", "ends after 1 of the 3 vectors"),
        (b"3 2\na \0\0\0\0\0", "not a whole binary word2vec file"),
        (b"", "no word vectors"),
    ],
)
def test_bad_files(content, message, tmp_path):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "v", first=9, also=())


def test_the_vocabulary_is_the_files_words_and_frequent_training_words(tmp_path):
    texts = ["The New York mayor met Ann", "New York 's Mayor and Bo"]
    bags = [Bag((t, t), [Mention.find(t, "New York", t.split()[-1])]) for t in texts]
    words, matrix = build_word_vectors(bags, load_config("paper-nyt10"), save(tmp_path / "v"))
    assert words == [*WORDS, "mayor", "new_york"]
    assert_allclose(matrix[FIRST_ID : FIRST_ID + 5], VECTORS)
    assert_allclose(matrix[-1], VECTORS[3:].mean(axis=0), atol=1e-6)


def test_skip_gram_is_seeded_and_learns_from_context():
    bags, config = read_bags(SAMPLE / "train.jsonl"), load_config(vectors={"passes": 40})
    words, matrix = build_word_vectors(bags, config, None)
    assert_array_equal(build_word_vectors(bags, config, None)[1], matrix)

    def similarity(*pair):
        a, b = (matrix[FIRST_ID + words.index(word)] for word in pair)
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    assert similarity("students", "tourists") > similarity("students", "markets") + 0.3
