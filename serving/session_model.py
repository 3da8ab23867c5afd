"""A SavedModel in a Session, the runtime that TF Serving uses."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.saved_model.loader_impl import SavedModelLoader

from ra_capnet_keras.extras import MissingExtraError, import_pretrained

logger = logging.getLogger(__name__)


class SessionModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        loader = SavedModelLoader(str(folder))
        graph = loader.get_meta_graph_def_from_tags([tf.saved_model.SERVING])
        if not all(op_def_registry.get(op.name) for op in graph.meta_info_def.stripped_op_list.op):
            # A pretrained encoder's tokenizer. TF Serving has these ops built in.
            import_pretrained("tensorflow_text")
        meta_graph = loader.load(self._session, [tf.saved_model.SERVING])
        self.signatures = {
            name: signature
            for name, signature in meta_graph.signature_def.items()
            if not name.startswith("__")
        }

    def run(
        self, signature: str, inputs: Mapping[str, np.ndarray], outputs: Iterable[str] = ()
    ) -> dict[str, np.ndarray]:
        """The signature's chosen `outputs`, or all of them."""
        tensors = self.signatures[signature]
        return self._session.run(
            {name: tensors.outputs[name].name for name in outputs or tensors.outputs},
            {tensors.inputs[name].name: value for name, value in inputs.items()},
        )


def list_versions(models: Path) -> dict[int, Path]:
    """The numbered folders, the highest first."""
    folders = [path for path in models.glob("*") if path.name.isdecimal() and path.is_dir()]
    return dict(sorted(((int(path.name), path) for path in folders), reverse=True))


def load_highest_version(models: Path) -> tuple[int, SessionModel] | None:
    """The highest version that loads: the one being served."""
    for version, folder in list_versions(models).items():
        try:
            return version, SessionModel(folder)
        except MissingExtraError:
            # The version is sound, so an older one must not stand in for it.
            raise
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            cause = str(error).strip().splitlines()[0]
            logger.warning("Skipping %s, which does not load: %s", folder, cause)
    return None
