"""A pretrained encoder: fetching it, and all of it but the weights that a model must keep."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import msgspec
import numpy as np

from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extras import import_pretrained
from ra_capnet_keras.layers.pretrained_encoder import PretrainedEncoder, upper_half

_ENCODER_INPUTS = {"token_ids", "padding_mask", "segment_ids"}
_ALLOWED_MODULE = re.compile(r"keras_hub\.src\.(models|tokenizers)\.[\w.]+|keras(\.initializers)?")


class Pretrained(msgspec.Struct, frozen=True):
    """With this and its own weights, a model never needs the hub or the first folder again."""

    encoder: dict[str, Any]
    """The arguments of `layers.PretrainedEncoder`."""
    width: int
    max_pieces: int
    tokenizer: dict[str, Any]
    tokenizer_files: dict[str, bytes]

    def __post_init__(self) -> None:
        # Keras would import and call whatever a model's folder names.
        for module in _modules_in([self.encoder, self.tokenizer]):
            if not (isinstance(module, str) and _ALLOWED_MODULE.fullmatch(module)):
                raise ValueError(f"its encoder names the module {module!r}, which is not allowed")

    def build_encoder(self) -> PretrainedEncoder:
        """Without its weights."""
        import_pretrained("keras_hub")
        return PretrainedEncoder(**self.encoder)

    def build_tokenizer(self) -> Any:
        import_pretrained("keras_hub")
        tokenizer = keras.saving.deserialize_keras_object(self.tokenizer)
        with tempfile.TemporaryDirectory() as folder:
            for name in tokenizer.file_assets:
                Path(folder, name).write_bytes(self.tokenizer_files[name])
            tokenizer.load_assets(folder)
        return tokenizer


def _modules_in(value: object) -> Iterator[object]:
    if isinstance(value, dict):
        if "class_name" in value and value["class_name"] != "__tuple__":
            yield value.get("module")
        value = list(value.values())
    for inner in value if isinstance(value, list | tuple) else ():
        yield from _modules_in(inner)


def fetch_pretrained(name: str) -> tuple[Pretrained, list[np.ndarray]]:
    """The encoder in a folder, or else that of a Hugging Face name, and its weights."""
    keras_hub = import_pretrained("keras_hub")
    preset = str(Path(name).resolve()) if Path(name).is_dir() else f"hf://{name}"
    try:
        tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(preset)
        backbone = keras_hub.models.Backbone.from_preset(preset, dtype="float32")
        ends = {"start_id": tokenizer.start_token_id, "end_id": tokenizer.end_token_id}
        width, max_pieces = backbone.hidden_dim, backbone.max_sequence_length - len(ends)
        weights = upper_half(backbone).get_weights()
    # The hub, its HTTP client and each family's converter have errors of their own.
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"model.pretrained: '{name}' is no folder or Hugging Face name from which keras-hub "
            f"loads a text encoder: {cause}"
        ) from error
    if not set(backbone.input) <= _ENCODER_INPUTS:
        raise InputError(f"model.pretrained: '{name}' is no plain text encoder, such as BERT")

    settings = keras.saving.serialize_keras_object(tokenizer)
    if settings["config"].get("lowercase"):
        # Uncased vocabularies have no accents, yet keras-hub keeps them: "São" would be unknown.
        settings["config"]["strip_accents"] = True
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_assets(folder)
        files = {name: Path(folder, name).read_bytes() for name in tokenizer.file_assets}
    encoder = {"backbone_config": keras.saving.serialize_keras_object(backbone), **ends}
    # Keras numbers its objects, and the number would make each fetch look like another encoder.
    encoder["backbone_config"]["config"]["name"] = "backbone"
    settings["config"]["name"] = "tokenizer"
    return Pretrained(encoder, width, max_pieces, settings, files), weights
