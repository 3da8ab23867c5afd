"""The pipeline's time and memory on a generated corpus of NYT-18's shape, and on a tenth of it.

python -m benchmarks.scale --out FOLDER
"""

import argparse
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import run
from ra_capnet_keras.data.formats.native import to_line
from ra_capnet_keras.data.records import Mention, Record

RELATIONS, WORDS, WIDTH = 502, 100_000, 50
_HUGE_BAG_SHARE = 1 / 24
_RELATED_SHARE = 0.3


def _zipf(count: int) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1)
    return np.cumsum(weights / weights.sum())


def generate(sentences: int) -> Iterator[Record]:
    """Two sentences a pair on average, of 40 words; one bag has a 24th of them all.

    Words and relations follow Zipf's law. Most of a related pair's sentences have its cue word.
    """
    random = np.random.default_rng(0)
    words, relations = _zipf(WORDS), _zipf(RELATIONS)
    names = np.array([f"w{number}" for number in range(WORDS)], object)
    left, size, pair = sentences, int(sentences * _HUGE_BAG_SHARE), 0
    while left:
        head, tail = f"E{pair}", f"E{random.integers(sentences // 4)}x"
        is_related = random.random() < _RELATED_SHARE
        relation = int(relations.searchsorted(random.random())) if is_related else None
        for _ in range(min(size, left)):
            tokens = names[words.searchsorted(random.random(random.integers(13, 64)))].tolist()
            if relation is not None and random.random() < 0.8:
                tokens[5] = f"cue{relation}"
            before, between, after = map(" ".join, (tokens[:4], tokens[4:9], tokens[9:]))
            text = f"{before} {head} {between} {tail} {after}"
            start = len(before) + 1
            second = start + len(head) + len(between) + 2
            mention = Mention(text, (start, start + len(head)), (second, second + len(tail)))
            yield Record((head, tail), mention, None if relation is None else f"r{relation}")
        left, size, pair = left - min(size, left), random.geometric(0.5), pair + 1


def write_inputs(sentences: int, folder: Path) -> None:
    (folder / "data").mkdir(parents=True)
    with (folder / "data" / "corpus.jsonl").open("wb") as file:
        file.writelines(map(to_line, generate(sentences)))
    words = [f"w{number}" for number in range(WORDS)] + [f"cue{n}" for n in range(RELATIONS)]
    vectors = np.random.default_rng(0).normal(0, 0.5, (len(words), WIDTH)).round(3)
    with (folder / "vectors.txt").open("w") as text:
        for word, vector in zip(words, vectors.tolist(), strict=True):
            print(word, *vector, file=text)


def night(folder: Path, steps: int) -> dict[str, Any]:
    config = folder / "config.json"
    config.write_text(json.dumps({"preset": "quick", "training": {"max_steps": steps}}))
    inputs = "--data", folder / "data", "--vectors", folder / "vectors.txt", "--config", config
    ran = run("pipeline", "run", *inputs, "--root", folder / "root", allowed=(0, 3))
    result = json.loads(ran.output)
    return {
        "outcome": result["outcome"],
        "seconds": round(ran.seconds),
        "megabytes": round(ran.megabytes),
        "validation": {name: result["validation"][name] for name in ("auc", "pairs", "facts")},
        "steps": dict(re.findall(r"^(\w+): ([\d.]+) s$", ran.log, re.MULTILINE)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sentences", type=int, nargs="+", default=[240_000, 2_400_000])
    parser.add_argument("--steps", type=int, default=400)
    options = parser.parse_args()
    for sentences in options.sentences:
        folder = options.out / str(sentences)
        if not (folder / "vectors.txt").exists():
            write_inputs(sentences, folder)
        shutil.rmtree(folder / "root", ignore_errors=True)
        # The second run reuses the features, and has a baseline to be compared with.
        for name, steps in (("first", options.steps), ("second", options.steps + 1)):
            print(
                json.dumps({"sentences": sentences, "run": name} | night(folder, steps)), flush=True
            )


if __name__ == "__main__":
    main()
