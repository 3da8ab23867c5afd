import shutil
import socket
import subprocess

import grpc
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from ra_capnet_keras import InputError, evaluate
from ra_capnet_keras.features.featurizer import named_mention_tensors
from serving import Client, Server, ServerError
from tests.support import INVALID_MENTIONS, MENTIONS, SAMPLE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def models(model_folder, tmp_path_factory):
    """Versions 9 and 10, under a broken 11."""
    models = tmp_path_factory.mktemp("versions")
    for name in ("9", "10", "11", "backup"):
        shutil.copytree(model_folder, models / name)
    (models / "11" / "saved_model.pb").write_bytes(b"broken")
    return models


@pytest.fixture(scope="module")
def embedded(models):
    with Server(models, port=0) as server:
        yield server


@pytest.fixture(scope="module")
def tf_serving(model_folder):
    if not shutil.which("tensorflow_model_server"):
        pytest.skip("tensorflow_model_server is not on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = ["tensorflow_model_server", "--model_name=ra_capnet"]
    command += [f"--port={address.split(':')[1]}", f"--model_base_path={model_folder.parent}"]
    with subprocess.Popen(command) as process, grpc.insecure_channel(address) as channel:
        try:
            grpc.channel_ready_future(channel).result(timeout=60)
            yield address
        finally:
            process.terminate()


@pytest.fixture(params=["embedded", "tf_serving"])
def client(request):
    server = request.getfixturevalue(request.param)
    with Client(getattr(server, "address", server)) as client:
        yield client


def test_grpc_gives_the_scores_of_keras_and_marks_bad_items(client, model):
    mentions = [*INVALID_MENTIONS, *MENTIONS, *MENTIONS[:4] * 600]
    scores, valid, card = client.score(mentions)
    assert valid.tolist() == [mention not in INVALID_MENTIONS for mention in mentions]
    assert_allclose(scores, model.score(mentions).scores, atol=1e-5)
    assert card == model.card == client.card()
    assert client.score([]).scores.shape == (0, 3)


def test_a_client_is_a_scorer(client, model):
    data = SAMPLE / "test.jsonl"
    assert evaluate(client, data).auc == pytest.approx(evaluate(model, data).auc)


def test_the_highest_version_that_loads_is_served_on_loopback(embedded):
    assert embedded.version == 10
    assert embedded.address.startswith("127.0.0.1:")
    with Client(embedded.address, version=10) as client:
        assert client.score(MENTIONS[:1]).valid.all()


@pytest.mark.parametrize("asked", [{"name": "other"}, {"version": 9}])
def test_another_model_is_not_found(embedded, asked):
    with Client(embedded.address, **asked) as client, pytest.raises(ServerError) as failure:
        client.score(MENTIONS)
    assert failure.value.code == grpc.StatusCode.NOT_FOUND


def call(server, signature="", outputs=(), **changes):
    """Predict, as a client that has only TF Serving's stubs would call it."""
    request = predict_pb2.PredictRequest(output_filter=outputs)
    request.model_spec.name, request.model_spec.signature_name = "ra_capnet", signature
    for name, values in (named_mention_tensors(MENTIONS[:2]) | changes).items():
        if values is not None:
            request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
    with grpc.insecure_channel(server.address) as channel:
        return prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 30)


def test_a_plain_client(embedded, model):
    response = call(embedded, outputs=["scores"])
    assert list(response.outputs) == ["scores"]
    assert response.model_spec.version.value == 10
    expected = model.score(MENTIONS[:2]).scores.ravel()
    assert_allclose(response.outputs["scores"].float_val, expected, atol=1e-5)
    assert tf.make_ndarray(call(embedded, "explain").outputs["token_spans"]).shape == (2, 7, 2)


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"signature": "nope"}, "FAILED_PRECONDITION", '"nope" not found'),
        ({"types": None}, "INVALID_ARGUMENT", "expected inputs"),
        ({"extra": [1]}, "INVALID_ARGUMENT", "expected inputs"),
        ({"outputs": ["nope"]}, "INVALID_ARGUMENT", "no outputs"),
        (
            {"spans": np.zeros((2, 4), "float32")},
            "INVALID_ARGUMENT",
            "'spans' must have type int64",
        ),
        ({"spans": np.zeros((2, 3), "int64")}, "INVALID_ARGUMENT", "'spans' must have shape"),
        ({"spans": np.zeros((1, 4), "int64")}, "INVALID_ARGUMENT", "same number of rows"),
        ({"spans": np.zeros((2**19, 4), "int64")}, "INVALID_ARGUMENT", "more than"),
        (
            {
                "signature": "bags",
                "examples": [b"\xff"],
                "text": None,
                "spans": None,
                "types": None,
            },
            "INVALID_ARGUMENT",
            "parse",
        ),
    ],
)
def test_a_bad_request_gets_a_status_and_a_cause(embedded, changes, code, message):
    with pytest.raises(grpc.RpcError) as failure:
        call(embedded, **changes)
    assert failure.value.code().name == code
    assert message in failure.value.details()


def test_a_busy_port_is_refused(embedded, model_folder):
    with pytest.raises(InputError, match="is the port in use"):
        Server(model_folder.parent, port=int(embedded.address.split(":")[1]))


def test_a_folder_without_versions_is_refused(model_folder):
    with pytest.raises(InputError, match="no version to serve"):
        Server(model_folder, port=0)
