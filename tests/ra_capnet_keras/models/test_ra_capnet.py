import json
import os
import subprocess
import sys

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ra_capnet_keras.models import Baseline, RACapNet
from tests import equations
from tests.support import small_config

INPUTS = {
    "tokens": np.array([[2, 3, 4, 5, 6, 7], [8, 9, 2, 0, 0, 0]]),
    "casing": np.array([[5, 0, 0, 1, 4, 5], [5, 0, 2, 0, 0, 0]]),
    "sentence_of": np.array([0, 1, 0]),
    "spans": np.array([[0, 1, 4, 6], [2, 3, 0, 1], [4, 6, 0, 2]]),
    "types": np.array([[2, 3], [1, 2], [3, 3]]),
    "bag_sizes": np.array([2, 1]),
}
LABELS = np.array([[1, 0, 1], [0, 0, 0]], "float32")


def make_model(preset, **options):
    options = small_config(preset, model={"dropout": 0, "word_dropout": 0} | options).model
    types = 4 if options.entity_types else 0
    model_class = RACapNet if options.architecture == "ra-capnet" else Baseline
    model = model_class(words=10, word_dim=5, relations=3, types=types, options=options)
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:
        if weight.name != "threshold":
            weight.assign(random.normal(0, 0.3, weight.shape))
    return model


def mentions():
    for row, spans, types in zip(
        *(INPUTS[k] for k in ("sentence_of", "spans", "types")), strict=True
    ):
        real = INPUTS["tokens"][row] > 0
        yield INPUTS["tokens"][row][real], INPUTS["casing"][row][real], spans, types


def bag_scores(lengths):
    return np.array([equations.pool(np.array(lengths[:2]), 8), lengths[2]])


def mean_margin_loss(scores):
    return np.mean([equations.margin_loss(LABELS[i], scores[i], 0.5, 0.4, 1) for i in (0, 1)])


def mean_entropy(p):
    return -(LABELS * np.log(p) + (1 - LABELS) * np.log(1 - p)).sum(1).mean()


def test_the_paper_preset_is_equations_1_to_20():
    model = make_model("paper-nyt10", disagreement_weight=0.3, l2_weight=1e-3)
    lengths, penalties = [], []
    for tokens, _, spans, _ in mentions():
        words = model.word_embedding.get_weights()[0][tokens]
        positions = equations.position_vectors(
            len(tokens), spans, *model.position_embedding.get_weights()
        )
        states = equations.blstm(np.hstack([words, *positions]), model.blstm.get_weights())
        query = states[spans[0] : spans[1]].mean(0) - states[spans[2] : spans[3]].mean(0)
        attended, heads, _ = equations.attention(
            states, query, model.attention.get_weights(), 4, 16
        )
        low = equations.low_capsules(equations.ffn(attended, *model.ffn.get_weights()), 4)
        high = equations.routing(low, model.routing.get_weights()[0], iterations=3)
        lengths.append(np.linalg.norm(high, axis=-1))
        penalties.append((equations.disagreement(heads) + equations.disagreement(low)) / 2)
    scores = bag_scores(lengths)
    squares = sum((weight.numpy() ** 2).sum() for weight in model.trainable_weights)

    outputs = model(INPUTS, training=True)
    assert_allclose(outputs["scores"], scores, atol=1e-5)
    expected = mean_margin_loss(scores) + 0.3 * np.mean(penalties) + 1e-3 * squares
    assert_allclose(model.compute_loss(y=LABELS, y_pred=outputs), expected, rtol=1e-5)


def test_the_default_preset_is_its_documented_design():
    model = make_model("default", disagreement_weight=0, max_distance=3, auxiliary_weight=0.2)
    table = lambda layer: layer.get_weights()[0]  # noqa: E731
    lengths, logits = [], []
    for (tokens, casing, spans, types), gap in zip(mentions(), [4, -2, -3], strict=True):
        words = np.hstack(
            [table(model.word_embedding)[tokens], table(model.casing_embedding)[casing]]
        )
        states = equations.blstm(words, model.blstm.get_weights())
        head, tail = states[spans[0] : spans[1]].mean(0), states[spans[2] : spans[3]].mean(0)
        between = states[min(spans[1], spans[3]) : max(spans[0], spans[2])].mean(0)
        bias = sum(
            equations.position_vectors(len(tokens), spans, *model.distance_bias.get_weights())
        )
        attended, _, _ = equations.attention(
            states, head - tail, model.attention.get_weights(), 4, 16, bias
        )
        attended += table(model.gap_embedding)[np.clip(gap, -3, 3) + 3]
        x = np.concatenate([attended, head, tail, head * tail, head - tail, between])
        gain, shift = model.normalization.get_weights()
        x = gain * (x - x.mean()) / np.sqrt(x.var() + 1e-5) + shift
        x = np.concatenate([x, *table(model.type_embedding)[types]])
        features = equations.ffn(x, *model.ffn.get_weights())
        kernel, offset = model.routing.get_weights()
        high = equations.routing(equations.low_capsules(features, 4), kernel, 2, 3, offset[:, 0].T)
        lengths.append(np.linalg.norm(high, axis=-1))
        kernel, offset = model.auxiliary_head.get_weights()
        logits.append(features @ kernel + offset)
    scores = bag_scores(lengths)
    p = equations.sigmoid(np.array([np.maximum(*logits[:2]), logits[2]]))

    outputs = model(INPUTS, training=True)
    assert_allclose(outputs["scores"], scores, atol=1e-5)
    expected = mean_margin_loss(scores) + 0.3 * mean_entropy(scores) + 0.2 * mean_entropy(p)
    assert_allclose(model.compute_loss(y=LABELS, y_pred=outputs), expected, rtol=1e-4)


@pytest.mark.parametrize(("preset", "rows"), [("default", 2), ("paper-nyt10", 3)])
def test_default_encodes_each_sentence_once(preset, rows, monkeypatch):
    model, encoded = make_model(preset), []
    call = model.blstm.call
    monkeypatch.setattr(model.blstm, "call", lambda x, **k: encoded.append(len(x)) or call(x, **k))
    model(INPUTS)
    assert encoded == [rows]


@pytest.mark.parametrize(
    "preset", ["default", "paper-nyt10", "r-mhatt", "att-capnet", "pcnn", "bgru-att"]
)
def test_round_trip_and_padding(preset, tmp_path):
    model = make_model(preset)
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    padded = INPUTS | {key: np.pad(INPUTS[key], [(0, 0), (0, 9)]) for key in ("tokens", "casing")}
    assert loaded.options == model.options
    assert_allclose(loaded(padded)["scores"], model(INPUTS)["scores"], atol=1e-6)


ON_JAX = """
import json, sys
sys.modules["tensorflow"] = None
import keras, numpy as np
from ra_capnet_keras import load_config
from ra_capnet_keras.models import Baseline, RACapNet

inputs, labels = json.load(sys.stdin)
inputs = {key: np.array(values) for key, values in inputs.items()}
report = {"backend": keras.backend.backend()}
for preset in ("default", "paper-nyt10", "pcnn-att"):
    keras.utils.set_random_seed(0)
    options = load_config(preset, model={"hidden_dim": 32}).model
    model_class = Baseline if preset == "pcnn-att" else RACapNet
    model = model_class(words=10, word_dim=5, relations=3, types=4, options=options)
    model.compile(keras.optimizers.Adam(0.01))
    before = model.get_weights()
    losses = [float(model.train_on_batch(inputs, np.array(labels))) for _ in range(30)]
    moved = all((a != b).any() for a, b in zip(before, model.get_weights()))
    report[preset] = {"learned": losses[-1] < losses[0], "every weight moved": moved}
print(json.dumps(report))
"""


@pytest.mark.slow
@pytest.mark.long
def test_it_trains_on_jax_without_tensorflow():
    run = subprocess.run(
        [sys.executable, "-c", ON_JAX],
        input=json.dumps([{k: v.tolist() for k, v in INPUTS.items()}, LABELS.tolist()]),
        env=os.environ | {"KERAS_BACKEND": "jax"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    good = {"learned": True, "every weight moved": True}
    presets = dict.fromkeys(["default", "paper-nyt10", "pcnn-att"], good)
    assert json.loads(run.stdout) == {"backend": "jax", **presets}
