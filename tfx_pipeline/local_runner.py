"""Runs the pipeline's steps: all in this process, or one for an orchestrator's task."""

import datetime
import logging
import time
from typing import Any

import tfx_pipeline.quiet  # noqa: F401

# isort: split
from ml_metadata.errors import StatusError
from ml_metadata.proto.metadata_store_pb2 import Execution
from tfx.dsl.compiler import compiler, constants
from tfx.orchestration import metadata
from tfx.orchestration.local import runner_utils
from tfx.orchestration.portable import launcher, runtime_parameter_utils
from tfx.orchestration.portable.mlmd import execution_lib
from tfx.proto.orchestration import pipeline_pb2

from ra_capnet_keras.errors import InputError
from tfx_pipeline.ancestry import choose_ancestor
from tfx_pipeline.changes import READING_STEPS
from tfx_pipeline.definition import NEVER_CACHED, build_pipeline
from tfx_pipeline.metadata import connection_of, open_store, use_server
from tfx_pipeline.plan import Plan
from tfx_pipeline.report import conclude
from tfx_pipeline.root import Root
from tfx_pipeline.spec import PipelineSpec, code_digest
from tfx_pipeline.steps import COMPONENTS

logger = logging.getLogger(__name__)


def run_pipeline(spec: PipelineSpec) -> dict[str, Any]:
    """Returns the `outcome` (pushed, unchanged, held or refused), the checks and the figures."""
    # All the way, so that a second run is compared with what the first one pushes.
    with spec.root.running():
        plan = plan_run(spec)
        for step in plan.steps:
            if plan.needs(spec.root, step):
                run_step(spec.root, plan, step)
    return conclude(spec.root, plan.run_id)


def plan_run(spec: PipelineSpec) -> Plan:
    with spec.root.running():
        if spec.metadata:
            use_server(spec.root, spec.metadata)
        open_store(spec.root)
    run_id = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H-%M-%S.%fZ}"
    pipeline = compiler.Compiler().compile(build_pipeline(spec, run_id, choose_ancestor(spec)))
    runtime_parameter_utils.substitute_runtime_parameter(
        pipeline, {constants.PIPELINE_RUN_ID_PARAMETER_NAME: run_id}
    )
    steps = sorted(
        (node.pipeline_node.node_info.id for node in pipeline.nodes), key=COMPONENTS.index
    )
    return Plan(run_id, steps, pipeline.SerializeToString(), spec.code_digest, spec.watch)


def run_task(root: Root, plan: Plan, step: str) -> None:
    """A step in a process of its own. One that failed, or was killed, can be run again."""
    if code_digest() != plan.code_digest:
        raise InputError("ra-capnet has changed since this run was planned; start a new run")
    with root.running():
        run_step(root, plan, step)


def run_step(root: Root, plan: Plan, step: str) -> None:
    pipeline = pipeline_pb2.Pipeline.FromString(plan.pipeline)
    (node,) = (n.pipeline_node for n in pipeline.nodes if n.pipeline_node.node_info.id == step)
    node.execution_options.caching_options.enable_cache = step not in NEVER_CACHED
    deployment = runner_utils.extract_local_deployment_config(pipeline)
    connection = metadata.Metadata(connection_of(root))
    started = time.monotonic()
    step_launcher = launcher.Launcher(
        pipeline_node=node,
        mlmd_connection=connection,
        pipeline_info=pipeline.pipeline_info,
        pipeline_runtime_spec=pipeline.runtime_spec,
        executor_spec=runner_utils.extract_executor_spec(deployment, step),
        custom_driver_spec=runner_utils.extract_custom_driver_spec(deployment, step),
    )
    try:
        launched = step_launcher.launch()
    except StatusError as error:
        raise OSError(f"{step} could not be recorded: {str(error).splitlines()[0]:.200}") from error

    if step in READING_STEPS:
        plan.watch.drop_cache_if_changed(root, plan.run_id)
    with connection as store:
        (execution,) = store.store.get_executions_by_id([launched.execution_id])
    # When its inputs cannot be resolved, a node only records that, and raises nothing.
    if not execution_lib.is_execution_successful(execution):
        raise RuntimeError(f"{step} failed: {execution_lib.get_execution_result(execution)}")
    cached = execution.last_known_state == Execution.CACHED
    logger.info("%s: %s", step, "cached" if cached else f"{time.monotonic() - started:.1f} s")
