import json
import shutil
import statistics

import pytest
import yaml

from ra_capnet_cli.main import main
from ra_capnet_keras import InputError, compare, evaluate, load_model, read_bags
from ra_capnet_keras.data.splits import hold_out
from ra_capnet_keras.experiments import comparison
from ra_capnet_keras.markdown import markdown_table, spread
from tests.support import SAMPLE, SMALL_MODEL, read_jsonl, small_config, write_jsonl


def test_a_table_gives_the_mean_and_spread():
    rows = [["a|b", spread([0.1, 0.3]), spread([0.5]), spread([0.5, None])]]
    assert markdown_table(["name", "x", "y", "z"], rows).splitlines() == [
        "| name | x             | y     | z   |",
        "| ---- | ------------- | ----- | --- |",
        r"| a\|b | 0.200 ± 0.141 | 0.500 | -   |",
    ]


@pytest.mark.slow
@pytest.mark.long
def test_compare_resumes_and_reports_what_evaluate_does(tmp_path, capsys, monkeypatch):
    (tmp_path / "config.yaml").write_text(yaml.dump({"model": SMALL_MODEL}))
    out, trained, train = tmp_path / "out", [], comparison.train

    def train_or_die(*arguments, config, **options):
        trained.append((config.model.architecture, config.training.seed))
        if len(trained) == 3:
            raise KeyboardInterrupt
        train(*arguments, config=config, **options)

    monkeypatch.setattr(comparison, "train", train_or_die)
    command = ["compare", "--data", SAMPLE, "--out", out, "--presets", "quick+sigmoid,pcnn"]
    command += ["--seeds", 2, "--seed", 5, "--epochs", 2, "--config", tmp_path / "config.yaml"]
    assert main(list(map(str, command))) == 130
    assert main(list(map(str, command))) == 0
    assert trained == [("ra-capnet", 5), ("ra-capnet", 6), ("pcnn", 5), ("pcnn", 5), ("pcnn", 6)]

    table = capsys.readouterr().out
    assert table == (out / "table.md").read_text(encoding="utf-8")
    assert (out / "pr_curve.png").read_bytes().startswith(b"\x89PNG")
    runs = json.loads((out / "results.json").read_bytes())["runs"]
    assert list(runs) == ["quick+sigmoid", "pcnn"]
    last = runs["pcnn"][1]
    assert last["figures"] == evaluate(load_model(last["model"]), SAMPLE / "test.jsonl").to_dict()
    aucs = [run["figures"]["auc"] for run in runs["pcnn"]]
    assert f"{statistics.mean(aucs):.3f} ± {statistics.stdev(aucs):.3f}" in table.splitlines()[3]


@pytest.mark.slow
def test_other_data_is_trained_anew_and_without_a_test_split_val_is_judged(tmp_path):
    records, configs = read_jsonl(SAMPLE / "train.jsonl"), {"../a": small_config("pcnn", epochs=1)}
    models = []
    for kept in (records, records[:-1]):
        data = write_jsonl(tmp_path / "unsplit.jsonl", kept)
        result = compare(tmp_path, configs, out=tmp_path / "out")
        (run,) = result.runs["../a"]
        assert result.split == "val"
        assert run.figures["pairs"] == len(hold_out(read_bags(data), 0.1)[1])
        models.append(run.model)
    assert sorted(models) == sorted((tmp_path / "out" / "models").iterdir())


def test_a_test_split_without_facts_is_refused_before_any_training(tmp_path):
    shutil.copy(SAMPLE / "train.jsonl", tmp_path)
    unrelated = [record | {"relation": "NA"} for record in read_jsonl(SAMPLE / "test.jsonl")]
    write_jsonl(tmp_path / "test.jsonl", unrelated)
    with pytest.raises(InputError, match="test pairs hold no relation"):
        compare(tmp_path, {"a": small_config()}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
