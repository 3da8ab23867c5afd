"""The whole flow: train on the sample, gate, push, serve, and ask over gRPC."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from ra_capnet_cli.console import import_tensorflow

SAMPLE = Path(__file__).with_name("geography")
COMMAND = [sys.executable, "-m", "ra_capnet_cli"]
# None of these places is in the sample.
QUESTIONS = [
    ("Oslo, the capital of Norway, is growing.", "Oslo", "Norway"),
    ("Porto is a city in Portugal.", "Porto", "Portugal"),
    ("Peru shares a border with Bolivia.", "Peru", "Bolivia"),
    ("We flew from Lima to Norway in May.", "Lima", "Norway"),
]


def ask(address: str) -> None:
    from ra_capnet_keras import Bag, Mention, predict
    from serving import Client

    bags = [Bag((head, tail), [Mention.find(text, head, tail)]) for text, head, tail in QUESTIONS]
    with Client(address) as client:
        predictions = predict(client, bags, all_scores=True)
    for (text, head, tail), found in zip(QUESTIONS, predictions, strict=True):
        scores = found.scores or {}
        facts = ", ".join(f"{relation} {scores[relation]:.2f}" for relation in found.relations)
        print(f"{text}\n    {head} -> {tail}: {facts or 'no relation'}")


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        run = [*COMMAND, "pipeline", "run", "--data", str(SAMPLE), "--root", root]
        result = json.loads(subprocess.run(run, check=True, stdout=subprocess.PIPE).stdout)
        print(f"\nPushed version {result['serving_version']}: test AUC {result['test']['auc']:.2f}")

        import_tensorflow()
        from serving.process import server_process

        with server_process(Path(result["serving_path"]).parent) as server:
            print(f"Asking the server at {server.address} over gRPC\n")
            ask(server.address)


if __name__ == "__main__":
    main()
