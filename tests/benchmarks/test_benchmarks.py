import ast
import json
import subprocess
import sys

import pytest
from sklearn.metrics import f1_score

from benchmarks.inputs import write_inputs
from benchmarks.semeval import official_f1
from tests.support import REPOSITORY, SAMPLE, read_jsonl, write_jsonl


def test_semevals_score_counts_a_wrong_direction_as_an_error():
    a, a_back, b = "A(e1,e2)", "A(e2,e1)", "B(e1,e2)"
    gold = [[a], [a], [a_back], [b], [], [b]]
    # A has 1 hit among 3 facts and 3 guesses; B has 1 among 2 and 2.
    assert official_f1(gold, [a, a_back, None, b, b, a]) == pytest.approx((1 / 3 + 1 / 2) / 2)
    undirected = f1_score(list("AAAB-B"), list("AA-BBA"), labels=["A", "B"], average="macro")
    assert official_f1(gold, [a, a, None, b, b, a]) == pytest.approx(undirected)


@pytest.mark.parametrize("keep_types", [False, True])
def test_both_sides_get_the_same_records(keep_types, tmp_path):
    record = {"text": "Åre in Sweden", "h": {"pos": [0, 3], "type": "LOC"}, "t": {"pos": [7, 13]}}
    (tmp_path / "data").mkdir()
    for split in ("train", "val", "test"):
        write_jsonl(tmp_path / "data" / f"{split}.jsonl", [record | {"relation": "in"}])
    (tmp_path / "vectors.txt").write_text("in 1 2\n")
    write_inputs(tmp_path / "data", tmp_path / "vectors.txt", tmp_path, keep_types=keep_types)
    (ours,) = read_jsonl(tmp_path / "train.jsonl")
    assert ours == ast.literal_eval((tmp_path / "peer-train.jsonl").read_text(encoding="ascii"))
    assert (ours["h"]["id"], "type" in ours["h"]) == ("Åre", keep_types)


@pytest.mark.slow
@pytest.mark.long
def test_the_benchmark_runs_on_any_native_data(tmp_path):
    (tmp_path / "vectors.txt").write_text("capital 1 0 0 0 0 0 0 0\ncity 0 1 0 0 0 0 0 0\n")
    options = ["--data", SAMPLE, "--vectors", tmp_path / "vectors.txt", "--out", tmp_path]
    command = [sys.executable, "-m", "benchmarks.versus_opennre", *options, "--seeds", "1"]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    assert json.loads((tmp_path / "results.json").read_text())["test"]["ours"]["auc"] > 0.8


@pytest.mark.slow
@pytest.mark.long
def test_the_scoring_benchmark_runs(model_folder):
    options = ["--model", model_folder, "--data", SAMPLE / "test.jsonl"]
    command = [sys.executable, "-m", "benchmarks.scoring", *options]
    results = json.loads(subprocess.check_output(command, cwd=REPOSITORY))
    assert results["relations"] == 3
    assert all("one_mention_ms" in results[key] for key in ("in_process", "grpc", "502_relations"))
