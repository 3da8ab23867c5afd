"""One step of training."""

from collections.abc import Callable, Mapping

import keras
import tensorflow as tf

from ra_capnet_keras.config import TrainingConfig
from ra_capnet_keras.features.featurizer import Features
from ra_capnet_keras.features.padding import model_inputs
from ra_capnet_keras.layers import PretrainedEncoder
from ra_capnet_keras.models import RelationModel
from ra_capnet_keras.tensor_types import Tensor
from ra_capnet_keras.training.lazy_adam import LazyAdam, sum_repeated_rows


def make_optimizer(model: RelationModel, config: TrainingConfig) -> keras.optimizers.Optimizer:
    # Adam moves every weight about as far, so a layer's output moves more the more inputs it has.
    shares = [(kernel, config.ffn_rate_share) for kernel in model.dense_kernels()]
    if isinstance(model.word_embedding, PretrainedEncoder):
        share = config.pretrained_learning_rate / config.learning_rate
        shares += [(weight, share) for weight in model.word_embedding.trainable_weights]
    optimizer = LazyAdam(config.learning_rate, rate_shares=shares, epsilon=1e-8)
    if config.precision == "mixed_float16":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    optimizer.build(model.trainable_weights)
    return optimizer


def make_train_step(
    model: RelationModel,
    optimizer: keras.optimizers.Optimizer,
    features: Features,
    config: TrainingConfig,
) -> Callable[..., Tensor]:
    """A function of a batch's mentions, bag sizes, labels and learning rate; it gives the loss."""
    features = tf.nest.map_structure(tf.convert_to_tensor, features)
    strategy = tf.distribute.get_strategy()

    def replica_step(mentions: Tensor, bag_sizes: Tensor, labels: Tensor) -> Tensor:
        replica = tf.distribute.get_replica_context()
        mentions, bag_sizes, labels, share = _own_part(replica, mentions, bag_sizes, labels)
        inputs = model_inputs(features, mentions) | {"bag_sizes": bag_sizes}
        scale = optimizer.scale_loss(1.0)
        if config.adversarial_norm:
            direction = worst_direction(model, inputs, labels, scale)
            inputs["noise"] = config.adversarial_norm * direction
        with tf.GradientTape() as tape:
            loss = share * model.compute_loss(y=labels, y_pred=model(inputs, training=True))
            scaled_loss = scale * loss
        gradients = tape.gradient(scaled_loss, model.trainable_weights)
        gradients = list(map(sum_repeated_rows, replica.all_reduce("sum", gradients)))
        if config.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, scale * config.clip_norm)
        optimizer.apply(gradients, model.trainable_weights)
        return loss

    signature = [
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None, model.relations], tf.float32),
        tf.TensorSpec([], tf.float32),
    ]

    @tf.function(input_signature=signature, autograph=False)
    def train_step(mentions: Tensor, bag_sizes: Tensor, labels: Tensor, rate: Tensor) -> Tensor:
        optimizer.learning_rate = rate
        step = tf.autograph.experimental.do_not_convert(replica_step)
        return strategy.reduce("sum", strategy.run(step, (mentions, bag_sizes, labels)), None)

    return train_step


def _own_part(
    replica: tf.distribute.ReplicaContext, mentions: Tensor, bag_sizes: Tensor, labels: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """This replica's bags, and their share of the batch."""
    bags = tf.size(bag_sizes)
    start, end = tf.unstack(
        (replica.replica_id_in_sync_group + tf.range(2)) * bags // replica.num_replicas_in_sync
    )
    share = tf.cast((end - start) / bags, tf.float32)
    # An RNN fails on an empty batch, so a replica without a bag borrows one, at a share of 0.
    end = tf.maximum(end, start + 1)
    own = mentions[tf.reduce_sum(bag_sizes[:start]) : tf.reduce_sum(bag_sizes[:end])]
    return own, bag_sizes[start:end], labels[start:end], share


def worst_direction(
    model: RelationModel, inputs: Mapping[str, Tensor], labels: Tensor, loss_scale: Tensor = 1.0
) -> Tensor:
    """For each sentence, the unit change to its tokens' vectors that raises the loss fastest."""
    noise = tf.zeros([*tf.unstack(tf.shape(inputs["tokens"])), model.token_dim])
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(noise)
        outputs = model({**inputs, "noise": noise}, training=True)
        loss = loss_scale * model.compute_loss(y=labels, y_pred=outputs)
    gradient = tf.convert_to_tensor(tape.gradient(loss, noise))
    # float16 overflows now and then, while its loss scale settles.
    gradient = tf.where(tf.math.is_finite(gradient), gradient, 0.0)
    # A sentence that is already right has a tiny gradient, which the usual epsilon would swamp.
    return tf.math.l2_normalize(gradient, axis=[1, 2], epsilon=1e-30)
