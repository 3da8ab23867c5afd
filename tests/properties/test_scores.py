"""A mention's scores do not depend on what it is scored with."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ra_capnet_keras import Bag, Mention, load_model
from ra_capnet_keras.inference import score_bags
from tests.properties.strategies import any_text
from tests.support import INVALID_MENTIONS, STORED_MODELS


@pytest.fixture(scope="module", params=["format2-quick", "format1-paper-nyt10"])
def stored(request):
    return load_model(STORED_MODELS / request.param)


@st.composite
def mentions(draw):
    """Of very different lengths, so that the short ones are padded."""
    start = draw(any_text) + " is a city in" * draw(st.sampled_from([0, 1, 4, 30]))
    text = f"Oslo {start} Norway"
    spans = draw(st.permutations([(0, 4), (len(text) - 6, len(text))]))
    return Mention(text, *spans, draw(st.sampled_from(["", "place"])))


@given(batch=st.lists(mentions() | st.sampled_from(INVALID_MENTIONS), max_size=6), data=st.data())
def test_padding_order_and_batching(stored, batch, data):
    batch = data.draw(st.permutations(batch + batch[:2]))
    together = stored.score(batch)
    assert together.valid.tolist() == [mention not in INVALID_MENTIONS for mention in batch]
    for mention, scores in zip(batch, together.scores, strict=True):
        assert_allclose(stored.score([mention]).scores[0], scores, atol=1e-5)


@given(groups=st.lists(st.lists(mentions(), min_size=1, max_size=4), min_size=1, max_size=3))
def test_the_order_of_bags_and_of_their_mentions(stored, groups):
    def scores(groups):
        return score_bags(stored, [Bag(("a", "b"), group) for group in groups])[0]

    backwards = scores([group[::-1] for group in groups[::-1]])
    assert_allclose(np.flip(backwards, 0), scores(groups), atol=1e-5)
