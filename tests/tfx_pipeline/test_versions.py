"""Pushing, rolling back and pruning, without a pipeline run."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest

from ra_capnet_keras import InputError
from ra_capnet_keras.card import ModelCard
from serving.versions import list_versions
from tests.tfx_pipeline.support import contents, pipeline
from tfx_pipeline import Root
from tfx_pipeline.records import Release
from tfx_pipeline.releases import push, release_hold, roll_back

pytestmark = pytest.mark.slow


@pytest.fixture
def place(tmp_path):
    return Root.at(tmp_path / "root")


@pytest.fixture
def push_new(model_folder, place, tmp_path):
    """Pushes a copy of the model under another id."""

    def push_new(name, baseline, **release):
        folder = shutil.copytree(model_folder, tmp_path / name, dirs_exist_ok=True)
        msgspec.structs.replace(ModelCard.load(folder), model_id=name).save(folder)
        return push(place, folder, Release(**{"run": name} | release), baseline=baseline)

    return push_new


def served_id(place):
    return ModelCard.load(next(iter(list_versions(place.serving).values()))).model_id


def test_of_two_pushes_at_once_one_wins(push_new, place):
    with ThreadPoolExecutor() as pool:
        pushes = [pool.submit(push_new, name, None) for name in "ab"]
    (error,) = filter(None, (each.exception() for each in pushes))
    assert "changed from None to 1" in str(error)
    assert list(list_versions(place.serving)) == [1]


def test_the_same_model_is_never_pushed_twice(push_new):
    assert push_new("a", None) == push_new("a", None) == ("pushed", 1)
    assert push_new("a", None, run="later") == ("unchanged", 1)


def test_a_push_that_fails_midway_leaves_no_trace(push_new, place, monkeypatch):
    def fill_the_disk(release, folder):
        assert Path(folder, "saved_model.pb").exists()
        raise OSError("No space left on device")

    push_new("a", None)
    before = contents(place.serving)
    monkeypatch.setattr(Release, "save", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        push_new("b", 1)
    assert (contents(place.serving), contents(place.staging)) == (before, {})


def test_each_rollback_goes_further_back_and_holds_pushes(push_new, place):
    for baseline, name in zip((None, 1, 2), "abc", strict=True):
        push_new(name, baseline, best=baseline)
    assert (roll_back(place, reason="bad"), served_id(place)) == ((2, 4), "b")
    assert Release.of(place.version(4)).best is None
    assert push_new("d", 4) == ("held", 4)
    assert (roll_back(place), served_id(place)) == ((1, 5), "a")
    (place.version(3) / "saved_model.pb").write_bytes(b"broken")
    for to, message in {
        None: "no earlier",
        9: "no version 9",
        5: "being served",
        3: "not load",
    }.items():
        with pytest.raises(InputError, match=message):
            roll_back(place, to)
    assert release_hold(place)
    assert not release_hold(place)
    assert push_new("d", 5) == ("pushed", 6)


def test_pruning_spares_the_baselines_and_the_highest_number(push_new, place):
    push_new("a", None)
    for version in range(2, 7):
        shutil.copytree(place.version(1), place.version(version))
    Release(best=2, ancestor=4).save(place.version(6))
    place.version(7).mkdir()
    listed = pipeline("prune", place.path, "--keep-versions=1", "--dry-run")
    assert len(list_versions(place.serving)) == 7
    assert pipeline("prune", place.path, "--keep-versions=1") == listed
    assert list(list_versions(place.serving)) == [7, 6, 4, 2]
    assert pipeline("prune", place.path, "--keep-versions=0")[0] == 2


@pytest.mark.parametrize("action", ["status", "accept", "rollback", "release", "prune"])
def test_a_mistyped_root_is_not_made(action, command, tmp_path):
    status, _, err = command("pipeline", action, "--root", tmp_path / "typo")
    assert (status, (tmp_path / "typo").exists()) == (2, False)
    assert "no pipeline named ra_capnet" in err
