import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Hypothesis runs many examples within one test, so they cannot each have a `tmp_path`."""
    return tmp_path_factory.mktemp("examples")
