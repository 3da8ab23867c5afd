from collections.abc import Mapping

import keras
from keras import ops

from ra_capnet_keras import layers
from ra_capnet_keras.layers.bag_pooling import SMALLEST_PROBABILITY, attend_selectively
from ra_capnet_keras.layers.piecewise_cnn import PIECES
from ra_capnet_keras.layers.summed_blstm import both_directions
from ra_capnet_keras.models.relation_model import RelationModel, built
from ra_capnet_keras.tensor_types import Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class Baseline(RelationModel):
    """A PCNN, or a BGRU with word attention, under one softmax over the relations and NA.

    The relations compete, so each step teaches a pair that has several just one of them.
    """

    def _build_scoring(self, input_dim: int) -> None:
        width = self.options.hidden_dim
        if self.options.architecture == "pcnn":
            self.pcnn = layers.PiecewiseCNN(width)
            self.pcnn.build((None, None, input_dim), (None, 4))
            self.attention_heads = PIECES
        else:
            gru = keras.layers.GRU(width, return_sequences=True, use_cudnn=self.use_cudnn)
            self.bgru = built(both_directions(gru), None, input_dim)
            self.attention = built(layers.WordAttention(), None, width)
            self.attention_heads = 1
        self.classifier = built(
            keras.layers.Dense(self.relations + 1, "softmax", dtype="float32"),
            self.attention_heads * width,
        )
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, inputs: Mapping[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        mentions = self.score_mentions(inputs, training=training)
        return {
            "scores": self.pooling(mentions["scores"], inputs["bag_sizes"]),
            "distributions": mentions["distributions"],
            "bag_sizes": inputs["bag_sizes"],
        }

    def score_mentions(
        self, inputs: Mapping[str, Tensor], *, training: bool = False
    ) -> dict[str, Tensor]:
        """Also gives the `distributions` `[M, R + 1]`, whose last column is NA."""
        # These models take an entity for one word; as in OpenNRE, that is its first.
        spans = ops.take(ops.cast(inputs["spans"], "int32"), [0, 0, 2, 2], axis=1)
        spans = spans + ops.array([0, 1, 0, 1], "int32")
        words, mask = self._embed({**inputs, "spans": spans}, training)
        if self.options.architecture == "pcnn":
            features, attention = self.pcnn(words, spans, words_mask=mask)
        else:
            states = self.bgru(words, mask=mask, training=training)
            features, attention = self.attention(states, states_mask=mask)
            features = ops.tanh(features)
        distributions = self.classifier(self.dropout(features, training=training))
        scores = distributions[:, :-1]
        return {"scores": scores, "attention": attention, "distributions": distributions}

    def _bag_losses(self, labels: Tensor, outputs: Mapping[str, Tensor]) -> Tensor:
        """The cross-entropy of one of each bag's labels, drawn at random, times their number."""
        labels = ops.concatenate([labels, 1 - ops.max(labels, axis=1, keepdims=True)], axis=1)
        draws = keras.random.uniform(ops.shape(labels), 1, 2, "float32", self.seed_generator)
        columns = ops.argmax(labels * draws, axis=1)
        distributions, bag_sizes = outputs["distributions"], outputs["bag_sizes"]
        if self.pooling.method == "selective_attention":
            right = attend_selectively(distributions, columns, bag_sizes)
        else:
            pooled = self.pooling(distributions, bag_sizes)
            right = ops.take_along_axis(pooled, columns[:, None], axis=1)[:, 0]
        return -ops.sum(labels, axis=1) * ops.log(ops.maximum(right, SMALLEST_PROBABILITY))

    def dense_kernels(self) -> list[keras.Variable]:
        return [self.classifier.kernel]
