"""A stranger's install: an empty environment, no checkout, and whatever versions pip picks."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, SAMPLE

pytestmark = pytest.mark.install
REQUEST = {
    "instances": [{"text": "Oslo is in Norway.", "spans": [0, 4, 11, 17], "types": ["", ""]}]
}
NOISE = re.compile(
    r"tensorflow|absl|cuda|oneDNN|Warning|^[IWE]\d{4} ", re.IGNORECASE | re.MULTILINE
)


@pytest.fixture
def environment(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PY", "TF_"))}
    yield kept | {"PATH": f"{tmp_path / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    shutil.rmtree(tmp_path / "env")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_last_commit_installs_trains_serves_and_runs_the_pipeline(
    source, environment, tmp_path
):
    place = {"cwd": tmp_path, "env": environment, "text": True}

    def shell(line, status=0):
        run = subprocess.run(line, shell=True, capture_output=True, **place)
        assert run.returncode == status, run.stderr
        assert not (line.startswith("ra-capnet") and NOISE.search(run.stderr)), run.stderr
        return run

    def advice(line):
        (one_line,) = shell(line, status=2).stderr.splitlines()
        return re.search("run `(.*?)`", one_line)[1]

    url = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        shell(f"pip wheel --no-deps {url} && pip install ra_capnet-*.whl")
    else:
        shell(f"pip install {url}")
    shutil.copytree(SAMPLE, tmp_path / "data")

    shell("ra-capnet train --train data/train.jsonl --out models/1 --epochs 30")
    evaluated = shell(
        "ra-capnet evaluate --model models/1 --data data/test.jsonl --json --report r"
    )
    assert json.loads(evaluated.stdout)["auc"] > 0.8

    serve = ["ra-capnet", "serve", "--models=models", "--port=0", "--rest-port=0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, **place) as server:
        try:
            address = re.search(r"REST on (\S+)", server.stderr.readline())[1]
            call = f"curl -sS --noproxy '*' {address}/v1/models/ra_capnet:predict"
            answer = json.loads(shell(f"{call} -d '{json.dumps(REQUEST)}'").stdout)
        finally:
            server.terminate()
    assert answer["predictions"][0]["valid"]

    (tmp_path / "news.txt").write_text("Acme Corp acquired Bolt Inc.")
    for command in ("extract --model models/1", "bootstrap --relation Acquisition"):
        remedy = advice(f"ra-capnet {command} --text news.txt")
        assert remedy == "python -m spacy download en_core_web_sm"
    remedy = advice("ra-capnet train --train data/train.jsonl --out m --preset accurate")
    assert remedy == "pip install 'ra-capnet[pretrained]'"

    pipeline = "ra-capnet pipeline run --data data --root root --epochs 30"
    shell(advice(pipeline))
    assert json.loads(shell(pipeline).stdout)["outcome"] == "pushed"
