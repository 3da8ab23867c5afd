"""The vocabulary and its first vectors, from the training text and an optional vectors file."""

import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ra_capnet_keras.config import Config, FeatureConfig
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import stable_hash
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.features.featurizer import MENTION_SPECS, mention_tensors
from ra_capnet_keras.features.sentences import split_sentences
from ra_capnet_keras.features.tokens import lower_case
from ra_capnet_keras.features.vector_files import read_vectors
from ra_capnet_keras.features.vocabulary import FIRST_ID

_MENTIONS_A_CALL = 8192
# About that of GloVe, for which the learning rate was chosen.
_DEVIATION = 0.5


class Learned(NamedTuple):
    words: list[str]
    matrix: np.ndarray
    """A row for each word id."""


def build_word_vectors(
    bags: Iterable[Bag],
    config: Config,
    vectors_file: Path | None,
    learned: Learned | None = None,
) -> tuple[list[str], np.ndarray]:
    """The words, and a matrix with a row for each word id.

    With an earlier model's `learned` vectors no skip-gram runs, since its space would be another.
    """
    counts: Counter[str] = Counter()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="\n") as corpus:
        for sentence in _distinct_sentences(bags, config.features):
            counts.update(sentence)
            corpus.write(" ".join(sentence) + "\n")
        corpus.flush()
        lowered = dict(zip(counts, _lower_case(list(counts)), strict=True))
        wanted, first = {*lowered, *lowered.values()}, config.features.max_words
        if vectors_file:
            vectors = read_vectors(vectors_file, first=first, also=wanted)
        else:
            vectors = {} if learned else _train_skip_gram(Path(corpus.name), lowered, config)
    if learned:
        if {len(vector) for vector in vectors.values()} - {learned.matrix.shape[1]}:
            raise InputError(f"{vectors_file}: its vectors are not as wide as the warm start's")
        rows = enumerate(zip(learned.words, learned.matrix[FIRST_ID:], strict=True))
        vectors |= {word: row for rank, (word, row) in rows if rank < first or word in wanted}

    unknown: Counter[str] = Counter()
    for word, count in counts.items():
        if word not in vectors and lowered[word] not in vectors:
            unknown[lowered[word]] += count
    frequent = sorted(
        (word for word, count in unknown.items() if count >= config.features.min_count),
        key=lambda word: (-unknown[word], word),
    )[: config.features.max_words]

    known = np.stack(list(vectors.values()))
    random = np.random.default_rng(config.training.seed)
    added = random.normal(0, known.std() / 4, (len(frequent), known.shape[1]))
    for row, word in enumerate(frequent):
        # A joined entity starts from the mean of its words.
        if parts := [vectors[part] for part in word.split("_") if part in vectors]:
            added[row] = np.mean(parts, axis=0)
    reserved = learned.matrix[:FIRST_ID] if learned else np.zeros((FIRST_ID, known.shape[1]))
    return [*vectors, *frequent], np.concatenate([reserved, known, added], dtype=np.float32)


def _distinct_sentences(bags: Iterable[Bag], config: FeatureConfig) -> Iterator[list[str]]:
    @tf.function(input_signature=MENTION_SPECS[:2], autograph=False)
    def spaced_sentences(text: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
        sentences = split_sentences(text, spans, config)
        words = tf.RaggedTensor.from_row_splits(sentences.words, sentences.splits, validate=False)
        return tf.strings.reduce_join(words, axis=1, separator=" ")

    seen: set[int] = set()
    mentions = (mention for bag in bags for mention in bag.mentions)
    for chunk in itertools.batched(mentions, _MENTIONS_A_CALL, strict=False):
        for encoded in spaced_sentences(*mention_tensors(chunk)[:2]).numpy():
            sentence = encoded.decode()
            if (key := stable_hash(sentence)) not in seen:
                seen.add(key)
                yield sentence.split(" ")


def _lower_case(words: list[str]) -> list[str]:
    """As the graph does it, which is not quite as `str.lower` does."""
    return [word.decode() for word in lower_case(tf.constant(words, tf.string)).numpy()]


class _LowerCaseCorpus:
    def __init__(self, path: Path, lowered: dict[str, str]) -> None:
        self.path = path
        self.lowered = lowered

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8", newline="\n") as lines:
            for line in lines:
                yield [self.lowered[word] for word in line[:-1].split(" ")]


def _train_skip_gram(
    corpus_file: Path, lowered: dict[str, str], config: Config
) -> dict[str, np.ndarray]:
    from gensim.models import Word2Vec

    corpus = _LowerCaseCorpus(corpus_file, lowered)
    model = Word2Vec(
        sg=1,
        vector_size=config.vectors.dimension,
        window=config.vectors.window,
        min_count=config.features.min_count,
        max_final_vocab=config.features.max_words,
        seed=config.training.seed,
        workers=1,  # More would make a seeded run unrepeatable.
    )
    model.build_vocab(corpus)
    if len(model.wv) < 2:
        raise InputError(
            f"too little text to train word vectors: fewer than two words occur "
            f"{config.features.min_count} times; add data or give a vectors file"
        )
    model.train(corpus, total_examples=model.corpus_count, epochs=config.vectors.passes)
    # On a small corpus all the vectors point nearly one way; what tells words apart is the rest.
    vectors = model.wv.vectors - model.wv.vectors.mean(axis=0)
    return dict(zip(model.wv.index_to_key, vectors * (_DEVIATION / vectors.std()), strict=True))
