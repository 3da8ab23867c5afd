"""The models. Like the layers, they run on any Keras backend."""

from ra_capnet_keras.models.baseline import Baseline
from ra_capnet_keras.models.ra_capnet import RACapNet
from ra_capnet_keras.models.relation_model import RelationModel

__all__ = ["Baseline", "RACapNet", "RelationModel"]
