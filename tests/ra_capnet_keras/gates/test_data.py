import numpy as np
import pytest

from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.gates.data import Profile, check_data

USUAL = Profile(10_000, {"a": 1000, "b": 600, "c": 100, "rare": 5})


def failures(new, old=USUAL):
    return {c.name: c for c in check_data(new, old, GateConfig()) if not c.passed}


@pytest.mark.parametrize(
    ("new", "failed"),
    [
        (Profile(30_000, {"a": 3000, "b": 1900, "c": 250, "new": 200}), []),
        (Profile(10_000, {"a": 1500, "b": 900, "c": 150}), []),
        (Profile(10_000, {"a": 1000, "b": 600}), ["relations"]),
        (Profile(10_000, {"a": 1000, "b": 600, "c": 2, "C": 98}), ["relations"]),
        (Profile(4000, {"a": 400, "b": 240, "c": 40}), ["volume"]),
        (Profile(10_000, {"a": 500, "b": 1100, "c": 100}), ["label_shift"]),
        (Profile(10_000, {"a": 2500, "b": 1500, "c": 250}), ["label_shift"]),
        (Profile(10_000, USUAL.facts, overlap=0.001), ["shared_pairs"]),
    ],
)
def test_each_fault_fails_its_own_check_and_may_be_accepted(new, failed):
    assert list(failures(new)) == failed
    assert all(check.acceptable and check.advice for check in failures(new).values())
    assert not failures(new, old=new)


def test_rare_and_new_relations_are_only_reported():
    checks = check_data(
        Profile(10_000, {"a": 1000, "b": 600, "c": 100, "d": 9}), USUAL, GateConfig()
    )
    (check,) = (check for check in checks if check.name == "relations")
    assert (check.passed, check.detail) == (True, "rare relations vanished: rare; new relations: d")


def test_a_model_that_did_not_record_its_pairs_is_compared_by_its_facts():
    assert not failures(USUAL, Profile(0, USUAL.facts))
    assert list(
        failures(Profile(10_000, {"a": 300, "b": 200, "c": 30}), Profile(0, USUAL.facts))
    ) == ["volume"]


def test_an_accepted_overlap_may_stay_but_not_double():
    accepted = Profile(10_000, USUAL.facts, 0.1)
    assert not failures(Profile(10_000, USUAL.facts, 0.11), accepted)
    assert list(failures(Profile(10_000, USUAL.facts, 0.2), accepted)) == ["shared_pairs"]


@pytest.mark.parametrize(("facts", "relations"), [(100, 5), (300, 100), (5000, 502)])
def test_chance_alone_seldom_stops_a_run(facts, relations):
    random, shares = np.random.default_rng(0), 1 / np.arange(1, relations + 1)

    def drawn():
        counts = random.multinomial(facts, shares / shares.sum())
        return Profile(5 * facts, {str(name): int(n) for name, n in enumerate(counts) if n})

    assert sum(bool(failures(drawn(), drawn())) for _ in range(300)) <= 6
