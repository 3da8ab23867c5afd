import contextlib
import io
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from ml_metadata import metadata_store
from tfx.orchestration.metadata import sqlite_metadata_connection_config
from tfx.types.standard_artifacts import ExampleAnomalies

from ra_capnet_cli.main import main
from ra_capnet_keras import InputError, evaluate, load_config, load_model, read_bags, train
from ra_capnet_keras.export.card import ModelCard
from ra_capnet_keras.training.encoded_bags import encode_bags
from tests.support import ATLAS, SAMPLE, SMALL_MODEL, read_jsonl, write_jsonl
from tfx_pipeline import PipelineSpec, definition, local_runner
from tfx_pipeline.components.gate import _check_schema
from tfx_pipeline.components.pusher import push
from tfx_pipeline.components.transform import read_transformed

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "small.yaml"
    training = {"learning_rate": 0.01, "batch_bags": 32}
    path.write_text(yaml.dump({"model": SMALL_MODEL, "training": training}))
    return path


@pytest.fixture(scope="module")
def run(config):
    def run(root, data=SAMPLE, epochs=10):
        options = ["--data", data, "--root", root, "--config", config, "--epochs", epochs]
        with contextlib.redirect_stdout(io.StringIO()) as output:
            status = main(["pipeline", "run", *map(str, options)])
        return status, json.loads(output.getvalue())

    return run


@pytest.fixture(scope="module")
def first(run, tmp_path_factory):
    """A root after its first run, and that run's result."""
    root = tmp_path_factory.mktemp('a "quoted" root')
    status, result = run(root)
    assert (status, result["outcome"], result["serving_version"]) == (0, "pushed", 1)
    return root, result


@pytest.fixture
def root(first, tmp_path):
    """A new root that serves the first run's model."""
    shutil.copytree(first[0] / "serving", tmp_path / "root" / "serving")
    return tmp_path / "root"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def failed(result):
    return {check["name"]: check["detail"] for check in result["checks"] if not check["passed"]}


def store(root):
    connection = sqlite_metadata_connection_config(str(root / "metadata.sqlite"))
    return metadata_store.MetadataStore(connection)


def test_the_evaluators_figures_are_those_of_evaluate(first):
    _, result = first
    model = load_model(result["serving_path"])
    for split, figures in (("val", result["validation"]), ("test", result["test"])):
        expected = evaluate(model, SAMPLE / f"{split}.jsonl").to_dict()
        for name in ("auc", "max_f1", "micro_f1", "p_at_100", "pairs", "facts"):
            assert figures[name] == pytest.approx(expected[name], abs=1e-9)


def test_transform_emits_the_features_that_the_export_computes(first):
    root, result = first
    (folder,) = root.glob("artifacts/*/Transform/transformed_examples/*")
    transformed = read_transformed([f"{folder}/Split-val/*"])
    featurizer = load_model(result["serving_path"]).featurizer
    expected = encode_bags(sorted(read_bags(SAMPLE / "val.jsonl")), featurizer)
    assert (transformed.pairs, transformed.labels) == (expected.pairs, expected.labels)
    for ours, theirs in zip(transformed.features, expected.features, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_the_pipeline_and_train_give_the_same_model(first, config, tmp_path):
    settings = load_config(file=config, training={"epochs": 10})
    model = train(SAMPLE / "train.jsonl", val=SAMPLE / "val.jsonl", out=tmp_path, config=settings)
    assert model.card == load_model(first[1]["serving_path"]).card


def test_a_rerun_reuses_the_cache_and_pushes_nothing(first, run):
    root, _ = first
    status, result = run(root)
    assert (status, result["outcome"], result["serving_version"]) == (0, "unchanged", 1)
    assert [path.name for path in (root / "serving").glob("*/*")] == ["1"]
    assert len(store(root).get_artifacts_by_type("ModelRun")) == 1


def test_a_worse_second_model_is_refused(root, run):
    before = contents(root / "serving")
    status, result = run(root, epochs=3)
    assert (status, result["outcome"], result["serving_version"]) == (3, "refused", 1)
    assert list(failed(result)) == ["no_regression"]
    for figures in (result["validation"], result["baseline_validation"]):
        assert f"{figures['auc']:.4f}" in failed(result)["no_regression"]
    assert contents(root / "serving") == before


def test_a_better_model_with_a_new_relation_is_pushed_past_a_broken_version(root, run, tmp_path):
    (root / "serving" / "ra_capnet" / "2").mkdir()
    for split in ("train", "val"):
        records = read_jsonl(SAMPLE / f"{split}.jsonl")
        # Its name sorts first, so that every other relation moves to another column.
        added = [r | {"relation": "adjoins"} for r in records if r["relation"] == "borders"]
        write_jsonl(tmp_path / f"{split}.jsonl", records + added)
    status, result = run(root, tmp_path, epochs=30)
    assert (status, result["outcome"], result["serving_version"]) == (0, "pushed", 3)
    assert (result["baseline_version"], result["test"]) == (1, None)
    served = evaluate(load_model(root / "serving" / "ra_capnet" / "1"), tmp_path / "val.jsonl")
    assert result["baseline_validation"]["auc"] == pytest.approx(served.auc)


def test_a_model_trained_on_shuffled_labels_is_refused(run, tmp_path):
    records = read_jsonl(SAMPLE / "train.jsonl")
    labels = [record["relation"] for record in records]
    random.Random(0).shuffle(labels)
    shuffled = [r | {"relation": label} for r, label in zip(records, labels, strict=True)]
    write_jsonl(tmp_path / "train.jsonl", shuffled)
    shutil.copy(SAMPLE / "val.jsonl", tmp_path)
    status, result = run(tmp_path / "root", tmp_path)
    assert (status, result["outcome"], list(failed(result))) == (3, "refused", ["floor"])
    assert not (tmp_path / "root" / "serving").exists()


def test_pairs_that_the_served_model_trained_on_do_not_count_under_new_ids(root, run, tmp_path):
    records = read_jsonl(SAMPLE / "train.jsonl")
    for record in records:
        for entity in (record["h"], record["t"]):
            entity["id"] = f"new:{entity['name']}"
    write_jsonl(tmp_path / "unsplit.jsonl", records)
    status, result = run(root, tmp_path, epochs=1)
    assert (status, result["validation"]["pairs"]) == (3, 0)
    assert result["validation"]["left_out"] > 20
    assert "unseen_facts" in failed(result)


def test_documents_are_labelled_and_a_correction_relabels_them(command, config, tmp_path):
    (review := tmp_path / "review.csv").write_text("verdict,head,relation,tail\n")
    options = ["--text", ATLAS / "corpus.jsonl", "--kb", ATLAS / "kb.csv", "--corrections", review]
    options += ["--root", tmp_path / "root", "--config", config, "--epochs", 10]

    def run():
        _, out, err = command("pipeline", "run", *options)
        return json.loads(out), "Label: cached" in err

    result, cached = run()
    assert (result["outcome"], cached) == ("pushed", False)
    assert list(ModelCard.load(Path(result["serving_path"])).validation_sources) == ["distant"]
    found = result["labelling"]["relations"]["capital_of"]["found"]
    result, cached = run()
    assert (result["outcome"], cached) == ("unchanged", True)

    review.write_text("verdict,head,relation,tail\nwrong,Paris,capital_of,France\n")
    result, cached = run()
    assert (result["labelling"]["relations"]["capital_of"]["found"], cached) == (found - 1, False)


def test_all_that_labels_depend_on_is_in_the_cache_key(tmp_path):
    (documents := tmp_path / "documents").mkdir()
    page, kb = documents / "a.txt", tmp_path / "kb.csv"
    keys = []

    def note(**options):
        spec = PipelineSpec.check(text=documents, kb=kb, root=tmp_path / "root", **options)
        keys.append((spec.data_digest, spec.labelling))

    page.write_text("a b")
    kb.write_text("head,relation,tail\na,r,b\n")
    for change in (
        page.touch,
        lambda: page.write_text("a c"),
        lambda: page.rename(documents / "b.txt"),
        lambda: kb.write_text("head,relation,tail\na,r,c\n"),
    ):
        note()
        change()
    for options in ({}, {"ner": None}, {"types": {"x": "ORG"}}):
        note(**options)
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3, 4, 5, 6]


def test_documents_need_a_knowledge_base_and_enough_facts(command, tmp_path):
    options = "pipeline", "run", "--text", ATLAS / "news.txt", "--root", tmp_path / "root"
    assert "give either" in command(*options)[2]
    status, _, err = command(*options, "--kb", ATLAS / "kb.csv", "--ner=none")
    assert status == 2
    assert "Found 2 of" in err
    assert not (tmp_path / "root" / "serving").exists()


def test_a_root_does_not_keep_an_earlier_releases_schema(monkeypatch, tmp_path):
    monkeypatch.setattr(definition, "SCHEMA", tmp_path / "schema.pbtxt")
    spec = PipelineSpec.check(data=SAMPLE, root=tmp_path)
    for name in ("old", "new"):
        definition.SCHEMA.write_text(f'feature {{ name: "{name}" }}')
        pipeline = local_runner.compile_run(spec)
        (node,) = (n for n in pipeline.nodes if n.pipeline_node.node_info.id == "ImportSchemaGen")
        schema = local_runner.run_node(pipeline, node.pipeline_node)["schema"]
        assert name in Path(schema.uri, "schema.pbtxt").read_text()


def test_bad_input_stops_the_run_before_it_starts(tmp_path, capsys):
    (tmp_path / "train.jsonl").write_bytes((SAMPLE / "val.jsonl").read_bytes() + b"{oops\n")
    assert main(["pipeline", "run", "--data", str(tmp_path), "--root", f"{tmp_path}/root"]) == 2
    lines = len(read_jsonl(SAMPLE / "val.jsonl"))
    assert f"train.jsonl:{lines + 1}: " in capsys.readouterr().err
    assert not (tmp_path / "root").exists()


def test_anomalies_fail_the_gate():
    anomalies = ExampleAnomalies()
    anomalies.set_json_value_custom_property("blessed", {"train": 1, "val": 0})
    check = _check_schema(anomalies)
    assert not check.passed
    assert "anomalies in val" in check.detail


def test_a_push_against_a_stale_baseline_is_refused(root):
    serving = root / "serving" / "ra_capnet"
    with pytest.raises(InputError, match="changed from None to 1"):
        push(serving / "1", serving, baseline=None, root=root)
    assert [path.name for path in serving.iterdir()] == ["1"]


def test_a_push_that_fails_midway_leaves_no_trace(root, monkeypatch):
    def fill_the_disk(source, target, **options):
        Path(target, "saved_model.pb").touch()
        raise OSError("No space left on device")

    serving, before = root / "serving" / "ra_capnet", contents(root / "serving")
    monkeypatch.setattr(shutil, "copytree", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        push(serving / "1", serving, baseline=1, root=root)
    assert contents(root / "serving") == before
