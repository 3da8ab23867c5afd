"""What the pipeline's tests share."""

import contextlib
import io
import json
import sqlite3
import sys
import tarfile
from pathlib import Path

from ra_capnet_cli.main import main

PROGRAM = [sys.executable, "-m", "ra_capnet_cli", "pipeline"]


def pipeline(action, root, *options):
    """Runs a command in this process, and gives its status and its output, parsed if it is JSON."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = main(["pipeline", action, f"--root={root}", *map(str, options)])
    text = output.getvalue()
    return status, json.loads(text) if text.startswith("{") else text


def run_until(spec, last, *, alone=False):
    from tfx_pipeline.lineage import Lineage
    from tfx_pipeline.local_runner import plan_run, run_step

    plan = plan_run(spec)
    for step in [last] if alone else plan.steps[: plan.steps.index(last) + 1]:
        run_step(spec.root, plan, step)
    return Lineage(spec.root).run(plan.run_id)


def stored_root(release, folder):
    with tarfile.open(Path(__file__).with_name("stored_roots") / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with contextlib.closing(sqlite3.connect(folder / "root" / "metadata.sqlite")) as store, store:
        store.execute("UPDATE Artifact SET uri = replace(uri, '/srv/ra-capnet', ?)", [str(folder)])
    return folder / "root"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def failed(result):
    return {check["name"]: check["detail"] for check in result["checks"] if not check["passed"]}
