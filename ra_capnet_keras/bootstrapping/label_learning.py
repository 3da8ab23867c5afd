"""New labels: words that tie the seeds' arguments in sentences with no label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ra_capnet_keras.bootstrapping.agreement import LEAST_SUPPORT
from ra_capnet_keras.bootstrapping.passages import Label, Passage
from ra_capnet_keras.bootstrapping.readings import Frame, Reading, pairs_of
from ra_capnet_keras.bootstrapping.reservoir import Placed
from ra_capnet_keras.bootstrapping.roles import MODIFIER, OBJECT, ROLES, Tree
from ra_capnet_keras.bootstrapping.task import Task
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.extraction.documents import Document

# A word that is everywhere, such as "say", ties seeds by chance.
_DOCUMENTS_A_SEED = 100
_MOST_LABELS = 8
_WORD = re.compile(r"\w+")


def about_seeds(placed: Iterable[Placed], seeds: set[Pair]) -> Iterator[Placed]:
    """Sentences that name both of a seed's arguments, or one while the text is about the other."""
    partners = defaultdict(set)
    for head, tail in seeds:
        partners[head].add(tail)
        partners[tail].add(head)
    for each in placed:
        named = {entity.id for entity in each.sentence.entities}
        meant = named | {entity.id for entity in each.topics.values()}
        if any(not meant.isdisjoint(partners.get(name, ())) for name in named):
            yield each


def new_labels(
    passages: Iterable[Passage], seeds: set[Pair], documents: Iterable[Document], task: Task
) -> dict[str, dict[str, set[str]]]:
    """The best words; for each, the forms in which it was met, and the prepositions they take."""
    tied: dict[Frame, set[Pair]] = defaultdict(set)
    forms: dict[str, set[str]] = defaultdict(set)
    for passage in passages:
        for reading in _every_reading(passage, task):
            if (key := task.key(reading.context)) in seeds:
                tied[reading.frame].add(key)
                forms[reading.frame.word] |= {reading.frame.word, reading.label.word}
    support = Counter[str]()
    ties: dict[str, set[str]] = defaultdict(set)
    for frame, keys in tied.items():
        if len(keys) >= LEAST_SUPPORT and not task.is_struck(frame.word):
            support[frame.word] += len(keys)
            ties[frame.word] |= {frame.head_role, frame.tail_role} - ROLES
    word_of = {form: word for word in support for form in forms[word]}
    spread = Counter[str]()
    for document in documents if support else ():
        spread.update({word_of[w] for w in word_of.keys() & _WORD.findall(document.text.lower())})
    telling = [word for word, n in support.most_common() if spread[word] <= n * _DOCUMENTS_A_SEED]
    return {word: dict.fromkeys(forms[word], ties[word]) for word in telling[:_MOST_LABELS]}


def _every_reading(passage: Passage, task: Task) -> Iterator[Reading]:
    tree, tokens = Tree(passage), passage.tokens
    taken = {at for each in passage.arguments for at in range(each.start, each.end)}
    for at, word in enumerate(tokens.words):
        if tokens.tags[at][:2] in ("VB", "NN") and word.isalpha() and at not in taken:
            # In "raised its stake in Acme" the word that tells is "stake".
            links = [
                link
                for link in tree.links(at)
                if link.role != MODIFIER and not (link.through and link.role == OBJECT)
            ]
            for head, tail in pairs_of(links, task):
                if head.role != tail.role or task.symmetric:
                    label = Label(at, at + 1, word.lower())
                    yield Reading(passage, label, tree.is_verb(at), head, tail)
