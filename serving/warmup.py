"""Requests that a server answers before it takes traffic, where TF Serving looks for them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

from ra_capnet_keras import DEFAULT_NAME
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.features.examples import bag_to_example
from ra_capnet_keras.features.featurizer import named_mention_tensors
from serving.protocol import DEFAULT_SIGNATURE, predict_request

_FILE = Path("assets.extra", "tf_serving_warmup_requests")


def write_warmup(folder: Path) -> None:
    (folder / _FILE).parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(folder / _FILE)) as file:
        for request in _usual_requests():
            log = prediction_log_pb2.PredictionLog(predict_log={"request": request})
            file.write(log.SerializeToString(deterministic=True))


def warmup_requests(folder: Path) -> Iterator[predict_pb2.PredictRequest]:
    """The folder's own, or else one that readies the default signature."""
    if not (folder / _FILE).exists():
        yield next(_usual_requests())
        return
    for record in tf.data.TFRecordDataset(str(folder / _FILE)).as_numpy_iterator():
        yield prediction_log_pb2.PredictionLog.FromString(record).predict_log.request


def _usual_requests() -> Iterator[predict_pb2.PredictRequest]:
    """One for each signature. The text is made up, so that no sentence of a user's is shipped."""
    mentions = [Mention("A b" + " and so on" * repeats, (0, 1), (2, 3)) for repeats in range(16)]
    example = bag_to_example(Bag(("A", "b"), mentions)).SerializeToString(deterministic=True)
    for signature, inputs in {
        DEFAULT_SIGNATURE: named_mention_tensors(mentions),
        "metadata": {"dummy": np.array([b""], object)},
        "bags": {"examples": np.array([example], object)},
        "explain": named_mention_tensors(mentions[:1]),
    }.items():
        yield predict_request(DEFAULT_NAME, signature, inputs)
