"""From Reuters and Acquisition's labels alone to a pushed model, and what that model adds.

    python -m benchmarks.bootstrap_loop --data TEXT_FOLDER --vectors F --out FOLDER

`--out` is that of `bootstrap_acquisitions`, which must have run. It writes `unlabelled.csv`: 50
facts that bootstrapping did not find, from sentences with no given or learned label.
"""

import argparse
import json
from pathlib import Path

import msgspec

import ra_capnet_keras as rc
from benchmarks.bootstrap_acquisitions import judged_half, read_articles, sample, strict_name
from benchmarks.commands import run
from ra_capnet_keras.bootstrapping.gold import best_at, precision_curve
from ra_capnet_keras.bootstrapping.labels import Labels
from ra_capnet_keras.bootstrapping.results import Tuple
from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.markdown import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "vectors", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    options = parser.parse_args()
    out, text = options.out, ("--text", options.data / "reuters.jsonl.gz")

    if not (extracted := out / "extracted.jsonl").exists():
        settings = "--relation", "Acquisition", "--vectors", options.vectors
        ran = run("pipeline", "run", *text, *settings, "--root", out / "root")
        print(f"{ran.output}\nThe pipeline took {ran.seconds:.0f} s")
        run("extract", *text, "--model", json.loads(ran.output)["serving_path"], "--out", extracted)
    facts = [msgspec.json.decode(line, type=Fact) for _, line in read_lines(extracted)]
    tuples = [msgspec.json.decode(line, type=Tuple) for _, line in read_lines(out / "facts.jsonl")]

    learned = (out / "learned_labels.txt").read_text(encoding="utf-8").split()
    labels = Labels([*rc.load_relation("Acquisition").labels, *learned])
    known = {(each.head_id, each.tail_id) for each in tuples}
    unlabelled = [
        msgspec.structs.replace(fact, evidence=evidence)
        for fact in facts
        if (evidence := [each for each in fact.evidence if not labels.occur_in(each.text)])
    ]
    new = [fact for fact in unlabelled if (fact.head_id, fact.tail_id) not in known]
    print(f"{len(facts)} facts; {len(unlabelled)} with evidence that has no label; {len(new)} new")
    print(sample(new, 50, out / "unlabelled.csv"))

    # `extract` gives no score under its threshold.
    score_of = {(fact.head_id, fact.tail_id): fact.score for fact in facts}
    rows, articles = [], read_articles(options.data)
    for name, share in {"`all`": 0, "the mean of both": 0.5, "RA-CapNet": 1}.items():
        scored = [
            msgspec.structs.replace(
                each,
                score=(1 - share) * each.score
                + share * score_of.get((each.head_id, each.tail_id), 0),
            )
            for each in tuples
        ]
        halves = (judged_half(articles, tuning=tuning) for tuning in (True, False))
        curves = (precision_curve(scored, half, plain=strict_name) for half in halves)
        rows.append([name, *(str(best_at(curve, 0.8).correct) for curve in curves)])
    print(markdown_table(["assessor", "tuning half", "other half"], rows))


if __name__ == "__main__":
    main()
