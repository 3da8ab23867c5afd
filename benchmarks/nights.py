"""Ten nights of retraining under the default gates, from documents and a growing knowledge base.

    python -m benchmarks.nights --data DIR --out FOLDER [OPTIONS OF pipeline run]

The data set's sentences are dealt out to days, and its facts to the knowledge base.
"""

import argparse
import csv
import datetime
import json
import random
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.commands import run
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import Record, stable_hash
from ra_capnet_keras.markdown import markdown_table

WINDOW = 5
# What happens before each night's run, and what the run must then say.
NIGHTS = [
    ("the first", "pushed"),
    ("a new day", "pushed"),
    ("a new day", "pushed"),
    ("an empty day", "unchanged"),
    ("a new day", "pushed"),
    ("a poisoned day", "refused"),
    ("the poison removed", "pushed"),
    ("a rollback", "held"),
    ("the hold released", "pushed"),
    ("a new day", "pushed"),
]
_DAYS = WINDOW + len(NIGHTS) - 2


def write_day(folder: Path, texts: Iterable[str]) -> None:
    folder.mkdir(parents=True)
    lines = (json.dumps({"text": text}) + "\n" for text in dict.fromkeys(texts))
    (folder / "news.jsonl").write_text("".join(lines), encoding="utf-8")


def poisoned(records: Sequence[Record]) -> Iterable[str]:
    """Each sentence gets another's two names, so the labels are wrong, but not their mix."""
    donors = random.Random(0).sample(records, len(records))
    for record, donor in zip(records, donors, strict=True):
        text, places = record.mention.text, (record.mention.head, record.mention.tail)
        for (start, end), name in sorted(zip(places, names_of(donor), strict=True), reverse=True):
            text = text[:start] + name + text[end:]
        yield text


def names_of(record: Record) -> tuple[str, str]:
    text, head, tail, *_ = record.mention
    return text[slice(*head)], text[slice(*tail)]


def write_knowledge(path: Path, records: Iterable[Record], percent: int) -> int:
    facts = {(*names_of(record), record.relation) for record in records if record.relation}
    known = sorted(fact for fact in facts if stable_hash(*fact) % 100 < percent)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("head", "tail", "relation"), *known])
    return len(known)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    options, run_options = parser.parse_known_args()
    files = find_splits(options.data)
    paths = [*files["train"], *files.get("val", ())]
    records = [record for path in paths for record in read_records(path)]
    days: list[list[Record]] = [[] for _ in range(_DAYS)]
    for record in records:
        days[stable_hash(record.mention.text, "day") % _DAYS].append(record)
    text, kb, root = options.out / "text", options.out / "kb.csv", ("--root", options.out / "root")
    dates = (text / str(datetime.date(2027, 1, 1) + datetime.timedelta(n)) for n in range(99))
    for _ in range(WINDOW - 1):
        write_day(next(dates), (record.mention.text for record in days.pop()))

    rows, percent = [], 64
    for number, (event, expected) in enumerate(NIGHTS, start=1):
        if event == "the poison removed":
            shutil.rmtree(max(text.iterdir()))
        elif action := {"a rollback": "rollback", "the hold released": "release"}.get(event):
            run("pipeline", action, *root)
        if event == "an empty day":
            write_day(next(dates), [])
        else:
            day, percent = days.pop(), percent + 4
            clean = (record.mention.text for record in day)
            write_day(next(dates), poisoned(day) if event == "a poisoned day" else clean)
        known = write_knowledge(kb, records, percent)
        inputs = "--text", text, "--kb", kb, "--ner=none", f"--window={WINDOW}", *run_options
        ran = run("pipeline", "run", *root, *inputs, allowed=(0, 3))
        result = json.loads(ran.output)
        failed = ", ".join(check["name"] for check in result["checks"] if not check["passed"])
        figures = [result[name] or {} for name in ("validation", "baseline_validation")]
        aucs = [f"{each['auc']:.3f}" if each else "" for each in figures]
        outcome = result["outcome"] + ("" if result["outcome"] == expected else " (WRONG)")
        facts = figures[0].get("facts", "")
        rows.append([number, event, known, facts, *aucs, outcome, failed, round(ran.seconds)])
        print(rows[-1], file=sys.stderr, flush=True)
    header = ["Night", "After", "Known facts", "Judged", "AUC", "Served AUC", "Outcome", "Failed"]
    print(markdown_table([*header, "Seconds"], rows))
    sys.exit(any("WRONG" in str(row) for row in rows))


if __name__ == "__main__":
    main()
