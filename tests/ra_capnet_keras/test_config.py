import json

import pytest

from ra_capnet_keras import Config, InputError, load_config
from ra_capnet_keras.presets import PRESETS
from tests.support import REPOSITORY


@pytest.mark.parametrize(
    ("preset", "k", "l2"), [("paper-nyt10", 50, 1e-8), ("paper-nyt18", 360, 0)]
)
def test_the_paper_presets_are_table_2(preset, k, l2):
    config = load_config(preset)
    model = config.model
    assert (config.training.batch_bags, config.training.learning_rate) == (50, 1e-4)
    assert (config.vectors.dimension, model.position_dim, config.features.max_tokens) == (k, 5, 100)
    assert (model.hidden_dim, model.heads, model.ffn_dim) == (256, 16, 512)
    assert (model.low_capsule_dim, model.high_capsule_dim) == (16, 16)
    assert (model.margin, model.absent_weight, model.dropout) == (0.4, 1, 0.5)
    assert (model.disagreement_weight, model.l2_weight) == (0.001, l2)
    assert model.energy_divisor**2 == model.hidden_dim
    assert config.features.join_entities


def test_presets_combine():
    ablated = load_config("paper-nyt10").changed(model={"disagreement_weight": 0})
    assert load_config("paper-nyt10+a-capnet") == ablated != load_config("paper-nyt10")


def test_every_preset_is_valid_distinct_and_in_the_manual():
    manual = (REPOSITORY / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert len(set(map(load_config, PRESETS))) == len(PRESETS)
    assert [name for name in PRESETS if f"| `{name}` |" not in manual] == []


def test_overrides_outrank_the_file_which_outranks_its_preset(tmp_path):
    file = tmp_path / "config.yaml"
    content = (
        "preset: paper-nyt10\r\ngate:\r\ntraining:\r\n  epochs: 2\r\n  learning_rate: 1e-3\r\n"
    )
    file.write_text(content, encoding="utf-8-sig")
    config = load_config(file=file, training={"epochs": 5})
    assert (config.training.epochs, config.training.learning_rate) == (5, 0.001)
    assert config.training.batch_bags == 50
    assert load_config("default", file).training.batch_bags == Config().training.batch_bags


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("training: {epoch: 3}", "training: unknown key 'epoch'; did you mean 'epochs'"),
        ("trainig: {epochs: 3}", "did you mean 'training'"),
        ("epochs: 3", "did you mean 'training.epochs'"),
        ("training: {dropout: 0.1}", "did you mean 'model.dropout'"),
        ("gate: {zzz: 1}", "expected one of min_volume"),
        ("1: 2", "unknown key '1'"),
        ("training: {epochs: 0}", "training.epochs: .* greater than 0, got 0"),
        ("model: {dropout: high}", "model.dropout: .* number.*'high'"),
        ("model: {heads: 7}", "no multiple of heads 7"),
        ("model: {bag_pooling: selective_attention}", "needs a baseline's softmax"),
        ("preset: paper-nyt10+accurate", "needs features.join_entities to be false"),
        ("preset: quick+", "unknown preset ''"),
        ("model: 3", "model: "),
        ("- a", "expected sections"),
        ("a: [", "not valid YAML"),
        ("a: !!python/object/apply:os.getpid []", "not valid YAML"),
        ("preset: nyt", "unknown preset 'nyt'; choose from default"),
    ],
)
def test_a_bad_file_is_explained(content, message, tmp_path):
    (tmp_path / "config.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_config(file=tmp_path / "config.yaml")


def test_the_manual_lists_every_setting_with_its_values():
    manual = (REPOSITORY / "docs" / "configuration.md").read_text(encoding="utf-8")
    paper = load_config("paper-nyt10").model_dump()
    for section, settings in Config().model_dump().items():
        for key, value in settings.items():
            other = "" if paper[section][key] == value else json.dumps(paper[section][key])
            assert f"| `{section}.{key}` | {json.dumps(value)} | {other} |" in manual
