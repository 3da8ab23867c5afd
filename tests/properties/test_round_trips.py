"""What was written is what is read."""

import gzip
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ra_capnet_keras import read_knowledge_base
from ra_capnet_keras.data.cells import from_cell, to_cell
from ra_capnet_keras.data.formats.native import to_line
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.extraction.documents import read_documents
from ra_capnet_keras.features.vector_files import read_vectors
from tests.properties.strategies import any_text, examples
from tests.properties.writers import WRITERS, table

names = any_text.map(lambda text: " ".join(f"N{text}".split()))


@pytest.mark.parametrize("name", WRITERS)
@given(written=st.lists(examples(), min_size=1, max_size=3), as_windows_does=st.booleans())
def test_labelled_data(name, folder, written, as_windows_does):
    content = WRITERS[name](written).replace("\r\n", "\n")
    if as_windows_does:
        content = "\ufeff" + content.replace("\n", "\r\n")
    (folder / name).write_bytes(content.encode())
    records = list(read_records(folder / name))
    assert sorted((*r.mention[:3], r.relation) for r in records if r.relation) == sorted(
        (e.text, e.characters(e.head), e.characters(e.tail), e.relation) for e in written
    )

    (converted := folder / "native.gz").write_bytes(gzip.compress(b"".join(map(to_line, records))))
    assert list(read_records(converted)) == records


def _workbook(rows, path):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx", ".nt"])
@given(pairs=st.lists(st.tuples(names, names), min_size=1, max_size=3))
def test_a_knowledge_base(suffix, folder, pairs):
    if suffix == ".xlsx":
        pairs = [["".join(filter(str.isprintable, name)).strip() for name in p] for p in pairs]
        pairs = [[" ".join(name.split()) for name in pair] for pair in pairs]
    header = ["head_id", "head", "relation", "tail_id", "tail"]
    rows = [[f"urn:h{n}", h, "owns", f"urn:t{n}", t] for n, (h, t) in enumerate(pairs)]
    path = folder / f"kb{suffix}"
    if suffix == ".xlsx":
        _workbook([header, *rows], path)
    else:
        quoted = [[json.dumps(cell, ensure_ascii=False) for cell in row] for row in rows]
        content = {
            ".csv": table([header, *rows]),
            ".tsv": table([header, *rows], "\t"),
            ".jsonl": "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows),
            ".nt": "".join(
                f"<{h}> <urn:owns> <{t}> .\n"
                f"<{h}> <urn:label> {q[1]} .\n<{t}> <urn:label> {q[4]} .\n"
                for (h, _, _, t, _), q in zip(rows, quoted, strict=True)
            ),
        }[suffix]
        path.write_bytes(content.encode())
    triples = read_knowledge_base(path).triples()
    assert [[h.id, h.name, r, t.id, t.name] for h, r, t in triples if r != "NA"] == rows


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".jsonl"])
@given(text=any_text.map("A{}".format))
def test_a_document_keeps_every_character(suffix, folder, text):
    content = {".txt": text, ".csv": table([["id", "text"], ["a", text]])}
    (path := folder / f"a{suffix}").write_bytes(
        content.get(suffix, json.dumps({"text": text}, ensure_ascii=False)).encode()
    )
    assert [document.text for document in read_documents(path)] == [text]


@given(
    vectors=st.dictionaries(
        names.filter(str.isprintable).map(lambda name: name.replace(" ", "_")),
        st.lists(st.floats(-9, 9, width=32), min_size=3, max_size=3),
        min_size=1,
    ),
    has_header=st.booleans(),
)
def test_word_vectors(folder, vectors, has_header):
    lines = [f"{len(vectors)} 3"] * has_header
    lines += [" ".join([word, *map(repr, vector)]) for word, vector in vectors.items()]
    (path := folder / "vectors.txt").write_bytes("\n".join(lines).encode())
    found = read_vectors(path, first=len(vectors), also=())
    assert {word: vector.tolist() for word, vector in found.items()} == vectors


@given(any_text | st.text("'=+-@ 0.e1May"))
def test_a_cell_is_never_a_formula_and_reads_back(text):
    assert not to_cell(text).lstrip().startswith(("=", "+", "-", "@"))
    assert from_cell(to_cell(text)) == text
