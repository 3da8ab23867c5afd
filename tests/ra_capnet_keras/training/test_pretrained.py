"""`accurate`, with the smallest encoder. These tests download it from Hugging Face."""

import json
import pickle
import shutil
import subprocess
import sys

import keras
import keras_hub
import numpy as np
import pytest
import tensorflow as tf
import yaml
from numpy.testing import assert_allclose

from ra_capnet_keras import (
    Bag,
    InputError,
    Mention,
    evaluate,
    load_model,
    read_bags,
    train,
)
from ra_capnet_keras.features.featurizer import (
    Featurizer,
    mention_tensors,
    named_mention_tensors,
)
from ra_capnet_keras.features.padding import pad_rows
from ra_capnet_keras.features.pretrained import fetch_pretrained
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.training.encoded_bags import encode_bags
from ra_capnet_keras.training.fitting import fit_network
from ra_capnet_keras.training.run import encode_splits
from ra_capnet_keras.training.stored_vectors import StoredVectors, store_vectors
from tests.support import (
    INVALID_MENTIONS,
    MENTIONS,
    REPOSITORY,
    SAMPLE,
    SMALL_MODEL,
    small_config,
)

pytestmark = pytest.mark.slow
SMALLEST = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def fetched():
    return fetch_pretrained(SMALLEST)


@pytest.fixture(scope="module")
def encoder(fetched):
    encoder = fetched[0].build_encoder()
    encoder.set_weights(fetched[1])
    return encoder


@pytest.fixture(scope="module")
def featurizer(fetched):
    return Featurizer(Vocabulary([], [], fetched[0]), small_config().features)


@pytest.fixture(scope="module")
def encoder_folder(tmp_path_factory):
    """The smallest encoder's first layer, which is quicker still, as a keras-hub folder."""
    folder = tmp_path_factory.mktemp("encoder")
    whole = keras_hub.models.Backbone.from_preset(f"hf://{SMALLEST}")
    cut = type(whole).from_config(whole.get_config() | {"num_layers": 1})
    for layer in cut.layers:
        if layer.weights:
            layer.set_weights(whole.get_layer(layer.name).get_weights())
    cut.save_to_preset(folder)
    keras_hub.tokenizers.Tokenizer.from_preset(f"hf://{SMALLEST}").save_to_preset(folder)
    return folder


@pytest.fixture(scope="module")
def pushed(encoder_folder, tmp_path_factory):
    """A version that the pipeline pushed from a folder that is gone since, and its outcome."""
    work = tmp_path_factory.mktemp("accurate")
    copy = shutil.copytree(encoder_folder, work / "encoder")
    settings = {"model": SMALL_MODEL | {"pretrained": str(copy)}, "training": {"batch_bags": 32}}
    (work / "config.yaml").write_text(yaml.dump(settings))
    options = ["--data", SAMPLE, "--root", work / "root", "--config", work / "config.yaml"]
    command = [sys.executable, "pipeline.py", *options, "--preset", "accurate", "--epochs", "15"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=REPOSITORY)
    assert run.returncode == 0, run.stderr
    shutil.rmtree(copy)
    return json.loads(run.stdout)


def featurize(featurizer, mentions):
    return tf.function(featurizer.__call__)(*map(tf.constant, mention_tensors(mentions)))


def test_entities_cover_their_own_pieces_even_in_a_window(featurizer):
    long = Mention.find("Zzyzx " * 400 + "is not in Kyrgyzstan", "not", "Kyrgyzstan")
    invisible = Mention("a \u200b Zzyzx", (2, 3), (4, 9))
    features = featurize(featurizer, [MENTIONS[2], invisible, long]).features
    tokenizer, found = featurizer.pieces.tokenizer, []
    for row, spans in zip(features.sentence_of, features.spans.numpy(), strict=True):
        ids = features.tokens[features.splits[row] : features.splits[row + 1]].numpy() - 1
        found += [" ".join(map(tokenizer.id_to_token, ids[a:b])) for a, b in spans.reshape(2, 2)]
    assert found == ["sao paulo", "brazil", "[PAD]", "z ##zy ##z ##x", "not", "kyrgyzstan"]
    assert np.diff(features.splits).max() == 510


def test_the_encoder_gives_the_backbones_upper_states_whatever_the_padding(encoder):
    backbone = keras_hub.models.Backbone.from_preset(f"hf://{SMALLEST}")
    upper = keras.Model(backbone.input, [layer.output for layer in backbone.transformer_layers[3:]])
    ids = np.array([[101, 9977, 2003, 102]])
    states = upper({"token_ids": ids, "padding_mask": 0 * ids + 1, "segment_ids": 0 * ids})
    ours = encoder(np.array([[9978, 2004, 0, 0, 0]]))
    assert_allclose(ours[0, :2], np.mean(states, axis=0)[0, 1:3], atol=1e-4)


def test_stored_vectors_are_the_encoders_even_after_a_kill(encoder, featurizer, tmp_path):
    bags = (
        read_bags(SAMPLE / "val.jsonl"),
        [Bag(("a", "b"), MENTIONS), *read_bags(SAMPLE / "test.jsonl")],
    )
    splits, path = [encode_bags(each, featurizer) for each in bags], tmp_path / "vectors"
    stored = store_vectors(encoder, splits, path)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1001])
    store_vectors(encoder, splits, path)
    assert path.read_bytes() == whole

    table, rows = StoredVectors(path, 384), np.array([0, 1, 7], "int32")
    for split, replaced in zip(splits, stored, strict=True):
        ids, places = (
            pad_rows(tf.constant(s.features.tokens), s.features.splits, rows)
            for s in (split, replaced)
        )
        assert_allclose(table(places)[ids > 0], encoder(ids)[ids > 0], atol=5e-3)


@pytest.mark.long
def test_the_pipeline_pushes_a_model_that_stands_alone(pushed):
    assert pushed["outcome"] == "pushed"
    model = load_model(pushed["serving_path"])
    auc = evaluate(model, SAMPLE / "test.jsonl").auc
    assert auc == pytest.approx(pushed["test"]["auc"], abs=1e-6)
    assert auc > 0.8
    assert max(model.card.validation_aucs) == pytest.approx(pushed["validation"]["auc"], abs=0.01)

    explanation = model.explain(Mention.find("Zzyzx is in Norway", "Zzyzx", "Norway"))
    assert explanation.words == ["Zzyzx", "is", "in", "Norway"]
    assert_allclose(explanation.attention.sum(axis=1), 1, atol=1e-5)


IN_A_SERVER = """
import pickle, sys
from pathlib import Path
sys.modules["keras_hub"] = None
from serving.session_model import SessionModel
model = SessionModel(Path(sys.argv[1]))
pickle.dump(model.run("serving_default", pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
"""


@pytest.mark.long
def test_a_new_process_serves_it_from_raw_text(pushed):
    batch, folder = [*MENTIONS, *INVALID_MENTIONS], pushed["serving_path"]
    run = subprocess.run(
        [sys.executable, "-c", IN_A_SERVER, folder],
        input=pickle.dumps(named_mention_tensors(batch)),
        capture_output=True,
        cwd=REPOSITORY,
    )
    assert run.returncode == 0, run.stderr.decode()
    outputs, model = pickle.loads(run.stdout), load_model(folder)
    assert outputs["valid"].tolist() == [True] * len(MENTIONS) + [False] * len(INVALID_MENTIONS)
    alone = [model.score([mention]).scores[0] for mention in batch]
    assert_allclose(outputs["scores"], alone, atol=1e-4)
    assert model.score([]).scores.shape == (0, 3)


@pytest.mark.long
def test_without_the_extra_the_error_names_it(pushed, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    with pytest.raises(InputError, match=r"^a pretrained encoder needs keras_hub.*\[pretrained\]"):
        load_model(pushed["serving_path"])


@pytest.mark.long
def test_a_warm_start_brings_its_encoder_along(pushed, tmp_path):
    old = load_model(pushed["serving_path"])
    config = old.config.changed(training={"max_steps": 1, "learning_rate": 1e-9})
    data = SAMPLE / "val.jsonl"
    new = train(data, val=data, out=tmp_path, config=config, warm_start=pushed["serving_path"])
    assert_allclose(new.score(MENTIONS).scores, old.score(MENTIONS).scores, atol=1e-4)


def test_a_rate_fine_tunes_the_encoder_gently(encoder_folder, tmp_path):
    model = {"pretrained": str(encoder_folder)}
    config = small_config(
        "accurate", model=model, epochs=1, pretrained_learning_rate=1e-5, average_decay=0
    )
    encoded = encode_splits(SAMPLE / "val.jsonl", SAMPLE / "val.jsonl", config=config, vectors=None)
    weights, _ = fit_network(*encoded, config=config, work_dir=tmp_path)
    moves = [np.abs(a - b).max() for a, b in zip(encoded[0].first_weights, weights, strict=False)]
    assert 0 < moves[0] <= max(moves) < 2e-5


def test_what_is_no_encoder_and_needless_vectors_are_refused(tmp_path):
    config = small_config("accurate", model={"pretrained": str(tmp_path)})
    with pytest.raises(InputError, match="is no folder or Hugging Face name from which"):
        train(SAMPLE / "train.jsonl", out=tmp_path / "model", config=config)
    with pytest.raises(InputError, match="no use for a vectors file"):
        train(SAMPLE / "train.jsonl", out=tmp_path / "model", config=config, vectors="glove.txt")
