"""The embedded server over time, under load and under faults."""

import gc
import http.client
import shutil
import ssl
import subprocess
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.load import add_version, swap_versions, traffic
from ra_capnet_keras import Document, Extractor, InputError, TrainedModel
from ra_capnet_keras.features.featurizer import named_mention_tensors
from serving import Client, Server, ServerError, Tls
from serving.process import server_process
from serving.session_model import SessionModel
from tests.serving.test_protocol import MODEL, NO_MENTIONS, predict, status
from tests.support import ATLAS, MENTIONS

pytestmark = pytest.mark.slow


def until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


@pytest.fixture
def folder(model_folder, tmp_path):
    add_version(model_folder, tmp_path, 1)
    return tmp_path


@pytest.fixture
def stalled(model_folder, monkeypatch):
    """A server whose workers are both stuck in the model, until `go` is set."""
    with Server(model_folder.parent, port=0, max_queue=4) as server, ThreadPoolExecutor(9) as pool:
        go, batches, run = threading.Event(), [], SessionModel.run

        def slowly(self, signature, inputs, seconds=None):
            batches.append(len(next(iter(inputs.values()))))
            go.wait()
            return run(self, signature, inputs, seconds)

        def send(*arguments, **options):
            return pool.submit(predict, server, *arguments, **options)

        monkeypatch.setattr(SessionModel, "run", slowly)
        running = [send()]
        until(lambda: batches)
        # A second worker starts only for enough items.
        running.append(send(**named_mention_tensors(MENTIONS[:4] * 4)))
        until(lambda: len(batches) == 2)
        queue = server._service.batcher._queue
        try:
            yield SimpleNamespace(**locals())
        finally:
            go.set()


def test_waiting_requests_run_as_one_batch_and_get_their_own_rows(stalled, model):
    texts = [[f"Oslo {words} Norway"] * 2 for words in ("is the capital of", "also shares with")]
    spans = [np.array([[0, 4, len(text[0]) - 6, len(text[0])]] * 2) for text in texts]
    calls = [stalled.send(text=text, spans=each) for text, each in zip(texts, spans, strict=True)]
    until(lambda: len(stalled.queue) == 2)
    stalled.go.set()
    together = [call.result().outputs["scores"].float_val for call in calls]
    assert stalled.batches == [2, 16, 4]
    assert not np.allclose(*together)
    for text, each, scores in zip(texts, spans, together, strict=True):
        alone = predict(stalled.server, text=text, spans=each).outputs["scores"].float_val
        assert_allclose(scores, alone, atol=1e-5)


def test_a_bad_request_does_not_fail_its_batch(stalled):
    good, bad = (
        stalled.send(signature="bags", examples=[e], **NO_MENTIONS) for e in (b"", b"\xff")
    )
    until(lambda: len(stalled.queue) == 2)
    stalled.go.set()
    assert bad.exception().code() == grpc.StatusCode.INVALID_ARGUMENT
    assert list(good.result().outputs["valid"].bool_val) == [False]


def test_a_full_queue_sheds_load_and_the_client_tries_again(stalled):
    queued = [stalled.send() for _ in range(4)]
    until(lambda: len(stalled.queue) == 4)
    assert stalled.send().exception().code() == grpc.StatusCode.UNAVAILABLE
    assert status(stalled.server)
    shed = stalled.server._metrics.requests.labels("grpc", "Predict", "UNAVAILABLE")._value
    with Client(stalled.server.address) as client:
        patient = stalled.pool.submit(client.score, MENTIONS * 200)
        until(lambda: shed.get() > 1)
        stalled.go.set()
        assert patient.result().valid.all()
    assert not any(call.exception() for call in queued)


def test_a_request_past_its_deadline_is_dropped_unrun(stalled):
    with (
        Client(stalled.server.address, timeout=0.5) as client,
        pytest.raises(ServerError) as failure,
    ):
        client.score(MENTIONS)
    assert failure.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    until(lambda: not stalled.queue)
    assert stalled.batches == [2, 16]


def test_stopping_finishes_what_is_under_way(stalled):
    queued = stalled.send()
    until(lambda: stalled.queue)
    stopped = stalled.pool.submit(stalled.server.stop)

    def is_refusing():
        return stalled.pool.submit(status, stalled.server).exception()

    until(is_refusing)
    stalled.go.set()
    assert not any(call.exception() for call in (*stalled.running, queued, stopped))


@pytest.mark.long
def test_ten_swaps_under_load_lose_no_request(model_folder, folder):
    with server_process(folder) as server:
        with traffic(server.address, MENTIONS[:4], clients=4) as seen:
            swap_versions(model_folder, folder, seen, 10)
        assert (seen.failures, seen.versions) == ([], set(range(1, 12)) - {7})
        states = {each.version: (each.state, each.status.error_code) for each in status(server)}
        assert [states[version] for version in (11, 10, 9, 7)] == [
            (30, 0),
            (30, 0),
            (50, 0),
            (50, 2),
        ]
        server.process.terminate()
        assert server.process.wait() == 0


def test_a_slow_copy_is_served_once_whole_and_a_lost_folder_stops_nothing(model_folder, folder):
    shutil.copytree(model_folder, folder / "2", ignore=shutil.ignore_patterns("variables"))
    with Server(folder, port=0, keep=1) as server:
        assert (server.version, server._versions.count_broken()) == (1, 1)
        old = weakref.ref(server._versions.loaded[1])
        predict(server)
        shutil.copytree(model_folder / "variables", folder / "2" / "variables")
        until(lambda: server.version == 2 and (gc.collect(), old() is None)[1])
        shutil.rmtree(folder)
        server._versions.refresh()
        assert predict(server).model_spec.version.value == 2


def test_an_extraction_stays_with_one_version_across_a_push(model, folder):
    text, other = (ATLAS / "news.txt").read_text(), folder / "other"
    card = msgspec.structs.replace(model.card, model_id="other")
    parts = {name: getattr(model, name) for name in ("network", "vocabulary", "config")}
    TrainedModel(card=card, **parts).write(other, np.zeros(0))
    with Server(folder, port=0) as server, Client(server.address) as client:

        def documents():
            yield Document("a", text)
            add_version(other, folder, 2)
            until(lambda: server.version == 2)
            yield Document("b", f"{text} More.")

        extractor = Extractor(client, kb=ATLAS / "kb.csv", ner=None)
        assert {fact.model for fact in extractor(documents()).facts} == {model.card.model_id}
        extractor([Document("a", text)])
        assert extractor.card == client.card() != model.card


def test_the_command_ends_with_the_process_that_started_it(model_folder):
    with server_process(model_folder.parent) as server:
        assert server.address.startswith("127.0.0.1:")
        assert server.rest_address.startswith("127.0.0.1:")
        server.process.stdin.close()
        assert server.process.wait(60) == 0


def certificate(folder, name):
    """A self-signed certificate and its key, in one file."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -out -"
    )
    options = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    (path := folder / name).write_bytes(subprocess.check_output([*command.split(), *options]))
    return path


def test_tls_on_both_ports_lets_in_only_known_clients(model_folder, tmp_path):
    own, known, unknown = (certificate(tmp_path, name) for name in ("server", "known", "unknown"))
    with Server(model_folder.parent, port=0, rest_port=0, tls=Tls(own, own, known)) as server:

        def over_grpc(**tls):
            with Client(server.address, retry=False, **tls) as client:
                return client.score(MENTIONS).valid.all()

        def over_rest(ca, identity=None):
            context = ssl.create_default_context(cafile=ca)
            if identity:
                context.load_cert_chain(identity)
            connection = http.client.HTTPSConnection(server.rest_address, context=context)
            connection.request("GET", MODEL)
            return connection.getresponse().status == 200

        for ask in (over_grpc, over_rest):
            for tls in (
                {"ca": own},
                {"ca": own, "identity": unknown},
                {"ca": known, "identity": known},
            ):
                with pytest.raises((ServerError, OSError)):
                    ask(**tls)
            assert ask(ca=own, identity=known)
        with pytest.raises(ServerError):
            over_grpc()


def test_bad_settings_are_refused(embedded, model_folder):
    busy = (int(address.split(":")[1]) for address in (embedded.address, embedded.rest_address))
    for options, message in (
        ({"port": next(busy)}, "is the port in use"),
        ({"rest_port": next(busy)}, "is the port in use"),
        ({"keep": 0}, "at least 1"),
        ({"tls": Tls(__file__, __file__)}, "not a PEM certificate"),
        ({"models": model_folder}, "no version to serve"),
    ):
        with pytest.raises(InputError, match=message):
            Server(**{"models": model_folder.parent, "port": 0} | options)
