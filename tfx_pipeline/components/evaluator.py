"""The Evaluator's module: scores bags with each export, and judges them with the library.

Stock TFMA metrics cannot match relations by name, and their PR curves are bucketed.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import apache_beam as beam
import msgspec
import numpy as np
import tensorflow_model_analysis as tfma
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors.extractor import Extractor
from tensorflow_model_analysis.extractors.slice_key_extractor import SliceKeyExtractor
from tensorflow_model_analysis.metrics import metric_types
from tensorflow_model_analysis.proto import config_pb2
from tfx.types import Artifact

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.export.trained_model import load_trained_on
from ra_capnet_keras.features.examples import example_to_bag
from ra_capnet_keras.gates.agreement import were_seen
from ra_capnet_keras.gates.quality import BASELINE, BEST, CANDIDATE, Judgement, figures_of, judge
from ra_capnet_keras.gates.resampling import Scored
from serving.session_model import SessionModel
from tfx_pipeline.components.served_model import best_beside

_SCORED, _JUDGEMENT = "scored_bags", "judgement"


def eval_config(gate: GateConfig | None = None) -> config_pb2.EvalConfig:
    """For a `gate`, the baselines are scored too, and pairs that any model saw are left out."""
    models = [
        config_pb2.ModelSpec(name=name, model_type="tf_generic", is_baseline=name == BASELINE)
        for name in ([CANDIDATE, BASELINE] if gate else [CANDIDATE])
    ]
    metric = config_pb2.MetricConfig(
        class_name=FactMetrics.__name__,
        module=__name__,
        config=json.dumps({"gate": gate.model_dump_json() if gate else ""}),
    )
    return config_pb2.EvalConfig(
        model_specs=models,
        slicing_specs=[config_pb2.SlicingSpec()],
        metrics_specs=[config_pb2.MetricsSpec(metrics=[metric])],
    )


def read_judgement(evaluation: Artifact) -> Judgement:
    (overall,) = tfma.load_metrics(evaluation.uri)
    (metric,) = (each for each in overall.metric_keys_and_values if each.key.name == _JUDGEMENT)
    return msgspec.json.decode(metric.value.bytes_value, type=Judgement)


def custom_extractors(
    eval_shared_model: Any, eval_config: config_pb2.EvalConfig, tensor_adapter_config: Any
) -> list[Extractor]:
    """TFX's Evaluator looks for a function of this name."""
    models = eval_shared_model if isinstance(eval_shared_model, list) else [eval_shared_model]
    # TFMA drops the name of a model that is alone.
    folders = {model.model_name or CANDIDATE: Path(model.model_path) for model in models}
    if BASELINE in folders and best_beside(folders[BASELINE]).exists():
        folders[BEST] = best_beside(folders[BASELINE])
    score = beam.ParDo(_ScoreBags(folders))
    return [Extractor("ScoreBags", score), SliceKeyExtractor(eval_config=eval_config)]


class _ScoredBags(NamedTuple):
    pairs: list[Pair]
    labels: list[tuple[str, ...]]
    seen: dict[str, np.ndarray]
    """By model: it trained on one of the pair's mentions."""
    scores: dict[str, np.ndarray]
    folders: Mapping[str, Path]


class _ScoreBags(beam.DoFn):
    def __init__(self, folders: Mapping[str, Path]) -> None:
        self.folders = folders

    def setup(self) -> None:
        self.ids = {role: ModelCard.load(folder).model_id for role, folder in self.folders.items()}
        # With nothing changed, the candidate is the served model.
        distinct = {self.ids[role]: folder for role, folder in self.folders.items()}
        self.models = {key: SessionModel(folder) for key, folder in distinct.items()}
        self.trained_on = {role: load_trained_on(folder) for role, folder in self.folders.items()}

    def process(self, extracts: dict[str, Any]) -> Iterator[dict[str, Any]]:
        column = extracts[constants.ARROW_RECORD_BATCH_KEY].column(constants.ARROW_INPUT_COLUMN)
        examples = np.array(column.flatten().to_pylist(), dtype=object)
        bags = [example_to_bag(example) for example in examples]
        by_id = {}
        for key, model in self.models.items():
            outputs = model.run("bags", {"examples": examples})
            if not outputs["valid"].all():
                raise ValueError(f"{model.folder} calls {bags[outputs['valid'].argmin()]} invalid")
            by_id[key] = outputs["scores"]
        seen = {role: were_seen(bags, known) for role, known in self.trained_on.items()}
        pairs, labels = [bag.pair for bag in bags], [bag.relations for bag in bags]
        scores = {role: by_id[key] for role, key in self.ids.items()}
        yield {_SCORED: _ScoredBags(pairs, labels, seen, scores, self.folders)}


class FactMetrics(metric_types.Metric):
    """The figures of `ra-capnet evaluate` for each model, and the `gate`'s judgement as JSON."""

    def __init__(self, gate: str = "", name: str = "fact_metrics") -> None:
        super().__init__(_computations, gate=gate, name=name)


def _computations(
    gate: str, name: str, model_names: list[str] | None = None
) -> list[metric_types.MetricComputation]:
    names = model_names or [""]
    keys = [metric_types.MetricKey("auc", model_name=model) for model in names]
    return [metric_types.MetricComputation(keys, [_TakeScoredBags()], _Judge(gate, names))]


class _TakeScoredBags(metric_types.Preprocessor):
    def process(self, extracts: dict[str, Any]) -> Iterator[Any]:
        yield extracts[_SCORED]


class _Judge(beam.CombineFn):
    """An exact ranking needs every score in one place: 4 bytes for each pair and relation."""

    def __init__(self, gate: str, model_names: list[str]) -> None:
        self.gate = gate
        self.model_names = model_names

    def create_accumulator(self) -> list[_ScoredBags]:
        return []

    def add_input(self, batches: list[_ScoredBags], batch: _ScoredBags) -> list[_ScoredBags]:
        batches.append(batch)
        return batches

    def merge_accumulators(self, lists: Iterable[list[_ScoredBags]]) -> list[_ScoredBags]:
        return [batch for batches in lists for batch in batches]

    def extract_output(self, batches: list[_ScoredBags]) -> dict[metric_types.MetricKey, Any]:
        pairs = [pair for batch in batches for pair in batch.pairs]
        labels = [relations for batch in batches for relations in batch.labels]
        # Beam gives any order, and the resamples must not depend on it.
        order = sorted(range(len(pairs)), key=pairs.__getitem__)
        pairs, labels = [pairs[row] for row in order], [labels[row] for row in order]
        models, seen = {}, {}
        for role, folder in batches[0].folders.items():
            scores = np.concatenate([batch.scores[role] for batch in batches])[order]
            models[role] = Scored(ModelCard.load(folder), scores)
            seen[role] = np.concatenate([batch.seen[role] for batch in batches])[order]
        if self.gate:
            judgement = judge(
                pairs, labels, models, seen, GateConfig.model_validate_json(self.gate)
            )
        else:
            figures = figures_of(pairs, labels, models[CANDIDATE]) | {"left_out": 0}
            judgement = Judgement([], {CANDIDATE: figures}, CANDIDATE)
        return {metric_types.MetricKey(_JUDGEMENT): msgspec.json.encode(judgement)} | {
            metric_types.MetricKey(name, model_name=model): float(value)
            for model in self.model_names
            for name, value in judgement.figures[model or CANDIDATE].items()
        }
