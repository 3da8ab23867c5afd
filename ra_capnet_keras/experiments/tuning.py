"""Choosing settings by k-fold cross-validation."""

import json
import logging
import statistics
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import optuna
import yaml

from ra_capnet_keras.config import Config
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.splits import fold_of
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.experiments.grid import search_space, with_choice
from ra_capnet_keras.experiments.inputs import Inputs, release_models
from ra_capnet_keras.markdown import markdown_table, spread
from ra_capnet_keras.training.fitting import fit_network
from ra_capnet_keras.training.loop import DivergedError
from ra_capnet_keras.training.run import encode_splits
from ra_capnet_keras.training.work_dir import own_work_dir

logger = logging.getLogger(__name__)


class Trial(NamedTuple):
    choice: dict[str, Any]
    """A value for each "section.key" of the grid."""
    aucs: list[float]
    """One a fold; 0 where the loss diverged."""


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]
    """The best mean AUC first."""
    best: Config

    def table(self) -> str:
        rows = [
            [*(json.dumps(value) for value in trial.choice.values()), spread(trial.aucs)]
            for trial in self.trials
        ]
        return markdown_table([*self.trials[0].choice, "AUC over the folds"], rows)


def tune(
    data: str | Path,
    grid: Mapping[str, Mapping[str, list[Any]]],
    *,
    out: str | Path,
    config: Config | None = None,
    folds: int = 5,
    trials: int | None = None,
    vectors: str | Path | None = None,
    no_relation: Collection[str] = (),
) -> Tuning:
    """Cross-validates each combination of the grid. Finished folds in `out` are reused.

    Args:
        data: a folder whose `train.*` and `val.*` are cut into folds. `test.*` is never read.
        grid: lists of values, as in `{"model": {"dropout": [0.1, 0.3]}}`; if it is empty, `config`
            alone is cross-validated.
        out: gets `table.md`, `results.json` and `best.yaml`.
        trials: try at most this many combinations, which Optuna's TPE sampler picks.
    """
    if folds < 2 or (trials is not None and trials < 1):
        raise InputError("tuning needs at least 2 folds and 1 trial")
    base, out = config or Config(), Path(out)
    space = search_space(grid, base)
    files = find_splits(Path(data))
    inputs = Inputs({"train": files["train"] + files.get("val", [])}, vectors, no_relation)
    validation = _CrossValidation(inputs, folds, out)
    tried: dict[Config, Trial] = {}

    def objective(trial: optuna.Trial) -> float:
        choice = {name: trial.suggest_categorical(name, values) for name, values in space.items()}
        chosen = with_choice(base, choice)
        logger.info("Trial %d: %s", trial.number + 1, json.dumps(choice))
        tried[chosen] = Trial(choice, [validation.auc(chosen, fold) for fold in range(folds)])
        return statistics.mean(tried[chosen].aucs)

    # The samplers are seeded, so a rerun asks for the same trials and finds their folds stored.
    sampler = (
        optuna.samplers.TPESampler(seed=base.training.seed)
        if trials
        else optuna.samplers.GridSampler(space, seed=base.training.seed)
    )
    optuna.create_study(sampler=sampler, direction="maximize").optimize(objective, trials)

    ranked = sorted(tried, key=lambda chosen: -statistics.mean(tried[chosen].aucs))
    if not any(tried[ranked[0]].aucs):
        raise InputError("the loss diverged in every trial; lower training.learning_rate")
    tuning = Tuning([tried[chosen] for chosen in ranked], ranked[0])
    results = json.dumps([trial._asdict() for trial in tuning.trials], indent=2)
    (out / "results.json").write_text(results + "\n", encoding="utf-8")
    (out / "table.md").write_text(tuning.table() + "\n", encoding="utf-8")
    best = yaml.safe_dump(tuning.best.model_dump(), sort_keys=False)
    (out / "best.yaml").write_text(best, encoding="utf-8")
    return tuning


class _CrossValidation:
    def __init__(self, inputs: Inputs, folds: int, out: Path) -> None:
        self.inputs = inputs
        self.out = out
        self.folds: list[list[Bag]] = [[] for _ in range(folds)]
        for bag in inputs.bags["train"]:
            self.folds[fold_of(bag.pair, folds)].append(bag)
        if not all(any(bag.relations for bag in fold) for fold in self.folds):
            raise InputError(f"too few related pairs to give each of {folds} folds one")

    def auc(self, config: Config, fold: int) -> float:
        """The fold's AUC at the best epoch of a model trained on the others."""
        name = f"{self.inputs.run_id(config)}-{fold + 1}-of-{len(self.folds)}"
        stored = self.out / "folds" / f"{name}.json"
        if not stored.exists():
            logger.info("Fold %d of %d", fold + 1, len(self.folds))
            with own_work_dir(self.out / "partial", name) as work_dir:
                (work_dir / "auc").write_text(json.dumps(self._train(config, fold, work_dir)))
                stored.parent.mkdir(exist_ok=True)
                (work_dir / "auc").replace(stored)
            release_models()
        return json.loads(stored.read_bytes())

    def _train(self, config: Config, fold: int, work_dir: Path) -> float:
        others = [bag for index, bags in enumerate(self.folds) if index != fold for bag in bags]
        vectors = self.inputs.vectors_for(config)
        encoded = encode_splits(others, self.folds[fold], config=config, vectors=vectors)
        try:
            return fit_network(*encoded, config=config, work_dir=work_dir)[1].ranking.auc
        except DivergedError:
            logger.warning("The loss diverged, so this fold counts as 0")
            return 0.0
