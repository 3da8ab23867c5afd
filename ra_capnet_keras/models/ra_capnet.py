from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from ra_capnet_keras import layers
from ra_capnet_keras.config import ModelConfig
from ra_capnet_keras.layers.bag_pooling import bag_of_each_mention
from ra_capnet_keras.layers.position_embedding import distance_to_span
from ra_capnet_keras.layers.word_embedding import PADDING_ID
from ra_capnet_keras.losses import SlidingMarginLoss
from ra_capnet_keras.regularizers import Disagreement, l2_penalty
from ra_capnet_keras.tensor_types import Tensor

CASINGS = 6
_TYPE_DIM = 16


@keras.saving.register_keras_serializable("ra_capnet")
class RACapNet(keras.Model):
    """Scores every relation for each bag of mentions. All presets are this class.

    Inputs are a dict of integer tensors, for S sentences, M mentions and B bags:

        tokens       [S, L]  word ids, padded on the right with 0
        casing       [S, L]  each token's letter case
        sentence_of  [M]     the row of `tokens` that holds each mention
        spans        [M, 4]  head start and end, tail start and end, in tokens
        types        [M, 2]  the head's and the tail's type id; 1 is unknown
        bag_sizes    [B]     mentions in each bag; they are listed bag by bag

    An optional float `noise` `[S, L, token_dim]` is added to the tokens' vectors.

    Outputs are a dict: `scores` `[B, R]`, each in [0, 1] independently, so a pair may hold several
    relations or none; and `auxiliary_logits`, if that head is on. The model brings its own loss:
    compile it with an optimizer alone, and give multi-hot labels `[B, R]`.

    Args:
        words: the number of word ids, padding and unknown included.
        word_dim: the width of a word vector.
        relations: the number of relations R, without NA.
        types: the number of type ids, padding and unknown included; 0 for a model without types.
        options: the architecture; `default`'s unless given.
        use_cudnn: False keeps GPU-only ops out of the graph.
    """

    def __init__(
        self,
        *,
        words: int,
        word_dim: int,
        relations: int,
        types: int = 0,
        options: ModelConfig | Mapping[str, Any] | None = None,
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
        self._build_encoding()
        self._build_relating()
        self.built = True

    def _build_encoding(self) -> None:
        """Makes the layers of section 3.1."""
        options = self.options
        self.word_embedding = _built(
            layers.WordEmbedding(self.words, self.word_dim, word_dropout=options.word_dropout)
        )
        if options.casing_dim:
            # From zero, so that a case which training never saw adds no noise.
            self.casing_embedding = _built(
                keras.layers.Embedding(CASINGS, options.casing_dim, embeddings_initializer="zeros")
            )
        if options.position_dim:
            self.position_embedding = layers.PositionEmbedding(
                options.max_distance, options.position_dim
            )
            self.position_embedding.build((None, None), (None, 4))
        self.dropout = _built(keras.layers.Dropout(options.dropout))
        self.token_dim = self.word_dim + options.casing_dim
        input_dim = self.token_dim + 2 * options.position_dim
        self.blstm = _built(
            layers.SummedBLSTM(options.hidden_dim, use_cudnn=self.use_cudnn), None, input_dim
        )

    def _build_relating(self) -> None:
        """Makes the layers of sections 3.2 and 3.3."""
        options = self.options
        width = options.hidden_dim
        # D is the mean of two terms (Eq. 17).
        half_weight = options.disagreement_weight / 2
        disagreement = Disagreement(half_weight) if half_weight else None

        self.span_means = layers.SpanMeans()
        if options.distance_bias:
            self.distance_bias = layers.PositionEmbedding(
                options.max_distance, options.heads, merge_mode="sum"
            )
            self.distance_bias.build((None, None), (None, 4))
        attention = layers.RelationQueryAttention(
            options.heads, energy_divisor=options.energy_divisor, head_regularizer=disagreement
        )
        self.attention = _built(attention, None, width)

        features = width
        if options.pair_features:
            self.gap_embedding = _built(keras.layers.Embedding(2 * options.max_distance + 1, width))
            features = 6 * width
            self.normalization = _built(keras.layers.LayerNormalization(epsilon=1e-5), features)
        if self.types:
            self.type_embedding = _built(
                layers.WordEmbedding(self.types, _TYPE_DIM, word_dropout=options.word_dropout)
            )
            features += 2 * _TYPE_DIM

        capsule_features = options.heads * options.low_capsule_dim
        self.ffn = _built(layers.FeedForward(options.ffn_dim, capsule_features), features)
        self.low_capsules = _built(
            layers.LowLevelCapsules(options.heads, capsule_regularizer=disagreement),
            capsule_features,
        )
        routing = layers.DynamicRouting(
            self.relations,
            options.high_capsule_dim,
            iterations=options.routing_iterations,
            shared_weights=options.shared_routing_weights,
            coupling_scale=self.relations / 4 if options.scale_couplings else 1.0,
        )
        self.routing = _built(routing, options.heads, options.low_capsule_dim)
        self.pooling = layers.BagPooling(options.bag_sharpness)
        self.margin_loss = SlidingMarginLoss(options.margin, options.absent_weight)
        if options.auxiliary_weight:
            rare = keras.initializers.Constant(-4.0)
            self.auxiliary_head = _built(
                keras.layers.Dense(self.relations, bias_initializer=rare), capsule_features
            )

    def call(self, inputs: Mapping[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        mentions = self.score_mentions(inputs, training=training)
        bag_sizes = inputs["bag_sizes"]
        outputs = {"scores": self.pooling(mentions["scores"], bag_sizes)}
        if self.options.auxiliary_weight:
            logits = self.auxiliary_head(mentions["features"])
            bag_of = bag_of_each_mention(bag_sizes, ops.shape(logits)[0])
            outputs["auxiliary_logits"] = ops.segment_max(logits, bag_of, ops.shape(bag_sizes)[0])
        return outputs

    def score_mentions(
        self, inputs: Mapping[str, Tensor], *, training: bool = False
    ) -> dict[str, Tensor]:
        """Each mention's `scores` `[M, R]`, `attention` `[M, heads, L]` and FFN `features`."""
        states, mask = self._encode(inputs, training)
        spans = ops.cast(inputs["spans"], "int32")
        head, tail, between = self.span_means(states, spans, states_mask=mask)
        query = head - tail
        bias = self.distance_bias(states, spans) if self.options.distance_bias else None
        features, attention = self.attention(
            states, query, bias, states_mask=mask, training=training
        )
        if self.options.pair_features:
            parts = [features + self._gap(spans), head, tail, head * tail, query, between]
            features = self.normalization(ops.concatenate(parts, axis=-1))
        if self.types:
            types = self.type_embedding(inputs["types"], training=training)
            features = ops.concatenate([features, ops.reshape(types, (-1, 2 * _TYPE_DIM))], -1)
        features = self.ffn(features)
        capsules = self.routing(self.low_capsules(features, training=training))
        scores = layers.capsule_length(capsules)
        return {"scores": scores, "attention": attention, "features": features}

    def _encode(self, inputs: Mapping[str, Tensor], training: bool) -> tuple[Tensor, Tensor]:
        """The states `[M, L, d]` and the mask of each mention's sentence."""

        def for_each_mention(rows: Tensor) -> Tensor:
            return ops.take(rows, ops.cast(inputs["sentence_of"], "int32"), axis=0)

        mask = ops.not_equal(inputs["tokens"], PADDING_ID)
        mention_mask = for_each_mention(mask)
        words = self.word_embedding(inputs["tokens"], training=training)
        if self.options.casing_dim:
            words = ops.concatenate([words, self.casing_embedding(inputs["casing"])], axis=-1)
        if "noise" in inputs:
            words = words + inputs["noise"]
        if self.options.position_dim:
            # Positions tell the encoder of the pair, so mentions cannot share its work.
            words, mask = for_each_mention(words), mention_mask
            words = ops.concatenate([words, self.position_embedding(words, inputs["spans"])], -1)
        states = self.blstm(self.dropout(words, training=training), mask=mask, training=training)
        states = self.dropout(states, training=training)
        return states if self.options.position_dim else for_each_mention(states), mention_mask

    def _gap(self, spans: Tensor) -> Tensor:
        """An embedding of how far the tail's nearest token is from the head."""
        nearest = ops.clip(spans[:, 0], spans[:, 2], spans[:, 3] - 1)
        gap = distance_to_span(nearest, spans[:, 0], spans[:, 1])
        limit = self.options.max_distance
        return self.gap_embedding(ops.clip(gap, -limit, limit) + limit)

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Any = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """Eq. 20, averaged over the bags, plus the auxiliary head's cross-entropy."""
        options = self.options
        losses = self.margin_loss(y, y_pred["scores"])
        if options.auxiliary_weight:
            entropy = ops.binary_crossentropy(
                ops.cast(y, "float32"), y_pred["auxiliary_logits"], from_logits=True
            )
            losses = losses + options.auxiliary_weight * ops.sum(entropy, axis=-1)
        if sample_weight is not None:
            losses = losses * sample_weight
        loss = ops.mean(losses) + sum(self.losses)
        if options.l2_weight:
            loss = loss + l2_penalty(self.trainable_weights, options.l2_weight)
        return loss

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "words": self.words,
            "word_dim": self.word_dim,
            "relations": self.relations,
            "types": self.types,
            "options": self.options.model_dump(),
            "use_cudnn": self.use_cudnn,
        }


def _built(layer: keras.layers.Layer, *row_shape: int | None) -> Any:
    layer.build((None, *row_shape))
    return layer
