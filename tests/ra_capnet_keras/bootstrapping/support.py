import ra_capnet_keras as rc
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.reservoir import Reservoir
from ra_capnet_keras.bootstrapping.task import Task
from ra_capnet_keras.extraction.spacy_model import SpacyModel
from ra_capnet_keras.extraction.tagging import DEFAULT_NER
from ra_capnet_keras.knowledge.entity_types import TypeMap
from tests.support import tagger_of

NER = tagger_of(
    dict.fromkeys(["Acme", "Bolt", "Crane", "Delta", "Echo", "Flint"], "ORG")
    | dict.fromkeys(["Ann Lee", "Bob Roy"], "PERSON")
    | {"Oslo": "GPE"}
)


def documents(texts):
    return [rc.Document(str(n), t) if isinstance(t, str) else t for n, t in enumerate(texts)]


def prepare(texts, relation="Acquisition", **changes):
    """The passages of the texts, and the task."""
    relation, knowledge = rc.load_relation(relation, **changes), rc.KnowledgeBase()
    labels = Labels(relation.labels)
    reservoir = Reservoir(documents(texts), knowledge, NER, SpacyModel(DEFAULT_NER), TypeMap())
    passages = reservoir.labelled(reservoir.read(labels), labels, whole=True)
    return passages, Task(relation, TypeMap(), knowledge)


def run(texts, relation="Acquisition", method="all", options=None, **changes):
    relation = rc.load_relation(relation, **changes)
    return rc.bootstrap(documents(texts), relation, method=method, ner=NER, **options or {})


def scores(result):
    return {(fact.head, fact.tail): fact.score for fact in result.facts}
