import json
import shutil
from types import SimpleNamespace

import pytest
import yaml

from ra_capnet_cli.main import main
from ra_capnet_keras import Config, InputError, load_config, read_bags, tune
from ra_capnet_keras.experiments import tuning
from ra_capnet_keras.experiments.grid import search_space
from ra_capnet_keras.training.loop import DivergedError
from tests.support import SAMPLE, SMALL_MODEL

GRID = {"model": {"dropout": [0.1, 0.2, 0.3]}, "training": {"na_ratio": [None, 1]}}


@pytest.fixture
def trainings(monkeypatch):
    """Stands in for training: the AUC is the dropout, and 0.3 diverges."""
    calls = []

    def fit_network(train, validation, *, config, work_dir):
        calls.append(SimpleNamespace(train=train, validation=validation, config=config))
        if config.model.dropout == 0.3:
            raise DivergedError
        return None, SimpleNamespace(ranking=SimpleNamespace(auc=config.model.dropout))

    monkeypatch.setattr(tuning, "encode_splits", lambda *splits, **_: splits)
    monkeypatch.setattr(tuning, "fit_network", fit_network)
    monkeypatch.setattr(tuning, "release_models", lambda: None)
    return calls


@pytest.mark.slow
def test_tune_finds_the_rate_that_learns_and_never_reads_the_test_split(tmp_path, capsys):
    data = shutil.copytree(SAMPLE, tmp_path / "data")
    (data / "test.jsonl").write_text("not JSON")
    (tmp_path / "grid.yaml").write_text("training: {learning_rate: [1e-7, 1e-2]}")
    (tmp_path / "config.yaml").write_text(yaml.dump({"model": SMALL_MODEL}))
    command = ["tune", "--data", data, "--out", tmp_path / "out", "--grid", tmp_path / "grid.yaml"]
    command += ["--preset", "pcnn", "--config", tmp_path / "config.yaml", "--epochs", 15]
    assert main([*map(str, command), "--folds", "2"]) == 0
    assert capsys.readouterr().out.splitlines()[2].startswith("| 0.01 ")
    best, worst = json.loads((tmp_path / "out" / "results.json").read_bytes())
    assert min(best["aucs"]) > max(worst["aucs"])
    chosen = load_config(file=tmp_path / "out" / "best.yaml")
    assert (chosen.training.learning_rate, chosen.model.architecture) == (0.01, "pcnn")


def test_every_pair_is_validated_once_and_never_beside_its_reverse(trainings, tmp_path):
    result = tune(SAMPLE, {}, out=tmp_path, folds=3)
    assert result.trials == [({}, [0.1] * 3)]
    pairs = sorted(b.pair for s in ("train", "val") for b in read_bags(SAMPLE / f"{s}.jsonl"))
    assert sorted(bag.pair for call in trainings for bag in call.validation) == pairs
    for call in trainings:
        assert len(call.train) + len(call.validation) == len(pairs)
        sides = [{frozenset(bag.pair) for bag in side} for side in (call.train, call.validation)]
        assert not sides[0] & sides[1]


@pytest.mark.parametrize(("trials", "tried"), [(None, {6}), (3, {1, 2, 3})])
def test_a_search_resumes_at_the_first_unfinished_fold(trials, tried, trainings, tmp_path):
    result = tune(SAMPLE, GRID, out=tmp_path, folds=2, trials=trials)
    assert len(result.trials) in tried
    assert len(trainings) == 2 * len(result.trials)
    trainings.clear()
    next((tmp_path / "folds").iterdir()).unlink()
    assert tune(SAMPLE, GRID, out=tmp_path, folds=2, trials=trials) == result
    assert len(trainings) == 1


def test_a_diverged_trial_comes_last(trainings, tmp_path):
    result = tune(SAMPLE, GRID, out=tmp_path, folds=2)
    assert [trial.aucs[0] for trial in result.trials] == [0.2, 0.2, 0.1, 0.1, 0, 0]
    assert result.best.model.dropout == 0.2
    with pytest.raises(InputError, match="diverged in every trial"):
        tune(SAMPLE, {"model": {"dropout": [0.3]}}, out=tmp_path, folds=2)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"dropout": [0.1]}, "expected sections of lists"),
        ({"model": {"dropout": 0.1}}, "model.dropout must be a list"),
        ({"model": {"dropot": [0.1]}}, "did you mean 'dropout'"),
        ({"model": {"heads": [8, 32], "hidden_dim": [64, 48]}}, "48 is no multiple of heads 32"),
        ({"training": {"seed": [*range(200)], "epochs": [*range(200)]}}, "40,000 combinations"),
    ],
)
def test_a_bad_grid_is_explained(grid, message):
    with pytest.raises(InputError, match=message):
        search_space(grid, Config())


@pytest.mark.parametrize(("folds", "message"), [(1, "at least 2 folds"), (500, "too few related")])
def test_folds_that_cannot_work_are_refused(folds, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tune(SAMPLE, {}, out=tmp_path, folds=folds)
