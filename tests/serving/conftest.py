import shutil
import socket
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import pytest

from serving import Server
from serving.warmup import write_warmup
from tests.support import REPOSITORY


@pytest.fixture(scope="session")
def models(model_folder, tmp_path_factory):
    """Versions 8, 9 and 10, as the pipeline pushes them."""
    models = tmp_path_factory.mktemp("versions")
    for name in ("8", "9", "10", "backup"):
        write_warmup(shutil.copytree(model_folder, models / name))
    return models


@pytest.fixture(scope="module")
def embedded(models):
    with Server(models, port=0, rest_port=0) as server:
        yield server


@pytest.fixture(scope="module")
def tf_serving(models, tmp_path_factory):
    """The real server, on the files in deploy/."""
    if not shutil.which("tensorflow_model_server"):
        pytest.skip("tensorflow_model_server is not on the PATH")
    deploy, config = REPOSITORY / "deploy" / "tf_serving", tmp_path_factory.mktemp("tfs") / "models"
    config.write_text(
        (deploy / "models.config").read_text().replace("/models/ra_capnet", str(models))
    )
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        port, rest_port = (probe.getsockname()[1] for probe in probes)
    command = ["tensorflow_model_server", f"--port={port}", f"--rest_api_port={rest_port}"]
    command += [f"--model_config_file={config}", "--enable_grpc_healthcheck_service"]
    command += ["--enable_batching", f"--batching_parameters_file={deploy / 'batching.config'}"]
    server = SimpleNamespace(address=f"127.0.0.1:{port}", rest_address=f"127.0.0.1:{rest_port}")
    with subprocess.Popen(command) as process, grpc.insecure_channel(server.address) as channel:
        try:
            grpc.channel_ready_future(channel).result(timeout=120)
            yield server
        finally:
            process.terminate()


@pytest.fixture(params=["embedded", "tf_serving"])
def server(request):
    return request.getfixturevalue(request.param)
