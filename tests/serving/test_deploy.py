import re

import yaml
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from ra_capnet_cli.main import build_parser
from ra_capnet_keras import DEFAULT_NAME
from serving.client import _MENTIONS_A_REQUEST
from tests.support import REPOSITORY

DEPLOY = REPOSITORY / "deploy"


def test_tf_serving_is_configured_for_the_client():
    text = (DEPLOY / "tf_serving" / "models.config").read_text()
    (model,) = text_format.Parse(text, ModelServerConfig()).model_config_list.config
    assert (model.name, model.model_version_policy.latest.num_versions) == (DEFAULT_NAME, 2)
    batching = (DEPLOY / "tf_serving" / "batching.config").read_text()
    assert int(re.search(r"max_batch_size { value: (\d+)", batching)[1]) >= _MENTIONS_A_REQUEST


def test_compose_and_kubernetes_start_the_same_server_on_files_that_exist():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    deployment, _ = yaml.safe_load_all((DEPLOY / "kubernetes" / "serving.yaml").read_text())
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    serving = services["serving"]
    assert (container["image"], container["args"]) == (serving["image"], serving["command"])
    named = re.findall(r"/config/(\S+)", " ".join(serving["command"]))
    assert sorted(named) == sorted(path.name for path in (DEPLOY / "tf_serving").iterdir())
    assert all(port.startswith("127.0.0.1:") for port in serving["ports"])
    assert build_parser().parse_args(services["pipeline"]["command"]).root.name == "root"
