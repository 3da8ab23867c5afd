"""Every public part at once, wired by Keras's own mask propagation."""

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ra_capnet_keras import layers
from ra_capnet_keras.losses import SlidingMarginLoss
from ra_capnet_keras.regularizers import Disagreement

INPUTS = {
    "ids": np.array([[2, 3, 4, 5], [6, 7, 0, 0], [8, 2, 3, 0]]),
    "spans": np.array([[0, 1, 2, 4], [1, 2, 0, 1], [0, 1, 2, 3]]),
    "sizes": np.array([2, 1]),
    "labels": np.array([[1, 1, 0], [0, 0, 0]], "float32"),
}


@keras.saving.register_keras_serializable("tests")
class Lengths(keras.layers.Layer):
    def call(self, capsules):
        return layers.capsule_length(capsules)


@pytest.fixture(scope="module")
def model():
    keras.utils.set_random_seed(0)
    inputs = {
        "ids": keras.Input((None,), dtype="int32"),
        "spans": keras.Input((4,), dtype="int32"),
        "sizes": keras.Input((), dtype="int32"),
        "labels": keras.Input((3,)),
    }
    words = layers.WordEmbedding(9, 6, word_dropout=0.01)(inputs["ids"])
    positions = layers.PositionEmbedding(3, 6, merge_mode="sum")(words, inputs["spans"])
    states = layers.SummedBLSTM(8, use_cudnn=False)(keras.layers.Add()([words, positions]))
    head, tail, _ = layers.SpanMeans()(states, inputs["spans"])
    attend = layers.RelationQueryAttention(
        2, energy_divisor=3.0, head_regularizer=Disagreement(0.01)
    )
    attended, attention = attend(states, head - tail)
    features = layers.FeedForward(12, 8)(keras.layers.LayerNormalization()(attended))
    low = layers.LowLevelCapsules(2, capsule_regularizer=Disagreement(0.02))(features)
    high = layers.DynamicRouting(3, 5, iterations=2, shared_weights=True, coupling_scale=2.0)(low)
    scores = layers.BagPooling(5.0)(Lengths()(high), inputs["sizes"])
    loss = SlidingMarginLoss(0.3, 0.5)(inputs["labels"], scores)
    return keras.Model(inputs, {"scores": scores, "attention": attention, "loss": loss})


def test_padding_changes_nothing(model):
    padded = INPUTS | {"ids": np.pad(INPUTS["ids"], [(0, 0), (0, 5)])}
    assert_allclose(model(padded)["scores"], model(INPUTS)["scores"], atol=1e-6)
    assert not model(padded)["attention"].numpy()[1, :, 2:].any()


def test_it_trains(model):
    model.compile(keras.optimizers.Adam(0.02), loss={"loss": lambda _, loss: keras.ops.mean(loss)})
    losses = [model.train_on_batch(INPUTS, {"loss": np.zeros(2)}) for _ in range(60)]
    assert losses[-1] < losses[0] / 3


def test_it_survives_a_round_trip(model, tmp_path):
    model.compile()
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    for name, values in model(INPUTS).items():
        assert_allclose(loaded(INPUTS)[name], values, atol=1e-7)
    loaded(INPUTS, training=True)
    assert len(loaded.losses) == 2
    for ours, theirs in zip(model.layers, loaded.layers, strict=True):
        assert ours.get_config() == theirs.get_config()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: layers.RelationQueryAttention(5).build((None, None, 8)), "must divide"),
        (lambda: layers.LowLevelCapsules(5).build((None, 8)), "a multiple of 5"),
        (lambda: layers.DynamicRouting(2, 2, iterations=0), "at least 1"),
        (lambda: layers.PositionEmbedding(2, 2, merge_mode="mean"), "'mean'"),
        (lambda: layers.BagPooling(method="mean"), "'mean'"),
        (lambda: SlidingMarginLoss(0.6), "0.6"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_more_relations_start_with_no_more_length_in_all():
    def total(capsules):
        routing = layers.DynamicRouting(capsules, 4, coupling_scale=capsules, positive=True)
        return float(keras.ops.sum(layers.capsule_length(routing(np.zeros((1, 2, 3), "float32")))))

    assert total(502) < total(100)
