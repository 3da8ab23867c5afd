import os

import hypothesis
import pytest

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ["NO_GCE_CHECK"] = "true"

import ra_capnet_keras
from ra_capnet_cli.main import main
from tests.support import SAMPLE, small_config

# The same few examples in every run, unless `--hypothesis-profile long` asks for many new ones.
_UNTIMED = {
    "deadline": None,
    "database": None,
    "suppress_health_check": list(hypothesis.HealthCheck),
}
hypothesis.settings.register_profile("long", max_examples=1000, derandomize=False, **_UNTIMED)
hypothesis.settings.register_profile("quick", max_examples=30, derandomize=True, **_UNTIMED)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A small `default` model that has learned the sample, as version 1 of a models folder."""
    folder = tmp_path_factory.mktemp("models") / "1"
    config = small_config(epochs=40, learning_rate=0.01)
    ra_capnet_keras.train(
        SAMPLE / "train.jsonl", val=SAMPLE / "val.jsonl", out=folder, config=config
    )
    return folder


@pytest.fixture
def command(capsys):
    """Runs `ra-capnet` in this process, and gives its status, output and error output."""

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command


@pytest.fixture(scope="session")
def model(model_folder):
    return ra_capnet_keras.load_model(model_folder)
