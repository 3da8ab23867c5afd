"""How much of a knowledge base `label` found."""

from collections import Counter

import msgspec

from ra_capnet_keras.data.reading import describe_counts
from ra_capnet_keras.markdown import markdown_table

# A tenth of the pairs are held out, so below this a relation can hardly be validated.
ENOUGH_FACTS = 20


class RelationCoverage(msgspec.Struct):
    facts: int
    found: int
    """Facts whose entities share a sentence."""
    mentions: int
    too_few: bool


class Coverage(msgspec.Struct):
    documents: int
    relations: dict[str, RelationCoverage]
    na_pairs: int
    na_mentions: int
    reviewed_pairs: int
    """Those found in the text."""
    skipped: dict[str, int]
    shared_names: dict[str, int]
    """The commonest of those that were left out because several entities have them."""
    unmapped_types: list[str]

    def __str__(self) -> str:
        rows = [
            [name, r.facts, r.found, f"{r.found / r.facts:.0%}", r.mentions, "too few" * r.too_few]
            for name, r in self.relations.items()
        ]
        rows.append(["NA", "", self.na_pairs, "", self.na_mentions, ""])
        found, facts = (
            sum(getattr(r, n) for r in self.relations.values()) for n in ("found", "facts")
        )
        few = [name for name, relation in self.relations.items() if relation.too_few]
        notes = {
            f"Too few examples to learn, under {ENOUGH_FACTS} facts": ", ".join(few),
            "Reviewed pairs": self.reviewed_pairs,
            "Skipped": describe_counts(Counter(self.skipped)),
            "Names that several entities share": ", ".join(map(repr, self.shared_names)),
            "Types taken as unknown; --types maps them": ", ".join(self.unmapped_types),
        }
        lines = [f"Found {found} of {facts} facts in {self.documents} documents"]
        lines += [f"{title}: {note}" for title, note in notes.items() if note]
        header = ["relation", "facts", "found", "share", "mentions", ""]
        return markdown_table(header, rows) + "\n\n" + "\n".join(lines)
