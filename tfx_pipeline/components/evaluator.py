"""The Evaluator's module: scores bags with each export, and judges them with the library.

Stock TFMA metrics cannot match relations by name, and their PR curves are bucketed.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors.extractor import Extractor
from tensorflow_model_analysis.extractors.slice_key_extractor import SliceKeyExtractor
from tensorflow_model_analysis.metrics import metric_types
from tensorflow_model_analysis.proto import config_pb2

from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.evaluation.gates import guessing_auc
from ra_capnet_keras.evaluation.metrics import evaluate_scores
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.export.card import ModelCard
from ra_capnet_keras.export.trained_model import load_trained_on
from ra_capnet_keras.features.examples import example_to_bag
from serving.session_model import SessionModel

CANDIDATE, BASELINE = "candidate", "baseline"
_SCORED = "scored_bags"


def eval_config(*, for_gate: bool) -> config_pb2.EvalConfig:
    """For the gate, the baseline is scored too, and pairs that either model saw are left out."""
    models = [
        config_pb2.ModelSpec(name=name, model_type="tf_generic", is_baseline=name == BASELINE)
        for name in ([CANDIDATE, BASELINE] if for_gate else [CANDIDATE])
    ]
    metric = config_pb2.MetricConfig(
        class_name=FactMetrics.__name__,
        module=__name__,
        config=f'"unseen_only": {str(for_gate).lower()}',
    )
    return config_pb2.EvalConfig(
        model_specs=models,
        slicing_specs=[config_pb2.SlicingSpec()],
        metrics_specs=[config_pb2.MetricsSpec(metrics=[metric])],
    )


def read_figures(evaluation_uri: str) -> dict[str, dict[str, float]]:
    """An Evaluator's figures, by model."""
    figures: dict[str, dict[str, float]] = {}
    for overall in tfma.load_metrics(evaluation_uri):
        for metric in overall.metric_keys_and_values:
            if not metric.key.is_diff:
                name, value = metric.key.name, metric.value.double_value.value
                # TFMA drops the name of a model that is alone.
                model = figures.setdefault(metric.key.model_name or CANDIDATE, {})
                model[name] = int(value) if name in ("pairs", "facts", "left_out") else value
    return {model: dict(sorted(values.items())) for model, values in figures.items()}


def custom_extractors(
    eval_shared_model: Any, eval_config: config_pb2.EvalConfig, tensor_adapter_config: Any
) -> list[Extractor]:
    """TFX's Evaluator looks for a function of this name."""
    models = eval_shared_model if isinstance(eval_shared_model, list) else [eval_shared_model]
    score = beam.ParDo(_ScoreBags({model.model_name: model.model_path for model in models}))
    return [Extractor("ScoreBags", score), SliceKeyExtractor(eval_config=eval_config)]


class _ScoredBags(NamedTuple):
    pairs: list[Pair]
    labels: list[tuple[str, ...]]
    seen: list[bool]
    """Some model trained on one of the pair's mentions."""
    scores: dict[str, np.ndarray]
    folders: Mapping[str, str]


class _ScoreBags(beam.DoFn):
    def __init__(self, folders: Mapping[str, str]) -> None:
        self.folders = folders

    def setup(self) -> None:
        self.models = {name: SessionModel(Path(path)) for name, path in self.folders.items()}
        self.trained_on = [load_trained_on(Path(path)) for path in self.folders.values()]

    def process(self, extracts: dict[str, Any]) -> Iterator[dict[str, Any]]:
        column = extracts[constants.ARROW_RECORD_BATCH_KEY].column(constants.ARROW_INPUT_COLUMN)
        examples = np.array(column.flatten().to_pylist(), dtype=object)
        bags = [example_to_bag(example) for example in examples]
        scores = {}
        for name, model in self.models.items():
            outputs = model.run("bags", {"examples": examples})
            if not outputs["valid"].all():
                raise ValueError(f"{model.folder} calls {bags[outputs['valid'].argmin()]} invalid")
            scores[name] = outputs["scores"]
        seen = [self._is_seen([mention.digest() for mention in bag.mentions]) for bag in bags]
        pairs, labels = [bag.pair for bag in bags], [bag.relations for bag in bags]
        yield {_SCORED: _ScoredBags(pairs, labels, seen, scores, self.folders)}

    def _is_seen(self, digests: list[int]) -> bool:
        return any(
            (known.searchsorted(digests, "right") > known.searchsorted(digests)).any()
            for known in self.trained_on
        )


class FactMetrics(metric_types.Metric):
    """The figures of `ra-capnet evaluate`, for each model, on the same pairs."""

    def __init__(self, unseen_only: bool = False, name: str = "fact_metrics") -> None:
        super().__init__(_computations, unseen_only=unseen_only, name=name)


def _computations(
    unseen_only: bool, name: str, model_names: list[str] | None = None
) -> list[metric_types.MetricComputation]:
    keys = [metric_types.MetricKey("auc", model_name=model) for model in model_names or [""]]
    return [metric_types.MetricComputation(keys, [_TakeScoredBags()], _Judge(unseen_only))]


class _TakeScoredBags(metric_types.Preprocessor):
    def process(self, extracts: dict[str, Any]) -> Iterator[Any]:
        yield extracts[_SCORED]


class _Judge(beam.CombineFn):
    """An exact ranking needs every score in one place: 4 bytes for each pair and relation."""

    def __init__(self, unseen_only: bool) -> None:
        self.unseen_only = unseen_only

    def create_accumulator(self) -> list[_ScoredBags]:
        return []

    def add_input(self, batches: list[_ScoredBags], batch: _ScoredBags) -> list[_ScoredBags]:
        batches.append(batch)
        return batches

    def merge_accumulators(self, lists: Iterable[list[_ScoredBags]]) -> list[_ScoredBags]:
        return [batch for batches in lists for batch in batches]

    def extract_output(self, batches: list[_ScoredBags]) -> dict[metric_types.MetricKey, float]:
        pairs = [pair for batch in batches for pair in batch.pairs]
        labels = [relations for batch in batches for relations in batch.labels]
        left_out = np.concatenate([batch.seen for batch in batches]) & self.unseen_only
        rows = np.flatnonzero(~left_out)
        results = {}
        for model, folder in batches[0].folders.items():
            card = ModelCard.load(Path(folder))
            gold = Gold(pairs, labels, card.relations).subset(rows)
            scores = np.concatenate([batch.scores[model] for batch in batches])[rows]
            figures = evaluate_scores(gold, scores, card.threshold_array()).to_dict() | {
                "guessing_auc": guessing_auc(gold, card.training_facts),
                "left_out": int(left_out.sum()),
            }
            for name, value in figures.items():
                if isinstance(value, int | float):
                    results[metric_types.MetricKey(name, model_name=model)] = float(value)
        return results
