"""A knowledge base from N-Triples or Turtle. An entity's id is its IRI."""

import functools
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyoxigraph

from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.knowledge.base import Entity, KnowledgeBase
from ra_capnet_keras.knowledge.entity_types import TypeMap

# Predicates, by the last part of their IRIs, whatever the vocabulary.
_NAMES = ("label", "prefLabel", "name")
_ALIASES = ("altLabel", "alternateName", "alias", "hiddenLabel")
_NOT_FACTS = ("comment", "description", "abstract", "sameAs", "seeAlso")
_MAX_DEPTH = 100
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def read_rdf(path: Path) -> KnowledgeBase:
    names: dict[Any, list[tuple[bool, bool, str]]] = defaultdict(list)
    types: dict[Any, list[str]] = defaultdict(list)
    facts = []
    content = "".join(line for _, line in read_lines(path))
    # Deep enough, they overflow the parser's stack. All that nest open before the first closes.
    if max(part.count("<<(") for part in content.split(")>>")) > _MAX_DEPTH:
        raise InputError(f"{path}: triple terms are nested over {_MAX_DEPTH} deep")
    try:
        # N-Triples is a part of Turtle.
        for head, predicate, tail, _ in pyoxigraph.parse(content, pyoxigraph.RdfFormat.TURTLE):
            kind = _last_part(predicate.value)
            if isinstance(tail, pyoxigraph.Triple) or kind in _NOT_FACTS:
                continue
            if kind in _NAMES + _ALIASES and isinstance(tail, pyoxigraph.Literal):
                is_foreign = not (tail.language or "en").startswith("en")
                names[head].append((kind in _ALIASES, is_foreign, tail.value))
            elif predicate.value == _TYPE:
                types[head].append(_last_part(tail.value))
            else:
                facts.append((head, predicate.value, tail))
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: not valid RDF: {error.msg}") from error
    shared = TypeMap()

    @functools.cache
    def entity(node: Any) -> Entity:
        if isinstance(node, pyoxigraph.Literal):
            return Entity(node.value)
        spellings = [name for *_, name in sorted(names.get(node, ()))]
        name, *aliases = spellings or [_last_part(node.value).replace("_", " ")]
        kind = min(types.get(node, ()), key=lambda each: (not shared[each], each), default="")
        is_blank = isinstance(node, pyoxigraph.BlankNode)
        return Entity(name, "" if is_blank else node.value, kind, tuple(aliases))

    # A relation is called by the last part of its IRI, unless another is too.
    iris = {iri: _last_part(iri) for _, iri, _ in facts}
    uses = Counter(name.casefold() for name in iris.values())
    called = {iri: name if uses[name.casefold()] == 1 else iri for iri, name in iris.items()}
    return KnowledgeBase(
        ((entity(head), called[iri], entity(tail)) for head, iri, tail in facts),
        relation_iris={name: iri for iri, name in called.items()},
    )


def _last_part(iri: str) -> str:
    return unquote(re.split("[/#]" if "/" in iri else "[:#]", iri.rstrip("/#"))[-1])
