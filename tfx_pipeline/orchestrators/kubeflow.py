"""A Kubeflow Pipelines v2 package. TFX's own runner makes one that only Vertex AI can run."""

import re
from collections.abc import Mapping
from pathlib import Path

from ra_capnet_keras.errors import InputError
from tfx_pipeline.metadata import PASSWORD_VARIABLE
from tfx_pipeline.orchestrators.tasks import RETRIES
from tfx_pipeline.steps import VERDICT


def run_command(command: list, key: str) -> None:
    # Kubeflow copies this function's source into the package, so it must stand alone.
    import subprocess
    import sys

    # Kubeflow's own retries end an hour after the first try began, even one that is under way.
    for _ in range(3):
        status = subprocess.call([*command, f"--key={key}"])
        if status in (0, 2, 3):  # Done, bad input, or refused.
            break
    if status:
        sys.exit(status)


def write_package(
    tasks: Mapping[str, list[str]],
    out: Path,
    *,
    name: str,
    image: str,
    volume: str | None = None,
    secret: str | None = None,
    gpus: int = 0,
) -> None:
    """`volume` is CLAIM:PATH; `secret` names one whose `password` is the metadata store's."""
    try:
        from kfp import compiler, dsl, kubernetes
    except ImportError as error:
        raise InputError("this needs KFP; run `pip install 'ra-capnet[kubeflow]'`") from error
    claim, _, mount = (volume or "").partition(":")
    if volume and not (claim and mount.startswith("/")):
        raise InputError(f"the volume must be CLAIM:PATH, with an absolute path; got {volume!r}")
    if out.suffix not in (".yaml", ".yml") or gpus < 0:
        raise InputError("the package's name must end in .yaml, and the GPUs cannot be negative")

    @dsl.pipeline(name=re.sub("[^a-z0-9]+", "-", name.lower()).strip("-"))
    def pipeline() -> None:
        earlier: list[dsl.PipelineTask] = []
        for task_name, command in tasks.items():
            component = dsl.component(run_command, base_image=image, install_kfp_package=False)
            component.component_spec.name = task_name
            task = component(command=command, key=dsl.PIPELINE_JOB_ID_PLACEHOLDER)
            # TFX's cache knows what the files hold; Kubeflow's would skip every later run.
            task.after(*earlier[-1:]).set_display_name(task_name).set_caching_options(False)
            if task_name != VERDICT:
                task.set_retry(RETRIES, backoff_duration="60s")
            if task_name == "Trainer" and gpus:
                task.set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(gpus)
            if volume:
                kubernetes.mount_pvc(task, pvc_name=claim, mount_path=mount)
            if secret:
                kubernetes.use_secret_as_env(task, secret, {"password": PASSWORD_VARIABLE})
            earlier.append(task)

    out.parent.mkdir(parents=True, exist_ok=True)
    compiler.Compiler().compile(pipeline, str(out))
