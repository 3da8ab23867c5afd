"""Real kills, a real full disk and real races, in processes of their own."""

import json
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from benchmarks.load import traffic
from ra_capnet_keras import load_model
from serving import Server
from tests.support import ATLAS, MENTIONS, SAMPLE
from tests.tfx_pipeline.support import PROGRAM, contents, pipeline
from tfx_pipeline.steps import COMPONENTS

pytestmark = pytest.mark.faults

# Kills itself within a step: after the step has written its outputs, or some seconds into it.
DOOMED = """
import os, signal, sys, threading
from ra_capnet_cli.console import import_tensorflow
import_tensorflow()
from tfx.orchestration.portable.launcher import Launcher
from ra_capnet_cli.main import main
from ra_capnet_keras.training.checkpoint import Checkpoint
from tfx_pipeline.records import Release

def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)

def then_die(function):
    return lambda *arguments: (function(*arguments), die())

doomed, execute = sys.argv.pop(1), Launcher._run_executor

def run_executor(self, info):
    if info.pipeline_node.node_info.id != doomed:
        return execute(self, info)
    if doomed == "Trainer":
        Checkpoint.save = then_die(Checkpoint.save)
    elif doomed != "Pusher":
        threading.Timer(0.5 if doomed != "InfraValidator" else 3, die).start()
    then_die(execute)(self, info)

Launcher._run_executor = run_executor
if doomed == "staging":
    Release.save = die
sys.exit(main())
"""


def processes_in(folder):
    return [
        p
        for p in psutil.process_iter(["environ"])
        if (p.info["environ"] or {}).get("TMPDIR") == str(folder)
    ]


def test_a_kill_in_each_component_leaves_serving_intact_and_a_rerun_completes(
    root, config, tmp_path
):
    options = ["--data", SAMPLE, "--config", config, "--epochs", 30]
    labelled = ["--text", ATLAS / "corpus.jsonl", "--kb", ATLAS / "kb.csv", "--ner=none"]
    (temporary := tmp_path / "temporary").mkdir()
    before = contents(root / "serving")

    def kill_during(step, options):
        command = [sys.executable, "-c", DOOMED, step, "pipeline", "run", "--root", root, *options]
        ran = subprocess.run(map(str, command), env=os.environ | {"TMPDIR": str(temporary)})
        assert ran.returncode == -signal.SIGKILL, step
        assert pipeline("status", root, "--json")[1]["last_run"]["outcome"] is None

    with Server(root / "serving" / "ra_capnet", port=0) as server:
        for step in (*COMPONENTS[:-1], "staging"):
            kill_during(step, labelled if step == "Label" else options)
            assert contents(root / "serving") == before, step
        with traffic(server.address, MENTIONS[:4], clients=1) as seen:
            kill_during("Pusher", options)
    assert (seen.failures, 1 in seen.versions) == ([], True)
    assert not processes_in(temporary)

    # The last kill came between the rename and its record.
    status, result = pipeline("run", root, *options)
    assert (status, result["outcome"], result["serving_version"]) == (0, "unchanged", 2)
    assert (
        pipeline("status", root, "--json")[1]["versions"][0]["config"]["training"]["epochs"] == 30
    )
    assert len(load_model(result["serving_path"]).card.validation_aucs) > 10
    assert not list(root.glob("staging/*"))
    assert (
        pipeline(
            "run",
            tmp_path / "root",
            *labelled,
            "--name=labelled",
            "--config",
            config,
            "--epochs",
            10,
        )[0]
        == 0
    )


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]):
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.check_call(["umount", "--lazy", disk])


@pytest.mark.parametrize("free", [0, 200_000])
def test_a_full_disk_during_the_push(free, root, config, small_disk, capsys):
    root = shutil.copytree(root, small_disk / "root")
    options = "--data", SAMPLE, "--config", config, "--epochs", 30
    pipeline("plan", root, "--key=k", *options)
    for step in COMPONENTS[:-1]:
        assert pipeline("step", root, "--key=k", step)[0] == 0
    before = contents(root / "serving")
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free - free))

    push = [*PROGRAM, "step", "Pusher", f"--root={root}", "--key=k"]
    ran = subprocess.run(push, capture_output=True, text=True)
    assert (ran.returncode, "Traceback" in ran.stderr) == (1, False), ran.stderr
    assert "No space left" in ran.stderr or "disk is full" in ran.stderr
    assert contents(root / "serving") == before

    (small_disk / "ballast").unlink()
    subprocess.check_call(push)
    status, result = pipeline("verdict", root, "--key=k")
    assert (status, result["outcome"], result["serving_version"]) == (0, "pushed", 2)


def test_two_runs_at_once_push_one_version(config, tmp_path):
    options = [f"--root={tmp_path}", f"--data={SAMPLE}", f"--config={config}", "--epochs=10"]
    runs = [subprocess.Popen([*PROGRAM, "run", *options], stdout=subprocess.PIPE) for _ in range(2)]
    outcomes = [json.loads(run.communicate()[0])["outcome"] for run in runs]
    assert sorted(outcomes) == ["pushed", "unchanged"]
    assert [path.name for path in tmp_path.glob("serving/*/*")] == ["1"]
