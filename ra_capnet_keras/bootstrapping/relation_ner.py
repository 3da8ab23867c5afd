"""Relation NER: a CRF that tags the two arguments of one relation."""

import itertools
import random
import re
import string
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pycrfsuite

from ra_capnet_keras.bootstrapping.passages import Context, Passage
from ra_capnet_keras.data.records import Span

_WINDOW = 2


class RelationNer:
    """Learns from the contexts of seeds. A sentence's other tokens are no arguments."""

    def __init__(self, contexts: Iterable[Context]) -> None:
        trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
        dice = random.Random(0)
        self.sentences = 0
        for passage, marked in itertools.groupby(contexts, lambda context: context.passage):
            words, states = list(passage.tokens.words), ["O"] * len(passage.tokens.words)
            for context in marked:
                for role, argument in {"head": context.head, "tail": context.tail}.items():
                    for at in range(argument.start, argument.end):
                        states[at] = f"{'B' if at == argument.start else 'I'}-{role}"
                        # "It" and "the company" give no seed away.
                        if argument.form in ("name", "phrase"):
                            words[at] = scrambled(words[at], dice)
            trainer.append(features(words, passage.tokens.tags), states)
            self.sentences += 1
        self._tagger = pycrfsuite.Tagger()
        if self.sentences:
            with tempfile.TemporaryDirectory() as folder:
                trainer.train(str(path := Path(folder, "model")))
                # The tagger does not copy it.
                self._model = path.read_bytes()
            self._tagger.open_inmemory(self._model)

    def __call__(self, passage: Passage) -> dict[str, list[Span]]:
        """The spans of "head" and of "tail", counted in tokens."""
        found: dict[str, list[Span]] = {"head": [], "tail": []}
        tokens = passage.tokens
        states = self._tagger.tag(features(tokens.words, tokens.tags)) if self.sentences else ()
        for at, state in enumerate(states):
            if state != "O":
                spans = found[state[2:]]
                goes_on = state[0] == "I" and spans and spans[-1][1] == at
                spans.append((spans.pop()[0] if goes_on else at, at + 1))
        return found


def scrambled(word: str, dice: random.Random) -> str:
    """Random letters with the word's length and capitals, so that no seed can be memorised."""
    letters = (dice.choice(string.ascii_lowercase) if c.isalpha() else c for c in word)
    return "".join(n.upper() if c.isupper() else n for c, n in zip(word, letters, strict=True))


def features(words: Sequence[str], tags: Sequence[str]) -> list[list[str]]:
    """The word, its capitals and its part of speech, for each token and its neighbours."""
    own = [
        (f"word={word.lower()}", f"shape={_shape(word)}", f"tag={tag}")
        for word, tag in zip(words, tags, strict=True)
    ]
    padded = [("edge",)] * _WINDOW + own + [("edge",)] * _WINDOW
    return [
        [f"{step}{each}" for step in range(2 * _WINDOW + 1) for each in padded[at + step]]
        for at in range(len(words))
    ]


def _shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1+", "".join(kinds))
