"""RA-CapNet's layers. They use `keras.ops` alone, so they run on any Keras backend."""

from ra_capnet_keras.layers.bag_pooling import BagPooling, pool_bags, pooling_sums
from ra_capnet_keras.layers.dynamic_routing import DynamicRouting
from ra_capnet_keras.layers.feed_forward import FeedForward
from ra_capnet_keras.layers.low_level_capsules import LowLevelCapsules
from ra_capnet_keras.layers.piecewise_cnn import PiecewiseCNN
from ra_capnet_keras.layers.position_embedding import PositionEmbedding
from ra_capnet_keras.layers.pretrained_encoder import PretrainedEncoder
from ra_capnet_keras.layers.relation_query_attention import RelationQueryAttention
from ra_capnet_keras.layers.span_means import SpanMeans
from ra_capnet_keras.layers.squash import capsule_length, squash
from ra_capnet_keras.layers.summed_blstm import SummedBLSTM
from ra_capnet_keras.layers.word_attention import WordAttention
from ra_capnet_keras.layers.word_embedding import WordEmbedding

__all__ = [
    "BagPooling",
    "DynamicRouting",
    "FeedForward",
    "LowLevelCapsules",
    "PiecewiseCNN",
    "PositionEmbedding",
    "PretrainedEncoder",
    "RelationQueryAttention",
    "SpanMeans",
    "SummedBLSTM",
    "WordAttention",
    "WordEmbedding",
    "capsule_length",
    "pool_bags",
    "pooling_sums",
    "squash",
]
