"""What "it", "he" and "the company" stand for."""

from collections.abc import Iterator, Mapping

import msgspec

from ra_capnet_keras.bootstrapping.parsing import Tokens
from ra_capnet_keras.bootstrapping.passages import JUDGING, Argument
from ra_capnet_keras.extraction.corpus import Sentence
from ra_capnet_keras.extraction.occurrences import Occurrence
from ra_capnet_keras.knowledge.entity_types import ORG, PERSON, PLACE, TypeMap

Topics = Mapping[str, Occurrence]
"""For each type, the entity that the text has been about."""

_PRONOUNS = dict.fromkeys(["it", "its"], ORG) | dict.fromkeys(
    ["he", "his", "him", "she", "her"], PERSON
)
_SUBJECTS = ("nsubj", "nsubjpass")
# "The", "Yesterday," or "Brewer" may come before the name that opens a sentence.
_OPENING = 2


def topics_after(sentence: Sentence, topics: Topics) -> Topics:
    """A text is about the first entity of a type, until a sentence opens with another."""
    topics = {each.type: each for each in reversed(sentence.entities)} | dict(topics)
    if sentence.entities and sentence.text.count(" ", 0, sentence.spans[0][0]) <= _OPENING:
        topics[sentence.entities[0].type] = sentence.entities[0]
    return topics


def with_anaphors(
    tokens: Tokens, names: list[Argument], topics: Topics, types: TypeMap
) -> list[Argument]:
    found = list(names)
    taken = {at for name in names for at in range(name.start, name.end)}
    for at, word in enumerate(tokens.words):
        if at in taken or word.isupper():
            continue
        meant: Argument | Occurrence | None
        if kind := _PRONOUNS.get(word.lower()):
            form, start = "pronoun", at
            meant = next(_candidates(tokens, at, found, kind), topics.get(kind))
        elif _is_description(tokens, at, types):
            form, start, kind = "description", at - 1, types[word]
            earlier = (each for each in names if each.type == kind and each.start < at)
            meant = next(earlier, None) or topics.get(kind)
        else:
            continue
        if meant:
            found.append(Argument(start, at + 1, meant.id, meant.name, meant.type, form))
    return sorted(found, key=msgspec.structs.astuple)


def _is_description(tokens: Tokens, at: int, types: TypeMap) -> bool:
    return (
        at > 0
        and tokens.words[at - 1].lower() == "the"
        and types[tokens.words[at]] in (ORG, PLACE)
        and tokens.deps[at] != "compound"
        and not any(
            tokens.deps[child] == "appos" or tokens.words[child] == "of"
            for child in tokens.children(at)
        )
    )


def _candidates(
    tokens: Tokens, pronoun: int, arguments: list[Argument], kind: str
) -> Iterator[Argument | None]:
    """In "X said it …" that is X, and in "A group led by X said it …" too.

    None stands for a subject with no name, as in "A group told the SEC it …".
    """
    earlier = {tokens.root_of((a.start, a.end)): a for a in arguments if a.end <= pronoun}
    is_possessive, has_nameless_subject = tokens.tags[pronoun] == "PRP$", False
    for above in tokens.ancestors(pronoun):
        if is_possessive and tokens.lemmas[above] in JUDGING and tokens.deps[above] == "ccomp":
            continue
        for subject in (at for at in tokens.children(above) if tokens.deps[at] in _SUBJECTS):
            # An NER often takes a company for a person, but no writer calls a person "it".
            if subject in earlier and (kind == ORG or earlier[subject].type == kind):
                yield earlier[subject]
            within = (a for at, a in earlier.items() if subject in tokens.ancestors(at))
            yield from (a for a in within if a.type in (kind, PERSON))
            is_nameless = tokens.tags[subject] == "NN" and subject not in earlier
            has_nameless_subject |= is_nameless and subject < pronoun and not is_possessive
    if has_nameless_subject:
        yield None
    of_kind = {at: a for at, a in earlier.items() if a.type == kind}
    yield from (a for at, a in of_kind.items() if tokens.deps[at] in (*_SUBJECTS, "ROOT"))
    yield from (a for at, a in of_kind.items() if tokens.deps[at] not in ("pobj", "dobj"))
