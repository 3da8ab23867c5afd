import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from ra_capnet_keras import evaluate, load_model, train
from ra_capnet_keras.export.trained_model import build_network
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.training.devices import training_scope
from tests.support import REPOSITORY, SAMPLE, small_config

VOCABULARY = Vocabulary(["word"], [])

ON_TWO_DEVICES = """
import json, sys
from pathlib import Path
import numpy as np, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

from ra_capnet_keras import read_bags, train
from ra_capnet_keras.training import fitting, run
from tests.support import SAMPLE, small_config

networks, fit = [], fitting.fit
fitting.fit = lambda network, *a, **k: networks.append(network) or fit(network, *a, **k)

# 161 bags in batches of 32 leave one alone, and so a replica with nothing to do.
bags = read_bags(SAMPLE / "train.jsonl")[::2][:161]
# Without what is random, or is worked out over a replica's own mentions.
exact = {"dropout": 0, "word_dropout": 0, "disagreement_weight": 0}
config = small_config(model=exact, epochs=2, batch_bags=32, na_ratio=None, adversarial_norm=0)
mirrored = config.changed(training={"distribution": "mirrored"})
encoded = run.encode_splits(bags, SAMPLE / "val.jsonl", config=config, vectors=None)
one, two = (
    fitting.fit_network(*encoded, config=each, work_dir=Path(sys.argv[1], name))[0]
    for name, each in (("one", config), ("two", mirrored))
)
everything = small_config(
    epochs=15, batch_bags=32, learning_rate=0.01, adversarial_norm=0.2,
    distribution="mirrored", precision="mixed_float16",
)
train(SAMPLE / "train.jsonl", out=f"{sys.argv[1]}/model", config=everything)
copies = [weight.value.values for network in networks[1:] for weight in network.trainable_weights]
print(json.dumps({
    "devices": sorted({copy.device[-5:] for each in copies for copy in each}),
    "in step": all(np.array_equal(*each) for each in copies),
    "moved": float(np.abs(one[0] - encoded[0].first_weights[0]).max()),
    "difference": max(float(np.abs(a - b).max()) for a, b in zip(one, two)),
}))
"""


@pytest.mark.slow
@pytest.mark.long
def test_two_devices_learn_what_one_does_and_the_model_opens_on_one(tmp_path):
    command = [sys.executable, "-c", ON_TWO_DEVICES, tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, cwd=REPOSITORY)
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert (report["devices"], report["in step"]) == (["CPU:0", "CPU:1"], True)
    assert report["difference"] < report["moved"] / 50
    assert evaluate(load_model(tmp_path / "model"), SAMPLE / "test.jsonl").auc > 0.8


@pytest.mark.slow
def test_a_model_trained_in_bfloat16_scores_in_float32(tmp_path):
    config = small_config(
        "quick", epochs=15, batch_bags=32, learning_rate=0.01, precision="mixed_bfloat16"
    )
    model = train(SAMPLE / "train.jsonl", out=tmp_path, config=config)
    assert model.network.blstm.compute_dtype == keras.config.dtype_policy().name == "float32"
    assert evaluate(model, SAMPLE / "test.jsonl").auc > 0.8


def test_mixed_precision_leaves_weights_and_capsules_in_float32():
    config = small_config(precision="mixed_float16")
    with training_scope(config.training):
        network = build_network(VOCABULARY, config, word_dim=5, relations=3)
    assert network.blstm.directions.compute_dtype == network.ffn.inner.compute_dtype == "float16"
    assert network.routing.compute_dtype == "float32"
    assert {weight.dtype for weight in network.get_weights()} == {np.dtype("float32")}


@pytest.mark.parametrize("cudnn", [True, False])
def test_beside_a_gpu_the_config_decides_on_cudnn(cudnn, monkeypatch):
    rnn = sys.modules["keras.src.backend.tensorflow.rnn"]
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    network = build_network(VOCABULARY, small_config(cudnn=cudnn), word_dim=5, relations=3)
    shapes = {"tokens": [None, None], "casing": [None, None], "sentence_of": [None]}
    inputs = {key: tf.TensorSpec(shape, tf.int32) for key, shape in shapes.items()}
    inputs["spans"] = tf.TensorSpec([None, 4], tf.int32)
    traced = tf.function(network.score_mentions).get_concrete_function(inputs, training=True)
    assert ("CudnnRNN" in str(traced.graph.as_graph_def())) == cudnn
