"""Roots that a release wrote must keep opening. Never regenerate one; add another."""

import json

import pytest
from numpy.testing import assert_allclose

from ra_capnet_keras import load_model, read_bags
from ra_capnet_keras.inference import score_bags
from serving import Client, Server
from tests.support import SAMPLE
from tests.tfx_pipeline.support import contents, pipeline, stored_root

pytestmark = pytest.mark.slow


def test_a_root_of_0_4_0_keeps_its_history_its_hold_and_its_scores(tmp_path):
    root = stored_root("0.4.0", tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_bytes())
    assert pipeline("status", root, "--json")[1]["versions"] == expected["versions"]
    assert "Pushes are held" in pipeline("status", root)[1]

    bags, models = read_bags(SAMPLE / "test.jsonl")[:20], root / "serving" / "ra_capnet"
    with Server(models, port=0, keep=1) as server, Client(server.address) as client:
        for scorer in (client, load_model(models / "3")):
            assert_allclose(score_bags(scorer, bags)[0], expected["scores"], atol=1e-5)


@pytest.mark.parametrize("action", [["status"], ["prune"], ["run", "--data", SAMPLE]])
def test_a_newer_root_is_refused_and_left_alone(action, command, tmp_path):
    root = stored_root("0.4.0", tmp_path)
    (root / "format_version").write_text("2\n")
    before = contents(root)
    status, _, err = command("pipeline", *action, "--root", root)
    assert (status, contents(root)) == (2, before)
    assert "format version 2, and this release reads up to 1; upgrade" in err
