"""Reading a split's Examples back."""

from collections.abc import Sequence

import tensorflow as tf
from tfx.types import Artifact, artifact_utils


def read_split(examples: Artifact, split: str) -> list[bytes]:
    return read_in_pair_order([f"{artifact_utils.get_split_uri([examples], split)}/*"])


def read_in_pair_order(patterns: Sequence[str]) -> list[bytes]:
    """Beam writes in any order. In that of `train`, a seed gives the same model on both paths."""
    files = [path for pattern in patterns for path in tf.io.gfile.glob(pattern)]
    ids = {key: tf.io.FixedLenFeature([], tf.string) for key in ("head", "tail")}
    keyed: list[tuple[bytes, bytes, bytes]] = []
    for batch in tf.data.TFRecordDataset(files, "GZIP").batch(4096):
        pairs = tf.io.parse_example(batch, ids)
        keyed.extend(zip(pairs["head"].numpy(), pairs["tail"].numpy(), batch.numpy(), strict=True))
    return [serialized for _, _, serialized in sorted(keyed)]
