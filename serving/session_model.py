"""A SavedModel in a Session, the runtime that TF Serving uses."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.saved_model.loader_impl import SavedModelLoader

from ra_capnet_keras.extras import import_pretrained
from serving.graph_safety import disarm
from serving.protocol import DEFAULT_SIGNATURE
from serving.warmup import warmup_requests


class SessionModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        loader = SavedModelLoader(str(folder))
        graph = loader.get_meta_graph_def_from_tags([tf.saved_model.SERVING])
        disarm(graph.graph_def)
        if not all(op_def_registry.get(op.name) for op in graph.meta_info_def.stripped_op_list.op):
            # A pretrained encoder's tokenizer. TF Serving has these ops built in.
            import_pretrained("tensorflow_text")
        self.signatures = dict(loader.load(self._session, [tf.saved_model.SERVING]).signature_def)

    def run(
        self, signature: str, inputs: Mapping[str, np.ndarray], seconds: float | None = None
    ) -> dict[str, np.ndarray]:
        tensors = self.signatures[signature]
        limit = tf.compat.v1.RunOptions(timeout_in_ms=int(seconds * 1000) + 1) if seconds else None
        return self._session.run(
            {name: tensor.name for name, tensor in tensors.outputs.items()},
            {tensors.inputs[name].name: value for name, value in inputs.items()},
            limit,
        )

    def warm_up(self, *, most: int | None = None) -> None:
        """A signature's first call optimises its graph, and shows whether it works at all."""
        for request in list(warmup_requests(self.folder))[:most]:
            inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
            outputs = self.run(request.model_spec.signature_name or DEFAULT_SIGNATURE, inputs)
            if not np.isfinite(outputs.get("scores", 0)).all():
                raise ValueError("its scores are not numbers")
