"""Training several configs on the same data, and judging them side by side."""

import json
import logging
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.config import Config
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.splits import hold_out
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.evaluation.metrics import Evaluation, evaluate_scores
from ra_capnet_keras.evaluation.ranking import Gold, Ranking
from ra_capnet_keras.evaluation.report import plot_curves
from ra_capnet_keras.experiments.inputs import Inputs, release_models
from ra_capnet_keras.export.trained_model import load_model
from ra_capnet_keras.inference import score_bags
from ra_capnet_keras.markdown import markdown_table, spread
from ra_capnet_keras.training.run import train

logger = logging.getLogger(__name__)

_COLUMNS: dict[str, Callable[[dict], float | None]] = {
    "AUC": lambda figures: figures["auc"],
    "Max F1": lambda figures: figures["max_f1"],
    "P@100": lambda figures: figures["p_at_100"],
    "P@300": lambda figures: figures["p_at_300"],
    "P@10k": lambda figures: figures["p_at_10000"],
    "Several: AUC": lambda figures: (figures["several_relations"] or {}).get("auc"),
    "Several: F1": lambda figures: (figures["several_relations"] or {}).get("f1"),
}


class Run(NamedTuple):
    seed: int
    model: Path
    figures: dict
    """Those of `evaluate --json`."""


@dataclass(frozen=True)
class Comparison:
    split: str
    """The split that was judged: `test` or, if the data has none, `val`."""
    runs: dict[str, list[Run]]
    """For each name, a run a seed."""

    def table(self) -> str:
        rows = [
            [name, *(spread([read(run.figures) for run in runs]) for read in _COLUMNS.values())]
            for name, runs in self.runs.items()
        ]
        return markdown_table([f"On {self.split}", *_COLUMNS], rows)


def compare(
    data: str | Path,
    configs: Mapping[str, Config],
    *,
    out: str | Path,
    seeds: int = 1,
    vectors: str | Path | None = None,
    no_relation: Collection[str] = (),
) -> Comparison:
    """Trains each config with `seeds` seeds, from its own on. Finished runs in `out` are reused.

    Args:
        data: a folder with `train.*`, and optionally `val.*` and `test.*`.
        configs: by the names that the table shows.
        out: gets `table.md`, `results.json`, `pr_curve.png` and the models.
    """
    if seeds < 1 or not configs:
        raise InputError("a comparison needs at least one preset and one seed")
    inputs, out = Inputs(find_splits(Path(data)), vectors, no_relation), Path(out)
    split = "test" if "test" in inputs.bags else "val"
    if "val" not in inputs.bags:
        shares = {config.training.validation_share for config in configs.values()}
        if len(shares) > 1:
            raise InputError("the configs differ in training.validation_share; give a val file")
        inputs.bags["train"], inputs.bags["val"] = hold_out(inputs.bags["train"], shares.pop())
    if not any(bag.relations for bag in inputs.bags[split]):
        raise InputError(f"{data}: the {split} pairs hold no relation other than NA")

    runs: dict[str, list[Run]] = {name: [] for name in configs}
    curves: dict[str, Ranking] = {}
    for name, config in configs.items():
        for seed in range(config.training.seed, config.training.seed + seeds):
            seeded = config.changed(training={"seed": seed})
            stem = re.sub(r"[^\w+-]", "_", name)
            folder = out / "models" / f"{stem}-seed{seed}-{inputs.run_id(seeded)}"
            logger.info("%s, seed %d%s", name, seed, ": already trained" * folder.exists())
            if not folder.exists():
                _train(inputs, seeded, folder)
            evaluation = _evaluate(folder, inputs.bags[split], out / "scores")
            runs[name].append(Run(seed, folder, evaluation.to_dict()))
            curves.setdefault(name, evaluation.ranking)
            release_models()

    comparison = Comparison(split, runs)
    results = {name: [run._asdict() for run in each] for name, each in runs.items()}
    as_json = json.dumps({"split": split, "runs": results}, indent=2, default=str)
    (out / "results.json").write_text(as_json + "\n", encoding="utf-8")
    (out / "table.md").write_text(comparison.table() + "\n", encoding="utf-8")
    plot_curves(curves, out / "pr_curve.png")
    return comparison


def _train(inputs: Inputs, config: Config, folder: Path) -> None:
    bags, vectors = inputs.bags, inputs.vectors_for(config)
    train(bags["train"], val=bags["val"], out=folder, config=config, vectors=vectors)


def _evaluate(model: Path, bags: list[Bag], cache: Path) -> Evaluation:
    card = ModelCard.load(model)
    stored = cache / f"{model.name}-{card.model_id}.npy"
    if not stored.exists():
        cache.mkdir(exist_ok=True)
        staged = stored.with_suffix(".staged.npy")
        np.save(staged, score_bags(load_model(model), bags)[0])
        staged.replace(stored)
    gold = Gold([bag.pair for bag in bags], [bag.relations for bag in bags], card.relations)
    return evaluate_scores(gold, np.load(stored), card.threshold_array())
