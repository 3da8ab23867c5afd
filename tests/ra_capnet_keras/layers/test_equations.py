import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from ra_capnet_keras import layers
from ra_capnet_keras.losses import SlidingMarginLoss
from ra_capnet_keras.regularizers import Disagreement, l2_penalty
from tests import equations

LENGTHS = [7, 4, 2]
MASK = np.arange(7) < np.array(LENGTHS)[:, None]
SPANS = np.array([[0, 2, 5, 7], [3, 4, 0, 1], [0, 2, 1, 2]])


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("float32")


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-5)


def test_word_embedding_looks_up_rows_and_masks_padding():
    layer = layers.WordEmbedding(5, 3)
    ids = np.array([[4, 2, 0]])
    close(layer(ids), layer.get_weights()[0][ids])
    assert layer.compute_mask(ids).numpy().tolist() == [[True, True, False]]


def test_word_dropout_makes_words_unknown_in_training_only_and_spares_padding():
    layer = layers.WordEmbedding(3, 1, word_dropout=0.25)
    ids = np.array([[2] * 4000, [0] * 4000])
    layer(ids)
    layer.set_weights([np.arange(3.0)[:, None]])
    dropped = layer(ids, training=True).numpy()[..., 0]
    assert (dropped[0] == 1).mean() == pytest.approx(0.25, abs=0.04)
    assert not dropped[1].any()
    close(layer(ids)[..., 0], ids)


@pytest.mark.parametrize("merge_mode", ["concat", "sum"])
def test_position_embedding(merge_mode):
    layer = layers.PositionEmbedding(3, 2, merge_mode=merge_mode)
    outputs = layer(normal(3, 7, 4), SPANS)
    for row, spans in enumerate(SPANS):
        head, tail = equations.position_vectors(7, spans, *layer.get_weights())
        close(outputs[row], head + tail if merge_mode == "sum" else np.hstack([head, tail]))


def test_summed_blstm_skips_padding():
    layer, inputs = layers.SummedBLSTM(6), normal(3, 7, 4)
    outputs = layer(inputs, mask=tf.constant(MASK)).numpy()
    for row, length in enumerate(LENGTHS):
        close(outputs[row, :length], equations.blstm(inputs[row, :length], layer.get_weights()))
    assert not outputs[~MASK].any()


def test_span_means():
    states = normal(3, 7, 4)
    head, tail, between = layers.SpanMeans()(states, SPANS)
    close(head, [states[0, :2].mean(0), states[1, 3], states[2, :2].mean(0)])
    close(tail, [states[0, 5:].mean(0), states[1, 0], states[2, 1]])
    close(between, [states[0, 2:5].mean(0), states[1, 1:3].mean(0), np.zeros(4)])


def test_span_means_skip_masked_steps():
    states = normal(1, 3, 4)
    head, _, _ = layers.SpanMeans()(
        states, np.array([[0, 3, 0, 1]]), states_mask=np.array([[True, False, True]])
    )
    close(head[0], states[0, [0, 2]].mean(0))


@pytest.mark.parametrize("divisor", [None, 2.0])
@pytest.mark.parametrize("biased", [False, True])
def test_relation_query_attention(divisor, biased):
    layer = layers.RelationQueryAttention(
        3, energy_divisor=divisor, head_regularizer=Disagreement()
    )
    states, query, bias = normal(3, 7, 12), normal(3, 12), normal(3, 7, 3) if biased else None
    outputs, attention = layer(states, query, bias, states_mask=MASK, training=True)
    penalties = []
    for row, length in enumerate(LENGTHS):
        output, heads, weights = equations.attention(
            states[row, :length],
            query[row],
            layer.get_weights(),
            heads=3,
            divisor=divisor or np.sqrt(12),
            bias=bias[row, :length] if biased else None,
        )
        close(outputs[row], output)
        close(attention[row], np.pad(weights, [(0, 0), (0, 7 - length)]))
        penalties.append(equations.disagreement(heads))
    close(layer.losses, [np.mean(penalties)])


def test_feed_forward():
    layer, inputs = layers.FeedForward(9, 5), normal(3, 4)
    layer(inputs)
    layer.set_weights([normal(*weight.shape) for weight in layer.weights])
    close(layer(inputs), equations.ffn(inputs, *layer.get_weights()))


def test_squash_of_a_3_4_5_triangle():
    close(layers.squash(np.array([3.0, 4.0], "float32")), 25 / 26 * np.array([0.6, 0.8]))


def test_squash_of_zero_has_a_finite_gradient():
    zero = tf.Variable([0.0, 0.0])
    with tf.GradientTape() as tape:
        length = layers.capsule_length(layers.squash(zero))
    close(tape.gradient(length, zero), [0, 0])


def test_low_level_capsules_leave_masked_rows_out_of_the_penalty():
    layer, inputs = layers.LowLevelCapsules(3, capsule_regularizer=Disagreement(0.5)), normal(3, 12)
    outputs = layer(inputs, mask=np.array([True, True, False]), training=True)
    expected = [equations.low_capsules(row, 3) for row in inputs[:2]]
    close(outputs, [*expected, np.zeros((3, 4))])
    close(layer.losses, [0.5 * np.mean([equations.disagreement(u) for u in expected])])
    layer(inputs)
    assert layer.losses == []


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("iterations", [1, 2, 3])
def test_dynamic_routing(shared, iterations):
    layer = layers.DynamicRouting(
        5, 6, iterations=iterations, shared_weights=shared, coupling_scale=1.25
    )
    inputs = normal(2, 3, 4)
    layer(inputs)
    kernel = normal(*layer.kernel.shape)
    layer.set_weights([kernel])
    close(layer(inputs), [equations.routing(u, kernel, iterations, 1.25) for u in inputs])


def test_positive_capsules():
    layer, inputs = layers.DynamicRouting(5, 6, positive=True), normal(2, 3, 4)
    layer(inputs)
    kernel, bias = (normal(*weight.shape) for weight in layer.weights)
    layer.set_weights([kernel, bias])
    close(layer(inputs), [equations.routing(u, kernel, 3, bias=bias[:, 0].T) for u in inputs])


def test_routing_ignores_masked_capsules_and_rows():
    layer, inputs = layers.DynamicRouting(5, 6, shared_weights=True), normal(2, 3, 4)
    close(layer(inputs, mask=np.array([[True, True, False]] * 2)), layer(inputs[:, :2]))
    close(layer(inputs, mask=np.array([True, False])), [layer(inputs)[0], np.zeros((5, 6))])


def test_bag_pooling():
    scores = np.random.default_rng(0).random((6, 4)).astype("float32")
    pooled = layers.BagPooling(8.0)(
        scores, np.array([3, 0, 1, 2]), scores_mask=np.array([True] * 5 + [False])
    )
    close(pooled, [equations.pool(scores[:3], 8), np.zeros(4), scores[3], scores[4]])


def test_max_pooling_and_selective_attention():
    features, kernel, bias = normal(6, 5), normal(5, 4), normal(4)
    scores = equations.softmax(features @ kernel + bias)[:, :-1]
    sizes, mask = np.array([3, 0, 1, 2]), np.array([True] * 5 + [False])
    first_bag = {
        "max": scores[:3].max(axis=0),
        "selective_attention": equations.selective_attention(features[:3], kernel, bias)[:-1],
    }
    for method, expected in first_bag.items():
        pooled = layers.BagPooling(method=method)(scores, sizes, scores_mask=mask)
        close(pooled, [expected, np.zeros(3), scores[3], scores[4]])


def test_word_attention():
    layer, states = layers.WordAttention(), normal(2, 5, 4)
    pooled, attention = layer(states, states_mask=np.arange(5) < [[5], [3]])
    for row, length in enumerate([5, 3]):
        expected, weights = equations.word_attention(states[row, :length], layer.query.numpy())
        close(pooled[row], expected)
        close(attention[row, 0], np.pad(weights, (0, 5 - length)))


def test_piecewise_cnn():
    layer, words, lengths = layers.PiecewiseCNN(7), normal(3, 6, 4), [6, 4, 3]
    # The last piece of the second mention is empty, and the third's entities end together.
    spans = np.array([[0, 2, 3, 4], [3, 4, 0, 1], [0, 2, 1, 2]])
    features, shares = layer(words, spans, words_mask=np.arange(6) < np.c_[lengths])
    for row, length in enumerate(lengths):
        close(features[row], equations.pcnn(words[row, :length], spans[row], *layer.get_weights()))
    close(np.sum(shares, axis=2), [[1, 1, 1], [1, 1, 0], [1, 0, 1]])
    assert not shares.numpy()[0, 0, 2:].any()


def test_repetition_does_not_raise_a_score_and_pieces_merge():
    scores = np.random.default_rng(0).random((5, 4)).astype("float32")
    whole = layers.pool_bags(scores, np.array([5]), 8.0)
    close(layers.pool_bags(np.tile(scores, (200, 1)), np.array([1000]), 8.0), whole)
    weighted, total = map(np.array, layers.pooling_sums(scores, np.array([2, 3]), 8.0))
    close(weighted.sum(0) / total.sum(0), whole[0])


def test_sliding_margin_loss():
    loss = SlidingMarginLoss(margin=0.3, absent_weight=0.5)
    loss.threshold.assign(0.45)
    labels = np.array([[1, 1, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]], "float32")
    lengths = np.array([[0.9, 0.2, 0.1, 0.6], [0.3, 0.1, 0.9, 0], [0, 1, 1, 1]], "float32")
    expected = [equations.margin_loss(labels[i], lengths[i], 0.45, 0.3, 0.5) for i in (0, 1)]
    close(loss(labels, lengths, lengths_mask=np.array([True, True, False])), [*expected, 0])


@pytest.mark.parametrize(("label", "bound"), [(1.0, 0.4), (0.0, 0.6)])
def test_the_threshold_is_learned_within_its_bounds(label, bound):
    loss = SlidingMarginLoss(margin=0.4)
    with tf.GradientTape() as tape:
        value = loss(tf.constant([[label]]), tf.constant([[0.5]]))
    keras.optimizers.SGD(10.0).apply(tape.gradient(value, loss.weights), loss.weights)
    close(loss.threshold.numpy(), bound)


def test_l2_penalty():
    close(l2_penalty([tf.constant([1.0, 2.0]), tf.constant([[3.0]])], 0.1), 1.4)
