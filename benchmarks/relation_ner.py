"""Relation NER beside spaCy's NER, at finding CeoOf's two arguments.

    python -m benchmarks.relation_ner --data TEXT_FOLDER

It is judged on KnowledgeNet's sentences with a label that were checked for CEO, and trained on
the seeds' sentences in all other documents. A span must be exact. Pronouns count for nothing.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.bootstrap_ceos import Checked
from examples.knowledgenet import is_named
from ra_capnet_cli.console import set_up_console
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.passages import Passage
from ra_capnet_keras.bootstrapping.relation import load_relation
from ra_capnet_keras.bootstrapping.relation_ner import RelationNer
from ra_capnet_keras.bootstrapping.reservoir import Reservoir
from ra_capnet_keras.bootstrapping.soft_patterns import seed_contexts
from ra_capnet_keras.bootstrapping.task import Task
from ra_capnet_keras.bootstrapping.templates import baseline
from ra_capnet_keras.data.records import Span
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.spacy_model import SpacyModel
from ra_capnet_keras.extraction.tagging import DEFAULT_NER, SpacyTagger
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.entity_types import TypeMap
from ra_capnet_keras.markdown import markdown_table

Finder = Callable[[Passage], Iterator[tuple[str, Span]]]
"""Gives roles, and their places in the sentence's text."""


def by_spacy(passage: Passage) -> Iterator[tuple[str, Span]]:
    text = passage.sentence.text
    for start, end, label in SpacyTagger(DEFAULT_NER)([Spacing(text, (0, len(text)))])[0]:
        if role := {"PERSON": "head", "ORG": "tail"}.get(label):
            yield role, (start, end)


def by_crf(ner: RelationNer) -> Finder:
    return lambda passage: (
        (role, passage.tokens.characters(span))
        for role, spans in ner(passage).items()
        for span in spans
    )


def figures(find: Finder, passages: list[Passage], checked: Checked) -> list[str]:
    right = found = due = 0
    for passage in passages:
        sentence = passage.sentence
        spacing = Spacing(sentence.original, (0, len(sentence.original)))
        names: set[tuple[str, Span]] = set()
        pronouns: set[tuple[str, Span]] = set()
        for start, row in checked.rows_at(sentence.document, sentence.start):
            for role, side in {"head": "t", "tail": "h"}.items() if row["holds"] else ():
                first, last = (start + at - sentence.start for at in row[side]["pos"])
                if last <= len(sentence.original) and first >= 0:
                    (names if is_named(row[side]) else pronouns).add((role, (first, last)))
        given = {(role, spacing.to_document(span)) for role, span in find(passage)} - pronouns
        right, found, due = right + len(given & names), found + len(given), due + len(names)
    scores = right / max(1, found), right / due, 2 * right / (found + due)
    return [f"{score:.3f}" for score in scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    set_up_console()

    checked, relation = Checked(options.data, [2, 3]), load_relation("CeoOf")
    task, labels = Task(relation, TypeMap(), KnowledgeBase()), Labels(relation.labels)
    models = SpacyTagger(DEFAULT_NER), SpacyModel(DEFAULT_NER)
    reservoir = Reservoir(checked.corpus, KnowledgeBase(), *models, TypeMap())
    passages = reservoir.labelled(reservoir.read(labels), labels, whole=False)
    judged = [p for p in passages if checked.rows_at(p.sentence.document, p.sentence.start)]
    others = [p for p in passages if p.sentence.document not in checked.rows]

    rows = [["spaCy", *figures(by_spacy, judged, checked)]]
    for frequency in (2, 1):
        ner = RelationNer(seed_contexts(others, baseline(others, task, frequency).seeds, task))
        name = f"Relation NER, seed frequency {frequency} ({ner.sentences} sentences)"
        rows.append([name, *figures(by_crf(ner), judged, checked)])
    print(markdown_table([f"{len(judged)} sentences", "precision", "recall", "F"], rows))


if __name__ == "__main__":
    main()
