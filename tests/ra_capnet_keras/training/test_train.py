import logging
import signal
import subprocess
import sys

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ra_capnet_keras import (
    Bag,
    InputError,
    Mention,
    evaluate,
    load_model,
    predict,
    read_bags,
    train,
)
from ra_capnet_keras.data.splits import hold_out
from ra_capnet_keras.export.trained_model import TrainedModel, load_trained_on
from tests.support import SAMPLE, small_config

pytestmark = pytest.mark.slow
TRAIN, VAL = SAMPLE / "train.jsonl", SAMPLE / "val.jsonl"


def test_it_learns_several_relations_one_and_none(model):
    assert evaluate(model, SAMPLE / "test.jsonl").auc > 0.9
    texts = ["{} is the capital of {}.", "{} is a city in {}.", "{} is a long way from {}."]
    mentions = [Mention.find(text.format("Oslo", "Norway"), "Oslo", "Norway") for text in texts]
    predictions = predict(model, [Bag(("Oslo", "Norway"), [mention]) for mention in mentions])
    relations = [sorted(prediction.relations) for prediction in predictions]
    assert relations == [["capital_of", "located_in"], ["located_in"], []]


def test_the_thresholds_give_the_best_f1_on_validation(model):
    result = evaluate(model, VAL)
    assert result.micro_f1 == pytest.approx(result.max_f1)


def test_tensorboard_gets_each_epoch(model, model_folder):
    events = EventAccumulator(str(model_folder / "logs"), {"tensors": 0}).Reload()
    steps = [event.step for event in events.Tensors("validation/auc")]
    assert steps == list(range(1, len(model.card.validation_aucs) + 1))


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path):
    # Validation contradicts training, so learning makes it worse.
    swap = {"capital_of": "borders", "borders": "capital_of"}
    val = [
        bag._replace(relations=tuple(swap[r] for r in bag.relations if r in swap))
        for bag in read_bags(VAL)
    ]
    config = small_config(epochs=50, patience=4, learning_rate=0.01)
    model = train(TRAIN, val=val, out=tmp_path / "model", config=config)
    aucs = model.card.validation_aucs
    assert len(aucs) < 50
    assert aucs[-5] == max(aucs) > max(aucs[-4:])
    assert evaluate(load_model(tmp_path / "model"), val).auc == pytest.approx(max(aucs))


KILLED_RUN = """
import os, signal, sys
from ra_capnet_keras import train
from ra_capnet_keras.training import loop
from tests.support import SAMPLE, small_config

plan_epoch = loop.plan_epoch
def die_in_the_third_epoch(data, config, epoch):
    if epoch == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return plan_epoch(data, config, epoch)
loop.plan_epoch = die_in_the_third_epoch
train(SAMPLE / "train.jsonl", out=sys.argv[1], config=small_config(epochs=5, seed=3))
"""


@pytest.mark.long
def test_a_killed_run_resumes_to_the_same_model(tmp_path, caplog, monkeypatch):
    out, config = tmp_path / "resumed", small_config(epochs=5, seed=3)
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, out], cwd=SAMPLE.parents[1])
    assert killed.returncode == -signal.SIGKILL
    assert not out.exists()

    monkeypatch.setattr(logging.getLogger("ra_capnet_keras"), "handlers", [caplog.handler])
    with caplog.at_level(logging.INFO, "ra_capnet_keras"):
        resumed = train(TRAIN, out=out, config=config)
    assert "Resuming after epoch 2" in caplog.text
    assert "Epoch 2/5" not in caplog.text
    assert [path.name for path in tmp_path.iterdir()] == ["resumed"]

    bags = read_bags(TRAIN)
    assert train(bags[::-1], out=tmp_path / "straight", config=config).card == resumed.card
    reseeded = train(bags, out=tmp_path / "other", config=small_config(epochs=5, seed=4))
    assert reseeded.card.model_id != resumed.card.model_id

    kept, held_out = hold_out(bags, 0.1)
    assert held_out
    digests = {mention.digest() for bag in kept for mention in bag.mentions}
    assert set(load_trained_on(out).tolist()) == digests


@pytest.mark.long
def test_renaming_a_relation_makes_another_model(tmp_path):
    bags, config = read_bags(TRAIN), small_config(epochs=1)
    renamed = [bag._replace(relations=tuple(r.upper() for r in bag.relations)) for bag in bags]
    first = train(bags, out=tmp_path / "first", config=config)
    second = train(renamed, out=tmp_path / "second", config=config)
    assert first.card.model_id != second.card.model_id


def test_a_model_is_never_replaced(model_folder):
    with pytest.raises(InputError, match="already exists"):
        train(TRAIN, out=model_folder)


def test_a_failed_write_leaves_no_folder(tmp_path, monkeypatch):
    def fill_the_disk(self, folder, trained_on):
        (folder / "card.json").touch()
        raise OSError("No space left on device")

    monkeypatch.setattr(TrainedModel, "write", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        train(TRAIN, out=tmp_path / "model", config=small_config(epochs=1))
    assert not (tmp_path / "model").exists()
    assert len(list(tmp_path.rglob("checkpoint.npz"))) == 1


def test_data_that_cannot_be_learned_or_validated_is_refused(tmp_path):
    unrelated = [bag for bag in read_bags(TRAIN) if not bag.relations]
    with pytest.raises(InputError, match="no relation other than NA"):
        train(unrelated, out=tmp_path / "model")
    with pytest.raises(InputError, match="no validation pair holds a relation"):
        train(TRAIN, val=unrelated, out=tmp_path / "model")


def test_entity_types_are_learned_and_may_be_missing(tmp_path):
    def bags(names):
        mention = Mention("this and that", (0, 4), (9, 13))
        return [
            Bag((f"{name}", kind), [mention._replace(head_type=kind)], relations)
            for name in names
            for kind, relations in (("city", ("in",)), ("river", ()))
        ]

    config = small_config(epochs=30, learning_rate=0.01, batch_bags=16, features={"min_count": 1})
    train(bags(range(60)), val=bags(range(60, 70)), out=tmp_path / "model", config=config)
    model = load_model(tmp_path / "model")
    assert model.card.type_pairs == {"in": [("city", "")]}
    city, river = (bag.mentions[0] for bag in bags(["new"]))
    scores = model.score([city, city._replace(head_type=""), river]).scores[:, 0]
    assert scores[0] > scores[1] > scores[2]
    assert scores[0] - scores[2] > 0.5
