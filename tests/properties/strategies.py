"""Text at its worst, and sentences with two names in them."""

from typing import NamedTuple

from hypothesis import strategies as st

AWKWARD = [
    *" \t\n\r\x0b\x1c\x85\xa0\u2028\u2029\u3000\u200b\ufeff\xad\0.,;:!?'\"’()<>|\\_-&",
    *"\u0301ßİǆﬁ½北。😀",
    *("\r\n", "\n\n", ". ", "n't", "U.S.", " Inc", " and ", "The ", "👩‍👩‍👧"),
]
any_text = st.lists(
    st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=4), max_size=12
).map("".join)

# Neither name can turn up in these by chance.
_words = st.lists(st.text("abé北😀ß,;\"'\\|=\u0301", min_size=1, max_size=5), max_size=5)
_heads = st.sampled_from(["Oslo", "São Paulo", "O'Neil & Co", "Zoe\u0308", "東京", "Acme , Inc"])
_tails = st.sampled_from(["Norway", "Côte d’Ivoire", "Россия", "U.S.", "007"])


class Example(NamedTuple):
    tokens: list[str]
    head: tuple[int, int]
    tail: tuple[int, int]
    relation: str

    @property
    def text(self):
        return " ".join(self.tokens)

    def name(self, span):
        return " ".join(self.tokens[slice(*span)])

    def characters(self, span):
        end = len(" ".join(self.tokens[: span[1]]))
        return end - len(self.name(span)), end


@st.composite
def examples(draw):
    names, tokens, spans = {"head": draw(_heads), "tail": draw(_tails)}, ["So"], {}
    for role in draw(st.permutations(list(names))):
        tokens += [*draw(_words), "x"]
        spans[role] = len(tokens), len(tokens) + len(names[role].split())
        tokens += [*names[role].split(), "y"]
    relation = draw(st.sampled_from(["capital_of", "/people/né", "per:title"]))
    return Example([*tokens, *draw(_words), "."], spans["head"], spans["tail"], relation)
