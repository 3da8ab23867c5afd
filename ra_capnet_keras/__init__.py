"""Relation extraction with RA-CapNet.

model = ra_capnet_keras.train("train.jsonl", out="model")
print(ra_capnet_keras.evaluate(model, "test.jsonl").auc)
"""

import importlib
from typing import TYPE_CHECKING, Any

from ra_capnet_keras.data.bags import Bag, read_bags
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.quiet import import_tensorflow_quietly

if TYPE_CHECKING:
    from ra_capnet_keras.bootstrapping.relation import Relation, load_relation
    from ra_capnet_keras.bootstrapping.run import bootstrap, bootstrap_each, bootstrapped_knowledge
    from ra_capnet_keras.config import Config, load_config
    from ra_capnet_keras.experiments.comparison import compare
    from ra_capnet_keras.experiments.tuning import tune
    from ra_capnet_keras.export.trained_model import TrainedModel, load_model
    from ra_capnet_keras.extraction.documents import Document, EntitySpan
    from ra_capnet_keras.extraction.extractor import Extractor, extract
    from ra_capnet_keras.extraction.writers import write_facts
    from ra_capnet_keras.inference import evaluate, predict
    from ra_capnet_keras.knowledge.base import Entity, KnowledgeBase
    from ra_capnet_keras.knowledge.files import read_knowledge_base
    from ra_capnet_keras.supervision.distant import label
    from ra_capnet_keras.training.run import train

DEFAULT_NAME = "ra_capnet"
"""What a pipeline, a server and a client call the model unless told otherwise."""

__all__ = [
    "Bag",
    "Config",
    "Document",
    "Entity",
    "EntitySpan",
    "Extractor",
    "InputError",
    "KnowledgeBase",
    "Mention",
    "Relation",
    "TrainedModel",
    "bootstrap",
    "bootstrap_each",
    "bootstrapped_knowledge",
    "compare",
    "evaluate",
    "extract",
    "label",
    "load_config",
    "load_model",
    "load_relation",
    "predict",
    "read_bags",
    "read_knowledge_base",
    "train",
    "tune",
    "write_facts",
]

# Imported on first use, so that the layers load without TensorFlow and `--help` is quick.
_MODULE_OF = {
    "Config": "config",
    "load_config": "config",
    "TrainedModel": "export.trained_model",
    "load_model": "export.trained_model",
    "evaluate": "inference",
    "predict": "inference",
    "train": "training.run",
    "compare": "experiments.comparison",
    "tune": "experiments.tuning",
    "Document": "extraction.documents",
    "EntitySpan": "extraction.documents",
    "Extractor": "extraction.extractor",
    "extract": "extraction.extractor",
    "write_facts": "extraction.writers",
    "Entity": "knowledge.base",
    "KnowledgeBase": "knowledge.base",
    "read_knowledge_base": "knowledge.files",
    "label": "supervision.distant",
    "Relation": "bootstrapping.relation",
    "load_relation": "bootstrapping.relation",
    "bootstrap": "bootstrapping.run",
    "bootstrap_each": "bootstrapping.run",
    "bootstrapped_knowledge": "bootstrapping.run",
}
_ON_TENSORFLOW = "export", "inference", "training", "experiments", "extraction.extractor"


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _MODULE_OF[name].startswith(_ON_TENSORFLOW):
        import_tensorflow_quietly()
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
