import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from ra_capnet_keras import Bag, InputError, load_model, read_bags, train
from ra_capnet_keras.export.signatures import write_saved_model
from ra_capnet_keras.features.examples import bag_to_example, example_to_bag
from ra_capnet_keras.features.featurizer import mention_tensors, named_mention_tensors
from ra_capnet_keras.features.padding import model_inputs
from ra_capnet_keras.inference import score_bags
from serving.session_model import SessionModel
from tests.support import INVALID_MENTIONS, MENTIONS, SAMPLE, small_config

pytestmark = pytest.mark.slow

BARE_SESSION = """
import pickle, sys
for package in ("ra_capnet_keras", "serving", "tfx_pipeline"):
    sys.modules[package] = None
import tensorflow.compat.v1 as tf

with tf.Session(graph=tf.Graph()) as session:
    graph = tf.saved_model.load(session, ["serve"], sys.argv[1])
    signature = graph.signature_def["serving_default"]
    feeds = {signature.inputs[k].name: v for k, v in pickle.load(sys.stdin.buffer).items()}
    outputs = session.run({k: v.name for k, v in signature.outputs.items()}, feeds)
pickle.dump(outputs, sys.stdout.buffer)
"""


@pytest.fixture(scope="module", params=["default", "paper-nyt10", "pcnn-att"])
def folder(request, model_folder, tmp_path_factory):
    if request.param == "default":
        return model_folder
    out = tmp_path_factory.mktemp("other") / "model"
    config = small_config(request.param, epochs=8, learning_rate=0.01)
    train(SAMPLE / "train.jsonl", out=out, config=config)
    return out


@pytest.fixture(scope="module")
def session(model_folder):
    return SessionModel(model_folder)


def keras_scores(model, mention):
    """The Keras model called eagerly on one mention, with no padding and no other mention."""
    features = model.featurizer(*mention_tensors([mention])).features
    inputs = model_inputs(features, tf.constant([0])) | {"bag_sizes": tf.constant([1])}
    return model.network(inputs)["scores"].numpy()[0]


def test_keras_and_a_bare_session_agree_whatever_is_in_the_batch(folder, tmp_path):
    model = load_model(folder)
    others = [mention for bag in read_bags(SAMPLE / "train.jsonl") for mention in bag.mentions]
    batch = [*MENTIONS, *others * 15, *INVALID_MENTIONS]
    run = subprocess.run(
        [sys.executable, "-c", BARE_SESSION, folder],
        input=pickle.dumps(named_mention_tensors(batch)),
        capture_output=True,
        cwd=tmp_path,
    )
    assert run.returncode == 0, run.stderr.decode()
    outputs = pickle.loads(run.stdout)

    alone = [keras_scores(model, mention) for mention in MENTIONS]
    assert np.std(alone, axis=0).max() > 0.01
    assert_allclose(outputs["scores"][: len(MENTIONS)], alone, atol=1e-5)
    assert_allclose(model.score(batch).scores, outputs["scores"], atol=1e-5)
    bad = len(INVALID_MENTIONS)
    assert outputs["valid"].tolist() == [True] * (len(batch) - bad) + [False] * bad
    assert not outputs["scores"][-bad:].any()


def test_the_export_holds_each_weight_once(model, model_folder):
    stored = tf.train.list_variables(str(model_folder / "variables" / "variables"))
    assert sum(np.prod(shape) for _, shape in stored) <= model.network.count_params() + 1


def test_no_mentions_give_no_scores(folder):
    assert load_model(folder).score([]).scores.shape == (0, 3)


def test_the_bags_signature_pools_as_the_library_does(folder):
    model, session = load_model(folder), SessionModel(folder)
    bags = [*read_bags(SAMPLE / "val.jsonl"), Bag(("a", "b"), MENTIONS)]
    examples = [bag_to_example(bag).SerializeToString() for bag in bags]
    assert list(map(example_to_bag, examples)) == bags
    outputs = session.run("bags", {"examples": examples})
    assert outputs["valid"].all()
    assert_allclose(outputs["scores"], score_bags(model, bags)[0], atol=1e-5)


def test_a_bad_bag_is_marked_and_spoils_no_other(model, session):
    good = Bag(("a", "b"), MENTIONS[:2])
    short_spans, short_types, untyped = (bag_to_example(good) for _ in range(3))
    short_spans.features.feature["spans"].int64_list.value.pop()
    short_types.features.feature["types"].bytes_list.value.pop()
    del untyped.features.feature["types"]
    bad_mention = bag_to_example(Bag(("a", "b"), [MENTIONS[0], INVALID_MENTIONS[1]]))
    examples = [tf.train.Example(), short_spans, short_types, bad_mention, untyped]
    outputs = session.run("bags", {"examples": [e.SerializeToString() for e in examples]})
    assert outputs["valid"].tolist() == [False] * 4 + [True]
    assert_allclose(outputs["scores"], [[0] * 3] * 4 + [score_bags(model, [good])[0][0]], atol=1e-5)


def test_explain_gives_each_heads_attention_on_the_texts_characters(model, session):
    mentions = [MENTIONS[2], MENTIONS[6], INVALID_MENTIONS[0]]
    outputs = session.run("explain", named_mention_tensors(mentions))
    words = [mentions[0].text[start:end] for start, end in outputs["token_spans"][0]]
    assert " ".join(words) == "🎉 São Paulo , a city in Brazil , is growing ."
    assert_allclose(outputs["attention"].sum(axis=-1), [[1] * 4, [1] * 4, [0] * 4], atol=1e-5)
    assert not outputs["attention"][1, :, 1:].any()
    assert_allclose(outputs["scores"], model.score(mentions).scores, atol=1e-5)


def test_metadata_gives_the_card_for_each_row(model, session):
    first, second = session.run("metadata", {"dummy": ["", ""]})["metadata"]
    assert first == second
    assert json.loads(first)["thresholds"] == model.card.thresholds


def test_every_tensor_has_a_row_for_each_item(session):
    names = {"serving_default", "bags", "explain", "metadata"}
    assert set(session.signatures) == {*names, "__saved_model_init_op"}
    for signature in map(session.signatures.get, names):
        for tensor in (*signature.inputs.values(), *signature.outputs.values()):
            assert tensor.tensor_shape.dim[0].size == -1


def test_an_export_made_beside_a_gpu_has_only_portable_ops(model, tmp_path, monkeypatch):
    rnn = sys.modules["keras.src.backend.tensorflow.rnn"]
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    traced = tf.function(model.network.blstm).get_concrete_function(tf.TensorSpec([None, None, 58]))
    assert "CudnnRNN" in str(traced.graph.as_graph_def())

    write_saved_model(model.network, model.featurizer, model.card, tmp_path)
    graph = (
        SavedModel.FromString((tmp_path / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def
    )
    ops = {node.op for function in graph.library.function for node in function.node_def}
    assert "Softmax" in ops
    assert not [op for op in ops if any(part in op for part in ("Cudnn", "PyFunc", "Xla"))]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("card.json", '{"format_version": 99}', "format version 99.*upgrade"),
        ("card.json", "{", "card is damaged"),
        ("vocabulary.json", '{"words": [], "types": []}', "folder is damaged"),
        ("model.weights.h5", "", "folder is damaged"),
    ],
)
def test_a_folder_that_cannot_be_opened_says_why(name, content, message, model_folder, tmp_path):
    copy = shutil.copytree(model_folder, tmp_path / "model")
    (copy / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_model(copy)


def test_a_folder_of_versions_is_not_a_model(model_folder):
    with pytest.raises(InputError, match="name one of the folders in it: 1"):
        load_model(model_folder.parent)
