"""Folders that a release wrote must keep their scores. Never regenerate one; add another."""

import json

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ra_capnet_keras import Mention, load_model
from ra_capnet_keras.data.splits import is_held_out
from ra_capnet_keras.export.trained_model import load_trained_on
from tests.support import STORED_MODELS

# Each lacks its SavedModel, which needs nothing of this project.
STORED = sorted(STORED_MODELS.iterdir())


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_model_keeps_its_scores_and_digests(folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    mentions = [
        Mention(text, tuple(h), tuple(t), *types) for text, h, t, *types in expected["mentions"]
    ]
    assert_allclose(load_model(folder).score(mentions).scores, expected["scores"], atol=1e-5)
    assert mentions[0].digest() in load_trained_on(folder)


def test_a_keras_file_of_format_1_opens():
    folder = STORED_MODELS / "format1-default"
    stored, model = keras.models.load_model(folder / "network.keras"), load_model(folder)
    assert stored.options == model.network.options
    assert all(map(np.array_equal, stored.get_weights(), model.network.get_weights()))


def test_the_same_pairs_are_held_out_in_every_release():
    assert [n for n in range(40) if is_held_out((str(n), "x"), 0.1)] == [17, 19, 22, 24, 29]
