"""From texts and character spans to token rows and token spans, as the encoder will see them."""

import logging
from typing import NamedTuple

import tensorflow as tf

from ra_capnet_keras.config import FeatureConfig
from ra_capnet_keras.data.words import RUN_OF_WORDS
from ra_capnet_keras.features.pieces import PieceTokenizer
from ra_capnet_keras.features.tokens import tokenize
from ra_capnet_keras.tensor_types import Tensor

logger = logging.getLogger(__name__)


class Sentences(NamedTuple):
    """S distinct sentences, or windows of them, and the N mentions in them."""

    words: Tensor
    """[T] strings: the sentences' tokens, one after another."""
    offsets: Tensor
    """[T, 2]: each token's characters in its text."""
    splits: Tensor
    """[S + 1]: sentence s owns `words[splits[s]:splits[s + 1]]`."""
    sentence_of: Tensor
    """[N]"""
    spans: Tensor
    """[N, 4]: head start and end, tail start and end, in tokens of the sentence."""
    valid: Tensor
    """[N]: False for bad text or offsets. Such a mention points at a stand-in sentence."""
    lost_middle: Tensor
    """[N]: the pair was wider than the window."""
    pieces: Tensor = None
    """[T] ids, if the tokens are pieces; each then has the `words` and `offsets` of its word."""


def split_sentences(
    texts: Tensor, spans: Tensor, config: FeatureConfig, tokenizer: PieceTokenizer | None = None
) -> Sentences:
    """Takes a mention a row: `texts` `[N]`, and `spans` `[N, 4]` in characters.

    No input fails an op, since that would fail a whole batch of requests.
    """
    sentences = _locate_entities(texts, spans)
    if config.join_entities:
        sentences = _join_entities(sentences)
    if tokenizer is not None:
        sentences = _split_words(sentences, tokenizer(sentences.words))
    return _cut_to_windows(sentences, config.max_tokens)


def warn_of_lost_middles(count: int, config: FeatureConfig) -> None:
    if count:
        logger.warning(
            "In %d mentions the pair is wider than %d tokens; words in the middle were left out",
            count,
            config.max_tokens,
        )


def _readable(texts: Tensor) -> Tensor:
    """Whether each is UTF-8, and not what `words.lacks_spaces` refuses."""
    decoded = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="ignore")
    spaced = tf.strings.regex_replace(decoded, RUN_OF_WORDS.pattern, "")
    kept, whole = (tf.strings.length(each, unit="UTF8_CHAR") for each in (spaced, decoded))
    return (decoded == texts) & (2 * kept >= whole)


def _locate_entities(texts: Tensor, spans: Tensor) -> Sentences:
    """An entity is all the tokens that its characters touch."""
    texts, text_of = tf.unique(texts)
    stand_in = tf.size(texts)
    tokens = tokenize(tf.concat([tf.where(_readable(texts), texts, ""), ["?"]], axis=0))

    text_start = tf.gather(tokens.text_starts, text_of)[:, None]
    text_length = tf.gather(tokens.text_starts, text_of + 1)[:, None] - text_start
    # The reshape refuses a request with fewer spans than texts, which would otherwise broadcast.
    spans = tf.reshape(tf.cast(spans, tf.int64), [tf.size(text_of), 4])
    in_text = (spans >= 0) & (spans <= tf.cast(text_length, tf.int64))
    spans = tf.cast(tf.where(in_text, spans, 0), tf.int32) + text_start
    starts, ends = spans[:, 0::2], spans[:, 1::2]
    first = tf.searchsorted(tokens.ends, tf.reshape(starts, [-1]), side="right")
    past_last = tf.searchsorted(tokens.starts, tf.reshape(ends, [-1]), side="left")
    valid = (
        tf.reduce_all(in_text, axis=1)
        & tf.reduce_all(starts < ends, axis=1)
        & tf.reduce_all(tf.reshape(first < past_last, [-1, 2]), axis=1)
    )
    token_spans = tf.reshape(tf.stack([first, past_last], axis=1), [-1, 4])
    token_spans -= tf.gather(tokens.splits, text_of)[:, None]

    own_text_start = tf.gather(tokens.text_starts, _row_ids(tokens.splits))
    return Sentences(
        words=tokens.words,
        offsets=tf.stack([tokens.starts, tokens.ends], axis=1) - own_text_start[:, None],
        splits=tokens.splits,
        sentence_of=tf.where(valid, text_of, stand_in),
        spans=tf.where(valid[:, None], token_spans, [0, 1, 0, 1]),
        valid=valid,
        lost_middle=tf.zeros_like(valid),
    )


def _join_entities(sentences: Sentences) -> Sentences:
    """Gives each mention a sentence of its own, in which "New York" is the token "New_York".

    Entities that overlap are joined piece by piece, so that each keeps its own span.
    """
    first_token = tf.gather(sentences.splits, sentences.sentence_of)
    splits = _splits(tf.gather(sentences.splits, sentences.sentence_of + 1) - first_token)
    mention, position = _row_ids_and_positions(splits)
    source = tf.gather(first_token, mention) + position

    spans, position = tf.gather(sentences.spans, mention), position[:, None]
    inside = tf.reduce_any((position >= spans[:, 0::2]) & (position < spans[:, 1::2]), axis=1)
    begins_token = ~inside | tf.reduce_any(position == spans, axis=1)
    tokens_before = _splits(tf.cast(begins_token, tf.int32))
    token_of, count = tokens_before[1:] - 1, tokens_before[-1]

    offsets = tf.gather(sentences.offsets, source)
    joined_splits = tf.gather(tokens_before, splits)
    return sentences._replace(
        words=tf.strings.unsorted_segment_join(
            tf.gather(sentences.words, source), token_of, count, separator="_"
        ),
        offsets=tf.stack(
            [
                tf.math.unsorted_segment_min(offsets[:, 0], token_of, count),
                tf.math.unsorted_segment_max(offsets[:, 1], token_of, count),
            ],
            axis=1,
        ),
        splits=joined_splits,
        sentence_of=tf.range(tf.size(first_token)),
        spans=tf.gather(tokens_before, splits[:-1, None] + sentences.spans)
        - joined_splits[:-1, None],
    )


def _split_words(sentences: Sentences, pieces: tf.RaggedTensor) -> Sentences:
    """Makes a token of each of the words' `pieces`."""
    word_of, first_piece = pieces.value_rowids(), pieces.row_splits
    first_word = tf.gather(sentences.splits, sentences.sentence_of)[:, None]
    return sentences._replace(
        pieces=pieces.values,
        words=tf.gather(sentences.words, word_of),
        offsets=tf.gather(sentences.offsets, word_of),
        splits=tf.gather(first_piece, sentences.splits),
        spans=tf.gather(first_piece, first_word + sentences.spans)
        - tf.gather(first_piece, first_word),
    )


def _cut_to_windows(sentences: Sentences, limit: int) -> Sentences:
    """Keeps `limit` tokens around each pair, and drops the sentences that no mention uses.

    A window takes `kept` tokens from `start`, skips `gap`, and takes the rest. The gap is 0 unless
    the pair is wider than the window.
    """
    first_token = tf.gather(sentences.splits, sentences.sentence_of)
    length = tf.gather(sentences.splits, sentences.sentence_of + 1) - first_token
    head, tail = sentences.spans[:, :2], sentences.spans[:, 2:]
    head_leads = head[:, :1] <= tail[:, :1]
    left_start, left_end = tf.unstack(tf.where(head_leads, head, tail), 2, axis=1)
    right_start, right_end = tf.unstack(tf.where(head_leads, tail, head), 2, axis=1)

    room = limit - (tf.maximum(left_end, right_end) - left_start)
    centred = tf.clip_by_value(left_start - room // 2, 0, tf.maximum(length - limit, 0))
    start = tf.where(room >= 0, centred, left_start)
    gap = tf.maximum(right_end - left_start - limit, 0)
    left, right = left_end - left_start, right_end - right_start
    kept = tf.maximum((limit + left - right) // 2, tf.minimum(left, limit // 2))
    kept = tf.where(gap > 0, tf.minimum(kept, limit - tf.minimum(right, limit // 2)), limit)

    spans = sentences.spans - start[:, None]
    spans = tf.minimum(spans, kept[:, None]) + tf.maximum(spans - (kept + gap)[:, None], 0)

    windows = tf.stack([first_token + start, tf.minimum(length, limit), kept, gap], axis=1)
    windows, sentence_of = tf.raw_ops.UniqueV2(x=windows, axis=[0])
    splits = _splits(windows[:, 1])
    window, position = _row_ids_and_positions(splits)
    begin, _, kept, gap = tf.unstack(tf.gather(windows, window), 4, axis=1)
    source = begin + position + tf.where(position >= kept, gap, 0)
    return sentences._replace(
        words=tf.gather(sentences.words, source),
        offsets=tf.gather(sentences.offsets, source),
        splits=splits,
        sentence_of=sentence_of,
        spans=tf.minimum(spans, limit),
        lost_middle=room < 0,
        pieces=None if sentences.pieces is None else tf.gather(sentences.pieces, source),
    )


def _splits(lengths: Tensor) -> Tensor:
    return tf.concat([[0], tf.cumsum(lengths)], axis=0)


def _row_ids(splits: Tensor) -> Tensor:
    return tf.searchsorted(splits[1:], tf.range(splits[-1]), side="right")


def _row_ids_and_positions(splits: Tensor) -> tuple[Tensor, Tensor]:
    rows = _row_ids(splits)
    return rows, tf.range(splits[-1]) - tf.gather(splits, rows)
