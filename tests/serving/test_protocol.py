"""What a client sees. The tests that take `server` also run against TF Serving, if it is there."""

import base64
import http.client
import json

import grpc
import numpy as np
import pytest
import tensorflow as tf
from grpc_health.v1 import health_pb2, health_pb2_grpc
from numpy.testing import assert_allclose
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, predict_pb2
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from ra_capnet_keras import Bag, evaluate
from ra_capnet_keras.features.examples import bag_to_example
from ra_capnet_keras.features.featurizer import named_mention_tensors
from serving import Client
from serving.protocol import MAX_REQUEST_BYTES
from tests.support import INVALID_MENTIONS, MENTIONS, SAMPLE

pytestmark = pytest.mark.slow

NAMED = {"name": "ra_capnet"}
MODEL = "/v1/models/ra_capnet"
ROWS = [{"text": m.text, "spans": [*m.head, *m.tail], "types": ["", ""]} for m in MENTIONS[:3]]
NO_MENTIONS = dict.fromkeys(["text", "spans", "types"])


def call(server, stub, method, request):
    with grpc.insecure_channel(server.address) as channel:
        return getattr(stub(channel), method)(request, timeout=30)


def predict(server, spec=NAMED, signature="", outputs=(), **changes):
    """As a client that has only TF Serving's stubs would call it."""
    spec = spec and spec | {"signature_name": signature}
    request = predict_pb2.PredictRequest(model_spec=spec, output_filter=outputs)
    for name, values in (named_mention_tensors(MENTIONS[:2]) | changes).items():
        if values is not None:
            is_proto = hasattr(values, "tensor_shape")
            request.inputs[name].CopyFrom(values if is_proto else tf.make_tensor_proto(values))
    return call(server, PredictionServiceStub, "Predict", request)


def metadata(server, spec=NAMED, fields=("signature_def",)):
    request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec=spec, metadata_field=fields)
    return call(server, PredictionServiceStub, "GetModelMetadata", request)


def status(server, spec=NAMED):
    request = get_model_status_pb2.GetModelStatusRequest(model_spec=spec)
    return call(server, ModelServiceStub, "GetModelStatus", request).model_version_status


def rest(server, path, body=None, **options):
    connection = http.client.HTTPConnection(server.rest_address, timeout=30)
    content = json.dumps(body) if isinstance(body, dict | list) else body
    connection.request("GET" if body is None else "POST", path, content, **options)
    response = connection.getresponse()
    is_json = response.headers["Content-Type"] == "application/json"
    return response.status, json.load(response) if is_json else response.read().decode()


def test_the_client_gives_the_scores_of_keras_and_marks_bad_items(server, model):
    mentions = [*INVALID_MENTIONS, *MENTIONS, *MENTIONS[:4] * 1200]
    with Client(server.address) as client:
        scores, valid, card = client.score(mentions)
        assert valid.tolist() == [mention not in INVALID_MENTIONS for mention in mentions]
        assert_allclose(scores, model.score(mentions).scores, atol=1e-5)
        assert card == model.card == client.card()
        assert client.score([]).scores.shape == (0, 3)
        data = SAMPLE / "test.jsonl"
        assert evaluate(client, data).auc == pytest.approx(evaluate(model, data).auc)


def test_a_plain_client_gets_the_latest_version_or_the_one_it_pins(server, model):
    response = predict(server, outputs=["scores"])
    assert list(response.outputs) == ["scores"]
    assert (response.model_spec.version.value, response.model_spec.signature_name) == (
        10,
        "serving_default",
    )
    expected = model.score(MENTIONS[:2]).scores.ravel()
    assert_allclose(response.outputs["scores"].float_val, expected, atol=1e-5)
    assert predict(server, NAMED | {"version": {"value": 9}}).model_spec.version.value == 9
    explained = predict(server, signature="explain")
    assert tf.make_ndarray(explained.outputs["token_spans"]).shape == (2, 7, 2)


def test_metadata_status_and_health(server):
    response, signatures = metadata(server), get_model_metadata_pb2.SignatureDefMap()
    assert response.metadata["signature_def"].Unpack(signatures)
    assert (response.model_spec.name, response.model_spec.version.value) == ("ra_capnet", 10)
    assert set(signatures.signature_def["serving_default"].inputs) == set(NO_MENTIONS)
    assert [(each.version, each.state) for each in status(server)] == [(10, 30), (9, 30)]
    assert [each.version for each in status(server, NAMED | {"version": {"value": 9}})] == [9]
    for service in ("", "PredictionService", "ModelService"):
        request = health_pb2.HealthCheckRequest(service=service)
        answer = call(server, health_pb2_grpc.HealthStub, "Check", request)
        assert answer.status == answer.SERVING


@pytest.mark.parametrize(
    ("ask", "options", "code"),
    [
        *((ask, {"spec": None}, "INVALID_ARGUMENT") for ask in (predict, metadata, status)),
        *((ask, {"spec": {"name": "other"}}, "NOT_FOUND") for ask in (predict, metadata, status)),
        *(
            (ask, {"spec": NAMED | {"version": {"value": 8}}}, "NOT_FOUND")
            for ask in (predict, metadata, status)
        ),
        (predict, {"spec": {"name": ""}}, "INVALID_ARGUMENT"),
        (predict, {"spec": NAMED | {"version_label": "stable"}}, "INVALID_ARGUMENT"),
        (predict, {"signature": "nope"}, "FAILED_PRECONDITION"),
        (predict, {"types": None}, "INVALID_ARGUMENT"),
        (predict, {"extra": [1]}, "INVALID_ARGUMENT"),
        (predict, {"outputs": ["nope"]}, "INVALID_ARGUMENT"),
        (predict, {"outputs": ["valid", "valid"]}, "INVALID_ARGUMENT"),
        (predict, {"spans": np.zeros((2, 4), "float32")}, "INVALID_ARGUMENT"),
        (predict, {"spans": np.zeros((1, 4), "int64")}, "INVALID_ARGUMENT"),
        (predict, {"signature": "bags", "examples": [b"\xff"], **NO_MENTIONS}, "INVALID_ARGUMENT"),
        (metadata, {"fields": []}, "INVALID_ARGUMENT"),
        (metadata, {"fields": ["other"]}, "INVALID_ARGUMENT"),
    ],
)
def test_tf_servings_status_codes(server, ask, options, code):
    with pytest.raises(grpc.RpcError) as failure:
        ask(server, **options)
    assert failure.value.code().name == code
    assert failure.value.details()


def repeated(value, *shape):
    return tf.make_tensor_proto(value, "int64" if value == 0 else None, shape)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"spans": np.zeros((2, 3), "int64")}, "'spans' must have shape"),
        ({"spans": repeated(0, 2**19, 4)}, "more than"),
        ({"signature": "metadata", "dummy": repeated("", 65), **NO_MENTIONS}, "at most 64 rows"),
        (
            {
                "text": repeated("x" * 2**20, 999),
                "spans": repeated(0, 999, 4),
                "types": repeated("", 999, 2),
            },
            "once repeated values are written out",
        ),
        ({"text": ["x" * MAX_REQUEST_BYTES] * 2}, "larger than max"),
    ],
)
def test_size_limits(embedded, options, message):
    with pytest.raises(grpc.RpcError) as failure:
        predict(embedded, **options)
    assert message in failure.value.details()


def test_rest_predict_in_rows_and_in_columns(server, model):
    expected = model.score(MENTIONS[:3]).scores
    code, answer = rest(server, f"{MODEL}:predict", {"instances": ROWS})
    assert (code, [row["valid"] for row in answer["predictions"]]) == (200, [True] * 3)
    assert_allclose([row["scores"] for row in answer["predictions"]], expected, atol=1e-5)
    columns = {name: [row[name] for row in ROWS] for name in ROWS[0]}
    _, answer = rest(server, f"{MODEL}/versions/9:predict", {"inputs": columns})
    assert_allclose(answer["outputs"]["scores"], expected, atol=1e-5)

    example = bag_to_example(Bag(("a", "b"), MENTIONS[:1])).SerializeToString()
    body = {"signature_name": "bags", "instances": [{"b64": base64.b64encode(example).decode()}]}
    (row,) = rest(server, f"{MODEL}:predict", body)[1]["predictions"]
    assert_allclose(row["scores"], expected[0], atol=1e-5)
    _, answer = rest(server, f"{MODEL}:predict", {"signature_name": "metadata", "inputs": [""]})
    assert json.loads(answer["outputs"][0])["relations"] == model.card.relations


def test_rest_status_and_metadata(server):
    fine = {"state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    assert rest(server, f"{MODEL}/versions/9") == (
        200,
        {"model_version_status": [{"version": "9"} | fine]},
    )
    _, answer = rest(server, f"{MODEL}/metadata")
    assert answer["model_spec"] == {"name": "ra_capnet", "signature_name": "", "version": "10"}
    signature = answer["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert signature["inputs"]["spans"]["tensor_shape"]["dim"][1] == {"size": "4", "name": ""}


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        ("/v1/models/other", None, 404),
        ("/v1/models/other:predict", {"instances": ROWS}, 404),
        (f"{MODEL}/versions/8/metadata", None, 404),
        (f"{MODEL}/labels/stable:predict", {"instances": ROWS}, 400),
        (f"{MODEL}:predict", None, 400),
        *(
            (f"{MODEL}:predict", body, 400)
            for body in (
                *(
                    "{oops",
                    "",
                    b"\xff",
                    "[" * 10_000,
                    [],
                    {},
                    {"instances": []},
                    {"instances": [1]},
                ),
                {"instances": ROWS, "inputs": {}},
                {"instances": ROWS, "signature_name": "nope"},
                {"instances": [ROWS[0] | {"text": 5}]},
                {"instances": [ROWS[0] | {"text": {"b64": "!"}}]},
                {"instances": [ROWS[0] | {"spans": [0, 1.5, 2, 3]}]},
                {"instances": [ROWS[0] | {"spans": [0, 1, 2, 2**70]}]},
                {"instances": [ROWS[0], ROWS[0] | {"spans": [0, 1]}]},
            )
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_rest_errors(server, path, body, code):
    found, answer = rest(server, path, body)
    assert (found, list(answer)) == (code, ["error"])


def test_rest_refuses_a_large_body_unread(embedded):
    headers = {"Content-Length": str(MAX_REQUEST_BYTES + 1)}
    assert rest(embedded, f"{MODEL}:predict", "", headers=headers)[0] == 413


def test_prometheus_metrics(embedded):
    predict(embedded)
    rest(embedded, "/v1/models/other")
    _, page = rest(embedded, "/monitoring/prometheus/metrics")
    assert 'ra_capnet_requests_total{api="grpc",call="Predict",status="OK"}' in page
    assert 'ra_capnet_requests_total{api="rest",call="GetModelStatus",status="NOT_FOUND"}' in page
    assert "ra_capnet_version 10.0" in page
