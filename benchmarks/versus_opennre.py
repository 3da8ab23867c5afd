"""`default` against OpenNRE's PCNN+ATT: the same files, vectors and cores, in one run.

    python -m benchmarks.versus_opennre --data DIR --vectors FILE --out DIR \\
        --opennre CHECKOUT --opennre-python PYTHON

Without the last two options it measures this product's accuracy alone.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import semeval
from benchmarks.inputs import write_inputs
from ra_capnet_cli.console import import_tensorflow, set_up_console
from ra_capnet_keras import InputError, read_bags
from ra_capnet_keras.evaluation.ranking import Gold, Ranking
from ra_capnet_keras.evaluation.report import plot_curves

HERE = Path(__file__).parent
OURS = [sys.executable, "-m", "benchmarks.our_side"]
MAX_TIMED_EPOCHS = 10


def measure(*command: object) -> dict[str, Any]:
    """Runs one side; gives the JSON that it printed, and its peak memory."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, cwd=HERE.parent) as side:
        printed = side.stdout.read() if side.stdout else b""
        _, status, usage = os.wait4(side.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return json.loads(printed.splitlines()[-1]) | {"peak_mib": usage.ru_maxrss // 1024}


class Benchmark:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.lines = write_inputs(options.data, options.vectors, work, keep_types=options.types)
        self.curves: dict[str, Ranking] = {}

    def train(self, epochs: int) -> dict[str, Any]:
        data = self.work / "train.jsonl", self.work / "val.jsonl", self.options.vectors.resolve()
        return measure(*OURS, "train", *data, self.work / f"quick-{epochs}", epochs)

    def peer(self, mode: str) -> dict[str, Any]:
        script, checkout = HERE / "opennre_side.py", self.options.opennre.resolve()
        return measure(self.options.opennre_python.absolute(), script, checkout, self.work, mode)

    def speed(self) -> dict[str, Any]:
        peer = self.peer("train")
        # The shortest `--preset quick --epochs N` that reaches the best of the peer.
        for epochs in range(1, MAX_TIMED_EPOCHS + 1):
            ours = self.train(epochs)
            if ours["auc"] >= peer["auc"]:
                break
        peer_scoring = self.peer("score")
        # `quick` and `default` differ only in their training, so they score equally fast.
        files = [self.work / name for name in (f"quick-{epochs}", "train.jsonl", "found.jsonl")]
        scoring = measure(*OURS, "score", *files)
        for side in (scoring, peer_scoring):
            side["lines_a_second"] = self.lines / side["seconds"]
        speed_up = peer["seconds"] / ours["seconds"] if ours["auc"] >= peer["auc"] else None
        return {
            "training": {"ours": ours, "opennre": peer, "speed_up": speed_up},
            "scoring": {
                "ours": scoring,
                "opennre": peer_scoring,
                "speed_up": peer_scoring["seconds"] / scoring["seconds"],
            },
        }

    def test_figures(self, folder: Path) -> dict[str, float]:
        from ra_capnet_keras import evaluate, load_model, predict

        model, bags = load_model(folder), read_bags(self.work / "test.jsonl")
        result = evaluate(model, bags)
        self.curves.setdefault("ra-capnet", result.ranking)
        figures = {"auc": result.auc, "max_f1": result.max_f1}
        if result.several_relations:
            figures["several_relations_auc"] = result.several_relations.auc
        if semeval.is_semeval(model.card.relations):
            best = [next(iter(found.relations), None) for found in predict(model, bags)]
            figures["semeval_f1"] = semeval.official_f1([bag.relations for bag in bags], best)
        return figures

    def accuracy(self) -> dict[str, Any]:
        from ra_capnet_keras import compare, load_config

        options = self.options
        configs = {
            options.preset: load_config(options.preset, model={"entity_types": options.types})
        }
        comparison = compare(
            options.data,
            configs,
            out=options.out / "accuracy",
            seeds=options.seeds,
            vectors=options.vectors,
        )
        each = [self.test_figures(run.model) for run in comparison.runs[options.preset]]
        mean = {name: statistics.mean(figures[name] for figures in each) for name in each[0]}
        return {"ours": mean, "ours_by_seed": each}

    def peer_test_figures(self) -> dict[str, float]:
        """The peer's scores, under the same metric as ours."""
        labels = {bag.pair: bag.relations for bag in read_bags(self.work / "test.jsonl")}
        relations = json.loads((self.work / "relations.json").read_bytes())[1:]
        with np.load(self.work / "peer-test.npz") as stored:
            pairs = [(head, tail) for head, tail in stored["pairs"].tolist()]
            ranking = Gold(pairs, [labels[pair] for pair in pairs], relations).rank(
                stored["scores"]
            )
        self.curves["OpenNRE PCNN+ATT"] = ranking
        return {"auc": ranking.auc, "max_f1": ranking.max_f1}

    def run(self) -> dict[str, Any]:
        results = self.speed() if self.options.opennre else {}
        # Only now: a child's peak memory starts from that of its parent.
        set_up_console()
        import_tensorflow()
        results["test"] = self.accuracy()
        if self.options.opennre:
            results["test"]["opennre"] = self.peer_test_figures()
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds train.*, val.* and test.*")
    parser.add_argument("--vectors", type=Path, required=True)
    parser.add_argument(
        "--out", type=Path, required=True, help="gets results.json, pr_curve.png and the models"
    )
    parser.add_argument("--opennre", type=Path, help="a checkout of thunlp/OpenNRE at 8e42fd7")
    parser.add_argument("--opennre-python", type=Path, help="has torch, scikit-learn and nltk")
    parser.add_argument("--preset", default="default", help="whose accuracy is measured")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--types", action="store_true", help="keep entity types; the peer has no use for them"
    )
    options = parser.parse_args()
    if bool(options.opennre) != bool(options.opennre_python) or options.seeds < 1:
        parser.error("give --opennre and --opennre-python together, and at least one seed")

    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        try:
            benchmark = Benchmark(options, Path(work))
            results = json.dumps(benchmark.run(), indent=2)
        except InputError as error:
            parser.error(str(error))
    print(results)
    (options.out / "results.json").write_text(results + "\n")
    plot_curves(benchmark.curves, options.out / "pr_curve.png")


if __name__ == "__main__":
    main()
