"""Who does what to whom: the arguments that a dependency tree ties to one word."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ra_capnet_keras.bootstrapping.passages import Argument, Passage

# Any other role is a preposition.
SUBJECT, OBJECT, OWNER, MODIFIER, HOLDER = "subject", "object", "owner", "modifier", "holder"
ROLES = {SUBJECT, OBJECT, OWNER, MODIFIER, HOLDER}

_ROLE_OF = {
    "nsubj": SUBJECT,
    "nsubjpass": OBJECT,
    "dobj": OBJECT,
    "poss": OWNER,
    "compound": MODIFIER,
    "nmod": MODIFIER,
    "appos": HOLDER,
}
PREPOSITIONS = ("prep", "agent", "dative")
# In "took a stake in Acme" the parser often hangs these on the verb.
_OF_THE_OBJECT = ("for", "from", "in")
_RELATIVES = ("WDT", "WP")
_DEEPEST, _HIGHEST = 3, 6


class Link(NamedTuple):
    argument: Argument
    role: str
    through: tuple[str, ...] = ()
    """The words that lead down to it, as "share of" in "buy shares of Acme"."""
    above: tuple[str, ...] = ()
    """The words that lead up to it, as "agree" in "Acme agreed to buy"."""


class Tree:
    def __init__(self, passage: Passage) -> None:
        self.tokens = tokens = passage.tokens
        self._children: list[list[int]] = [[] for _ in tokens.heads]
        for at, head in enumerate(tokens.heads):
            if at != head:
                self._children[head].append(at)
        self._argument_at = {tokens.root_of((a.start, a.end)): a for a in passage.arguments}

    def is_verb(self, at: int) -> bool:
        return self.tokens.tags[at].startswith("VB")

    def under(self, at: int, *deps: str) -> list[int]:
        return [child for child in self._children[at] if self.tokens.deps[child] in deps]

    def links(self, word: int) -> list[Link]:
        tokens = self.tokens
        if tokens.deps[word] == "compound" and not self.is_verb(word):
            # "Mayor Jones" holds the role; "a takeover bid" stands for the takeover.
            if holder := self._argument_at.get(tokens.heads[word]):
                around = self._below(tokens.heads[word])
                return [Link(holder, HOLDER), *self._below(word), *around]
            return [*self._below(word), *self.links(tokens.heads[word])]
        found = list(self._below(word))
        if not self.is_verb(word):
            found += self._around_noun(word)
        elif not self.under(word, "nsubj", "nsubjpass"):
            is_passive = tokens.tags[word] == "VBN" and (
                self.under(word, "auxpass", "agent") or tokens.deps[word] == "acl"
            )
            found += self._subjects_above(word, OBJECT if is_passive else SUBJECT)
        return list(dict.fromkeys(found))

    def _below(self, word: int) -> Iterator[Link]:
        tokens = self.tokens
        for child in self._children[word]:
            if role := _ROLE_OF.get(tokens.deps[child]):
                is_relative = tokens.tags[child] in _RELATIVES and tokens.deps[word] == "relcl"
                yield from self._within(tokens.heads[word] if is_relative else child, role)
            elif tokens.deps[child] in PREPOSITIONS:
                is_agent = tokens.lemmas[child] == "by" and self.is_verb(word)
                for noun in self.under(child, "pobj"):
                    yield from self._within(noun, SUBJECT if is_agent else tokens.lemmas[child])
        # The parser often hangs "to Acme" on what was sold, and "by Acme" on what was bought.
        for noun in self._objects(word):
            for preposition in self.under(noun, "prep"):
                if (role := tokens.lemmas[preposition]) in ("to", "by", "from", "with"):
                    for inner in self.under(preposition, "pobj"):
                        yield from self._within(inner, role)

    def _objects(self, word: int, depth: int = 0) -> Iterator[int]:
        of = [at for at in self.under(word, "prep") if self.tokens.lemmas[at] in ("of", "in")]
        for noun in self.under(word, "dobj") + [n for at in of for n in self.under(at, "pobj")]:
            yield noun
            if depth < _DEEPEST:
                yield from self._objects(noun, depth + 1)
                yield from self.under(noun, "conj")

    def _within(self, noun: int, role: str, through: tuple[str, ...] = ()) -> list[Link]:
        """The name that a phrase is, or else the one that it is about."""
        lemmas, found = self.tokens.lemmas, []
        if argument := self._argument_at.get(noun):
            found = [Link(argument, role, through)]
        elif role == HOLDER:
            return [Link(self._argument_at[at], role) for at in self._named(noun, "appos")[:1]]
        elif len(through) < 2 * _DEEPEST:
            word = "#" if self.tokens.tags[noun] == "CD" else lemmas[noun]
            ways = [(at, ",") for at in self.under(noun, "appos")]
            ways += [(at, "-") for at in self.under(noun, "compound", "nmod")[::-1]]
            for tie in self.under(noun, "prep", "acl"):
                ties = self.under(tie, "agent") if self.is_verb(tie) else [tie]
                if lemmas[tie] in ("of", "in") or (self.is_verb(tie) and role == SUBJECT):
                    ways += [(at, lemmas[t]) for t in ties for at in self.under(t, "pobj")]
            ways += [(at, "'s") for at in self.under(noun, "poss")]
            for at, tie_word in ways:
                step = () if tie_word == "," else (word, tie_word)
                if found := self._within(at, role, (*through, *step)):
                    break
        # After a name, as in "CEO of Acme and author of Bolt", only names go on with the list.
        others = self._named(noun, "conj") if argument else self.under(noun, "conj")
        for other in others if role != HOLDER else ():
            found += self._within(other, role, through)
        return found

    def _named(self, noun: int, dep: str) -> list[int]:
        return [at for at in self.under(noun, dep) if at in self._argument_at]

    def _around_noun(self, word: int) -> Iterator[Link]:
        """In "Jones, chairman and chief executive of Acme" the nouns share their arguments."""
        tokens, first = self.tokens, word
        while tokens.deps[first] == "conj" and not self.is_verb(tokens.heads[first]):
            first = tokens.heads[first]
        fellows = [first]
        for fellow in fellows:
            fellows += self.under(fellow, "conj")
        # What has a preposition of its own, or gets one from a later noun, shares no other.
        later = (at for at in sorted(fellows) if at >= word and self.under(at, "prep"))
        sharing = [*itertools.islice(later, 1)] or [at for at in fellows if at < word]
        for fellow in fellows:
            # As in "Chairman and CEO Jones".
            if fellow in self._argument_at and fellow != first and self.under(fellow, "compound"):
                yield Link(self._argument_at[fellow], HOLDER)
            if fellow != word and fellow in sharing:
                yield from (link for link in self._below(fellow) if link.role != HOLDER)
        above, dep = tokens.heads[first], tokens.deps[first]
        if dep == "appos":
            # In "Jones, 54, founder, CEO of Acme" each noun hangs on the one before.
            while above not in self._argument_at and tokens.deps[above] in ("appos", "conj"):
                above = tokens.heads[above]
            yield from self._within(above, HOLDER)
            yield from (link for link in self._below(above) if link.role in ("of", MODIFIER))
        elif dep in ("nmod", "compound") and above in self._argument_at:
            yield Link(self._argument_at[above], HOLDER)
            yield from self._below(above)
        elif dep in ("attr", "oprd") or (dep == "pobj" and tokens.lemmas[above] == "as"):
            verb = tokens.heads[above] if dep == "pobj" else above
            named = [link for at in self.under(verb, "dobj") for link in self._within(at, HOLDER)]
            yield from named
            yield from self._subjects_above(first, SUBJECT if named else HOLDER)
        elif dep in ("dobj", "pobj"):
            if dep == "dobj":
                yield from (link for link in self._below(above) if link.role in _OF_THE_OBJECT)
            yield from self._subjects_above(first, SUBJECT)

    def _subjects_above(self, word: int, role: str) -> list[Link]:
        """Of the nearest clause above that has one: "Acme signed a letter of intent to buy"."""
        tokens, passed = self.tokens, []
        below = word
        for above, _ in zip(tokens.ancestors(word), range(_HIGHEST), strict=False):
            if above in self._argument_at:
                is_about_it = tokens.deps[below] in ("acl", "relcl") and below == word
                if is_about_it and not self.under(word, "aux"):
                    return [Link(self._argument_at[above], role)]
            elif tokens.tags[above][:2] in ("VB", "NN"):
                passed.append(tokens.lemmas[above])
                wanted = (SUBJECT, OBJECT) if self.is_verb(above) else (OWNER, "by", "from")
                found = [link for link in self._below(above) if link.role in wanted]
                subjects = self.under(above, "nsubj", "nsubjpass")
                if self.is_verb(above):
                    found = [link for link in found if link.argument.start < above]
                if found or subjects:
                    return [link._replace(role=role, above=tuple(passed)) for link in found]
            below = above
        return []
