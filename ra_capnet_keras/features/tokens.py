"""The tokenizer. It only ever adds spaces, so offsets follow from counting the other characters."""

from typing import NamedTuple

import tensorflow as tf

from ra_capnet_keras.tensor_types import Tensor

# What Python's `str.isspace` accepts, other than the space itself.
_OTHER_WHITESPACE = (
    r"[\t-\r\x1c-\x1f\x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"
)
# Tokens that start in the middle of a run of letters.
_INSIDE_WORDS = r"(?i:n['\x{2019}]t\b)|[\p{Han}\p{Hiragana}\p{Katakana}]"
_TOKEN = "|".join(
    [
        r"(?i:(?:n['\x{2019}]t|['\x{2019}](?:s|re|ve|ll|d|m))\b)",
        r"(?:[A-Za-z]\.){2,}",  # U.S.
        r"[0-9]+(?:[.,:][0-9]+)+",  # 1,000.50
        r"[\pL\pN\pM_]+",
        r"''|``|--+|\.\.\.",
        r"[^ ]\pM*",
    ]
)
# A token's casing is 1 + the index of the last pattern that it matches; 0 is lower case.
_CASING_PATTERNS = (
    r"[^\pL]+",
    r".*\pN.*",
    r".*\p{Lu}.*",
    r"\p{Lu}[^\p{Ll}]+",
    r"\p{Lu}[\p{Ll}\pM]*",
)


class Tokens(NamedTuple):
    """The tokens of several texts, in one flat list."""

    words: Tensor
    """[T] strings."""
    splits: Tensor
    """[S + 1]: text s owns `words[splits[s]:splits[s + 1]]`."""
    starts: Tensor
    """[T]: each token's first character, counted through all the texts."""
    ends: Tensor
    text_starts: Tensor
    """[S + 1]: where each text starts on that count."""


def tokenize(texts: Tensor) -> Tokens:
    """Splits valid UTF-8 `texts` `[S]` at whitespace and around punctuation."""
    texts = tf.strings.regex_replace(texts, _OTHER_WHITESPACE, " ")
    spaced = tf.strings.regex_replace(texts, _INSIDE_WORDS, r" \0 ")
    spaced = tf.strings.regex_replace(spaced, _TOKEN, r"\0 ")
    pieces = tf.raw_ops.StringSplit(input=spaced, delimiter=" ", skip_empty=True)
    splits = tf.searchsorted(pieces.indices[:, 0], tf.range(tf.size(texts, tf.int64) + 1))

    characters = tf.raw_ops.UnicodeDecode(input=texts, input_encoding="UTF-8", Tsplits=tf.int32)
    visible = tf.cast(tf.where(characters.char_values != ord(" "))[:, 0], tf.int32)
    lengths = tf.strings.length(pieces.values, unit="UTF8_CHAR")
    starts = tf.gather(visible, tf.cumsum(lengths, exclusive=True))
    return Tokens(pieces.values, splits, starts, starts + lengths, characters.row_splits)


def casing_of(words: Tensor) -> Tensor:
    """0 lower case, 1 punctuation, 2 with a digit, 3 mixed, 4 upper case, 5 capitalised."""
    casing = tf.zeros_like(words, tf.int32)
    for number, pattern in enumerate(_CASING_PATTERNS, start=1):
        casing = tf.where(tf.strings.regex_full_match(words, pattern), number, casing)
    return casing


def lower_case(words: Tensor) -> Tensor:
    return tf.strings.lower(words, encoding="utf-8")
