"""Comparing names word by word, regardless of case, accents and spacing."""

import functools
import re
import unicodedata
from typing import NoReturn

from ra_capnet_keras.data.records import Mention, Span
from ra_capnet_keras.errors import InputError

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# `\w` lacks combining accents, Indic and Thai vowel signs, and the soft hyphen.
_MARKS = "\xad\u0300-\u036f\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e"
_LETTERS = rf"[^\W_{_UNSPACED}]"
# An empty line is a word, so that no name reaches across one. An underscore is a space.
_WORD = re.compile(
    rf"{_LETTERS}+(?:[{_MARKS}]+{_LETTERS}*)*|[^\s_\u200b\ufeff]|\n[^\S\n]*\n",
)
RUN_OF_WORDS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20,}")
NO_SPACES = "Thai, Lao, Burmese or Khmer without spaces between the words"
_PLAIN = (
    dict.fromkeys([0xAD, 0x200B, 0xFEFF, *range(0x300, 0x370)])
    | dict.fromkeys([0x2018, 0x2019, 0x2BC], "'")
    | dict.fromkeys([0x201C, 0x201D], '"')
    | dict.fromkeys(range(0x2010, 0x2015), "-")
)


def fold(text: str) -> str:
    """In lower case, without accents, and with plain quotes and hyphens."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return unicodedata.normalize("NFC", bare)


def lacks_spaces(text: str) -> bool:
    """Whether it is mostly Thai, Lao, Burmese or Khmer, with no spaces between the words."""
    return not text.isascii() and 2 * sum(map(len, RUN_OF_WORDS.findall(text))) > len(text)


def require_spaces(text: str, where: object) -> None:
    if lacks_spaces(text):
        raise InputError(f"{where}: {text!r:.60} is {NO_SPACES}; put them in")


def refuse_invalid(mention: Mention) -> NoReturn:
    """Says why the model could not read it."""
    require_spaces(mention.text, "a mention")
    raise InputError(f"bad text or offsets in {mention}")


def squeezed(name: str) -> str:
    """Just the letters and digits, in lower case, as headings, labels and types are compared."""
    return re.sub(r"[\W_]", "", name.casefold())


def trimmed(text: str, span: Span) -> Span:
    """Without whitespace at its ends. If that is all it covers, its start is not before its end."""
    start, end = span
    covered = text[start:end]
    return end - len(covered.lstrip()), start + len(covered.rstrip())


_fold_word = functools.lru_cache(maxsize=2**16)(fold)


def folded_words(text: str) -> list[str]:
    """A punctuation mark is a word, and so is a Chinese character."""
    if text.isascii():
        return _WORD.findall(text.lower())
    return list(map(_fold_word, _WORD.findall(text)))


def word_spans(text: str) -> list[Span]:
    """Those of `folded_words`."""
    return [word.span() for word in _WORD.finditer(text)]


class Words:
    """A sentence in which to look for names."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._words = folded_words(text)
        self._spans = word_spans(text)

    def find(self, name: str) -> list[Span]:
        """Each place where the name stands as whole words; just those spelled like it, if any."""
        wanted = folded_words(name)
        spans = [
            (self._spans[first][0], self._spans[first + len(wanted) - 1][1])
            for first, word in enumerate(self._words if wanted else ())
            if word == wanted[0] and self._words[first : first + len(wanted)] == wanted
        ]
        return [span for span in spans if self.text[slice(*span)] == name] or spans
