from collections.abc import Sequence

from tfx_pipeline.steps import COMPONENTS, PLAN, VERDICT

RETRIES = 2


def task_commands(
    program: Sequence[str], root: Sequence[str], run_options: Sequence[str], *, labels: bool
) -> dict[str, list[str]]:
    """In order. Each lacks only `--key=`, with the orchestrator's name for the run.

    A gate that refuses has done its job, so its task succeeds and is not retried. The last task
    alone fails for a refusal, and it must never be retried.
    """
    steps = {step: ["step", step] for step in COMPONENTS if labels or step != "Label"}
    actions = {PLAN: ["plan", *run_options], **steps, VERDICT: ["verdict"]}
    return {name: [*program, "pipeline", *action, *root] for name, action in actions.items()}
