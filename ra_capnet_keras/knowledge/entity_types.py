"""The one mapping between the types of knowledge bases, NER models and data sets."""

from collections import Counter
from collections.abc import Mapping

from ra_capnet_keras.data.words import squeezed
from ra_capnet_keras.errors import InputError

TypePairs = dict[str, list[tuple[str, str]]]

PERSON, ORG, PLACE, GROUP, DATE, NUMBER = "PERSON", "ORG", "PLACE", "GROUP", "DATE", "NUMBER"
_SYNONYMS = {
    PERSON: "per peop people human individual",
    ORG: "organization organisation company corporation business firm bank institution agency "
    "university school party politicalparty team",
    PLACE: "gpe loc location fac facility city town country state stateorprovince province region",
    GROUP: "norp nationality religion",
    DATE: "year",
    NUMBER: "num cardinal ordinal percent quantity money amount time",
    "PRODUCT": "",
    "EVENT": "",
    "WORK": "workofart book film movie song album",
    "LAW": "",
    "LANGUAGE": "",
}


class TypeMap(dict[str, str]):
    """Maps a type as written to a shared one, or to "" for unknown.

    Args:
        extra: more synonyms, as in `{"vendor": "ORG", "drug": "CHEMICAL"}`. A target that is no
            shared type becomes one.
    """

    def __init__(self, extra: Mapping[str, str] | None = None) -> None:
        self._shared = {
            squeezed(name): shared
            for shared, synonyms in _SYNONYMS.items()
            for name in (shared, *synonyms.split())
        }
        for name, target in (extra or {}).items():
            if not (squeezed(name) and squeezed(target)):
                raise InputError(f"a type mapping needs two names, got {name!r} and {target!r}")
            self._shared[squeezed(name)] = self._shared.setdefault(squeezed(target), target.upper())

    def __missing__(self, written: str) -> str:
        self[written] = self._shared.get(squeezed(written), "")
        return self[written]


def usual_type_pairs(seen: Mapping[str, Counter[tuple[str, str]]]) -> TypePairs:
    """Each relation's types, from counts.

    An unknown type or a number admits a great many pairs. Where it is under a third of a side, it
    only shows that the NER failed on a name, and is dropped.
    """

    def usual(counts: Counter[tuple[str, str]]) -> list[tuple[str, str]]:
        sides = Counter(side for pair in counts.elements() for side in enumerate(pair))
        rare = {
            side for side, n in sides.items() if side[1] in ("", NUMBER) and 3 * n < counts.total()
        }
        return sorted(pair for pair in counts if rare.isdisjoint(enumerate(pair))) or sorted(counts)

    return {relation: usual(counts) for relation, counts in sorted(seen.items())}


class TypeFilter(dict[tuple[str, str], bool]):
    """Maps a (head, tail) pair of types to whether some relation may take it."""

    def __init__(self, type_pairs: TypePairs, types: TypeMap) -> None:
        self._types = types
        self._taken = {(types[h], types[t]) for pairs in type_pairs.values() for h, t in pairs}
        # Text is full of numbers, so they count as entities only where a relation asks for them.
        self.takes_numbers = any(NUMBER in pair for pair in self._taken)

    def __missing__(self, written: tuple[str, str]) -> bool:
        head, tail = (self._types[name] for name in written)
        self[written] = not (head and tail) or any(
            taken_head in ("", head) and taken_tail in ("", tail)
            for taken_head, taken_tail in self._taken
        )
        return self[written]
