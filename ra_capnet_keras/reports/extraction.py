"""The page of `extract --report`."""

from collections import Counter
from pathlib import Path

from ra_capnet_keras.extraction.extractor import Extraction, Extractor
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.extraction.precision import describe_labels
from ra_capnet_keras.inference import Explainer
from ra_capnet_keras.reports.page import Example, marked, polyline, write_page

_NEW_FACTS = 500


def write_extraction_page(
    found: Extraction, extractor: Extractor, model: Explainer, folder: Path
) -> None:
    """`found` is what `extractor` gave, with `model` as its scorer."""

    def example(fact: Fact) -> Example:
        best = fact.evidence[0]
        head, tail = ((a - best.start, b - best.start) for a, b in (best.head, best.tail))
        mention = extractor.as_mention(best.text, head, tail, fact.head_type, fact.tail_type)
        note = f"document {best.doc}" + ", marked right" * fact.reviewed
        return Example(
            fact.head, fact.relation, fact.tail, fact.score, note, marked(model, mention)
        )

    new = [fact for fact in found.facts if not fact.in_kb]
    scores, precision, recall = zip(*extractor.card.precision_curve, strict=True)
    in_use = max(sum(score > extractor.thresholds.min() for score in scores) - 1, 0)
    write_page(
        folder,
        "extraction.html",
        card=extractor.card,
        found=found,
        facts=Counter(fact.relation for fact in found.facts),
        new=Counter(fact.relation for fact in new),
        thresholds=dict(zip(extractor.card.relations, extractor.thresholds, strict=True)),
        curve=polyline(recall, precision),
        point=(recall[in_use], precision[in_use]),
        labels=describe_labels(extractor.card),
        new_facts=(len(new), list(map(example, new[:_NEW_FACTS]))),
    )
