import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from tfx.types import standard_artifacts

from ra_capnet_cli.main import main
from ra_capnet_keras import evaluate, extract, load_config, load_model, read_bags, train
from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.data.splits import hold_out
from ra_capnet_keras.features.examples import example_to_bag
from ra_capnet_keras.inference import score_bags
from ra_capnet_keras.training.encoded_bags import encode_bags
from serving.warmup import warmup_requests
from tests.support import ATLAS, SAMPLE, deals, read_jsonl, write_jsonl
from tests.tfx_pipeline.support import contents, failed, pipeline, run_until
from tfx_pipeline import PipelineSpec, Root, definition
from tfx_pipeline.components.census import Census
from tfx_pipeline.components.infra_validator import check_servable
from tfx_pipeline.components.stored_examples import read_split
from tfx_pipeline.components.transform import read_transformed
from tfx_pipeline.lineage import Lineage

pytestmark = pytest.mark.slow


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
    assert len(Lineage(Root.at(root)).store.get_artifacts_by_type("ModelRun")) == 1


def test_a_version_is_pushed_with_warm_up_requests_that_hold_no_data(first):
    requests = list(warmup_requests(Path(first[1]["serving_path"])))
    signatures = {request.model_spec.signature_name for request in requests}
    assert signatures == {"serving_default", "bags", "explain", "metadata"}
    assert "capital" not in str(requests)


def test_an_export_that_fails_or_scores_otherwise_is_not_servable(model, model_folder, tmp_path):
    bags = read_bags(SAMPLE / "val.jsonl")
    expected, _ = score_bags(model, bags)
    check = check_servable(model_folder, bags, expected[::-1])
    assert (check.passed, check.acceptable) == (False, False)
    assert check.figures["gap"] > 0.5
    broken = shutil.copytree(model_folder, tmp_path / "1", ignore=shutil.ignore_patterns("*.index"))
    assert "does not load" in check_servable(broken, bags, expected).detail


def test_a_worse_model_is_refused_until_it_is_accepted(root, run):
    before = contents(root / "serving")
    status, result = run(root, epochs=3)
    assert (status, result["outcome"], result["serving_version"]) == (3, "refused", 1)
    assert "floor" not in failed(result)
    for figures in (result["validation"], result["baseline_validation"]):
        assert f"{figures['auc']:.4f}" in failed(result)["no_regression"]
    assert contents(root / "serving") == before
    report = Path(result["report"]).read_text()
    assert "- FAILED `no_regression`" in report
    assert "pipeline accept --root" in report

    assert pipeline("accept", root, "--run", "another")[0] == 2
    assert pipeline("accept", root, "--reason", "smaller")[0] == 0
    assert pipeline("accept", root)[0] == 2
    _, found = pipeline("status", root, "--json")
    assert (found["serving_version"], found["best_version"]) == (2, 2)
    assert found["versions"][0]["release"]["accepted"]["reason"] == "smaller"
    assert found["versions"][0]["validation"] == result["validation"]


@pytest.mark.long
def test_an_accepted_new_relation_is_pushed_past_a_broken_version(root, run, tmp_path):
    (root / "serving" / "ra_capnet" / "2").mkdir()
    for split in ("train", "val"):
        records = read_jsonl(SAMPLE / f"{split}.jsonl")
        # Its name sorts first, so that every other relation moves to another column.
        added = [r | {"relation": "adjoins"} for r in records if r["relation"] == "borders"]
        write_jsonl(
            tmp_path / f"{split}.jsonl",
            records + added + [r | {"relation": "abuts"} for r in added],
        )
    status, result = run(root, tmp_path, epochs=30)
    assert (status, list(failed(result))) == (3, ["label_shift"])
    assert "Trainer" not in Lineage(Root.at(root)).run(result["run"]).steps
    assert pipeline("accept", root, "--reason", "new relations")[0] == 0
    status, result = run(root, tmp_path, epochs=30)
    assert (status, result["outcome"], result["serving_version"]) == (0, "pushed", 3)
    assert (result["baseline_version"], result["test"]) == (1, None)
    served = evaluate(load_model(root / "serving" / "ra_capnet" / "1"), tmp_path / "val.jsonl")
    assert result["baseline_validation"]["auc"] == pytest.approx(served.auc)
    (newest, *_) = pipeline("status", root, "--json")[1]["versions"]
    assert newest["release"]["accepted"]["reason"] == "new relations"


def test_a_model_trained_on_shuffled_labels_is_refused(run, tmp_path):
    records = read_jsonl(SAMPLE / "train.jsonl")
    labels = [record["relation"] for record in records]
    random.Random(0).shuffle(labels)
    shuffled = [r | {"relation": label} for r, label in zip(records, labels, strict=True)]
    write_jsonl(tmp_path / "train.jsonl", shuffled)
    shutil.copy(SAMPLE / "val.jsonl", tmp_path)
    status, result = run(tmp_path / "root", tmp_path)
    assert (status, result["outcome"], list(failed(result))) == (3, "refused", ["floor"])
    assert pipeline("accept", tmp_path / "root")[0] == 2
    assert not (tmp_path / "root" / "serving").exists()


@pytest.mark.long
def test_with_every_id_changed_only_pairs_that_neither_model_saw_count(root, run, tmp_path):
    records = read_jsonl(SAMPLE / "train.jsonl") + read_jsonl(SAMPLE / "val.jsonl")
    for record in records:
        for entity in (record["h"], record["t"]):
            entity["id"] = f"new:{entity['name']}"
    _, held_out = hold_out(read_bags(write_jsonl(tmp_path / "unsplit.jsonl", records)), 0.1)
    old = {mention for bag in read_bags(SAMPLE / "train.jsonl") for mention in bag.mentions}
    unseen = [bag for bag in held_out if old.isdisjoint(bag.mentions)]
    assert 0 < len(unseen) < len(held_out) / 2

    _, result = run(root, tmp_path, epochs=1)
    served = evaluate(load_model(root / "serving" / "ra_capnet" / "1"), unseen)
    assert result["baseline_validation"]["auc"] == pytest.approx(served.auc)
    figures = result["validation"]
    assert (figures["pairs"], figures["left_out"]) == (len(unseen), len(held_out) - len(unseen))


def test_bad_data_stops_the_run_before_training(root, run, tmp_path, monkeypatch):
    schema = definition.SCHEMA.read_text().replace("max: 1000", "max: 1")
    monkeypatch.setattr(definition, "SCHEMA", tmp_path / "schema.pbtxt")
    definition.SCHEMA.write_text(schema)
    few = [r for r in read_jsonl(SAMPLE / "train.jsonl")[:250] if r["relation"] != "borders"]
    write_jsonl(tmp_path / "train.jsonl", few)
    write_jsonl(tmp_path / "val.jsonl", [record | {"relation": "NA"} for record in few[:5]])
    status, result = run(root, tmp_path)
    assert (status, result["outcome"], result["serving_version"]) == (3, "refused", 1)
    assert {"splits", "schema", "shared_pairs", "volume", "relations"} <= set(failed(result))
    assert "borders" in failed(result)["relations"]
    assert not (root / "artifacts" / "ra_capnet" / "WordVectors").exists()
    assert pipeline("accept", root)[0] == 2


def test_several_beam_workers_give_the_same_examples_with_a_huge_bag(tmp_path):
    (data := tmp_path / "data").mkdir()
    records = read_jsonl(SAMPLE / "train.jsonl")
    huge = [records[0] | {"text": f"{records[0]['text']} {n}"} for n in range(100_000)]
    files = [write_jsonl(data / f"{n}.jsonl", (records + huge)[n::3]) for n in range(3)]
    options = ["--direct_num_workers=3", "--direct_running_mode=in_memory"]
    spec = PipelineSpec.check(data=data, root=tmp_path / "root", beam_options=options)
    outputs = run_until(spec, "ExampleGen").outputs
    examples = standard_artifacts.Examples()
    examples.set_mlmd_artifact(outputs["ExampleGen", "examples"])
    assert len(list(Path(examples.uri, "Split-train").iterdir())) > 1
    stored = [example_to_bag(e) for split in ("train", "val") for e in read_split(examples, split)]
    assert sorted(stored) == sorted(read_bags(*files))
    assert max(len(bag.mentions) for bag in stored) == 1000
    training, _ = hold_out(stored, 0.1)
    assert Census.load(outputs["ExampleGen", "census"]).profile().pairs == len(training)


@pytest.mark.long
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


@pytest.mark.long
def test_documents_and_label_words_alone_give_a_pushed_model(command, config, tmp_path):
    documents = deals("{0} said it acquired {1}.", count=120)
    text = write_jsonl(tmp_path / "news.jsonl", [{"id": d.id, "text": d.text} for d in documents])
    (relation := tmp_path / "Owns.yaml").write_text("labels: [acquire]\n")
    options = "--text", text, "--relation", relation, "--root", tmp_path / "root"
    result = json.loads(command("pipeline", "run", *options, "--config", config, "--epochs", 5)[1])
    assert result["outcome"] == "pushed"
    new = deals("{0} said it acquired {1}.", count=1, first=150)
    (fact,) = extract(load_model(result["serving_path"]), new)
    assert (fact.head_id, fact.relation, fact.tail_id) == ("alsen", "Owns", "belsen")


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
    for options in ({}, {"ner": None}, {"types": {"x": "ORG"}}, {"relations": ["Merger"]}):
        note(**options)
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3, 4, 5, 6, 7]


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
        schema = run_until(spec, "ImportSchemaGen", alone=True).outputs["ImportSchemaGen", "schema"]
        assert name in Path(schema.uri, "schema.pbtxt").read_text()


def test_bad_input_stops_the_run_before_it_starts(tmp_path, capsys):
    (tmp_path / "train.jsonl").write_bytes((SAMPLE / "val.jsonl").read_bytes() + b"{oops\n")
    assert main(["pipeline", "run", "--data", str(tmp_path), "--root", f"{tmp_path}/root"]) == 2
    lines = len(read_jsonl(SAMPLE / "val.jsonl"))
    assert f"train.jsonl:{lines + 1}: " in capsys.readouterr().err
    assert not (tmp_path / "root").exists()
