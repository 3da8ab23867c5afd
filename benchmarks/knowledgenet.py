"""Judges distant supervision on KnowledgeNet, beside two references.

    python -m benchmarks.knowledgenet --data knowledgenet.jsonl.gz --vectors F --out FOLDER

It takes the walk-through's steps, but keeps a model that FOLDER holds already.
"""

import argparse
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

import ra_capnet_keras as rc
from examples.knowledgenet import Row, documents, is_named, read_folds, write_inputs
from ra_capnet_cli.console import import_tensorflow, set_up_console
from ra_capnet_keras.data.records import Span
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.extraction.mending import mend
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.tagging import DEFAULT_NER, SpacyTagger
from ra_capnet_keras.knowledge.entity_types import NUMBER, TypeMap
from ra_capnet_keras.markdown import markdown_table

if TYPE_CHECKING:
    from ra_capnet_keras.inference import MentionScores, Scorer

ASKED_PRECISIONS = (0.7, 0.8, 0.9)


def overlap(first: Sequence[int], second: Sequence[int]) -> bool:
    return first[0] < second[1] and second[0] < first[1]


class Judge:
    """A statement is a sentence, a relation and two entities. It counts only if the sentence was
    checked for that relation, and is right if both its spans overlap those of a named gold fact."""

    def __init__(self, rows: list[Row]) -> None:
        self.texts = documents(rows)
        self.checked: dict[tuple[str, str], dict[Span, list[Row]]] = defaultdict(dict)
        self.statements = set()
        for row in rows:
            start = self.texts[str(row["doc"])].index(row["text"])
            passage = start, start + len(row["text"])
            gold = self.checked[str(row["doc"]), row["property"]].setdefault(passage, [])
            if row["holds"] and is_named(row["h"]) and is_named(row["t"]):
                gold.append(row)
                self.statements.add(_statement(row))

    def __call__(self, facts: list[Fact]) -> list[str]:
        """How many statements were judged, and their precision, recall and F1."""
        is_right: dict[tuple[object, ...], bool] = defaultdict(bool)
        found = set()
        for fact in facts:
            for each in fact.evidence:
                for passage, gold in self.checked[each.doc, fact.relation].items():
                    if overlap(passage, each.head):
                        head, tail = np.array([each.head, each.tail]) - passage[0]
                        hits = {
                            _statement(row)
                            for row in gold
                            if overlap(head, row["h"]["pos"]) and overlap(tail, row["t"]["pos"])
                        }
                        key = each.doc, passage, fact.relation, fact.head_id, fact.tail_id
                        is_right[key] |= bool(hits)
                        found |= hits
        precision = sum(is_right.values()) / max(len(is_right), 1)
        recall = len(found) / len(self.statements)
        f1 = 2 * precision * recall / ((precision + recall) or 1)
        return [str(len(is_right)), *(f"{figure:.3f}" for figure in (precision, recall, f1))]


def _statement(row: Row) -> tuple[object, ...]:
    ids = (row[side]["id"] or row[side]["name"] for side in "ht")
    return row["doc"], row["passage_start"], row["property"], *ids


class Guesser:
    """Gives each pair the commonest relation for its types; without `bags`, every relation."""

    def __init__(self, model: "rc.TrainedModel", bags: list[rc.Bag] | None) -> None:
        counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for bag in bags or ():
            counts[bag.mentions[0][3:]].update(bag.relations)
        self.commonest = {types: max(n, key=n.__getitem__) for types, n in counts.items() if n}
        self.card = msgspec.structs.replace(
            model.card, thresholds=dict.fromkeys(model.card.relations, 0.5)
        )

    def score(self, mentions: Sequence[rc.Mention]) -> "MentionScores":
        from ra_capnet_keras.inference import MentionScores

        guesses = np.array([self.commonest.get(mention[3:], "") for mention in mentions], str)
        scores = (guesses[:, None] == self.card.relations) | (not self.commonest)
        return MentionScores(scores.astype(np.float32), np.ones(len(mentions), bool), self.card)


def gold_bags(rows: list[Row]) -> Iterator[rc.Bag]:
    """Every gold fact, pronouns included, at its gold spans; the sentence's other pairs are NA."""
    facts_of: dict[str, list[Row]] = {row["text"]: [] for row in rows}
    for row in rows:
        facts_of[row["text"]] += [row] * row["holds"]
    sentences = [
        Spacing(text, (len(text) - len(text.lstrip()), len(text.rstrip()))) for text in facts_of
    ]
    tagged, types = SpacyTagger(DEFAULT_NER)(sentences), TypeMap()
    for (text, facts), sentence, raw in zip(facts_of.items(), sentences, tagged, strict=True):
        tags = [tag for tag in mend(text, sentence, raw) if types[tag.label] != NUMBER]
        relations: dict[tuple[Span, Span], set[str]] = defaultdict(set)
        for fact in facts:
            relations[tuple(fact["h"]["pos"]), tuple(fact["t"]["pos"])].add(fact["property"])
        gold = {span for pair in relations for span in pair}
        spans = gold | {tag[:2] for tag in tags if not any(overlap(tag[:2], span) for span in gold)}
        type_of = {s: next((types[t.label] for t in tags if overlap(t[:2], s)), "") for s in spans}
        for head, tail in itertools.permutations(sorted(spans), 2):
            mention = rc.Mention(text, head, tail, type_of[head], type_of[tail])
            yield rc.Bag(
                (f"{head}{text}", f"{tail}{text}"), [mention], tuple(sorted(relations[head, tail]))
            )


def at_best_f2(model: "rc.TrainedModel") -> "rc.TrainedModel":
    """As a distant model's threshold is chosen; unchecked facts make the gold incomplete too."""
    points = [point for point in model.card.precision_curve if point[2]]
    score, *_ = max(points, key=lambda p: p[1] * p[2] / (4 * p[1] + p[2]))
    thresholds = dict.fromkeys(model.card.relations, score)
    model.card = msgspec.structs.replace(model.card, thresholds=thresholds)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--preset")
    parser.add_argument("--fold", type=int, default=3, help="2 trains on fold 1, to try settings")
    options = parser.parse_args()
    set_up_console()
    import_tensorflow()

    out, (known, new) = options.out, read_folds(options.data, options.fold)
    write_inputs(options.data, out, options.fold)
    print(rc.label(out / "corpus.jsonl", kb=out / "kb.csv", out=out / "train.jsonl"), end="\n\n")
    distant = rc.read_bags(out / "train.jsonl")

    def trained(name: str, bags: Iterable[rc.Bag]) -> "rc.TrainedModel":
        if (out / name).exists():
            return rc.load_model(out / name)
        config = rc.load_config(options.preset)
        return rc.train(bags, out=out / name, config=config, vectors=options.vectors)

    judge, tagger = Judge(new), SpacyTagger(DEFAULT_NER)

    def judged(scorer: "Scorer", precision: float | None = None) -> list[str]:
        try:
            shared = {"kb": out / "kb.csv", "ner": tagger, "evidence": 1000}
            return judge(rc.extract(scorer, out / "new.jsonl", min_precision=precision, **shared))
        except rc.InputError:
            return ["refused", "", "", ""]

    model, gold = trained("model", distant), trained("gold-model", gold_bags(known))
    rows = {
        "Distant labels": judged(model),
        "The commonest relation for the types": judged(Guesser(model, distant)),
        "Gold labels": judged(gold),
        "Gold labels, threshold by F2": judged(at_best_f2(gold)),
        "Every relation for every pair": judged(Guesser(model, None)),
    } | {f"Distant, --min-precision {p}": judged(model, p) for p in ASKED_PRECISIONS}
    print(f"{len(judge.statements)} named gold statements in fold {options.fold}\n")
    header = ["", "judged", "precision", "recall", "F1"]
    print(markdown_table(header, ([name, *row] for name, row in rows.items())))


if __name__ == "__main__":
    main()
