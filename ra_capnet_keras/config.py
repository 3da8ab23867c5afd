"""Every setting, typed and validated."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ra_capnet_keras.data.settings_files import read_settings
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.presets import merge, preset_settings

Rate = Annotated[float, Field(ge=0, lt=1)]
PoolingMethod = Literal["softmax_mean", "max", "selective_attention"]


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
    architecture: Literal["ra-capnet", "pcnn", "bgru"] = "ra-capnet"
    """The last two are baselines, without the attention, FFN and capsules set below."""
    pretrained: Annotated[str, Field(min_length=1)] | None = None
    """A Hugging Face name or a folder: an encoder that takes the place of word vectors."""
    casing_dim: NonNegativeInt = 8
    """Width of the casing embedding; 0 turns it off."""
    position_dim: NonNegativeInt = 0
    """Width p of each position embedding. Above 0, a sentence is encoded anew for each pair."""
    hidden_dim: PositiveInt = 128
    """Width d of the BLSTM and the attention."""
    attention: Literal["relation_query", "stacked", "word"] = "relation_query"
    """One layer of relation-query attention, two, or one head with a learned query."""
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
    classifier: Literal["capsules", "sigmoid"] = "capsules"
    """What scores the FFN's output."""
    low_capsule_dim: PositiveInt = 16
    """Width of a low-level capsule."""
    high_capsule_dim: PositiveInt = 4
    """Width of a relation capsule."""
    routing_iterations: PositiveInt = 2
    """Rounds of dynamic routing."""
    shared_routing_weights: bool = False
    """One matrix a relation (Eq. 18), in place of one for each low-level capsule too."""
    scale_couplings: bool = True
    """Multiply the couplings by the number of relations; by a quarter of it if not positive."""
    positive_capsules: bool = True
    """A relation capsule is the squashed softplus of its votes and a bias."""
    bag_pooling: PoolingMethod = "softmax_mean"
    """How a bag's scores follow from its mentions'."""
    bag_sharpness: Annotated[float, Field(ge=0, le=50)] = 8.0
    """`softmax_mean` is the mean of the mentions' scores p, weighted by exp(sharpness · p)."""
    dropout: Rate = 0.1
    """Dropout on the encoder's input and output."""
    word_dropout: Rate = 0.1
    """Share of words, and of entity types, that training replaces by "unknown"."""
    margin: Annotated[float, Field(gt=0, le=0.5)] = 0.4
    """Half-width of the sliding margin (gamma in Eq. 19)."""
    absent_weight: PositiveFloat = 1.0
    """Weight of absent relations in the margin loss (lambda in Eq. 19)."""
    disagreement_weight: NonNegativeFloat = 0.001
    """Weight of the disagreement term (beta in Eq. 20)."""
    head_disagreement: bool = True
    """Disagreement applies to the attention heads (Eq. 11-12)."""
    capsule_disagreement: bool = True
    """Disagreement applies to the low-level capsules (Eq. 15-16)."""
    l2_weight: NonNegativeFloat = 0.0
    """Weight of the L2 penalty (beta' in Eq. 20)."""
    entropy_weight: NonNegativeFloat = 0.3
    """Weight of the cross-entropy of the capsules' lengths, beside the margin loss."""
    auxiliary_weight: NonNegativeFloat = 0.0
    """Weight of a linear head's cross-entropy, used in training only; 0 turns it off."""

    @pydantic.model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.architecture != "ra-capnet":
            return self
        if self.hidden_dim % self.heads:
            raise ValueError(f"hidden_dim {self.hidden_dim} is no multiple of heads {self.heads}")
        if self.bag_pooling == "selective_attention":
            raise ValueError("bag_pooling 'selective_attention' needs a baseline's softmax")
        return self


# What format 1 does not store, and for which today's defaults would make another model.
FORMAT_1_MODEL = {"positive_capsules": False, "entropy_weight": 0.0}


class TrainingConfig(_Section):
    epochs: PositiveInt | None = None
    """Unset: `min_epochs`, or as many up to 100 as a small data set needs for 2,000 steps."""
    min_epochs: PositiveInt = 12
    """The number of epochs on a large data set, unless `epochs` is set."""
    max_steps: PositiveInt | None = None
    """Training ends after this many batches; the rate's schedule is fitted to them."""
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
    pretrained_learning_rate: NonNegativeFloat = 0.0
    """Adam's peak rate for a pretrained encoder. At 0 it is frozen, and reads the data once."""
    ffn_rate_share: PositiveFloat = 0.2
    """The matrices of the FFN and of the linear head learn at this share of the rate."""
    adversarial_norm: NonNegativeFloat = 1.5
    """Train on each sentence's vectors moved this far in the worst direction; 0 turns it off."""
    warmup_share: Rate = 0.03
    """Share of the steps over which the rate rises from zero."""
    decay: bool = True
    """After the warm-up, the rate falls linearly to zero."""
    clip_norm: PositiveFloat | None = 1.0
    """Bound on the gradient's global norm; null for none."""
    average_decay: Rate = 0.998
    """Decay a step of the moving average of the weights; 0 turns it off."""
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = "float32"
    """That of training; the model is stored, and scores, in float32."""
    distribution: Literal["none", "mirrored"] = "none"
    """The latter shares each batch among this machine's GPUs."""
    cudnn: bool = True
    """On a GPU, the RNN runs as one cuDNN kernel."""


class GateConfig(_Section):
    min_volume: Annotated[float, Field(ge=0, le=1)] = 0.5
    """Training needs this share of the served version's pairs, and of its facts."""
    max_label_shift: NonNegativeFloat = 0.2
    """The share of the facts that may move to other relations, beyond what chance moves."""
    max_density_change: Annotated[float, Field(ge=1)] = 2.0
    """The number of facts a pair may grow, or shrink, by this factor."""
    min_agreement: Annotated[float, Field(ge=0, le=1)] = 0.7
    """On new labels, the served version must reach this share of its own AUC, but for chance."""
    min_auc_over_guessing: float = 0.05
    """Validation AUC must be this far above that of guessing from label frequencies."""
    max_auc_drop: NonNegativeFloat = 0.04
    """The candidate must be shown to be at most this far below a baseline in AUC."""
    max_f1_drop: NonNegativeFloat = 0.06
    """The same for F1 at the models' own thresholds."""
    max_relation_drop: NonNegativeFloat = 0.25
    """The same for the AUC of each relation that has enough facts."""
    min_relation_facts: PositiveInt = 50
    """The validation facts that a relation needs to be judged by itself."""
    confidence: Annotated[float, Field(ge=0.5, le=0.99)] = 0.95
    """The share of the resamples in which a drop must be within its limit."""


class Config(_Section):
    """All settings. `Config()` is the `default` preset."""

    features: FeatureConfig = FeatureConfig()
    vectors: VectorConfig = VectorConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    gate: GateConfig = GateConfig()

    @pydantic.model_validator(mode="after")
    def _pretrained_reads_plain_words(self) -> Self:
        if self.model.pretrained and self.features.join_entities:
            raise ValueError("model.pretrained needs features.join_entities to be false")
        return self

    def changed(self, **overrides: Mapping[str, Any]) -> "Config":
        """A copy with other values, as in `config.changed(training={"seed": 1})`."""
        return _validate(merge(self.model_dump(), overrides), "config")

    def check_vectors(self, vectors: str | Path | None) -> None:
        if vectors and self.model.pretrained:
            raise InputError("a pretrained encoder has no use for a vectors file; leave it out")


def load_config(
    preset: str | None = None, file: str | Path | None = None, **overrides: Mapping[str, Any]
) -> Config:
    """A preset, changed by a YAML or JSON file, changed in turn by `overrides`.

    The file may name a `preset` of its own, which the argument outranks.

        load_config("paper-nyt10", training={"epochs": 3})
    """
    settings = read_settings(Path(file)) if file else {}
    preset_in_file = settings.pop("preset", "default")
    base = preset_settings(preset or str(preset_in_file))
    return _validate(merge(base, settings, overrides), file or "config")


def _validate(settings: Mapping[str, Any], source: object) -> Config:
    try:
        return Config.model_validate(settings)
    except pydantic.ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise InputError(f"{source}: {problems}") from error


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
