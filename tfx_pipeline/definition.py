"""The one definition of the pipeline."""

import json
from pathlib import Path
from typing import Any

from tfx import v1 as tfx
from tfx.dsl.placeholder import placeholder

from ra_capnet_keras.digests import digest_files
from tfx_pipeline.components import evaluator
from tfx_pipeline.components.example_gen import ExampleGen
from tfx_pipeline.components.gate import Gate
from tfx_pipeline.components.label import Label
from tfx_pipeline.components.pusher import Pusher
from tfx_pipeline.components.served_model import ServedModel
from tfx_pipeline.components.word_vectors import WordVectors
from tfx_pipeline.spec import PipelineSpec

SCHEMA = Path(__file__).with_name("schema.pbtxt")
# Beam's default runner would try to download a binary.
_BEAM_OPTIONS = ["--runner=FnApiRunner", "--sdk_container_image=unused"]


def build_pipeline(spec: PipelineSpec) -> tfx.dsl.Pipeline:
    """Each step gets only the settings that it reads, so that a change reruns as little as it can.

    The code's digest is in ExampleGen's cache key; every later step depends on ExampleGen.
    """
    cache_key = f"data {spec.data_digest}, code {spec.code_digest}"
    labellers = []
    if spec.labelling:
        labellers.append(
            Label(
                labelling=spec.labelling.to_json(),
                held_out_share=spec.held_out_share,
                cache_key=cache_key,
            )
        )
    example_gen = ExampleGen(
        files=json.dumps(spec.files, default=str),
        held_out_share=spec.held_out_share,
        no_relation=json.dumps(spec.no_relation),
        cache_key=cache_key,
        **(labellers[0].outputs if labellers else {}),
    )
    examples = example_gen.outputs["examples"]
    statistics = tfx.components.StatisticsGen(examples=examples)
    schema = tfx.components.ImportSchemaGen(str(SCHEMA))
    # The cache sees only the file's path, and would keep an earlier release's schema.
    schema.exec_properties["cache_key"] = digest_files([SCHEMA])
    validator = tfx.components.ExampleValidator(
        statistics=statistics.outputs["statistics"], schema=schema.outputs["schema"]
    )

    for_vectors: dict[str, Any] = {
        "features": True,
        "vectors": True,
        "model": {"entity_types", "pretrained"},
        "training": {"seed"},
    }
    vectors = WordVectors(
        examples=examples,
        config=spec.config.model_dump_json(include=for_vectors),
        vectors_file=str(spec.vectors or ""),
        cache_key=f"vectors {spec.vectors_digest}",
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
        work_area=str(spec.root / "training"),
    )
    model = trainer.outputs["model"]

    def evaluate(split: str, **baseline: Any) -> tfx.components.Evaluator:
        return tfx.components.Evaluator(
            examples=examples,
            model=model,
            example_splits=[split],
            eval_config=evaluator.eval_config(for_gate=split == "val"),
            module_path=evaluator.__name__,
            **baseline,
        )

    served = ServedModel(serving_dir=str(spec.serving_dir))
    served.add_upstream_node(trainer)
    validation = evaluate("val", baseline_model=served.outputs["model"])
    tests = [evaluate("test").with_id("TestEvaluator")] if "test" in spec.files else []
    gate = Gate(
        anomalies=validator.outputs["anomalies"],
        evaluation=validation.outputs["evaluation"],
        model=model,
        served=served.outputs["model"],
        config=spec.config.gate.model_dump_json(),
    )
    pusher = Pusher(
        model=model, blessing=gate.outputs["blessing"], serving_dir=spec.serving_dir, root=spec.root
    )
    # The push comes last, so that a run which fails has pushed nothing.
    pusher.add_upstream_nodes(tests)

    steps = [*labellers, example_gen, statistics, schema, validator, vectors, transform, trainer]
    return tfx.dsl.Pipeline(
        pipeline_name=spec.name,
        pipeline_root=str(spec.root / "artifacts" / spec.name),
        components=[*steps, served, validation, *tests, gate, pusher],
        metadata_connection_config=tfx.orchestration.metadata.sqlite_metadata_connection_config(
            str(spec.root / "metadata.sqlite")
        ),
        beam_pipeline_args=_BEAM_OPTIONS,
        enable_cache=True,
    )


def _give_vocabulary(step: Any, vectors: Any, **settings: str) -> None:
    """Stock Transform and Trainer have no input for it, so its path joins their `custom_config`.

    TFX fills the path in at run time, and records the artifact as an input.
    """
    uris = placeholder.make_list([vectors.outputs["vocabulary"].future()[0].uri])
    as_json = uris.serialize_list(placeholder.ListSerializationFormat.JSON)
    before, after = json.dumps(settings | {"vocabulary_uris": None}).rsplit("null", 1)
    step.exec_properties["custom_config"] = before + as_json + after
