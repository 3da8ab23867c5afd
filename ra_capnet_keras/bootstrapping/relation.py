"""A relation's definition."""

import difflib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ra_capnet_keras.data.settings_files import read_settings
from ra_capnet_keras.data.words import squeezed
from ra_capnet_keras.errors import InputError

SHIPPED = Path(__file__).with_name("relations")
PHRASE = "PHRASE"
"""The type of a noun phrase that is no name, such as "the light bulb"."""

_Text = Annotated[str, msgspec.Meta(pattern=r"\w", max_length=200)]


class Relation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: _Text
    labels: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1, max_length=200)]
    """Verbs whose subject is the head, nouns for the event or the head's role, or "born in"."""
    head: tuple[_Text, ...] = ()
    """Its types; if none are given, any name."""
    tail: tuple[_Text, ...] = ()
    symmetric: bool = False
    seeds: tuple[tuple[_Text, _Text], ...] = ()
    """(head, tail) pairs that are known to be right."""
    negative_seeds: tuple[tuple[_Text, _Text], ...] = ()
    struck: tuple[_Text, ...] = ()
    """Patterns and learned labels that must not be used, as an earlier run listed them."""


def load_relation(source: str | Path | Relation, **changes: Any) -> Relation:
    """A shipped relation by its name, or a definition file; with `labels`, any name will do.

    load_relation("Sued", labels=["sue", "lawsuit"], head=["ORG"])
    """
    changes = {key: value for key, value in changes.items() if value}
    shipped = {squeezed(path.stem): path for path in sorted(SHIPPED.glob("*.yaml"))}
    if isinstance(source, Relation):
        fields = msgspec.to_builtins(source)
    elif Path(source).suffix.lower() in (".yaml", ".yml", ".json"):
        fields = {"name": Path(source).stem} | read_settings(Path(source))
    elif path := shipped.get(squeezed(str(source))):
        fields = read_settings(path)
    elif "labels" in changes:
        fields = {"name": str(source)}
    else:
        names = [path.stem for path in shipped.values()]
        nearest = difflib.get_close_matches(str(source), names, n=1) or names
        raise InputError(
            f"unknown relation {str(source)!r}; name {', '.join(nearest)} or a YAML file, "
            "or give its --labels"
        )
    fields["struck"] = [*_listed(fields.get("struck")), *changes.pop("struck", ())]
    fields |= changes
    # `head: ORG` is a list of one, and `--labels buy,sell` a list of two.
    for key in {"labels", "head", "tail"} & fields.keys():
        split = (x.split(",") if isinstance(x, str) else [x] for x in _listed(fields[key]))
        fields[key] = [
            x.strip() if isinstance(x, str) else x for parts in split for x in parts if x
        ]
    try:
        return msgspec.convert(fields, Relation)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}") from error


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value] * (value is not None)
