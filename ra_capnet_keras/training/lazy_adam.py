from collections.abc import Iterable
from typing import Any

import keras
import tensorflow as tf

from ra_capnet_keras.tensor_types import Tensor


class LazyAdam(keras.optimizers.Adam):
    """Adam that, given a sparse gradient, touches only its rows; they must be distinct.

    Keras's Adam rewrites the whole embedding table, and two more of its size, at every step.
    `rate_shares` gives some variables a share of the rate other than 1.
    """

    def __init__(
        self,
        learning_rate: float,
        *,
        rate_shares: Iterable[tuple[keras.Variable, float]] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, **kwargs)
        self._rate_shares = {self._var_key(variable): share for variable, share in rate_shares}

    def _all_reduce_sum_gradients(self, grads_and_vars: Any) -> Any:
        """The caller sums over the replicas, since rows must be merged after that."""
        return grads_and_vars

    def update_step(self, gradient: Tensor, variable: tf.Variable, learning_rate: Tensor) -> None:
        learning_rate = learning_rate * self._rate_shares.get(self._var_key(variable), 1.0)
        index = self._get_variable_index(variable)
        momentum, velocity = self._momentums[index].value, self._velocities[index].value
        step = tf.cast(self.iterations + 1, tf.float32)
        beta_1_power, beta_2_power = self.beta_1**step, self.beta_2**step
        if not isinstance(gradient, tf.IndexedSlices):
            # One fused kernel, where Keras runs a dozen.
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=momentum.handle,
                v=velocity.handle,
                beta1_power=beta_1_power,
                beta2_power=beta_2_power,
                lr=learning_rate,
                beta1=self.beta_1,
                beta2=self.beta_2,
                epsilon=self.epsilon,
                grad=gradient,
            )
            return

        rows, values = gradient.indices, gradient.values
        mean = self.beta_1 * tf.gather(momentum, rows) + (1 - self.beta_1) * values
        variance = self.beta_2 * tf.gather(velocity, rows) + (1 - self.beta_2) * tf.square(values)
        momentum.scatter_update(tf.IndexedSlices(mean, rows))
        velocity.scatter_update(tf.IndexedSlices(variance, rows))
        rate = learning_rate * tf.sqrt(1 - beta_2_power) / (1 - beta_1_power)
        variable.scatter_sub(
            tf.IndexedSlices(rate * mean / (tf.sqrt(variance) + self.epsilon), rows)
        )


def sum_repeated_rows(gradient: Tensor) -> Tensor:
    """A sparse gradient with each row once, as `LazyAdam` and a true norm need it."""
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    rows, row_of = tf.unique(gradient.indices)
    values = tf.math.unsorted_segment_sum(gradient.values, row_of, tf.size(rows))
    return tf.IndexedSlices(values, rows, gradient.dense_shape)
