"""Where a model trains, and in what precision."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import keras
import tensorflow as tf

from ra_capnet_keras.config import TrainingConfig

logger = logging.getLogger(__name__)


@contextmanager
def training_scope(config: TrainingConfig) -> Iterator[None]:
    """Models made and trained inside take the config's precision and distribution."""
    strategy = tf.distribute.get_strategy()
    if config.distribution == "mirrored":
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        # The default collective ops can fail on sparse gradients of different lengths.
        strategy = tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice())
        logger.info("Sharing each batch among %s", ", ".join(device.name for device in devices))
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(config.precision)
    try:
        with strategy.scope():
            yield
    finally:
        keras.config.set_dtype_policy(policy)
