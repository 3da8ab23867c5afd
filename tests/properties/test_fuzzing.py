"""A damaged file is read, or refused with an `InputError` that names it. Nothing else escapes."""

import gzip
import io
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ra_capnet_keras import (
    InputError,
    KnowledgeBase,
    load_config,
    load_relation,
    read_knowledge_base,
)
from ra_capnet_keras.bootstrapping.gold import read_gold
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.report import read_struck
from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.extraction.documents import read_documents
from ra_capnet_keras.features.vector_files import read_vectors
from ra_capnet_keras.knowledge.corrections import Corrections
from tests.properties.strategies import AWKWARD, Example
from tests.properties.writers import WRITERS
from tests.support import STORED_MODELS

EXAMPLES = [Example(["São", "Paulo", "is", "in", "Brazil", "."], (0, 2), (4, 5), "in")] * 2
SYNTAX = "[ ] { } [] {} null true -1 0 1e999 99999999999999999999 NaN \\ud800 <e1> </e2> ###END###"
YAML = ["!!bool ", "!!timestamp ", "!!set ", "&a ", "*a", "<<: ", "? ", "- ", "2027-13-45"]
PIECES = [b"", b"\xff", b'""', *(piece.encode() for piece in [*AWKWARD, *SYNTAX.split(), *YAML])]


def labelled(path):
    for record in read_records(path):
        text, head, tail = record.mention[:3]
        assert all(0 <= a < b <= len(text) and text[a:b].strip() for a, b in (head, tail))


def knowledge(path):
    read_knowledge_base(path).names.find("Oslo is in Norway.")


def documents(path):
    list(read_documents(path))


def vectors(path):
    assert len({vector.shape for vector in read_vectors(path, first=9, also=()).values()}) == 1


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["head", "relation", "tail"], ["Oslo", "in", "Norway"]):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


FILES = {name: (labelled, write(EXAMPLES)) for name, write in WRITERS.items()} | {
    "bare.tsv": (labelled, "Oslo is in Norway.\tOslo\tNorway\tlies_in\n" * 2),
    "marked.csv": (labelled, '1,"<e1>Oslo</e1> is in <e2>Norway</e2>.",in\n'),
    "text.jsonl.gz": (labelled, gzip.compress(WRITERS["text.jsonl"](EXAMPLES).encode(), mtime=0)),
    "kb.csv": (knowledge, 'head,relation,tail,head_aliases\nOslo,in,"Norway",Kristiania|O\n'),
    "kb.jsonl": (knowledge, '{"head": "Oslo", "relation": "in", "tail": 1, "head_aliases": ["O"]}'),
    "kb.ttl": (knowledge, '@prefix : <urn:x:> .\n:a :in [ :label "Norway"@en ] ; a :City .'),
    "kb.xlsx": (knowledge, workbook()),
    "news.jsonl": (documents, '{"id": 1, "text": "It won.", "entities": [{"start": 0, "end": 2}]}'),
    "news.csv": (documents, 'id;text\n1;"It\nwon."\n'),
    "review.csv": (
        lambda path: Corrections(path, KnowledgeBase()).applied(),
        "verdict,head,relation,tail\nright,'007,in,Norway\n",
    ),
    "gold.csv": (lambda path: read_gold(path, "in"), "doc,head,tail\n1,Oslo,Norway\n"),
    "patterns.csv": (read_struck, "strike,pattern\nx,HEAD buy TAIL\n"),
    "glove.txt": (vectors, "oslo 0.5 1\nnorway 1 2\n"),
    "word2vec.bin": (vectors, b"2 2\noslo \0\0\0?\0\0\0?\nnorway \0\0\0?\0\0\0?\n"),
    "config.yaml": (
        lambda path: load_config(file=path),
        "training:\n  epochs: 3\nmodel: {heads: 4}",
    ),
    "Sued.yaml": (
        lambda path: Labels(load_relation(path).labels),
        "labels: [sue, sued by]\nhead: ORG\nseeds: [[A, B]]\n",
    ),
    "card.json": (
        lambda path: ModelCard.load(path.parent),
        (STORED_MODELS / "format2-quick" / "card.json").read_bytes(),
    ),
}


@st.composite
def damaged(draw, content):
    parts = re.findall(rb"\w+|.", content, re.DOTALL)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(parts)))
        end = start + draw(st.sampled_from([0, 1, 1, 1, 2, 3, 8, len(parts)]))
        parts[start:end] = [draw(st.sampled_from(PIECES) | st.sampled_from([b"", *parts]))]
    return b"".join(parts)


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_damaged_file(name, folder, data):
    read, content = FILES[name]
    content = content.encode() if isinstance(content, str) else content
    (path := folder / name).write_bytes(content)
    read(path)

    path.write_bytes(data.draw(damaged(content)))
    try:
        read(path)
    except InputError as error:
        assert str(folder) in str(error)
