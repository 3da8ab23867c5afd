"""What is served, and how each version came about."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from ra_capnet_keras.markdown import markdown_table
from serving.versions import list_versions, served_version
from tfx_pipeline.lineage import Lineage, Run
from tfx_pipeline.records import AcceptedData, Hold, Release
from tfx_pipeline.report import describe, result_of
from tfx_pipeline.root import Root


def status(root: Root) -> dict[str, Any]:
    runs = Lineage(root).runs()
    served = served_version(root.serving)
    run_of = runs_by_version(root, runs)
    accepted, hold = AcceptedData.load(root.state), Hold.load(root.state)
    versions = [
        {"version": version, "release": Release.of(folder), **_origin(run_of.get(version))}
        for version, folder in list_versions(root.serving).items()
    ]
    return msgspec.to_builtins(
        {
            "serving_version": served,
            "best_version": served and (Release.of(root.version(served)).best or served),
            "hold": hold and hold.note,
            "accepted_data": accepted.note
            if accepted and accepted.over_version == served
            else None,
            "versions": versions,
            "last_run": result_of(root, runs[0]) | {"serving_version": served} if runs else None,
        }
    )


def runs_by_version(root: Root, runs: Iterable[Run]) -> dict[int, Run]:
    """The run that trained each version that is still there."""
    by_id = {run.id: run for run in runs}
    found = {}
    for version, folder in list_versions(root.serving).items():
        release = Release.of(folder)
        pushed_as = release.restores or version
        pushers = (run for run in by_id.values() if run.pushed_version == pushed_as)
        if run := by_id.get(release.run) if release.run else next(pushers, None):
            found[version] = run
    return found


def _origin(run: Run | None) -> dict[str, Any]:
    verdict = run.verdict if run else None
    return {
        "run": run and run.id,
        "data": run and run.data,
        "config": run and run.config,
        "validation": verdict and verdict.validation,
        "test": verdict and verdict.test,
        "checks": verdict.checks if verdict else [],
    }


def describe_status(root: Root, found: Mapping[str, Any]) -> str:
    header = "Version", "State", "Run", "Data", "AUC", "F1", "Checks", "Note"
    parts = [markdown_table(header, (_row(found, version) for version in found["versions"]))]
    if found["hold"]:
        parts.append(f"Pushes are held {_note(found['hold'])}. End it: {root.command('release')}")
    if found["accepted_data"]:
        parts.append(f"The next run's data was accepted {_note(found['accepted_data'])}")
    if found["last_run"]:
        parts.append(describe(found["last_run"]))
    return "\n\n".join(parts)


def _row(found: Mapping[str, Any], version: Mapping[str, Any]) -> list[object]:
    number, release, figures = version["version"], version["release"], version["validation"] or {}
    states = {"served": found["serving_version"], "best": found["best_version"]}
    state = ", ".join(name for name, holder in states.items() if holder == number)
    failed = [check["name"] for check in version["checks"] if not check["passed"]]
    note = f"accepted {_note(release['accepted'])}" if release["accepted"] else ""
    if release["restores"]:
        note = f"version {release['restores']}, restored {_note(release['restored'])}"
    return [
        number,
        "does not load" if number > (found["serving_version"] or 0) else state,
        version["run"] or "not recorded",
        _source(version["data"] or {}),
        *(f"{figures[name]:.4f}" if name in figures else "" for name in ("auc", "micro_f1")),
        f"failed {', '.join(failed)}" if failed else "passed" if version["checks"] else "",
        note,
    ]


def _source(data: Mapping[str, Any]) -> str:
    paths = data.get("train") or data.get("days") or [data.get("documents", "")]
    return paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"


def _note(note: Mapping[str, str]) -> str:
    return f"by {note['by']} at {note['at']}" + (f": {note['reason']}" if note["reason"] else "")
