import random

import pytest

from ra_capnet_keras import read_bags
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.export.trained_model import load_trained_on
from ra_capnet_keras.gates.agreement import check_new_labels, new_pairs
from tests.support import SAMPLE

pytestmark = pytest.mark.slow


def test_a_poisoned_day_is_seen_however_long_the_window(model, model_folder):
    old, day = (read_bags(SAMPLE / f"{split}.jsonl") for split in ("train", "test"))
    labels = random.Random(0).sample([bag.relations for bag in day], len(day))
    poisoned = [bag._replace(relations=each) for bag, each in zip(day, labels, strict=True)]
    added = [bag._replace(relations=(*bag.relations, "unknown")) for bag in day]

    def check(day):
        new = new_pairs(old * 20 + day, load_trained_on(model_folder))
        assert sorted(new) == sorted(day)
        return check_new_labels(new, model, GateConfig())

    assert check(day).passed
    assert check(added).passed
    assert (check(poisoned).passed, check(poisoned).acceptable) == (False, True)
