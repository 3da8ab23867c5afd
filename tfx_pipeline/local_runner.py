"""Runs the pipeline in this process, node by node, and says what came of it."""

import datetime
import logging
import time
from typing import Any

from ml_metadata.proto.metadata_store_pb2 import Execution
from tfx.dsl.compiler import compiler, constants
from tfx.orchestration import metadata
from tfx.orchestration.local import runner_utils
from tfx.orchestration.portable import launcher, runtime_parameter_utils
from tfx.orchestration.portable.mlmd import execution_lib
from tfx.proto.orchestration import pipeline_pb2

from tfx_pipeline.components.evaluator import CANDIDATE, read_figures
from tfx_pipeline.components.gate import read_verdict
from tfx_pipeline.components.label import read_coverage
from tfx_pipeline.definition import build_pipeline
from tfx_pipeline.spec import PipelineSpec

# These read or write the serving folder, which is in no cache key.
_NEVER_CACHED = ("ServedModel", "Pusher")

logger = logging.getLogger(__name__)


def run_pipeline(spec: PipelineSpec) -> dict[str, Any]:
    """Returns the `outcome` (pushed, unchanged or refused), the gate's checks and the figures."""
    spec.root.mkdir(parents=True, exist_ok=True)
    pipeline = compile_run(spec)
    nodes = [entry.pipeline_node for entry in pipeline.nodes]
    outputs = {node.node_info.id: run_node(pipeline, node) for node in nodes}
    return _outcome(spec, outputs)


def compile_run(spec: PipelineSpec) -> pipeline_pb2.Pipeline:
    pipeline = compiler.Compiler().compile(build_pipeline(spec))
    run_id = datetime.datetime.now(datetime.UTC).isoformat()
    runtime_parameter_utils.substitute_runtime_parameter(
        pipeline, {constants.PIPELINE_RUN_ID_PARAMETER_NAME: run_id}
    )
    return pipeline


def run_node(pipeline: pipeline_pb2.Pipeline, node: pipeline_pb2.PipelineNode) -> dict[str, Any]:
    name = node.node_info.id
    node.execution_options.caching_options.enable_cache = name not in _NEVER_CACHED
    deployment = runner_utils.extract_local_deployment_config(pipeline)
    connection = metadata.Metadata(deployment.metadata_connection_config.database_connection_config)
    started = time.monotonic()
    launched = launcher.Launcher(
        pipeline_node=node,
        mlmd_connection=connection,
        pipeline_info=pipeline.pipeline_info,
        pipeline_runtime_spec=pipeline.runtime_spec,
        executor_spec=runner_utils.extract_executor_spec(deployment, name),
        custom_driver_spec=runner_utils.extract_custom_driver_spec(deployment, name),
    ).launch()

    with connection as store:
        (execution,) = store.store.get_executions_by_id([launched.execution_id])
        # When its inputs cannot be resolved, a node only records that, and raises nothing.
        if not execution_lib.is_execution_successful(execution):
            raise RuntimeError(f"{name} failed: {execution_lib.get_execution_result(execution)}")
        outputs = execution_lib.get_output_artifacts(store, execution.id)
    cached = execution.last_known_state == Execution.CACHED
    logger.info("%s: %s", name, "cached" if cached else f"{time.monotonic() - started:.1f} s")
    return {key: artifacts[0] for key, artifacts in outputs.items()}


def _outcome(spec: PipelineSpec, outputs: dict[str, dict[str, Any]]) -> dict[str, Any]:
    result = read_verdict(outputs["Gate"]["blessing"].uri)
    pushed = outputs["Pusher"]["pushed_model"]
    version = result["baseline_version"]
    if pushed.get_int_custom_property("pushed"):
        result["outcome"] = "pushed"
        version = int(pushed.get_string_custom_property("pushed_version"))
    if result["outcome"] == "refused":
        for check in result["checks"]:
            if not check["passed"]:
                logger.warning("Refused (%s): %s", check["name"], check["detail"])

    served = None if version is None else str(spec.serving_dir / str(version))
    test = outputs.get("TestEvaluator")
    return {
        "outcome": result.pop("outcome"),
        "serving_version": version,
        "serving_path": served,
        **result,
        "test": read_figures(test["evaluation"].uri)[CANDIDATE] if test else None,
        "labelling": read_coverage(outputs["Label"]["labelled"]) if spec.labelling else None,
    }
