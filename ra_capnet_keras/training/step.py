"""One step of training."""

from collections.abc import Callable, Mapping

import tensorflow as tf

from ra_capnet_keras.config import TrainingConfig
from ra_capnet_keras.features.featurizer import Features
from ra_capnet_keras.features.padding import model_inputs
from ra_capnet_keras.models import RACapNet
from ra_capnet_keras.tensor_types import Tensor
from ra_capnet_keras.training.lazy_adam import LazyAdam, sum_repeated_rows


def make_optimizer(model: RACapNet, config: TrainingConfig) -> LazyAdam:
    # Adam moves every weight about as far, so a layer's output moves more the more inputs it has.
    wide = [model.ffn.inner.kernel, model.ffn.outer.kernel]
    if model.options.auxiliary_weight:
        wide.append(model.auxiliary_head.kernel)
    optimizer = LazyAdam(
        config.learning_rate, slow=wide, slow_share=config.ffn_rate_share, epsilon=1e-8
    )
    optimizer.build(model.trainable_weights)
    return optimizer


def make_train_step(
    model: RACapNet, optimizer: LazyAdam, features: Features, config: TrainingConfig
) -> Callable[..., Tensor]:
    """A function of a batch's mentions, bag sizes, labels and learning rate; it gives the loss."""
    features = tf.nest.map_structure(tf.convert_to_tensor, features)
    signature = [
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None, model.relations], tf.float32),
        tf.TensorSpec([], tf.float32),
    ]

    @tf.function(input_signature=signature, autograph=False)
    def train_step(mentions: Tensor, bag_sizes: Tensor, labels: Tensor, rate: Tensor) -> Tensor:
        inputs = model_inputs(features, mentions) | {"bag_sizes": bag_sizes}
        if config.adversarial_norm:
            inputs["noise"] = config.adversarial_norm * worst_direction(model, inputs, labels)
        with tf.GradientTape() as tape:
            loss = model.compute_loss(y=labels, y_pred=model(inputs, training=True))
        gradients = list(map(sum_repeated_rows, tape.gradient(loss, model.trainable_weights)))
        if config.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, config.clip_norm)
        optimizer.learning_rate = rate
        optimizer.apply(gradients, model.trainable_weights)
        return loss

    return train_step


def worst_direction(model: RACapNet, inputs: Mapping[str, Tensor], labels: Tensor) -> Tensor:
    """For each sentence, the unit change to its tokens' vectors that raises the loss fastest."""
    noise = tf.zeros([*tf.unstack(tf.shape(inputs["tokens"])), model.token_dim])
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(noise)
        loss = model.compute_loss(y=labels, y_pred=model({**inputs, "noise": noise}, training=True))
    gradient = tf.convert_to_tensor(tape.gradient(loss, noise))
    # A sentence that is already right has a tiny gradient, which the usual epsilon would swamp.
    return tf.math.l2_normalize(gradient, axis=[1, 2], epsilon=1e-30)
