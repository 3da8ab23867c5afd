"""Days, the cache, warm starts and rollbacks, over a root's life."""

import shutil

import pytest

from ra_capnet_keras import InputError, load_config
from ra_capnet_keras.card import ModelCard
from tests.support import ATLAS, SAMPLE, read_jsonl, write_jsonl
from tests.tfx_pipeline.support import pipeline, stored_root
from tfx_pipeline import PipelineSpec, Root, spec
from tfx_pipeline.lineage import Lineage

pytestmark = pytest.mark.slow


def write_days(folder, **files):
    for name, content in files.items():
        day, _, file = name.partition("_")
        (path := folder / f"2027-01-{day[1:]}" / file.replace("_", ".")).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(content)
    return folder


def test_the_window_is_the_last_days_that_hold_data(tmp_path):
    lines = (SAMPLE / "train.jsonl").read_text()
    data = write_days(
        tmp_path / "data",
        **dict.fromkeys(["d01_a_jsonl", "d02_a_jsonl", "d10_a_jsonl"], lines),
        d03_a_jsonl="\n",
        d11_a_csv="text,head,tail,relation\n",
    )
    (data / "2027-01-12").mkdir()
    (data / "2027-01-13.partial").mkdir()

    def days(window):
        files = PipelineSpec.check(data=data, root=tmp_path / "root", window=window).files
        return [path.parent.name[-2:] for path in files["train"]]

    assert (days(2), days(9), days(None)) == (["02", "10"], *[["01", "02", "10"]] * 2)
    shutil.copy(SAMPLE / "val.jsonl", data)
    assert PipelineSpec.check(data=data, root=tmp_path / "root").files["val"] == [
        data / "val.jsonl"
    ]
    with pytest.raises(InputError, match="at least 1 day"):
        days(0)
    with pytest.raises(InputError, match="no folder named YYYY-MM-DD"):
        PipelineSpec.check(data=SAMPLE, root=tmp_path / "root", window=1)
    (data / "2027-1-4").mkdir()
    with pytest.raises(InputError, match="2027-1-4: not a date"):
        days(2)


def test_each_days_documents_have_ids_of_their_own(tmp_path):
    texts = {f"d0{day}_a_jsonl": f'{{"id": 1, "text": "Day {day}."}}' for day in (1, 2, 3)}
    text = write_days(tmp_path / "text", **texts, d04_a_txt=" \n")
    options = {"text": text, "kb": ATLAS / "kb.csv", "root": tmp_path / "root", "window": 2}
    before = PipelineSpec.check(**options)
    assert [each.id for each in before.labelling.read()] == ["2027-01-02/1", "2027-01-03/1"]
    shutil.rmtree(text / "2027-01-01")
    assert PipelineSpec.check(**options).recipe == before.recipe


def test_a_change_to_the_data_the_config_or_the_code_is_not_cached(
    first, config, tmp_path, monkeypatch
):
    from tfx_pipeline.local_runner import plan_run, run_step

    data = shutil.copytree(SAMPLE, tmp_path / "data")

    def reruns(meanwhile=lambda: None, **changes):
        settings = load_config(file=config, **changes)
        checked = PipelineSpec.check(data=data, root=tmp_path / "root", config=settings)
        plan = plan_run(checked)
        meanwhile()
        for step in ("ExampleGen", "WordVectors"):
            run_step(checked.root, plan, step)
        steps = Lineage(checked.root).run(plan.run_id).steps
        return sorted(name for name, step in steps.items() if step.last_known_state != step.CACHED)

    both = ["ExampleGen", "WordVectors"]
    assert (reruns(), reruns(), reruns(gate={"max_auc_drop": 0.1})) == (both, [], [])
    assert reruns(training={"seed": 1}) == ["WordVectors"]
    write_jsonl(data / "train.jsonl", read_jsonl(data / "train.jsonl")[1:])
    assert reruns() == both
    (code := tmp_path / "code").mkdir()
    monkeypatch.setattr(spec, "_PACKAGES", (*spec._PACKAGES, code))
    assert reruns() == []
    (code / "changed.py").write_text("x = 1")
    assert reruns() == both

    # What was made of a file that changed during a run must not pass for its earlier content.
    lines = read_jsonl(data / "train.jsonl")[1:]
    write_jsonl(data / "train.jsonl", lines)
    assert reruns(lambda: write_jsonl(data / "train.jsonl", lines[:300])) == both
    write_jsonl(data / "train.jsonl", lines)
    assert (reruns(), reruns()) == (both, [])


def test_a_root_of_0_3_0_goes_on_through_warm_starts_and_a_rollback(tmp_path):
    root = stored_root("0.3.0", tmp_path)
    _, found = pipeline("status", root, "--json")
    assert (found["serving_version"], found["last_run"]["outcome"]) == (2, "pushed")
    assert [each["config"]["training"]["epochs"] for each in found["versions"]] == [20, 6]
    assert [round(each["validation"]["auc"], 2) for each in found["versions"]] == [0.66, 0.39]
    assert found["versions"][0]["data"]["train"] == ["/srv/ra-capnet/data/train.jsonl"]

    shutil.copy(root / "serving/ra_capnet/2/config.json", config := tmp_path / "config.json")
    (data := tmp_path / "data" / "2027-01-01").mkdir(parents=True)
    for name in ("train.jsonl", "val.jsonl"):
        shutil.copy(SAMPLE / name, data)

    def night():
        status, result = pipeline(
            "run", root, "--data", data.parent, "--config", config, "--warm-start"
        )
        return status, result["outcome"], result["serving_version"]

    assert night() == (0, "pushed", 3)
    old, new = (ModelCard.load(Root.at(root).version(version)) for version in (2, 3))
    assert new.warm_start == old.model_id

    assert pipeline("prune", root, "--keep-versions=1", "--keep-runs=1")[0] == 0
    assert sorted(path.name for path in root.glob("serving/*/*")) == ["2", "3"]
    assert len(list(root.glob("artifacts/*/Trainer/model/*"))) == 2
    data.with_name("2027-01-02").mkdir()
    assert night() == (0, "unchanged", 3)

    assert pipeline("rollback", root, "--reason", "complaints")[0] == 0
    assert night() == (3, "held", 4)
    _, text = pipeline("status", root)
    assert "version 2, restored by" in text
    assert "Pushes are held" in text
    _, after = pipeline("status", root, "--json")
    assert after["versions"][0]["config"] == found["versions"][0]["config"]
    assert pipeline("release", root)[0] == 0
    assert night() == (0, "pushed", 5)
