"""Whether a sentence asserts what a word names, doubts it, or says that it is off."""

from collections.abc import Iterator

from ra_capnet_keras.bootstrapping.roles import Tree

_DENYING = frozenset(
    "abandon abort annul block cancel cancellation collapse decline denial deny discontinue drop "  # noqa: SIM905
    "end fail halt overturn rebuff refuse reject rejection rescind scrap spurn suspend terminate "
    "termination veto withdraw withdrawal".split()
)
_DENYING_PAIRS = frozenset(
    ["call off", "break off", "break down", "turn down", "fall through", "rule out", "back out"]
)
_NEGATIVE = frozenset(["not", "n't", "never", "no", "neither", "nor"])
_UNDONE = frozenset(["failed", "aborted", "abortive", "unsuccessful", "abandoned"])
_DOUBTING = frozenset(
    "believe consider could discuss discussion explore if interested likely may might negotiate "  # noqa: SIM905
    "negotiation perhaps possibility possible potential rumor rumour speculate speculation study "
    "talk think want whether would".split()
)
_OWN_CLAUSE = ("advcl", "conj", "relcl", "parataxis")


def is_denied(tree: Tree, word: int) -> bool:
    tokens = tree.tokens
    for at in _governors(tree, word):
        lemma = tokens.lemmas[at]
        beside = {tokens.words[child].lower() for child in _small_words(tree, at)}
        if lemma in _DENYING and at != word:
            # "Did not deny" and "may withdraw" deny nothing.
            return beside.isdisjoint(_NEGATIVE | _DOUBTING | {"unless"})
        if any(f"{lemma} {other}" in _DENYING_PAIRS for other in beside):
            return True
        if beside & (_NEGATIVE | _UNDONE) or {"would", "have"} <= beside:
            # "The purchase will not affect earnings" takes the purchase for granted.
            return at == word or tree.is_verb(word) or not tree.is_verb(at) or lemma == "make"
    return False


def is_doubted(tree: Tree, word: int) -> bool:
    lemmas = tree.tokens.lemmas
    return any(
        lemmas[at] in _DOUBTING
        for governor in _governors(tree, word)
        for at in (governor, *_small_words(tree, governor))
    )


def _governors(tree: Tree, word: int) -> Iterator[int]:
    """The word and those above it, up to the clause that stands on its own."""
    deps = tree.tokens.deps
    for at in (word, *tree.tokens.ancestors(word)):
        yield at
        if deps[at] in _OWN_CLAUSE and tree.is_verb(at) and not _is_infinitive(tree, at):
            return


def _is_infinitive(tree: Tree, at: int) -> bool:
    return any(tree.tokens.tags[aux] == "TO" for aux in tree.under(at, "aux"))


def _small_words(tree: Tree, at: int) -> list[int]:
    return tree.under(at, "neg", "det", "aux", "prt", "amod", "mark", "advmod", "preconj")
