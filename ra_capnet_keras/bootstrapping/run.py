"""From documents and a few label words to ranked facts."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ra_capnet_keras.bootstrapping.frames import frames
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.passages import Passage
from ra_capnet_keras.bootstrapping.relation import Relation, load_relation
from ra_capnet_keras.bootstrapping.reservoir import Reservoir
from ra_capnet_keras.bootstrapping.results import CONFIDENT, Bootstrap, ranked_tuples
from ra_capnet_keras.bootstrapping.soft_patterns import lrpl
from ra_capnet_keras.bootstrapping.string_patterns import spl
from ra_capnet_keras.bootstrapping.task import Task
from ra_capnet_keras.bootstrapping.templates import baseline
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extraction.documents import Document, Documents, with_digests
from ra_capnet_keras.extraction.spacy_model import SpacyModel, is_installed
from ra_capnet_keras.extraction.tagging import DEFAULT_NER, Ner, as_tagger
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.corrections import Corrections
from ra_capnet_keras.knowledge.entity_types import TypeMap
from ra_capnet_keras.knowledge.files import as_knowledge_base
from ra_capnet_keras.memory import Spool, collector_paused

_PUBLISHED = {"baseline": baseline, "spl": spl, "lrpl": lrpl}
METHODS = (*_PUBLISHED, "all")
# The paper's poorest relation had 33.
ENOUGH_SEEDS = 30

logger = logging.getLogger(__name__)


def bootstrap(
    documents: Documents, relation: str | Path | Relation, *, method: str = "all", **options: Any
) -> Bootstrap:
    """The facts of one relation. `options` are those of `bootstrap_each`."""
    (result,) = bootstrap_each(documents, [relation], methods=[method], **options)
    return result


def bootstrap_each(
    documents: Documents,
    relations: Iterable[str | Path | Relation],
    *,
    methods: Sequence[str] = ("all",),
    kb: str | Path | KnowledgeBase | None = None,
    corrections: str | Path | Iterable[str | Path] = (),
    ner: Ner = DEFAULT_NER,
    types: Mapping[str, str] | None = None,
    seed_frequency: int = 2,
) -> Iterator[Bootstrap]:
    """A result for each relation and method. No sentence is tagged or parsed twice.

    Args:
        documents: documents, or the file or folder that holds them.
        relations: shipped names, definition files, or definitions.
        methods: of "baseline", "spl", "lrpl" and "all".
        kb: known names; its facts of a relation are seeds.
        corrections: reviewed CSV files; right facts are seeds, and wrong ones negative seeds.
        ner: a spaCy model for the entities. An installed one parses too.
        types: additions to the type mapping, as in `{"vendor": "ORG"}`.
        seed_frequency: for the published methods, in how many sentences a seed must stand.
    """
    if unknown := set(methods) - set(METHODS):
        raise InputError(f"unknown method {min(unknown)!r}; expected one of {', '.join(METHODS)}")
    if seed_frequency < 1:
        raise InputError(f"the seed frequency must be at least 1, got {seed_frequency}")
    type_map, knowledge = TypeMap(types), as_knowledge_base(kb)
    reviewed = Corrections(corrections, knowledge)
    tasks = {
        relation: Task(relation, type_map, knowledge, reviewed.verdicts())
        for relation in map(load_relation, relations)
    }
    parser = SpacyModel(parser_for(ner))
    with Spool[Document]() as kept:
        for document, _ in with_digests(documents):
            kept.append(document)
        reservoir = Reservoir(kept, knowledge, as_tagger(ner), parser, type_map)
        for relation, task in tasks.items():
            reservoir.wanted = task.head_types | task.tail_types
            for method in methods:
                with collector_paused():
                    result = _run(reservoir, relation, task, method, seed_frequency)
                yield result


def bootstrapped_knowledge(
    documents: Documents,
    relations: Iterable[str | Path | Relation],
    *,
    min_confidence: float | None = None,
    kb: str | Path | KnowledgeBase | None = None,
    **options: Any,
) -> KnowledgeBase:
    """`kb` with the confident tuples of the relations, ready for `label`."""
    min_confidence, known = check_confidence(min_confidence), as_knowledge_base(kb)
    results = bootstrap_each(documents, relations, kb=known, **options)
    found = [triple for result in results for triple in result.triples(min_confidence)]
    if not found and not known.facts:
        raise InputError(f"bootstrapping found no tuple with a confidence of {min_confidence}")
    return KnowledgeBase(itertools.chain(known.triples(), found))


def check_confidence(least: float | None) -> float:
    if least is not None and not 0 <= least <= 1:
        raise InputError(f"the least confidence must be from 0 to 1, got {least}")
    return CONFIDENT if least is None else least


def parser_for(ner: Ner) -> str:
    """A folder's model is seldom trained to parse."""
    return ner if isinstance(ner, str) and is_installed(ner) else DEFAULT_NER


def _run(
    reservoir: Reservoir, relation: Relation, task: Task, method: str, seed_frequency: int
) -> Bootstrap:
    labels = Labels(relation.labels)
    placed = reservoir.read(labels)
    # Relation NER finds the edges of names for itself.
    passages = reservoir.labelled(placed, labels, whole=method != "lrpl")
    if method == "all":
        findings = frames(reservoir, placed, labels, task)
    else:
        findings = _PUBLISHED[method](passages, task, seed_frequency)
    if len(findings.seeds) < ENOUGH_SEEDS and not (method == "baseline" and passages):
        logger.warning("%s", _advice(len(findings.seeds), passages, relation, task, method))
    return Bootstrap(
        relation=relation,
        method=method,
        facts=ranked_tuples(findings, task, method),
        patterns=sorted(findings.patterns, key=lambda p: (-p.tuples, -p.score, p.text)),
        learned_labels=list(findings.learned_labels),
        seeds=len(findings.seeds),
        sentences=len(passages),
        skipped=+reservoir.skipped,
    )


def _advice(
    seeds: int, passages: list[Passage], relation: Relation, task: Task, method: str
) -> str:
    if not passages:
        return (
            f"{relation.name}: no sentence holds a label ({', '.join(relation.labels)}). Give the "
            "words that these documents use, with irregular forms such as 'bought'"
        )
    helps = ["more documents", "more labels", "`seeds` in the relation's file"]
    if 2 * sum(any(task.contexts(passage)) for passage in passages) < len(passages):
        helps.append("wider types, since most of the sentences hold no pair of these")
    if method != "all":
        helps.append("--method all")
        if (once := len(baseline(passages, task, 1).seeds)) > seeds:
            helps.append(f"--seed-frequency 1, which gives {once} seeds")
    return (
        f"{relation.name}: {seeds} seeds in {len(passages)} sentences with a label are too few for "
        f"{method} to learn much; it needs about {ENOUGH_SEEDS}. What would help: "
        + "; ".join(helps)
    )
