"""Every setting, typed and validated, and the presets."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
import yaml
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.errors import InputError

Rate = Annotated[float, Field(ge=0, lt=1)]


class _Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _suggest_for_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {_suggestion(str(key), cls)}")
        return values


class FeatureConfig(_Section):
    max_tokens: Annotated[int, Field(ge=4)] = 512
    """Longer sentences are cut to a window around the pair."""
    join_entities: bool = False
    """Make one token of an entity's words, as the paper does."""
    min_count: PositiveInt = 2
    """Training words that have no vector join the vocabulary at this count."""
    max_words: PositiveInt = 100_000
    """Words kept from the top of a vectors file, and, separately, from the training text."""


class VectorConfig(_Section):
    dimension: PositiveInt = 50
    """Width of the skip-gram vectors, which are trained when no vectors file is given."""
    window: PositiveInt = 5
    """Skip-gram context on each side of a word."""
    passes: PositiveInt = 5
    """Skip-gram passes over the text."""


class ModelConfig(_Section):
    casing_dim: NonNegativeInt = 8
    """Width of the casing embedding; 0 turns it off."""
    position_dim: NonNegativeInt = 0
    """Width p of each position embedding. Above 0, a sentence is encoded anew for each pair."""
    hidden_dim: PositiveInt = 128
    """Width d of the BLSTM and the attention."""
    heads: PositiveInt = 16
    """Attention heads n, and so low-level capsules t."""
    energy_divisor: PositiveFloat = 16.0
    """Divides the attention energies (√d in Eq. 6)."""
    max_distance: PositiveInt = 30
    """Distances to an entity are clipped to this many tokens."""
    distance_bias: bool = True
    """Each head adds a learned bias for a token's distance to each entity."""
    pair_features: bool = True
    """The FFN also reads the entities' states, their distance and the words between them."""
    entity_types: bool = True
    """The FFN also reads the entities' types, if the training data has any."""
    ffn_dim: PositiveInt = 512
    """Inner width of the FFN."""
    low_capsule_dim: PositiveInt = 16
    """Width of a low-level capsule."""
    high_capsule_dim: PositiveInt = 4
    """Width of a relation capsule."""
    routing_iterations: PositiveInt = 2
    """Rounds of dynamic routing."""
    shared_routing_weights: bool = False
    """One matrix a relation (Eq. 18), in place of one for each low-level capsule too."""
    scale_couplings: bool = True
    """Multiply the couplings by a quarter of the number of relations."""
    bag_sharpness: Annotated[float, Field(ge=0, le=50)] = 8.0
    """A bag's score is the mean of its mentions' scores p, weighted by exp(sharpness · p)."""
    dropout: Rate = 0.2
    """Dropout on the encoder's input and output."""
    word_dropout: Rate = 0.1
    """Share of words, and of entity types, that training replaces by "unknown"."""
    margin: Annotated[float, Field(gt=0, le=0.5)] = 0.4
    """Half-width of the sliding margin (gamma in Eq. 19)."""
    absent_weight: PositiveFloat = 1.0
    """Weight of absent relations in the margin loss (lambda in Eq. 19)."""
    disagreement_weight: NonNegativeFloat = 0.001
    """Weight of the disagreement term (beta in Eq. 20)."""
    l2_weight: NonNegativeFloat = 0.0
    """Weight of the L2 penalty (beta' in Eq. 20)."""
    auxiliary_weight: NonNegativeFloat = 0.2
    """Weight of a linear head's cross-entropy, used in training only; 0 turns it off."""

    @pydantic.model_validator(mode="after")
    def _heads_divide_hidden_dim(self) -> Self:
        if self.hidden_dim % self.heads:
            raise ValueError(f"hidden_dim {self.hidden_dim} is no multiple of heads {self.heads}")
        return self


class TrainingConfig(_Section):
    epochs: PositiveInt | None = None
    """Unset: 10, or as many up to 100 as a small data set needs for 2,000 steps."""
    patience: PositiveInt | None = None
    """Stop after this many epochs below the best validation AUC. Unset: a third, at least 3."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Seeds word vectors, weights, sampling and dropout, but not the split."""
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    """Share of pairs held out when there is no validation file."""
    batch_bags: PositiveInt = 128
    """Pairs in a batch."""
    batch_tokens: PositiveInt = 32_768
    """A batch is cut short at this many mentions times tokens."""
    bag_mentions: PositiveInt = 8
    """Mentions sampled from a bag in each epoch."""
    na_ratio: PositiveFloat | None = 3.0
    """Each epoch samples at most this many NA pairs for each related pair; null keeps all."""
    learning_rate: PositiveFloat = 4e-3
    """Adam's peak rate."""
    ffn_rate_share: PositiveFloat = 0.2
    """The matrices of the FFN and of the linear head learn at this share of the rate."""
    adversarial_norm: NonNegativeFloat = 1.0
    """Train on each sentence's vectors moved this far in the worst direction; 0 turns it off."""
    warmup_share: Rate = 0.03
    """Share of the steps over which the rate rises from zero."""
    decay: bool = True
    """After the warm-up, the rate falls linearly to zero."""
    clip_norm: PositiveFloat | None = 1.0
    """Bound on the gradient's global norm; null for none."""
    average_decay: Rate = 0.998
    """Decay a step of the moving average of the weights; 0 turns it off."""


class GateConfig(_Section):
    min_auc_over_guessing: float = 0.05
    """Validation AUC must be this far above that of guessing from label frequencies."""
    max_auc_drop: NonNegativeFloat = 0.0
    """Validation AUC may be at most this far below that of the version being served."""


class Config(_Section):
    """All settings. `Config()` is the `default` preset."""

    features: FeatureConfig = FeatureConfig()
    vectors: VectorConfig = VectorConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    gate: GateConfig = GateConfig()


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_sections = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if both_sections else value
    return merged


# Table 2 of the paper, with everything that `default` adds turned off.
_PAPER_NYT10 = {
    "features": {"max_tokens": 100, "join_entities": True},
    "vectors": {"dimension": 50},
    "model": {
        "casing_dim": 0,
        "position_dim": 5,
        "hidden_dim": 256,
        "max_distance": 100,
        "distance_bias": False,
        "pair_features": False,
        "entity_types": False,
        "high_capsule_dim": 16,
        "routing_iterations": 3,
        "shared_routing_weights": True,
        "scale_couplings": False,
        "dropout": 0.5,
        "word_dropout": 0.0,
        "l2_weight": 1e-8,
        "auxiliary_weight": 0.0,
    },
    "training": {
        "batch_bags": 50,
        "learning_rate": 1e-4,
        "ffn_rate_share": 1.0,
        "adversarial_norm": 0.0,
        "na_ratio": None,
        "warmup_share": 0.0,
        "decay": False,
        "clip_norm": None,
        "average_decay": 0.0,
    },
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "quick": {"training": {"adversarial_norm": 0.0}},
    "paper-nyt10": _PAPER_NYT10,
    "paper-nyt18": _merge(
        _PAPER_NYT10, {"vectors": {"dimension": 360}, "model": {"l2_weight": 0.0}}
    ),
}


def load_config(
    preset: str | None = None, file: str | Path | None = None, **overrides: Mapping[str, Any]
) -> Config:
    """A preset, changed by a YAML or JSON file, changed in turn by `overrides`.

    The file may name a `preset` of its own, which the argument outranks.

        load_config("paper-nyt10", training={"epochs": 3})
    """
    settings = _read_settings(Path(file)) if file else {}
    preset_in_file = settings.pop("preset", "default")
    preset = preset or str(preset_in_file)
    if preset not in PRESETS:
        raise InputError(f"unknown preset '{preset}'; choose from {', '.join(PRESETS)}")
    try:
        return Config.model_validate(_merge(_merge(PRESETS[preset], settings), overrides))
    except pydantic.ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise InputError(f"{file or 'config'}: {problems}") from error


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load("".join(line for _, line in read_lines(path))) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected sections such as 'training:', got {settings!r:.60}")
    return {key: value for key, value in settings.items() if value is not None}


def _describe(problem: Mapping[str, Any]) -> str:
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        cause = f"{problem['msg'].lower()}, got {problem['input']!r}"
    return f"{where}: {cause}" if where else cause


def _suggestion(key: str, section: type[_Section]) -> str:
    """The nearest key, looked for in the other sections too, since keys get misplaced."""
    candidates = {
        name: f"{section_name}.{name}"
        for section_name, field in Config.model_fields.items()
        for name in type(field.default).model_fields
    } | {name: name for name in section.model_fields}
    nearest = difflib.get_close_matches(key, candidates, n=1)
    if nearest:
        return f"did you mean '{candidates[nearest[0]]}'?"
    return f"expected one of {', '.join(section.model_fields)}"
