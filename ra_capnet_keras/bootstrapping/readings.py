"""The ways to read a label: which argument is its head, and which its tail."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ra_capnet_keras.bootstrapping.denial import is_denied, is_doubted
from ra_capnet_keras.bootstrapping.passages import JUDGING, Context, Label, Passage
from ra_capnet_keras.bootstrapping.roles import (
    HOLDER,
    MODIFIER,
    OBJECT,
    OWNER,
    PREPOSITIONS,
    SUBJECT,
    Link,
    Tree,
)
from ra_capnet_keras.bootstrapping.task import Task

# Templates with gaps stand in where the tree gives no argument.
_GAP_BEFORE, _GAP_AFTER = 12, 8
GAP = ("…",)
_MOST_LINKS = 12
_USUAL = 3

_OF_A_VERB = {(SUBJECT, OBJECT)}
_OF_A_NOUN = {
    *itertools.product((SUBJECT, OWNER, "by"), ("of", "for", "against")),
    *itertools.product((HOLDER,), ("of", "at", "for", OWNER, MODIFIER, SUBJECT)),
    ("by", OWNER),
}
_OF_EQUALS = {
    *itertools.product((SUBJECT, OBJECT, OWNER, "of"), ("with", "into", "to")),
    *((role, role) for role in (SUBJECT, OBJECT, OWNER, "of", "between")),
    *_OF_A_VERB,
}

# How a pattern is written: the order of its parts, and what joins them. None is the label.
_PLACES = (SUBJECT, HOLDER, OWNER, MODIFIER, None, OBJECT)
_JOINTS = {SUBJECT: "", HOLDER: ",", OWNER: "'s", MODIFIER: ""}
_TIES = {"-": "{name} {word}", "'s": "{name} 's {word}"}


class Frame(NamedTuple):
    word: str
    head_role: str
    tail_role: str


class Reading(NamedTuple):
    passage: Passage
    label: Label
    is_verb: bool
    head: Link
    tail: Link
    is_denied: bool = False
    is_doubted: bool = False

    @property
    def context(self) -> Context:
        return Context(self.passage, self.head.argument, self.tail.argument)

    @property
    def frame(self) -> Frame:
        end = self.label.end - bool(self.preposition)
        word = " ".join(self.passage.tokens.lemmas[self.label.start : end])
        return Frame(word, self.head.role, self.tail.role)

    @property
    def has_gap(self) -> bool:
        return GAP in (self.head.above, self.tail.above)

    @property
    def is_of_a_part(self) -> bool:
        """As in "bought Acme's plant"."""
        return "'s" in self.tail.through

    @property
    def preposition(self) -> str | None:
        """That which ends the label, as in "invest in" or "founded by"."""
        tokens, last = self.passage.tokens, self.label.end - 1
        is_one = last > self.label.start and tokens.deps[last] in PREPOSITIONS
        return tokens.lemmas[last] if is_one else None

    def has_plain_head(self, tail_role: str) -> bool:
        return self.tail.role == tail_role and self.head.role in (SUBJECT, OBJECT, HOLDER, OWNER)

    def is_plain(self, *, symmetric: bool) -> bool:
        """Whether English alone says that these roles are those of head and tail."""
        roles = self.head.role, self.tail.role
        if not self.is_verb and JUDGING.intersection(self.head.above):
            return False
        if tie := self.preposition:
            is_passive = tie == "by" and self.is_verb
            return roles == (OBJECT, SUBJECT) if is_passive else self.has_plain_head(tie)
        if symmetric:
            return roles in _OF_EQUALS or roles[::-1] in _OF_EQUALS
        return roles in (_OF_A_VERB if self.is_verb else _OF_A_NOUN)

    @property
    def pattern(self) -> str:
        """As in "HEAD acquire share of TAIL": in the active voice, without inflections."""
        slots = [
            (link, _slot(name, link)) for name, link in (("HEAD", self.head), ("TAIL", self.tail))
        ]
        if self.head.role == self.tail.role:
            slots = [(self.head, " and ".join(slot for _, slot in slots))]
        parts = [(_PLACES.index(None), self.frame.word)]
        for link, slot in slots:
            gap = "…" * (link.above == GAP)
            joint = "*" if link.role == SUBJECT and not self.is_verb else _JOINTS.get(link.role)
            if joint is not None:
                parts.append((_PLACES.index(link.role), f"{slot} {gap} {joint}"))
            elif link.role == OBJECT:
                parts.append((_PLACES.index(OBJECT), f"{gap} {slot}"))
            else:
                parts.append((len(_PLACES), f"{gap} {link.role} {slot}"))
        return " ".join(" ".join(text for _, text in sorted(parts)).split())


def _slot(name: str, link: Link) -> str:
    for word, tie in zip(link.through[-2::-2], link.through[::-2], strict=True):
        name = _TIES.get(tie, "{word} {tie} {name}").format(name=name, word=word, tie=tie)
    return name


def usual_frames(readings: Iterable[Reading]) -> set[Frame]:
    """Of verbs that take a preposition more often than an object, as "invest" takes "in"."""
    counts: dict[str, Counter[Frame]] = defaultdict(Counter)
    for reading in readings:
        role = reading.tail.role
        is_tied = role != SUBJECT and reading.has_plain_head(role) and not reading.has_gap
        if reading.is_verb and is_tied and not reading.preposition:
            counts[reading.frame.word][reading.frame] += 1
    commonest = (frames.most_common(1)[0] for frames in counts.values())
    return {f for f, n in commonest if n >= _USUAL and f.tail_role not in (f.head_role, OBJECT)}


def readings_of(passage: Passage, task: Task) -> Iterator[Reading]:
    tree = Tree(passage)
    for label in passage.labels:
        word = passage.tokens.root_of((label.start, label.end))
        links = tree.links(word)
        typed = {link.role for link in links if link.argument.type}
        links = [link for link in links if link.argument.type or link.role not in typed]
        mood = is_denied(tree, word), is_doubted(tree, word)
        # In "A cleared the purchase of B by C", the noun has a doer of its own.
        has_doer = not tree.is_verb(word) and (
            tree.under(word, "poss") or any(link.role == "by" for link in links)
        )
        for head, tail in pairs_of([*links, *_across_gaps(passage, label, links, task)], task):
            if not (has_doer and head.role == SUBJECT):
                yield Reading(passage, label, tree.is_verb(word), head, tail, *mood)


def pairs_of(links: list[Link], task: Task) -> Iterator[tuple[Link, Link]]:
    for head, tail in itertools.permutations(links[:_MOST_LINKS], 2):
        first, second = head.argument, tail.argument
        is_in_order = not task.symmetric or first.start < second.start
        if first.id != second.id and is_in_order and task.takes(first, second):
            yield head, tail


def _across_gaps(passage: Passage, label: Label, links: list[Link], task: Task) -> Iterator[Link]:
    """The nearest argument on a side where the tree found none."""
    tokens = passage.tokens
    usable = [each for each in passage.arguments if task.takes_either(each)]
    found = [link.argument for link in links if link.argument in usable]
    before = [each for each in usable if 0 <= label.start - each.end <= _GAP_BEFORE]
    after = [each for each in usable if 0 <= each.start - label.end <= _GAP_AFTER]
    # In "Founder and CEO", whatever the NER makes of it, the first is a title too.
    before = [each for each in before if tokens.words[each.end : label.start] != ["and"]]
    is_passive = tokens.words[label.end : label.end + 1] == ["by"]
    has_subject = any(
        tokens.deps[at].startswith("nsubj") for at in tokens.children(label.start)
    ) or any(each.start < label.start for each in found)
    if before and not has_subject:
        yield Link(before[-1], OBJECT if is_passive else SUBJECT, above=GAP)
    if after and not any(each.start > label.start for each in found):
        between = range(label.end, after[0].start)
        ties = [tokens.lemmas[at] for at in between if tokens.tags[at] in ("IN", "TO")]
        is_verb = tokens.tags[label.end - 1].startswith("VB")
        role = ties[-1] if ties and not (is_verb and ties[-1] == "of") else OBJECT
        yield Link(after[0], SUBJECT if is_verb and role == "by" else role, above=GAP)
