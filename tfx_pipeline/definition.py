"""The one definition of the pipeline."""

import json
from pathlib import Path
from typing import Any

import msgspec
from ml_metadata.proto.metadata_store_pb2 import ConnectionConfig
from tfx import v1 as tfx
from tfx.dsl.placeholder import placeholder

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.digests import digest_files
from tfx_pipeline.changes import cache_generation
from tfx_pipeline.components import evaluator
from tfx_pipeline.components.data_gate import DataGate
from tfx_pipeline.components.example_gen import ExampleGen
from tfx_pipeline.components.gate import Gate
from tfx_pipeline.components.infra_validator import InfraValidator
from tfx_pipeline.components.label import Label
from tfx_pipeline.components.pusher import Pusher
from tfx_pipeline.components.served_model import ServedModel
from tfx_pipeline.components.word_vectors import WordVectors
from tfx_pipeline.records import Release
from tfx_pipeline.spec import PipelineSpec

SCHEMA = Path(__file__).with_name("schema.pbtxt")
# These depend on the serving folder, an operator or the machine, which are in no cache key.
NEVER_CACHED = ("ServedModel", "DataGate", "InfraValidator", "Gate", "Pusher")
# Beam's default runner would try to download a binary.
_LOCAL_BEAM = ["--runner=FnApiRunner", "--sdk_container_image=unused"]


def build_pipeline(spec: PipelineSpec, run_id: str, ancestor: int | None) -> tfx.dsl.Pipeline:
    """Each step gets only the settings that it reads, so that a change reruns as little as it can.

    `ancestor` is the version to start training from.
    """
    served = ServedModel(serving_dir=str(spec.root.serving))
    reading, examples, data_gate = _read_and_check(spec, served)
    training = _train(spec, examples, reading["schema"], ancestor)
    training["vectors"].add_upstream_node(data_gate)
    release = Release(run=run_id, recipe=spec.recipe, ancestor=ancestor)
    pushing = _judge_and_push(spec, examples, training["trainer"], served, data_gate, release)
    has_runner = any(option.startswith("--runner") for option in spec.beam_options)
    return tfx.dsl.Pipeline(
        pipeline_name=spec.root.name,
        pipeline_root=str(spec.root.artifacts),
        components=[served, *reading.values(), data_gate, *training.values(), *pushing],
        # Each step connects by itself, so that no password is compiled in.
        metadata_connection_config=ConnectionConfig(fake_database={}),
        beam_pipeline_args=[*([] if has_runner else _LOCAL_BEAM), *spec.beam_options],
        enable_cache=True,
    )


def _read_and_check(spec: PipelineSpec, served: Any) -> tuple[dict[str, Any], Any, Any]:
    # Every later step depends on ExampleGen, and so on the code's digest.
    cache_key = f"data {spec.data_digest}, code {spec.code_digest}{cache_generation(spec.root)}"
    steps = {}
    if spec.labelling:
        steps["label"] = Label(labelling=spec.labelling.to_json(), cache_key=cache_key)
    example_gen = ExampleGen(
        files=json.dumps(spec.files, default=str),
        held_out_share=spec.held_out_share,
        no_relation=json.dumps(spec.no_relation),
        cache_key=cache_key,
        **(steps["label"].outputs if steps else {}),
    )
    examples = example_gen.outputs["examples"]
    statistics = tfx.components.StatisticsGen(examples=examples)
    schema = tfx.components.ImportSchemaGen(str(SCHEMA))
    # The cache sees only the file's path, and would keep an earlier release's schema.
    schema.exec_properties["cache_key"] = digest_files([SCHEMA])
    validator = tfx.components.ExampleValidator(
        statistics=statistics.outputs["statistics"], schema=schema.outputs["schema"]
    )
    gate = DataGate(
        anomalies=validator.outputs["anomalies"],
        examples=examples,
        census=example_gen.outputs["census"],
        served=served.outputs["model"],
        config=spec.config.gate.model_dump_json(),
        state_dir=str(spec.root.state),
    )
    steps.update(examples=example_gen, statistics=statistics, schema=schema, validator=validator)
    return steps, examples, gate


def _train(spec: PipelineSpec, examples: Any, schema: Any, ancestor: int | None) -> dict[str, Any]:
    for_vectors: dict[str, Any] = {
        "features": True,
        "vectors": True,
        "model": True if ancestor else {"entity_types", "pretrained"},
        "training": {"seed"},
    }
    start = spec.root.version(ancestor) if ancestor else None
    vectors = WordVectors(
        examples=examples,
        config=spec.config.model_dump_json(include=for_vectors),
        vectors_file=str(spec.vectors or ""),
        ancestor=str(start or ""),
        cache_key=f"vectors {spec.vectors_digest}, from {start and ModelCard.load(start).model_id}",
    )
    transform = tfx.components.Transform(
        examples=examples,
        schema=schema.outputs["schema"],
        preprocessing_fn="tfx_pipeline.components.transform.preprocessing_fn",
        splits_config=tfx.proto.SplitsConfig(analyze=["train"], transform=["train", "val"]),
        disable_statistics=True,
        disable_analyzer_cache=True,
    )
    _give_vocabulary(transform, vectors, config=spec.config.model_dump_json(include={"features"}))
    trainer = tfx.components.Trainer(
        examples=transform.outputs["transformed_examples"],
        run_fn="tfx_pipeline.components.trainer.run_fn",
        train_args=tfx.proto.TrainArgs(splits=["train"]),
        eval_args=tfx.proto.EvalArgs(splits=["val"]),
    )
    _give_vocabulary(
        trainer,
        vectors,
        config=spec.config.model_dump_json(exclude={"gate"}),
        work_area=str(spec.root.training),
    )
    return {"vectors": vectors, "transform": transform, "trainer": trainer}


def _judge_and_push(
    spec: PipelineSpec, examples: Any, trainer: Any, served: Any, data_gate: Any, release: Release
) -> list[Any]:
    model, baseline = trainer.outputs["model"], served.outputs["model"]

    def evaluate(split: str, **options: Any) -> tfx.components.Evaluator:
        return tfx.components.Evaluator(
            examples=examples,
            model=model,
            example_splits=[split],
            module_path=evaluator.__name__,
            **options,
        )

    gated = evaluator.eval_config(spec.config.gate)
    validation = evaluate("val", eval_config=gated, baseline_model=baseline)
    tests = []
    if "test" in spec.files:
        tests.append(evaluate("test", eval_config=evaluator.eval_config()).with_id("TestEvaluator"))
    infra = InfraValidator(
        model=model, model_run=trainer.outputs["model_run"], examples=examples, served=baseline
    )
    gate = Gate(
        data_verdict=data_gate.outputs["verdict"],
        evaluation=validation.outputs["evaluation"],
        infra_blessing=infra.outputs["blessing"],
        model=model,
        served=baseline,
        release=msgspec.json.encode(release).decode(),
        **({"test": tests[0].outputs["evaluation"]} if tests else {}),
    )
    pusher = Pusher(
        blessing=gate.outputs["blessing"], infra_blessing=infra.outputs["blessing"], root=spec.root
    )
    return [validation, *tests, infra, gate, pusher]


def _give_vocabulary(step: Any, vectors: Any, **settings: str) -> None:
    """Stock Transform and Trainer have no input for it, so its path joins their `custom_config`.

    TFX fills the path in at run time, and records the artifact as an input.
    """
    uris = placeholder.make_list([vectors.outputs["vocabulary"].future()[0].uri])
    as_json = uris.serialize_list(placeholder.ListSerializationFormat.JSON)
    before, after = json.dumps(settings | {"vocabulary_uris": None}).rsplit("null", 1)
    step.exec_properties["custom_config"] = before + as_json + after
