import shutil

import pytest
import yaml

from tests.support import SAMPLE, SMALL_MODEL
from tests.tfx_pipeline.support import pipeline


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "small.yaml"
    training = {"learning_rate": 0.01, "batch_bags": 32}
    path.write_text(yaml.dump({"model": SMALL_MODEL, "training": training}))
    return path


@pytest.fixture(scope="session")
def run(config):
    def run(root, data=SAMPLE, *options, epochs=10):
        return pipeline(
            "run", root, "--data", data, "--config", config, "--epochs", epochs, *options
        )

    return run


@pytest.fixture(scope="session")
def first(run, tmp_path_factory):
    """A root after its first run, and that run's result."""
    root = tmp_path_factory.mktemp('a "quoted" root')
    status, result = run(root)
    assert (status, result["outcome"], result["serving_version"]) == (0, "pushed", 1)
    return root, result


@pytest.fixture
def root(first, tmp_path):
    """A new root that serves the first run's model."""
    shutil.copytree(first[0] / "serving", tmp_path / "root" / "serving")
    return tmp_path / "root"
