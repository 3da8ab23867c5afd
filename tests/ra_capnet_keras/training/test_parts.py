import dataclasses
from collections import Counter

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from ra_capnet_keras.config import TrainingConfig
from ra_capnet_keras.features.featurizer import Features
from ra_capnet_keras.models import RACapNet
from ra_capnet_keras.training.batches import plan_epoch
from ra_capnet_keras.training.encoded_bags import EncodedBags
from ra_capnet_keras.training.lazy_adam import LazyAdam, sum_repeated_rows
from ra_capnet_keras.training.loop import learning_rate
from ra_capnet_keras.training.step import worst_direction
from ra_capnet_keras.training.weight_average import WeightAverage
from tests.ra_capnet_keras.models.test_ra_capnet import INPUTS, LABELS
from tests.support import small_config


def make_data(sizes, sentence_of, lengths, related):
    features = Features(None, None, np.append(0, np.cumsum(lengths)), sentence_of, None, None)
    labels = [("r",) if bag < related else () for bag in range(len(sizes))]
    return EncodedBags([], labels, np.asarray(sizes), features)


def test_every_epoch_has_the_reviewed_na_pairs():
    data = make_data([1] * 1000, np.arange(1000), [5] * 1000, related=10)
    data = dataclasses.replace(data, sources=["distant"] * 990 + ["reviewed"] * 10)
    for epoch in range(3):
        bags = {bag for batch in plan_epoch(data, TrainingConfig(), epoch) for bag in batch.bags}
        assert len(bags) == 50
        assert bags >= {*range(10), *range(990, 1000)}


def test_an_epoch_samples_mentions_and_na_pairs_anew_within_the_bounds():
    random = np.random.default_rng(0)
    sizes, lengths = random.integers(1, 20, 600), random.integers(3, 200, 900)
    data = make_data(sizes, random.integers(0, 900, sizes.sum()), lengths, related=100)
    config = TrainingConfig(batch_bags=16, batch_tokens=8000, na_ratio=2, bag_mentions=8)
    epochs = [plan_epoch(data, config, epoch) for epoch in (0, 1)]

    bag_of = np.repeat(np.arange(600), sizes)
    for batches in epochs:
        bags = Counter(np.concatenate([batch.bags for batch in batches]).tolist())
        assert len(bags) == bags.total() == 300
        assert set(range(100)) <= set(bags)
        for members, mentions, counts in batches:
            assert counts.tolist() == np.minimum(sizes[members], 8).tolist()
            assert bag_of[mentions].tolist() == np.repeat(members, counts).tolist()
            assert len(set(mentions)) == len(mentions)
            assert len(members) <= 16
            assert len(mentions) * lengths[data.features.sentence_of[mentions]].max() <= 8000
    first, second = ({m for batch in batches for m in batch.mentions} for batches in epochs)
    assert {m for m in first if bag_of[m] < 100} != {m for m in second if bag_of[m] < 100}
    assert set(bag_of[list(first)]) != set(bag_of[list(second)])


def test_bags_of_one_sentence_share_a_batch():
    data = make_data([1] * 800, np.arange(800) % 100, [10] * 100, related=800)
    for batch in plan_epoch(data, TrainingConfig(batch_bags=16), epoch=0):
        assert len(set(data.features.sentence_of[batch.mentions])) == 2


@pytest.mark.parametrize("sparse", [False, True])
def test_lazy_adam_is_adam_on_the_rows_it_is_given(sparse):
    start = np.random.default_rng(0).normal(size=(3, 2)).astype("float32")
    ours, theirs = keras.Variable(start), keras.Variable(start)
    lazy, adam = LazyAdam(0.1), keras.optimizers.Adam(0.1)
    for step in (1.0, -2.0, 0.5):
        gradient = tf.IndexedSlices(
            step * tf.constant(start), tf.constant([0, 2, 0]), tf.constant([3, 2])
        )
        dense = tf.convert_to_tensor(gradient)
        lazy.apply([sum_repeated_rows(gradient) if sparse else dense], [ours])
        adam.apply([dense], [theirs])
    assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5)


def test_the_rate_warms_up_and_decays():
    config = TrainingConfig(learning_rate=1, warmup_share=0.2)
    assert [learning_rate(config, p) for p in (0.1, 0.2, 0.6, 1)] == pytest.approx([0.5, 1, 0.5, 0])
    assert learning_rate(TrainingConfig(learning_rate=1, decay=False), 0.9) == 1


def test_the_average_stands_in_for_a_while():
    weight = keras.Variable([0.0])
    average = WeightAverage([weight], decay=0.99)
    weight.assign([1.0])
    for step in range(10_001, 10_081):
        average.after_step(step)
    with average.applied():
        assert_allclose(weight.numpy(), 1 - 0.99**80, rtol=1e-5)
    assert weight.numpy() == 1


def test_slow_variables_move_by_their_share():
    fast, slow = keras.Variable([0.0]), keras.Variable([0.0])
    LazyAdam(1.0, rate_shares=[(slow, 0.2)]).apply([tf.ones(1), tf.ones(1)], [fast, slow])
    assert_allclose([fast.numpy(), slow.numpy()], [[-1], [-0.2]], rtol=1e-4)


def test_the_worst_direction_is_a_unit_step_that_raises_the_loss_most():
    keras.utils.set_random_seed(0)
    options = small_config(model={"dropout": 0, "word_dropout": 0}).model
    model = RACapNet(words=10, word_dim=5, relations=3, options=options)
    worst = worst_direction(model, INPUTS, LABELS).numpy()
    assert_allclose(np.linalg.norm(worst, axis=(1, 2)), [1, 1], rtol=1e-5)
    assert not worst[INPUTS["tokens"] == 0].any()

    def loss(direction):
        outputs = model(INPUTS | {"noise": 1e-3 * direction}, training=True)
        return float(model.compute_loss(y=LABELS, y_pred=outputs))

    assert loss(worst) > max(loss(worst[..., ::-1].copy()), loss(0 * worst)) > loss(-worst)
