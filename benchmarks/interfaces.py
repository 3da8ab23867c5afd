"""Every command and interface, on a tiny input, on a data set, and on ten times as much.

    python -m benchmarks.interfaces --data FILE --vectors F --out FOLDER

The file's sentences also serve as documents, and its facts as the knowledge base.
"""

import argparse
import csv
import json
import re
import shutil
import sys
import timeit
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.commands import run
from benchmarks.documents import disguise
from ra_capnet_cli.console import import_tensorflow
from ra_capnet_keras import Mention
from ra_capnet_keras.data.formats.native import to_line
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import Record
from ra_capnet_keras.markdown import markdown_table

_TINY_RECORDS = 500
_MENTIONS_A_REQUEST = 2048
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_TRAINING = "--epochs 1 --vectors {vectors}"
# Those that score all use one model, so that only their input differs.
_COMMANDS = {
    "inspect": "--data {file}",
    "convert": "--data {file} --out {at}/out.jsonl",
    "train": f"--train {{file}} --out {{at}}/models/1 {_TRAINING}",
    "evaluate": "--model {model} --data {file}",
    "predict": "--model {model} --data {file}",
    "label": "--text {at}/text.jsonl --kb {at}/kb.csv --out {at}/out.jsonl",
    "extract": "--model {model} --text {at}/text.jsonl --kb {at}/kb.csv --out {at}/out.jsonl",
    "bootstrap": "--relation CeoOf --text {at}/text.jsonl --out {at}/out.jsonl",
    "compare": f"--data {{at}}/data --presets quick --out {{at}}/compared {_TRAINING}",
    "tune": f"--data {{at}}/data --preset quick --folds 2 --out {{at}}/tuned {_TRAINING}",
    "pipeline run": f"--data {{at}}/data --root {{at}}/root --config {{config}} {_TRAINING}",
}
# Their time does not depend on the data.
_SMALL_COMMANDS = {
    "--help": "",
    "explain": "--model {model} --text Oslo,Norway --head Oslo --tail Norway",
    "pipeline status": "--root {at}/root",
    "pipeline prune": "--root {at}/root",
    "pipeline release": "--root {at}/root",
    "pipeline airflow": "--data {at}/data --root {at}/root --out {at}/dag.py",
    "pipeline kubeflow": "--data {at}/data --root {at}/root --out {at}/kfp.yaml --image x",
}


def copies_of(records: list[Record], copies: int) -> Iterator[Record]:
    """Each copy has other names and numbers."""
    common = {word for each in records for word in re.findall(r"\b[a-z]+\b", each.mention.text)}
    for copy in range(copies):
        change = disguise(copy, common)
        for (head_id, tail_id), (text, head, tail, *types), relation, _ in records:
            spans = [(len(change(text[:a])), len(change(text[:b]))) for a, b in (head, tail)]
            mention = Mention(change(text), spans[0], spans[1], types[0], types[1])
            yield Record((f"{head_id}/{copy}", f"{tail_id}/{copy}"), mention, relation)


def write_inputs(records: list[Record], folder: Path) -> None:
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "train.jsonl").write_bytes(b"".join(map(to_line, records)))
    texts = dict.fromkeys(record.mention.text for record in records)
    lines = (json.dumps({"text": text}) + "\n" for text in texts)
    (folder / "text.jsonl").write_text("".join(lines), encoding="utf-8")
    with (folder / "kb.csv").open("w", encoding="utf-8", newline="") as file:
        facts = ((m.text[slice(*m.head)], r, m.text[slice(*m.tail)]) for _, m, r, _ in records if r)
        csv.writer(file).writerows([("head", "relation", "tail"), *facts])


def over_rest(address: str, mentions: list[Mention]) -> None:
    for start in range(0, len(mentions), _MENTIONS_A_REQUEST):
        instances = [
            {"text": m.text, "spans": [*m.head, *m.tail], "types": [m.head_type, m.tail_type]}
            for m in mentions[start : start + _MENTIONS_A_REQUEST]
        ]
        body = json.dumps({"instances": instances}).encode()
        with _DIRECT.open(f"http://{address}/v1/models/ra_capnet:predict", body) as answer:
            json.load(answer)


def time_calls(model: Path, inputs: list[list[Mention]]) -> dict[str, list[float]]:
    import_tensorflow(only_scoring=True)
    from ra_capnet_keras import Bag, Document, Extractor, load_model, predict
    from serving import Client
    from serving.process import server_process

    local = load_model(model)
    extractor = Extractor(local)
    with server_process(model.parent) as server, Client(server.address) as client:
        calls: dict[str, Callable[[list[Mention]], Any]] = {
            "Python, `score`": local.score,
            "Python, `predict`": lambda ms: predict(local, [Bag(("", ""), [m]) for m in ms]),
            "Python, `Extractor`": lambda ms: extractor(Document(m.text, m.text) for m in ms),
            "gRPC": client.score,
            "REST": lambda ms: over_rest(server.rest_address, ms),
        }

        def seconds(call: Callable[[list[Mention]], Any], mentions: list[Mention]) -> float:
            repeats = 1 if len(mentions) > 1 else 21
            return sorted(timeit.repeat(lambda: call(mentions), number=1, repeat=repeats))[
                repeats // 2
            ]

        return {name: [seconds(call, each) for each in inputs] for name, call in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "vectors", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--only", nargs="+", help="names of commands, and `calls`")
    options = parser.parse_args()

    records = list(read_records(options.data))
    sizes = {
        "usual": records,
        "tiny": records[:_TINY_RECORDS],
        "tenfold": list(copies_of(records, 10)),
    }
    for size, each in sizes.items():
        shutil.rmtree(options.out / size, ignore_errors=True)
        write_inputs(each, options.out / size)
        print(size, len(each), "records", file=sys.stderr)
    # One epoch learns little, and a refused run would skip the push.
    (config := options.out / "config.yaml").write_text("gate: {min_auc_over_guessing: -1}")
    model = options.out / "usual" / "models" / "1"

    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    megabytes: dict[str, dict[str, float]] = defaultdict(dict)
    for name, arguments in (_COMMANDS | _SMALL_COMMANDS).items():
        wanted = not options.only or name in (*options.only, "train")
        for size in (sizes if name in _COMMANDS else ["usual"]) if wanted else ():
            at = options.out / size
            paths = {
                "at": at,
                "file": at / "data" / "train.jsonl",
                "model": model,
                "config": config,
            }
            words = f"{name} {arguments}".split()
            ran = run(*(word.format(vectors=options.vectors, **paths) for word in words))
            seconds[f"`{name}`"][size], megabytes[f"`{name}`"][size] = ran.seconds, ran.megabytes
            print(f"{name}, {size}: {ran.seconds:.1f} s", file=sys.stderr, flush=True)
    order = "tiny", "usual", "tenfold"
    if not options.only or "calls" in options.only:
        inputs = [[record.mention for record in sizes[size]] for size in order]
        for name, times in time_calls(model, [inputs[0][:1], *inputs[1:]]).items():
            seconds[name] = dict(zip(order, times, strict=True))

    rows = [
        [
            name,
            *(f"{each[size]:.3g}" if size in each else "" for size in order),
            f"{each['tenfold'] / each['usual']:.1f}" if "tenfold" in each else "",
            " / ".join(f"{peak:,.0f}" for size, peak in megabytes[name].items() if size != "tiny"),
        ]
        for name, each in seconds.items()
    ]
    print(markdown_table(["Seconds", *order, "ratio", "peak MB"], rows))


if __name__ == "__main__":
    main()
