"""From words to the pieces that a pretrained encoder reads."""

import tensorflow as tf

from ra_capnet_keras.features.pretrained import Pretrained
from ra_capnet_keras.layers.pretrained_encoder import PIECE_OFFSET
from ra_capnet_keras.tensor_types import Tensor

# WordPiece gives up on longer words, and byte-pair encoding takes quadratic time.
_MAX_WORD_CHARACTERS = 100


class PieceTokenizer(tf.Module):
    """Turns `words` `[W]` into ragged ids `[W, pieces]`, with at least one piece for a word."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.tokenizer = pretrained.build_tokenizer()
        # The tokenizer makes its tables when it is first traced, and an export must find them.
        tf.function(self.__call__).get_concrete_function(tf.TensorSpec([None], tf.string))

    def __call__(self, words: Tensor) -> tf.RaggedTensor:
        words, word_of = tf.unique(words)
        words = tf.strings.substr(words, 0, _MAX_WORD_CHARACTERS, unit="UTF8_CHAR")
        # Byte-pair vocabularies tell the start of a word by the space before it.
        ids = self.tokenizer(" " + words).with_row_splits_dtype(tf.int32)
        # Invisible characters give no piece, yet an entity may consist of them.
        missing = tf.cast(ids.row_lengths() == 0, tf.int32)
        stand_ins = tf.fill([tf.reduce_sum(missing)], self.tokenizer.pad_token_id)
        stand_ins = tf.RaggedTensor.from_row_lengths(stand_ins, missing, validate=False)
        return tf.gather(tf.concat([ids, stand_ins], axis=1), word_of) + PIECE_OFFSET
