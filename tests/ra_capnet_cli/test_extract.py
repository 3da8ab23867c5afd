"""`extract` with a real model, spaCy and a server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import spacy
from spacy.tokens import DocBin

from ra_capnet_keras import Document, extract
from serving import Server
from tests.support import ATLAS, REPOSITORY

pytestmark = pytest.mark.slow
INPUTS = "--text", ATLAS / "news.txt", "--kb", ATLAS / "kb.csv"
EXPECTED = {
    ("Oslo", "capital_of", "Norway", False),
    ("Oslo", "located_in", "Norway", False),
    ("Paris", "capital_of", "France", True),
    ("Paris", "located_in", "France", True),
    ("Peru", "borders", "Bolivia", False),
    ("Bolivia", "borders", "Peru", False),
}


def triples(facts):
    return {(fact["head"], fact["relation"], fact["tail"], fact["in_kb"]) for fact in facts}


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_the_command_a_server_and_python_give_the_same_facts(
    command, model, model_folder, tmp_path
):
    status, local, err = command("extract", "--model", model_folder, *INPUTS)
    facts = list(map(json.loads, local.splitlines()))
    assert status == 0
    assert len(triples(facts) & EXPECTED) >= 5
    assert f"Found {len(facts)} facts" in err
    assert as_json(extract(model, ATLAS / "news.txt", kb=ATLAS / "kb.csv")) == facts

    with Server(model_folder.parent, port=0) as server:
        remote = command("extract", "--server", server.address, *INPUTS, "--report", tmp_path)
    assert remote[:2] == (0, local)
    assert "Oslo" in (tmp_path / "report.html").read_text()
    status, out, err = command("extract", "--server", server.address, *INPUTS)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert "UNAVAILABLE" in err


def test_the_spacy_component(model, model_folder):
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("ra_capnet", config={"model": str(model_folder), "kb": str(ATLAS / "kb.csv")})
    doc = nlp("Peru shares a border with Bolivia. Paris is the capital of France.")
    expected = as_json(extract(model, [Document("", doc.text)], kb=ATLAS / "kb.csv"))
    assert len(triples(expected) & EXPECTED) >= 3
    stored = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
    assert as_json(next(stored.get_docs(nlp.vocab))._.facts) == expected

    with Server(model_folder.parent, port=0) as server:
        config = {"server": server.address, "kb": str(ATLAS / "kb.csv")}
        nlp.replace_pipe("ra_capnet", "ra_capnet", config=config)
        assert as_json(nlp(doc.text)._.facts) == expected


@pytest.mark.long
def test_the_manuals_first_page_goes_from_documents_to_facts(tmp_path):
    page = (REPOSITORY / "docs" / "index.md").read_text()
    (steps,) = re.findall(r"(ra-capnet label .*?)ra-capnet bootstrap", page, re.DOTALL)
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    out = subprocess.check_output(["bash", "-ec", steps], **options)
    assert (
        triples(json.loads(line) for line in out.splitlines() if line.startswith("{")) == EXPECTED
    )
    card = json.loads((tmp_path / "model" / "card.json").read_text())
    assert list(card["validation_sources"]) == ["distant"]
