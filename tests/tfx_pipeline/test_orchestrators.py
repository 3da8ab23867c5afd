import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ra_capnet_cli.main import build_parser
from tests.support import DEALS, SAMPLE, read_jsonl, write_jsonl
from tests.tfx_pipeline.support import failed, pipeline
from tfx_pipeline.orchestrators.kubeflow import run_command
from tfx_pipeline.steps import COMPONENTS

TASKS = ["Plan", *COMPONENTS[1:], "Verdict"]


@pytest.fixture
def data(tmp_path):
    # A shell, and Airflow's templates, must leave the name alone.
    return shutil.copytree(SAMPLE, tmp_path / "it's $data {{ x }}" / "2027-01-01").parent


@pytest.fixture
def options(data, config):
    return "--data", data, "--window=1", "--config", config, "--epochs=10"


def add_a_bad_day(data):
    (day := data / "2027-01-02").mkdir()
    write_jsonl(day / "train.jsonl", read_jsonl(SAMPLE / "train.jsonl")[:100])
    shutil.copy(SAMPLE / "val.jsonl", day)


def last_run(root):
    return pipeline("status", root, "--json")[1]["last_run"]


def test_a_kubeflow_package_has_a_task_a_component(tmp_path):
    options = ["--text=/v/text", "--kb=/v/kb.csv", "--warm-start", "--seed=0", "--ner=none"]
    options += ["--types", "a=ORG", "b=ORG", "--beam=--runner=FlinkRunner", "--config=/v/c.yaml"]
    cluster = "--image=example/ra-capnet", "--volume=claim:/v", "--secret=db", "--gpus=1"
    assert pipeline("kubeflow", "/v/root", "--out", tmp_path / "p.yaml", *cluster, *options)[0] == 0
    package, platform = yaml.safe_load_all((tmp_path / "p.yaml").read_text())
    tasks = {task["taskInfo"]["name"]: task for task in package["root"]["dag"]["tasks"].values()}
    assert set(tasks) == {"Label", *TASKS}
    assert [name for name, task in tasks.items() if "retryPolicy" not in task] == ["Verdict"]
    assert not any(task["cachingOptions"] for task in tasks.values())
    executors = package["deploymentSpec"]["executors"]
    assert [name for name, e in executors.items() if "resources" in e["container"]] == [
        "exec-trainer"
    ]
    mounted = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    assert all({"pvcMount", "secretAsEnv"} == set(mounted[name]) for name in executors)

    command = tasks["Plan"]["inputs"]["parameters"]["command"]["runtimeValue"]["constant"]
    planned = vars(build_parser().parse_args([*command[1:], "--key=k"]))
    asked = vars(build_parser().parse_args(["pipeline", "run", "--root=/v/root", *options]))
    assert planned | {"run": None} == asked | {"run": None, "key": "k"}


def test_tasks_after_a_refusal_of_the_data_do_nothing(model_folder, data, options, tmp_path):
    shutil.copytree(model_folder, (root := tmp_path / "root") / "serving/ra_capnet/1")
    add_a_bad_day(data)
    key = "--key=../manual__2027-01-02T00:00:00+00:00"
    assert pipeline("step", root, key, "ExampleGen")[0] == 2
    assert pipeline("plan", root, key, *options)[0] == 0
    assert pipeline("verdict", root, key)[0] == 2
    statuses = [pipeline("step", root, key, "--skipped=99", step)[0] for step in COMPONENTS]
    assert statuses == [99, *[0] * 6, *[99] * 8]
    status, result = pipeline("verdict", root, key)
    assert (status, "volume" in failed(result)) == (3, True)


@pytest.mark.orchestrators
def test_airflow_pushes_refuses_and_retries_a_crash(data, options, tmp_path):
    home, root = tmp_path / "airflow", tmp_path / "root"
    dag = home / "dags" / "dag.py"
    assert pipeline("airflow", root, "--out", dag, *options)[0] == 0
    dag.write_text(dag.read_text().replace("minutes=1", "seconds=1"))
    settings = {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    settings |= {"DO_NOT_TRACK": "1", "SCARF_ANALYTICS": "false"}

    def airflow(*arguments):
        command = [os.environ.get("AIRFLOW", "airflow"), *arguments]
        return subprocess.call(command, env=os.environ | settings)

    def night(date):
        status = airflow("dags", "test", "ra_capnet", date)
        query = """SELECT task_id, task.state, try_number FROM task_instance AS task
            JOIN dag_run USING (run_id) WHERE logical_date LIKE ?"""
        with sqlite3.connect(home / "airflow.db") as database:
            rows = database.execute(query, [f"{date}%"]).fetchall()
        return status, {task: (state, tries) for task, state, tries in rows}

    assert airflow("db", "migrate") == 0
    assert night("2027-01-01") == (0, dict.fromkeys(TASKS, ("success", 1)))
    assert last_run(root)["outcome"] == "pushed"

    add_a_bad_day(data)
    _, tasks = night("2027-01-02")
    assert [tasks[name] for name in ("DataGate", "Trainer", "Verdict")] == [
        ("success", 1),
        ("skipped", 1),
        ("failed", 1),
    ]
    assert last_run(root)["outcome"] == "refused"

    shutil.rmtree(data)
    _, tasks = night("2027-01-03")
    assert tasks["Plan"][1] > 1
    assert tasks["Verdict"] == ("upstream_failed", 0)


RUN_PACKAGE = """
import sys
from kfp import components, local
local.init(local.SubprocessRunner(use_venv=False), pipeline_root=sys.argv[2])
components.load_component_from_file(sys.argv[1])()
"""


@pytest.mark.orchestrators
def test_kubeflow_pushes_and_then_refuses(data, options, tmp_path):
    package, root = tmp_path / "pipeline.yaml", tmp_path / "root"
    assert (
        pipeline("kubeflow", root, "--out", package, "--image=unused", "--gpus=1", *options)[0] == 0
    )

    def night():
        command = [sys.executable, "-c", RUN_PACKAGE, package, tmp_path / "kfp"]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            command, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )

    ran = night()
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert last_run(root)["outcome"] == "pushed"
    add_a_bad_day(data)
    ran = night()
    assert re.search("Inner task failed: .*'verdict'", ran.stderr), ran.stdout + ran.stderr
    assert ran.stdout.count('"outcome": "refused"') == 1
    assert last_run(root)["outcome"] == "refused"


@pytest.mark.parametrize(("status", "tries"), [(1, 3), (2, 1), (3, 1)])
def test_a_kubeflow_task_tries_again_only_after_a_crash(status, tries, tmp_path):
    with pytest.raises(SystemExit) as ended:
        run_command(["sh", "-c", f'echo "$0" >> {tmp_path}/tries; exit {status}'], "run")
    assert (ended.value.code, (tmp_path / "tries").read_text()) == (status, "--key=run\n" * tries)


def test_relations_to_bootstrap_reach_the_first_task(tmp_path):
    relation = DEALS / "SubsidiaryOf.yaml"
    options = "--text", DEALS, "--relation", "Merger", relation, "--min-confidence", 0.7
    assert pipeline("airflow", tmp_path, "--out", tmp_path / "dag.py", *options)[0] == 0
    dag = (tmp_path / "dag.py").read_text()
    for option in ("--relation=Merger", f"--relation={relation}", "--min-confidence=0.7"):
        assert option in dag
