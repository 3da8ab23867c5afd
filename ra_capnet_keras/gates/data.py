"""Whether tonight's data is like that of the model being served."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec

from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.gates.check import Check

_COMMON_SHARE = 0.01
# Chance hides a relation of which this many facts are expected once in 20,000 runs.
_EXPECTED_FACTS = 10
# A relation has vanished when it has less than this share of its expected facts.
_REMNANT = 0.1
# How far an accepted overlap of the splits may grow.
_OVERLAP_GROWTH = 1.5


class Profile(msgspec.Struct, frozen=True):
    """What the data gate compares."""

    pairs: int
    """Of the training split; 0 if it was not recorded."""
    facts: dict[str, int]
    """Of the training split, by relation."""
    overlap: float = 0.0
    """The share of the validation and test pairs that another split has too."""

    @property
    def total(self) -> int:
        return sum(self.facts.values())


def check_data(new: Profile, old: Profile | None, config: GateConfig) -> list[Check]:
    checks = [_check_overlap(new.overlap, old.overlap if old else 0.0)]
    if old and old.total and new.total:
        checks += [
            _check_volume(new, old, config),
            _check_relations(new, old),
            _check_shift(new, old, config),
        ]
    return checks


def _check_overlap(overlap: float, accepted: float) -> Check:
    allowed = _OVERLAP_GROWTH * accepted
    return Check.of(
        "shared_pairs",
        overlap <= allowed,
        f"{overlap:.2%} of the validation and test pairs are in another split too; "
        f"{allowed:.2%} is allowed",
        advice="Give each pair to one split, or give unsplit files, which are split by pair.",
        acceptable=True,
        overlap=overlap,
        allowed=allowed,
    )


def _check_volume(new: Profile, old: Profile, config: GateConfig) -> Check:
    counts = {"facts": (new.total, old.total), "pairs": (new.pairs, old.pairs)}
    counts = {name: both for name, both in counts.items() if both[1]}
    kept = min(now / before for now, before in counts.values())
    found = " and ".join(f"{now} {name} (was {was})" for name, (now, was) in counts.items())
    return Check.of(
        "volume",
        kept >= config.min_volume,
        f"training has {found}: {kept:.0%} of the volume, and {config.min_volume:.0%} is needed",
        advice="Look for missing or cut-off files.",
        acceptable=True,
        kept=kept,
        needed=config.min_volume,
    )


def _check_relations(new: Profile, old: Profile) -> Check:
    def is_common(relation: str) -> bool:
        share = old.facts[relation] / old.total
        return share >= _COMMON_SHARE and share * min(old.total, new.total) >= _EXPECTED_FACTS

    growth = min(1, new.total / old.total)
    gone = [
        name for name, was in old.facts.items() if new.facts.get(name, 0) < _REMNANT * growth * was
    ]
    common = [name for name in gone if is_common(name)]
    groups = {
        "common relations vanished": [
            f"{name} ({old.facts[name]} facts, now {new.facts.get(name, 0)})" for name in common
        ],
        "rare relations vanished": [name for name in gone if name not in common],
        "new relations": [name for name in new.facts if name not in old.facts],
    }
    return Check.of(
        "relations",
        not common,
        "; ".join(f"{what}: {_listed(names)}" for what, names in groups.items() if names)
        or f"the same {len(new.facts)} relations",
        advice="Look for a renamed label, or for facts that the knowledge base lost.",
        acceptable=True,
        vanished=len(common),
    )


def _check_shift(new: Profile, old: Profile, config: GateConfig) -> Check:
    """The mix of relations may move, and so may the number of facts a pair."""
    moves = {
        name: new.facts.get(name, 0) / new.total - old.facts.get(name, 0) / old.total
        for name in sorted({*new.facts, *old.facts})
    }
    moved = sum(map(abs, moves.values())) / 2
    allowed = config.max_label_shift + _moved_by_chance(new.facts, old.facts)
    most = max(moves, key=lambda name: abs(moves[name]))
    detail = f"{moved:.0%} of the facts moved to other relations, and {allowed:.0%} may"
    if moved:
        detail += f"; {most} moved most, by {moves[most]:+.0%}"
    density = new.total / new.pairs / (old.total / old.pairs) if old.pairs else 1.0
    limit = config.max_density_change
    detail += f"; a pair has {density:.2f} times as many facts, and may have {1 / limit:.2f} to "
    return Check.of(
        "label_shift",
        moved <= allowed and 1 / limit <= density <= limit,
        f"{detail}{limit:.2f}",
        advice="Compare the newest labels with older ones; `ra-capnet inspect` counts them.",
        acceptable=True,
        moved=moved,
        allowed=allowed,
        density=density,
    )


def _moved_by_chance(first: Mapping[str, int], second: Mapping[str, int]) -> float:
    """The mean total variation between two samples of these sizes from one distribution."""
    both = Counter(first) + Counter(second)
    variance = 1 / sum(first.values()) + 1 / sum(second.values())
    shares = (count / both.total() for count in both.values())
    return sum(math.sqrt(variance * share * (1 - share) / (2 * math.pi)) for share in shares)


def _listed(names: Iterable[str], most: int = 10) -> str:
    names = sorted(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
