"""Named changes to the default settings. `a+b` applies both in turn."""

from collections.abc import Mapping
from typing import Any

from ra_capnet_keras.errors import InputError

Settings = dict[str, Any]


def merge(*layers: Mapping[str, Any]) -> Settings:
    """Later values replace earlier ones, key by key within a section."""
    merged: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            both_sections = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if both_sections else value
    return merged


# Position embeddings and plain Adam, with everything that `default` adds turned off.
_PLAIN: Settings = {
    "model": {
        "casing_dim": 0,
        "position_dim": 5,
        "max_distance": 100,
        "entity_types": False,
        "dropout": 0.5,
        "word_dropout": 0.0,
    },
    "training": {
        "min_epochs": 10,
        "ffn_rate_share": 1.0,
        "adversarial_norm": 0.0,
        "na_ratio": None,
        "warmup_share": 0.0,
        "decay": False,
        "clip_norm": None,
        "average_decay": 0.0,
    },
}

# Table 2 of the paper.
_PAPER_NYT10 = merge(
    _PLAIN,
    {
        "features": {"max_tokens": 100, "join_entities": True},
        "model": {
            "hidden_dim": 256,
            "distance_bias": False,
            "pair_features": False,
            "high_capsule_dim": 16,
            "routing_iterations": 3,
            "shared_routing_weights": True,
            "scale_couplings": False,
            "positive_capsules": False,
            "l2_weight": 1e-8,
            "entropy_weight": 0.0,
        },
        "training": {"batch_bags": 50, "learning_rate": 1e-4},
    },
)

# OpenNRE's settings, with the optimiser under which it does best. It applies a dropout of 0.5
# twice, and its weight decay of 1e-5 is the gradient of this penalty.
_PCNN_ATT = merge(
    _PLAIN,
    {
        "features": {"max_tokens": 128},
        "model": {
            "architecture": "pcnn",
            "hidden_dim": 230,
            "bag_pooling": "selective_attention",
            "dropout": 0.75,
            "l2_weight": 5e-6,
        },
        "training": {"batch_bags": 160, "learning_rate": 1e-3, "patience": 2},
    },
)

PRESETS: dict[str, Settings] = {
    "default": {},
    "quick": {"model": {"dropout": 0.2}, "training": {"min_epochs": 10, "adversarial_norm": 0.0}},
    "accurate": {
        "model": {"pretrained": "google-bert/bert-base-uncased", "dropout": 0.2},
        "training": {
            "min_epochs": 8,
            "learning_rate": 2e-3,
            "ffn_rate_share": 0.4,
            "adversarial_norm": 0.0,
        },
    },
    "paper-nyt10": _PAPER_NYT10,
    "paper-nyt18": merge(_PAPER_NYT10, {"vectors": {"dimension": 360}, "model": {"l2_weight": 0}}),
    # The paper's ablations, and one of ours.
    "r-mhatt": {
        "model": {"attention": "stacked", "classifier": "sigmoid", "disagreement_weight": 0.0}
    },
    "att-capnet": {"model": {"attention": "word", "disagreement_weight": 0.0}},
    "a-capnet": {"model": {"disagreement_weight": 0.0}},
    "hr-capnet": {"model": {"capsule_disagreement": False}},
    "cr-capnet": {"model": {"head_disagreement": False}},
    "sigmoid": {"model": {"classifier": "sigmoid"}},
    # The paper's baselines.
    "pcnn": merge(_PCNN_ATT, {"model": {"bag_pooling": "max"}}),
    "pcnn-att": _PCNN_ATT,
    "bgru-att": merge(
        _PCNN_ATT, {"model": {"architecture": "bgru", "hidden_dim": 100, "dropout": 0.5}}
    ),
}


def preset_settings(preset: str) -> Settings:
    names = preset.split("+")
    for name in names:
        if name not in PRESETS:
            raise InputError(f"unknown preset '{name}'; choose from {', '.join(PRESETS)}")
    return merge(*(PRESETS[name] for name in names))
