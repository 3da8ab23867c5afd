"""Data and helpers that the tests share."""

import json
import os
import re
from pathlib import Path

import pytest

from ra_capnet_keras import Document, Mention, load_config
from ra_capnet_keras.extraction.tagging import Tag

REPOSITORY = Path(__file__).parents[1]
SAMPLE = REPOSITORY / "examples" / "geography"
ATLAS = REPOSITORY / "examples" / "atlas"
DEALS = REPOSITORY / "examples" / "deals"
STORED_MODELS = REPOSITORY / "tests" / "ra_capnet_keras" / "export" / "stored_models"
SMALL_MODEL = {"hidden_dim": 32, "heads": 4, "ffn_dim": 64, "low_capsule_dim": 8}

FILLER = "and so on " * 250
MENTIONS = [
    Mention.find("Oslo is the capital of Norway.", "Oslo", "Norway"),
    Mention.find("Oslo is the capital of Norway.", "Norway", "Oslo"),
    Mention.find("🎉 São Paulo, a city in Brazil, is growing.", "São Paulo", "Brazil"),
    Mention("Mexico City is large", (0, 11), (0, 6), "city", "never seen"),
    Mention.find(f"{FILLER}Peru borders Chile.", "Peru", "Chile"),
    Mention.find(f"Peru {FILLER}Chile.", "Peru", "Chile"),
    Mention("x", (0, 1), (0, 1)),
]
INVALID_MENTIONS = [
    Mention("", (0, 0), (0, 0)),
    Mention("a b", (1, 0), (2, 3)),
    Mention("a b", (0, 1), (2, 4)),
    Mention("a b", (-1, 1), (2, 3)),
    Mention("a b", (0, 1), (1, 2)),
    Mention("abc", (1, 1), (2, 3)),
    Mention("é b", (0, 1), (2, 4)),
    Mention("a b", (0, 1), (2, 2**32 + 3)),
    Mention("a \ud800", (0, 1), (2, 3)),
]


def small_config(preset="default", *, model=None, features=None, **training):
    return load_config(
        preset, model=SMALL_MODEL | (model or {}), features=features or {}, training=training
    )


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_jsonl(path, records):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def public_data(name):
    if not os.environ.get("RA_CAPNET_DATA"):
        pytest.skip("RA_CAPNET_DATA does not name the folder of public data")
    return Path(os.environ["RA_CAPNET_DATA"], name)


def company(number):
    """One of 400 made-up names."""
    starts = "Al Bel Cor Dal Eld Fen Gar Hal Ist Jor Kel Lan Mor Nor Ost Pel Ros Sel Tor Val"
    ends = "ban cot dex fin gam hill ian kor lex mar nix ton pex quin rex sen tek van wick zon"
    return f"{starts.split()[number % 20]}{ends.split()[number // 20]} Corp"


def deals(*wordings, count=10, first=0):
    """A document for each deal, in which every wording names its buyer and what is bought."""
    pairs = [(company(2 * n), company(2 * n + 1)) for n in range(first, first + count)]
    return [Document(pair[0], " ".join(wordings).format(*pair)) for pair in pairs]


def tagger_of(labels):
    """An NER that knows these names, and prefers the earlier of two."""
    pattern = re.compile("|".join(map(re.escape, labels)))
    return lambda sentences: [
        [Tag(*s.to_document(m.span()), labels[m[0]]) for m in pattern.finditer(s.text)]
        for s in sentences
    ]
