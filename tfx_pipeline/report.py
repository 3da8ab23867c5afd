"""What came of a run, for programs and for people."""

import logging
from collections.abc import Mapping
from typing import Any

import msgspec

from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.errors import InputError
from tfx_pipeline.lineage import Lineage, Run
from tfx_pipeline.records import Verdict
from tfx_pipeline.root import Root

logger = logging.getLogger(__name__)


def result_of(root: Root, run: Run) -> dict[str, Any]:
    verdict = run.verdict or Verdict("refused", None, [])
    served = run.push_property("serving_version")
    version = int(served) if served else run.pushed_version or verdict.baseline_version
    return {
        "outcome": run.outcome,
        "serving_version": version,
        "serving_path": None if version is None else str(root.version(version)),
        "baseline_version": verdict.baseline_version,
        "best_version": verdict.best_version,
        "checks": msgspec.to_builtins(verdict.checks),
        "next": _next_step(root, run, verdict),
        "validation": verdict.validation,
        "baseline_validation": verdict.baseline_validation,
        "test": verdict.test,
        "run": run.id,
    }


def conclude(root: Root, run_id: str) -> dict[str, Any]:
    """The result of a run that has come to an end, which is also logged and saved as a report."""
    run = Lineage(root).run(run_id)
    if run is None or run.outcome is None:
        raise InputError(f"the run {run_id} has not finished")
    path = root.report(run_id)
    result = result_of(root, run) | {"labelling": run.coverage, "report": str(path)}
    logger.info("\n%s\n", describe(result))
    with open_output(path) as file:
        file.write(f"{describe(result)}\n".encode())
    return result


def describe(result: Mapping[str, Any]) -> str:
    """As Markdown."""
    version = result["serving_version"]
    served = "Nothing is served." if version is None else f"Version {version} is served."
    lines = [f"# Run {result['run']}: {result['outcome'] or 'not finished'}", "", served, ""]
    for check in result["checks"]:
        state = "passed" if check["passed"] else "FAILED"
        lines.append(f"- {state} `{check['name']}`: {check['detail']}")
        if check.get("advice"):
            lines.append(f"  - {check['advice']}")
    return "\n".join([*lines, "", f"Next: {result['next']}"])


def _next_step(root: Root, run: Run, verdict: Verdict) -> str:
    if run.outcome is None:
        step = f"{run.unfinished_step} has not finished. " if run.unfinished_step else ""
        return f"{step}Unless the run is still going, run it again; finished steps are reused."
    if run.outcome == "held":
        return f"A rollback holds all pushes. To let them go on, run `{root.command('release')}`."
    if run.outcome != "refused":
        return "nothing to do."
    mend = "Mend what failed, and run again."
    if not all(check.acceptable for check in verdict.failures):
        return mend
    return f"{mend} If the change is deliberate, run `{root.command('accept')} --reason WHY`."
