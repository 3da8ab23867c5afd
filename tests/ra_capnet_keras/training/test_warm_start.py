import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ra_capnet_keras import InputError, evaluate, read_bags, train
from ra_capnet_keras.export.trained_model import load_trained_on
from ra_capnet_keras.training import loop
from tests.support import MENTIONS, SAMPLE, small_config

pytestmark = pytest.mark.slow
STILL = {"max_steps": 1, "learning_rate": 1e-9}


def changed(split):
    """A relation is retired, and a new one sorts first; there are new words, and types."""

    def change(bag):
        relations = tuple(sorted("adjoins" if r == "borders" else r for r in bag.relations))
        mentions = [m._replace(text=f"{m.text} Quux.", head_type="LOC") for m in bag.mentions]
        return bag._replace(relations=("a", *relations) if relations else (), mentions=mentions)

    return list(map(change, read_bags(SAMPLE / f"{split}.jsonl")))


def test_rows_follow_words_and_relations_follow_names(model, model_folder, tmp_path, monkeypatch):
    monkeypatch.delattr(gensim.models, "Word2Vec")
    options = {"val": changed("val"), "config": small_config(**STILL), "warm_start": model_folder}
    warm = train(changed("train")[:300], out=tmp_path / "warm", **options)
    assert warm.card.relations == ["a", "adjoins", "capital_of", "located_in"]
    assert warm.card.warm_start == model.card.model_id
    assert set(warm.vocabulary.words) == {*model.vocabulary.words, "quux"}

    def vector(of, word):
        return of.network.word_embedding.get_weights()[0][of.vocabulary.words.index(word) + 2]

    assert_allclose(vector(warm, "capital"), vector(model, "capital"), atol=1e-6)
    old, new = (each.network.routing.get_weights()[0] for each in (model, warm))
    assert_allclose(new[:, :, 2:], old[:, :, 1:], atol=1e-6)
    assert np.abs(new[:, :, 1] - old[:, :, 0]).max() > 0.1
    assert evaluate(warm, SAMPLE / "test.jsonl").relations["capital_of"].auc > 0.8
    assert np.isin(load_trained_on(model_folder), load_trained_on(tmp_path / "warm")).all()


@pytest.mark.parametrize("preset", ["pcnn", "sigmoid"])
@pytest.mark.long
def test_other_heads_are_inherited_whole(preset, tmp_path):
    options = {"data": SAMPLE / "val.jsonl", "val": SAMPLE / "val.jsonl"}
    old = train(out=tmp_path / "old", config=small_config(preset, epochs=1), **options)
    config = small_config(preset, seed=1, **STILL)
    new = train(out=tmp_path / "new", config=config, warm_start=tmp_path / "old", **options)
    assert_allclose(new.score(MENTIONS).scores, old.score(MENTIONS).scores, atol=1e-5)


def test_a_model_of_another_shape_is_refused(model_folder, tmp_path):
    config = small_config(model={"hidden_dim": 64})
    with pytest.raises(InputError, match=r"model\.hidden_dim was 32, and is now 64"):
        train(SAMPLE / "train.jsonl", out=tmp_path, config=config, warm_start=model_folder)


def test_training_ends_at_max_steps_with_the_rate_run_down(tmp_path, monkeypatch):
    rates = []
    monkeypatch.setattr(
        loop, "make_train_step", lambda *_: lambda *batch: rates.append(batch[3]) or 0
    )
    model = train(SAMPLE / "train.jsonl", out=tmp_path, config=small_config(max_steps=10))
    assert len(model.card.validation_aucs) == 3
    config = model.config.training
    assert_array_equal(rates, [loop.learning_rate(config, (n + 0.5) / 10) for n in range(10)])
