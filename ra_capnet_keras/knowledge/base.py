"""A knowledge base in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import msgspec

from ra_capnet_keras.data.formats.labels import means_no_relation
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.knowledge.entity_types import TypeMap
from ra_capnet_keras.knowledge.name_index import NameIndex
from ra_capnet_keras.knowledge.names import name_id
from ra_capnet_keras.memory import collector_paused


class Entity(msgspec.Struct, frozen=True, gc=False):
    name: str
    id: str = ""
    """If empty, that of the one entity which has this name and an id, or else `name_id(name)`."""
    type: str = ""
    aliases: tuple[str, ...] = ()


Triple = tuple[Entity, str, Entity]


class KnowledgeBase:
    """Entities and the facts between them. The order of the triples does not matter.

    Args:
        triples: (head, relation, tail); a plain name will do for an entity. Relations that differ
            only in case are one, and "NA" only introduces two entities.
        relation_iris: for relations that have one.
    """

    def __init__(
        self,
        triples: Iterable[tuple[Entity | str, str, Entity | str]] = (),
        *,
        relation_iris: Mapping[str, str] | None = None,
    ) -> None:
        self.entities: dict[str, Entity] = {}
        self.facts: dict[Pair, tuple[str, ...]] = {}
        self.relation_iris = dict(relation_iris or {})
        with collector_paused():
            rows = [(_as_entity(head), label, _as_entity(tail)) for head, label, tail in triples]
            spelling = _spellings(Counter(label for _, label, _ in rows))
            given_ids = _ids_by_name([entity for row in rows for entity in row[::2]])
            for head, label, tail in rows:
                pair = self._add(head, given_ids), self._add(tail, given_ids)
                if (relation := spelling[label]) and relation not in self.facts.get(pair, ()):
                    self.facts[pair] = tuple(sorted((*self.facts.get(pair, ()), relation)))

    def _add(self, entity: Entity, given_ids: Mapping[str, str]) -> str:
        key = entity.id or given_ids.get(short := name_id(entity.name)) or short
        known = self.entities.get(key)
        if known is None:
            self.entities[key] = Entity(entity.name, key, entity.type, entity.aliases)
        elif entity.name != known.name or entity.type != known.type or entity.aliases:
            # The fullest name is the one to show.
            name = max(known.name, entity.name, key=lambda name: (len(name), name))
            names = {known.name, entity.name, *known.aliases, *entity.aliases}
            kind = min(known.type, entity.type) or known.type or entity.type
            self.entities[key] = Entity(name, key, kind, tuple(sorted(names - {name})))
        return key

    def triples(self) -> Iterator[Triple]:
        """Enough to make this knowledge base again."""
        for entity in self.entities.values():
            yield entity, "NA", entity
        for (head, tail), relations in self.facts.items():
            for relation in relations:
                yield self.entities[head], relation, self.entities[tail]

    @cached_property
    def names(self) -> NameIndex:
        # A "drug" or a "disease" may be capitalised in a table, and not in a sentence.
        types = TypeMap()
        with collector_paused():
            return NameIndex(
                (name, entity.id, not entity.type or bool(types[entity.type]))
                for entity in self.entities.values()
                for name in (entity.name, *entity.aliases)
            )


def _as_entity(entity: Entity | str) -> Entity:
    return Entity(entity) if isinstance(entity, str) else entity


def _spellings(labels: Counter[str]) -> dict[str, str | None]:
    """For each label its commonest spelling, or None for no relation."""
    ranked = sorted(labels, key=lambda label: (labels[label], label))
    commonest = {label.casefold(): label for label in ranked}
    return {x: None if means_no_relation(x) else commonest[x.casefold()] for x in labels}


def _ids_by_name(entities: list[Entity]) -> dict[str, str]:
    """For rows that leave an id out: "" where several entities have the name."""
    ids: dict[str, str] = {}
    with_ids = [entity for entity in entities if entity.id]
    for entity in set(with_ids) if len(with_ids) < len(entities) else ():
        for name in map(name_id, (entity.name, *entity.aliases)):
            ids[name] = entity.id if ids.get(name, entity.id) == entity.id else ""
    return ids
