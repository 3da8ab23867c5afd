from collections.abc import Mapping

import keras
from keras import ops

from ra_capnet_keras import layers
from ra_capnet_keras.layers.bag_pooling import bag_of_each_mention
from ra_capnet_keras.layers.position_embedding import distance_to_span
from ra_capnet_keras.losses import SlidingMarginLoss
from ra_capnet_keras.models.relation_model import RelationModel, built, for_each_mention
from ra_capnet_keras.regularizers import Disagreement
from ra_capnet_keras.tensor_types import Tensor

_TYPE_DIM = 16


@keras.saving.register_keras_serializable("ra_capnet")
class RACapNet(RelationModel):
    """RA-CapNet and its ablations; `RelationModel` gives the inputs and the arguments.

    Each relation is scored independently, so a pair may hold several or none. With a linear head
    the outputs include its `auxiliary_logits` `[B, R]`.
    """

    def _build_scoring(self, input_dim: int) -> None:
        options = self.options
        self.blstm = built(
            layers.SummedBLSTM(options.hidden_dim, use_cudnn=self.use_cudnn), None, input_dim
        )
        self._build_attention()
        features = options.heads * options.low_capsule_dim
        self._build_ffn(features)
        if options.classifier == "capsules":
            self._build_capsules(features)
        self.has_linear_head = options.classifier == "sigmoid" or options.auxiliary_weight > 0
        if self.has_linear_head:
            rare = keras.initializers.Constant(-4.0)
            self.auxiliary_head = built(
                keras.layers.Dense(self.relations, bias_initializer=rare, dtype="float32"), features
            )

    def _build_attention(self) -> None:
        options = self.options
        self.attention_heads = 1 if options.attention == "word" else options.heads
        self.span_means = layers.SpanMeans()
        if options.distance_bias:
            self.distance_bias = layers.PositionEmbedding(
                options.max_distance, self.attention_heads, merge_mode="sum"
            )
            self.distance_bias.build((None, None), (None, 4))

        def attention() -> keras.layers.Layer:
            if options.attention == "word":
                return layers.WordAttention()
            return layers.RelationQueryAttention(
                options.heads,
                energy_divisor=options.energy_divisor,
                head_regularizer=self._disagreement(options.head_disagreement),
            )

        self.attention = built(attention(), None, options.hidden_dim)
        if options.attention == "stacked":
            self.second_attention = built(attention(), None, options.hidden_dim)

    def _build_ffn(self, output_dim: int) -> None:
        options = self.options
        width = options.hidden_dim
        if options.pair_features:
            self.gap_embedding = built(keras.layers.Embedding(2 * options.max_distance + 1, width))
            width *= 6
            self.normalization = built(keras.layers.LayerNormalization(epsilon=1e-5), width)
        if self.types:
            self.type_embedding = built(
                layers.WordEmbedding(self.types, _TYPE_DIM, word_dropout=options.word_dropout)
            )
            width += 2 * _TYPE_DIM
        self.ffn = built(layers.FeedForward(options.ffn_dim, output_dim), width)

    def _build_capsules(self, features: int) -> None:
        """Lengths and losses need float32, whatever the precision of the rest."""
        options = self.options
        disagreement = self._disagreement(options.capsule_disagreement)
        self.low_capsules = built(
            layers.LowLevelCapsules(
                options.heads, capsule_regularizer=disagreement, dtype="float32"
            ),
            features,
        )
        scale = self.relations if options.positive_capsules else self.relations / 4
        routing = layers.DynamicRouting(
            self.relations,
            options.high_capsule_dim,
            iterations=options.routing_iterations,
            shared_weights=options.shared_routing_weights,
            coupling_scale=scale if options.scale_couplings else 1.0,
            positive=options.positive_capsules,
            dtype="float32",
        )
        self.routing = built(routing, options.heads, options.low_capsule_dim)
        self.margin_loss = SlidingMarginLoss(options.margin, options.absent_weight, dtype="float32")

    def _disagreement(self, wanted: bool) -> Disagreement | None:
        # D is the mean of two terms (Eq. 17).
        weight = self.options.disagreement_weight / 2
        return Disagreement(weight) if wanted and weight else None

    def call(self, inputs: Mapping[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        mentions = self.score_mentions(inputs, training=training)
        bag_sizes = inputs["bag_sizes"]
        outputs = {"scores": self.pooling(mentions["scores"], bag_sizes)}
        if self.has_linear_head:
            logits = mentions["logits"]
            bag_of = bag_of_each_mention(bag_sizes, ops.shape(logits)[0])
            outputs["auxiliary_logits"] = ops.segment_max(logits, bag_of, ops.shape(bag_sizes)[0])
        return outputs

    def score_mentions(
        self, inputs: Mapping[str, Tensor], *, training: bool = False
    ) -> dict[str, Tensor]:
        """Also gives the FFN's `features` and, with a linear head, its `logits`."""
        states, mask = self._encode(inputs, training)
        spans = ops.cast(inputs["spans"], "int32")
        head, tail, between = self.span_means(states, spans, states_mask=mask)
        query = head - tail
        features, attention = self._attend(states, mask, spans, query, training)
        if self.options.pair_features:
            parts = [features + self._gap(spans), head, tail, head * tail, query, between]
            features = self.normalization(ops.concatenate(parts, axis=-1))
        if self.types:
            types = self.type_embedding(inputs["types"], training=training)
            features = ops.concatenate([features, ops.reshape(types, (-1, 2 * _TYPE_DIM))], -1)
        features = self.ffn(features)

        outputs = {"attention": attention, "features": features}
        if self.has_linear_head:
            outputs["logits"] = self.auxiliary_head(features)
        if self.options.classifier == "sigmoid":
            return outputs | {"scores": ops.sigmoid(outputs["logits"])}
        capsules = self.routing(self.low_capsules(features, training=training))
        return outputs | {"scores": layers.capsule_length(capsules)}

    def _encode(self, inputs: Mapping[str, Tensor], training: bool) -> tuple[Tensor, Tensor]:
        """The states `[M, L, d]` and the mask of each mention's sentence."""
        words, mask = self._embed(inputs, training)
        states = self.blstm(self.dropout(words, training=training), mask=mask, training=training)
        states = self.dropout(states, training=training)
        if self.options.position_dim:
            return states, mask
        return for_each_mention(states, inputs), for_each_mention(mask, inputs)

    def _attend(
        self, states: Tensor, mask: Tensor, spans: Tensor, query: Tensor, training: bool
    ) -> tuple[Tensor, Tensor]:
        bias = self.distance_bias(states, spans) if self.options.distance_bias else None
        if self.options.attention == "word":
            return self.attention(states, bias, states_mask=mask)
        first, attention = self.attention(states, query, bias, states_mask=mask, training=training)
        if self.options.attention != "stacked":
            return first, attention
        second, attention = self.second_attention(
            states, query + first, bias, states_mask=mask, training=training
        )
        return first + second, attention

    def _gap(self, spans: Tensor) -> Tensor:
        """An embedding of how far the tail's nearest token is from the head."""
        nearest = ops.clip(spans[:, 0], spans[:, 2], spans[:, 3] - 1)
        gap = distance_to_span(nearest, spans[:, 0], spans[:, 1])
        limit = self.options.max_distance
        return self.gap_embedding(ops.clip(gap, -limit, limit) + limit)

    def _bag_losses(self, labels: Tensor, outputs: Mapping[str, Tensor]) -> Tensor:
        """The sliding margin (Eq. 19), and the cross-entropies that are switched on."""

        def entropy(name: str) -> Tensor:
            from_logits = name == "auxiliary_logits"
            return ops.sum(ops.binary_crossentropy(labels, outputs[name], from_logits), axis=-1)

        options = self.options
        if options.classifier == "sigmoid":
            return entropy("auxiliary_logits")
        losses = self.margin_loss(labels, outputs["scores"])
        if options.entropy_weight:
            losses = losses + options.entropy_weight * entropy("scores")
        if options.auxiliary_weight:
            losses = losses + options.auxiliary_weight * entropy("auxiliary_logits")
        return losses

    def dense_kernels(self) -> list[keras.Variable]:
        heads = [self.auxiliary_head] if self.has_linear_head else []
        return [layer.kernel for layer in (self.ffn.inner, self.ffn.outer, *heads)]
