"""Holding pairs out for validation."""

from collections.abc import Iterable

from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import Pair, stable_hash
from ra_capnet_keras.errors import InputError


def is_held_out(pair: Pair, share: float) -> bool:
    """Decided by the two ids alone, in either order: no seed or new data moves a pair."""
    return stable_hash(*sorted(pair)) % 2**32 < share * 2**32


def fold_of(pair: Pair, folds: int) -> int:
    """A pair and its reverse share their sentences, so they share a fold."""
    return stable_hash(*sorted(pair)) % folds


def hold_out(bags: Iterable[Bag], share: float) -> tuple[list[Bag], list[Bag]]:
    """Training and validation bags."""
    splits: tuple[list[Bag], list[Bag]] = ([], [])
    for bag in bags:
        splits[is_held_out(bag.pair, share)].append(bag)
    return splits


def check_splits(train_relations: set[str], validation_relations: set[str]) -> None:
    """Refuses splits with which there is nothing to learn, or no way to tell if it was learned."""
    if not train_relations:
        raise InputError("the training pairs hold no relation other than NA")
    if not train_relations & validation_relations:
        raise InputError(
            "no validation pair holds a relation that the training pairs have; add data, give "
            "a validation file with such pairs, or raise training.validation_share"
        )
