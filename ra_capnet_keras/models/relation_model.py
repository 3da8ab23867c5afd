from collections.abc import Mapping
from typing import Any, Self

import keras
from keras import ops

from ra_capnet_keras import layers
from ra_capnet_keras.config import FORMAT_1_MODEL, ModelConfig
from ra_capnet_keras.layers.word_embedding import PADDING_ID
from ra_capnet_keras.regularizers import l2_penalty
from ra_capnet_keras.tensor_types import Tensor

CASINGS = 6


class RelationModel(keras.Model):
    """Scores every relation for each bag of mentions: what RA-CapNet and the baselines share.

    Inputs are a dict of integer tensors, for S sentences, M mentions and B bags:

        tokens       [S, L]  word ids, padded on the right with 0
        casing       [S, L]  each token's letter case
        sentence_of  [M]     the row of `tokens` that holds each mention
        spans        [M, 4]  head start and end, tail start and end, in tokens
        types        [M, 2]  the head's and the tail's type id; 1 is unknown
        bag_sizes    [B]     mentions in each bag; they are listed bag by bag

    An optional float `noise` `[S, L, token_dim]` is added to the tokens' vectors.

    Outputs are a dict of `scores` `[B, R]` in [0, 1], and of whatever else the loss needs. The
    model brings its own loss: compile it with an optimizer alone, and give multi-hot labels
    `[B, R]`.

    Args:
        words: the number of word ids, padding and unknown included.
        word_dim: the width of a word vector.
        relations: the number of relations R, without NA.
        types: the number of type ids, padding and unknown included; 0 for a model without types.
        options: the architecture; `default`'s unless given.
        embedding: a built layer from ids to vectors of `word_dim`, such as a
            `layers.PretrainedEncoder`, in place of a table of `words` rows.
        use_cudnn: False keeps GPU-only ops out of the graph.
    """

    attention_heads: int
    """The rows of attention that `score_mentions` gives for a mention."""

    def __init__(
        self,
        *,
        words: int,
        word_dim: int,
        relations: int,
        types: int = 0,
        options: ModelConfig | Mapping[str, Any] | None = None,
        embedding: keras.layers.Layer | None = None,
        use_cudnn: bool | str = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.words = words
        self.word_dim = word_dim
        self.relations = relations
        self.types = types
        self.options = ModelConfig.model_validate(options or {})
        self.use_cudnn = use_cudnn
        self._build_embedding(embedding)
        self._build_scoring(self.token_dim + 2 * self.options.position_dim)
        self.pooling = layers.BagPooling(
            self.options.bag_sharpness, method=self.options.bag_pooling, dtype="float32"
        )
        self.built = True

    def _build_embedding(self, embedding: keras.layers.Layer | None) -> None:
        options = self.options
        self.has_own_table = embedding is None
        self.word_embedding = embedding or built(
            layers.WordEmbedding(self.words, self.word_dim, word_dropout=options.word_dropout)
        )
        if options.casing_dim:
            # From zero, so that a case which training never saw adds no noise.
            self.casing_embedding = built(
                keras.layers.Embedding(CASINGS, options.casing_dim, embeddings_initializer="zeros")
            )
        if options.position_dim:
            self.position_embedding = layers.PositionEmbedding(
                options.max_distance, options.position_dim
            )
            self.position_embedding.build((None, None), (None, 4))
        self.dropout = built(keras.layers.Dropout(options.dropout))
        self.token_dim = self.word_dim + options.casing_dim

    def _build_scoring(self, input_dim: int) -> None:
        """Makes the layers that read `_embed`'s vectors, which are `input_dim` wide."""
        raise NotImplementedError

    def score_mentions(
        self, inputs: Mapping[str, Tensor], *, training: bool = False
    ) -> dict[str, Tensor]:
        """Each mention's `scores` `[M, R]` and `attention` `[M, attention_heads, L]`, at least."""
        raise NotImplementedError

    def _bag_losses(self, labels: Tensor, outputs: Mapping[str, Tensor]) -> Tensor:
        raise NotImplementedError

    def dense_kernels(self) -> list[keras.Variable]:
        """The matrices of the FFN and of a linear head."""
        raise NotImplementedError

    def _embed(self, inputs: Mapping[str, Tensor], training: bool) -> tuple[Tensor, Tensor]:
        """The tokens' vectors and mask: a row for each sentence or, with positions, mention."""
        mask = ops.not_equal(inputs["tokens"], PADDING_ID)
        words = self.word_embedding(inputs["tokens"], training=training)
        if self.options.casing_dim:
            words = ops.concatenate([words, self.casing_embedding(inputs["casing"])], axis=-1)
        if "noise" in inputs:
            words = words + inputs["noise"]
        if self.options.position_dim:
            # Positions tell the encoder of the pair, so mentions cannot share its work.
            words, mask = for_each_mention(words, inputs), for_each_mention(mask, inputs)
            words = ops.concatenate([words, self.position_embedding(words, inputs["spans"])], -1)
        return words, mask

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Any = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """Eq. 20: the bags' mean loss, the layers' disagreement, and the L2 penalty."""
        losses = self._bag_losses(ops.cast(y, "float32"), y_pred)
        if sample_weight is not None:
            losses = losses * sample_weight
        loss = ops.mean(losses) + sum(self.losses)
        if self.options.l2_weight:
            loss = loss + l2_penalty(self.trainable_weights, self.options.l2_weight)
        return loss

    def get_config(self) -> dict[str, Any]:
        embedding = None if self.has_own_table else keras.layers.serialize(self.word_embedding)
        return {
            "name": self.name,
            "words": self.words,
            "word_dim": self.word_dim,
            "relations": self.relations,
            "types": self.types,
            "options": self.options.model_dump(),
            "embedding": embedding,
            "use_cudnn": self.use_cudnn,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        embedding = config.get("embedding") and keras.layers.deserialize(config["embedding"])
        config = config | {"embedding": embedding, "options": FORMAT_1_MODEL | config["options"]}
        return cls(**config)


def for_each_mention(sentences: Tensor, inputs: Mapping[str, Tensor]) -> Tensor:
    return ops.take(sentences, ops.cast(inputs["sentence_of"], "int32"), axis=0)


def built(layer: keras.layers.Layer, *row_shape: int | None) -> Any:
    layer.build((None, *row_shape))
    return layer
