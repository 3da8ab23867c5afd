"""The time and memory of `bootstrap`, on a corpus and on ten times as much.

    python -m benchmarks.bootstrap_speed --text F --relation NAME --out FOLDER

The copies are those of `benchmarks.documents`: no name or sentence of one is in another.
"""

import argparse
from pathlib import Path

from benchmarks.commands import run
from benchmarks.documents import write_copies
from ra_capnet_keras.markdown import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--relation", default="Acquisition")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()

    rows = []
    for copies in options.copies:
        words = write_copies(options.text, None, copies, options.out)
        files = "--text", options.out / "text.jsonl", "--out", options.out / "out.jsonl"
        ran = run("bootstrap", "--relation", options.relation, *files)
        rows.append([f"{figure:,.0f}" for figure in (words, ran.seconds, ran.megabytes)])
    print(markdown_table(["words", "seconds", "MB"], rows))


if __name__ == "__main__":
    main()
