"""Opening or serving a model's folder runs nothing from it."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from ra_capnet_keras import InputError, load_model
from ra_capnet_keras.export.trained_model import load_trained_on
from ra_capnet_keras.features.featurizer import MENTION_SPECS, named_mention_tensors
from serving.versions import BrokenVersionError, load_version
from tests.support import MENTIONS, STORED_MODELS


def export(folder, effect):
    def scores(text, spans, types):
        with tf.control_dependencies([effect()]):
            return {"scores": tf.cast(spans, tf.float32)}

    module = tf.Module()
    module.scores = tf.function(scores, input_signature=MENTION_SPECS)
    tf.saved_model.save(module, str(folder), signatures=module.scores)
    return folder


def test_a_graph_that_writes_a_file_is_refused(tmp_path):
    folder = export(tmp_path / "1", lambda: tf.io.write_file(str(tmp_path / "mark"), "x"))
    with pytest.raises(BrokenVersionError, match="the op WriteFile"):
        load_version(folder)
    assert not list(tmp_path.glob("mark*"))


def test_a_graph_cannot_write_a_checkpoint(tmp_path):
    def save():
        return tf.raw_ops.SaveV2(
            prefix=str(tmp_path / "mark"), tensor_names=["x"], shape_and_slices=[""], tensors=[1]
        )

    model = load_version(export(tmp_path / "1", save))
    assert len(model.run("serving_default", named_mention_tensors(MENTIONS[:1]))["scores"]) == 1
    assert not list(tmp_path.glob("mark*"))


def test_an_encoder_cannot_name_other_code(tmp_path):
    folder = shutil.copytree(STORED_MODELS / "format2-accurate", tmp_path / "model")
    vocabulary = json.loads((folder / "vocabulary.json").read_bytes())
    vocabulary["pretrained"]["tokenizer"] |= {"module": "keras.utils", "class_name": "get_file"}
    (folder / "vocabulary.json").write_text(json.dumps(vocabulary))
    with pytest.raises(InputError, match=r"'keras\.utils', which is not allowed"):
        load_model(folder)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "trained_on.npy", np.array([print], object))
    with pytest.raises(ValueError, match="allow_pickle"):
        load_trained_on(tmp_path)
