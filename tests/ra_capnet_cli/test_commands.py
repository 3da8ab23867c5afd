import json
import shutil
import subprocess
import sys

import msgspec
import pytest

from examples import make_sample
from ra_capnet_keras import evaluate, load_model, predict, read_bags
from tests.support import ATLAS, REPOSITORY, SAMPLE, read_jsonl, write_jsonl

pytestmark = pytest.mark.slow
TEST = SAMPLE / "test.jsonl"


def in_a_process(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=REPOSITORY)


def test_train_takes_its_options(command, tmp_path):
    (tmp_path / "vectors.txt").write_text("capital 1 0 0\ncity 0 1 0\n")
    (tmp_path / "config.yaml").write_text("model: {hidden_dim: 16}")
    status, out, err = command(
        *("train", "--train", SAMPLE / "train.jsonl", "--val", TEST, "--out", tmp_path / "model"),
        *("--preset", "paper-nyt18", "--config", tmp_path / "config.yaml"),
        *("--vectors", tmp_path / "vectors.txt", "--epochs", 2, "--seed", 7),
    )
    model = load_model(tmp_path / "model")
    assert status == 0
    assert f"AUC {evaluate(model, TEST).auc:.4f}" in out
    assert "Epoch 2/2" in err
    assert (model.card.word_dim, model.config.training.seed) == (3, 7)
    assert (model.config.model.hidden_dim, model.config.model.position_dim) == (16, 5)


def test_evaluate(command, model, model_folder, tmp_path):
    options = ["--model", model_folder, "--data", TEST]
    expected = evaluate(model, TEST)
    status, out, _ = command("evaluate", *options, "--json", "--report", tmp_path)
    assert status == 0
    assert (
        json.loads(out) == json.loads((tmp_path / "metrics.json").read_text()) == expected.to_dict()
    )
    assert f"AUC {expected.auc:.4f}" in command("evaluate", *options)[1]


def test_evaluate_reads_a_table_with_the_users_word_for_no_relation(
    command, model, model_folder, tmp_path
):
    rows = [
        [r["text"], r["h"]["name"], r["t"]["name"], r["relation"].replace("NA", "keine")]
        for r in read_jsonl(TEST)
    ]
    (tmp_path / "test.tsv").write_text("\n".join(map("\t".join, rows)), encoding="utf-8")
    options = "--data", tmp_path / "test.tsv", "--no-relation", "keine", "--json"
    figures = json.loads(command("evaluate", "--model", model_folder, *options)[1])
    assert figures == evaluate(model, TEST).to_dict()


def test_predict_prints_every_pair_and_ignores_labels(command, model, model_folder, tmp_path):
    records = read_jsonl(TEST)
    del records[0]["relation"]
    records[1]["relation"] = "unheard of"
    options = ["--model", model_folder, "--data", write_jsonl(tmp_path / "new.jsonl", records)]
    lines = [
        json.loads(line) for line in command("predict", *options, "--all-scores")[1].splitlines()
    ]
    assert lines == msgspec.to_builtins(predict(model, TEST, all_scores=True))
    assert [(line["head"], line["tail"]) for line in lines] == [bag.pair for bag in read_bags(TEST)]
    for line in lines:
        above = {r for r, score in line["scores"].items() if score > model.card.thresholds[r]}
        assert set(line["relations"]) == above
    assert list(json.loads(command("predict", *options)[1].splitlines()[0])) == [
        "head",
        "tail",
        "relations",
    ]


def test_predict_counts_pairs_wider_than_the_window(command, model_folder, tmp_path):
    record = {"token": ["a"] * 600, "h": {"pos": [0, 1]}, "t": {"pos": [599, 600]}}
    data = write_jsonl(tmp_path / "long.jsonl", [record])
    status, out, err = command("predict", "--model", model_folder, "--data", data)
    assert (status, len(out.splitlines())) == (0, 1)
    assert "In 1 mentions the pair is wider than 512 tokens" in err


def test_explain_gives_each_models_relations_and_a_picture(command, model_folder, tmp_path):
    other = shutil.copytree(model_folder, tmp_path / r"$\no{formula$")
    options = ["explain", "--model", model_folder, other, "--text", "Oslo is a city in Norway."]
    picture = tmp_path / "heads.png"
    status, out, _ = command(*options, "--head", "Oslo", "--tail", "Norway", "--picture", picture)
    assert status == 0
    found = [line.rsplit(" ", 1)[0] for line in out.splitlines()]
    assert found == [f"{model_folder}: located_in", f"{other}: located_in"]
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert command(*options, "--spans", 0, 4, 18, 24)[1] == out
    unrelated = ["--text", "Oslo is a long way from Peru.", "--head", "Oslo", "--tail", "Peru"]
    assert ": no relation; the nearest is " in command(*options[:3], *unrelated)[1]
    for wrong, message in [
        (["--head", "Oslo"], "give either"),
        (["--head", "Bergen", "--tail", "Norway"], "occurs 0 times"),
        (["--spans", 0, 4, 18, 99], "bad text or offsets"),
        (["--spans", 0, 4, 18, 24, "--picture", "heads.doc"], "must be a .png"),
    ]:
        status, _, err = command(*options, *wrong)
        assert status == 2
        assert message in err


def test_an_empty_file(command, model_folder, tmp_path):
    options = ["--model", model_folder, "--data", write_jsonl(tmp_path / "empty.jsonl", [])]
    assert command("predict", *options) == (0, "", "")
    status, _, err = command("evaluate", *options)
    assert status == 2
    assert "no relation other than NA" in err


@pytest.mark.parametrize("name", ["train", "evaluate", "predict"])
def test_bad_input_is_one_line_and_no_traceback(name, model_folder, tmp_path):
    records = read_jsonl(TEST)
    records[4]["h"]["pos"].reverse()
    bad = write_jsonl(tmp_path / "bad.jsonl", records)
    options = {"train": ["--train", bad, "--out", tmp_path / "model"]}
    run = in_a_process(
        "-m", "ra_capnet_cli", name, *options.get(name, ["--model", model_folder, "--data", bad])
    )
    assert (run.returncode, run.stdout) == (2, "")
    assert (
        run.stderr.splitlines()[-1]
        == f"ra-capnet: {bad}:5: `h.pos` {records[4]['h']['pos']} is reversed"
    )
    assert "Traceback" not in run.stderr


def test_help_imports_no_framework():
    check = (
        "import sys, ra_capnet_cli.main; print({'keras', 'numpy', 'pydantic'} & set(sys.modules))"
    )
    assert in_a_process("-c", check).stdout == "set()\n"


def test_the_python_api_prints_no_framework_noise(model_folder, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    script = f"import ra_capnet_keras as rc; rc.evaluate(rc.load_model('{model_folder}'), '{TEST}')"
    run = in_a_process("-c", script)
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.long
def test_run_pipeline_prints_no_framework_noise(tmp_path, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    script = (
        "from ra_capnet_keras import load_config; from tfx_pipeline import PipelineSpec;"
        "from tfx_pipeline.local_runner import run_pipeline;"
        "config = load_config('quick', training={'epochs': 1});"
        f"run_pipeline(PipelineSpec.check(data='{SAMPLE}', root='{tmp_path}', config=config))"
    )
    run = in_a_process("-c", script)
    assert (run.returncode, run.stderr) == (0, "")


def test_output_is_utf_8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    data = write_jsonl(tmp_path / "a.jsonl", [read_jsonl(TEST)[0] | {"relation": "né_à"}])
    assert "né_à" in in_a_process("-m", "ra_capnet_cli", "inspect", "--data", data).stdout


def test_pipeline_py_is_pipeline_run():
    assert "usage: ra-capnet pipeline run" in in_a_process("pipeline.py", "--help").stdout


@pytest.mark.long
def test_the_demo_ends_with_the_right_facts_over_grpc():
    run = in_a_process("examples/demo.py")
    assert run.returncode == 0, run.stderr
    facts = {
        pair.strip(): sorted(fact.rsplit(" ", 1)[0] for fact in found.split(", "))
        for pair, found in (line.split(": ") for line in run.stdout.splitlines() if "->" in line)
    }
    assert facts == {
        "Oslo -> Norway": ["capital_of", "located_in"],
        "Porto -> Portugal": ["located_in"],
        "Peru -> Bolivia": ["borders"],
        "Lima -> Norway": ["no"],
    }


def test_the_sample_is_what_its_script_writes(tmp_path):
    make_sample.main(tmp_path)
    make_sample.write_atlas(tmp_path, tmp_path)
    for name in ("corpus.jsonl", "kb.csv"):
        assert (ATLAS / name).read_bytes() == (tmp_path / name).read_bytes()
    for path in SAMPLE.iterdir():
        assert read_jsonl(path) == read_jsonl(tmp_path / path.name)
