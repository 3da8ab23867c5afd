"""The model. Like the layers, it runs on any Keras backend."""

from ra_capnet_keras.models.ra_capnet import RACapNet

__all__ = ["RACapNet"]
