"""The ablations and the baselines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests import equations
from tests.ra_capnet_keras.models.test_ra_capnet import (
    INPUTS,
    LABELS,
    bag_scores,
    make_model,
    mean_entropy,
    mentions,
)


def embedded(model):
    for tokens, _, spans, _ in mentions():
        if model.options.architecture == "pcnn":
            spans = [spans[0], spans[0] + 1, spans[2], spans[2] + 1]
        tables = model.position_embedding.get_weights()
        positions = equations.position_vectors(len(tokens), spans, *tables)
        yield np.hstack([model.word_embedding.get_weights()[0][tokens], *positions]), spans


def test_each_disagreement_ablation_drops_its_own_term():
    def penalties(preset):
        model = make_model(preset)
        model(INPUTS, training=True)
        return [sum(layer.losses) for layer in (model.attention, model.low_capsules)]

    heads, capsules = penalties("default")
    assert heads > 0 < capsules
    assert_allclose(penalties("hr-capnet"), [heads, 0])
    assert_allclose(penalties("cr-capnet"), [0, capsules])
    assert penalties("a-capnet") == [0, 0]


def test_r_mhatt_is_two_attention_layers_under_a_sigmoid():
    model, logits = make_model("paper-nyt10+r-mhatt", l2_weight=0), []
    for words, spans in embedded(model):
        states = equations.blstm(words, model.blstm.get_weights())
        query = states[spans[0] : spans[1]].mean(0) - states[spans[2] : spans[3]].mean(0)
        first = equations.attention(states, query, model.attention.get_weights(), 4, 16)[0]
        weights = model.second_attention.get_weights()
        second = equations.attention(states, query + first, weights, 4, 16)[0]
        kernel, bias = model.auxiliary_head.get_weights()
        logits.append(equations.ffn(first + second, *model.ffn.get_weights()) @ kernel + bias)
    p = equations.sigmoid(np.array(logits))

    outputs = model(INPUTS, training=True)
    assert_allclose(outputs["scores"], bag_scores(p), atol=1e-5)
    expected = mean_entropy(np.array([p[:2].max(axis=0), p[2]]))
    assert_allclose(model.compute_loss(y=LABELS, y_pred=outputs), expected, rtol=1e-4)


def test_att_capnet_routes_one_head_of_word_attention():
    model, lengths = make_model("paper-nyt10+att-capnet"), []
    for words, _ in embedded(model):
        states = equations.blstm(words, model.blstm.get_weights())
        attended, _ = equations.word_attention(states, *model.attention.get_weights())
        low = equations.low_capsules(equations.ffn(attended, *model.ffn.get_weights()), 4)
        high = equations.routing(low, *model.routing.get_weights(), iterations=3)
        lengths.append(np.linalg.norm(high, axis=-1))
    assert_allclose(model(INPUTS)["scores"], bag_scores(lengths), atol=1e-5)


@pytest.mark.parametrize("preset", ["pcnn", "pcnn-att"])
def test_the_pcnns_and_their_loss(preset):
    model = make_model(preset, l2_weight=0)
    weights, classifier = model.pcnn.get_weights(), model.classifier.get_weights()
    features = np.array([equations.pcnn(*mention, *weights) for mention in embedded(model)])
    each = equations.softmax(features @ classifier[0] + classifier[1])
    first = {
        "pcnn": each[:2].max(axis=0),
        "pcnn-att": equations.selective_attention(features[:2], *classifier),
    }[preset]

    outputs = model(INPUTS, training=True)
    assert_allclose(outputs["scores"], [first[:-1], each[2, :-1]], atol=1e-5)
    # The first bag has two labels, of which a step draws one; the second is NA.
    expected = sorted(-(2 * np.log(first[[0, 2]]) + np.log(each[2, -1])) / 2)
    losses = {float(model.compute_loss(y=LABELS, y_pred=outputs)) for _ in range(30)}
    assert_allclose(sorted(losses), expected, rtol=1e-4)
