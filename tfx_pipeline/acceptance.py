"""The recorded way past a refusal."""

from pathlib import Path

from msgspec.structs import replace

from ra_capnet_keras.errors import InputError
from serving.versions import served_version
from tfx_pipeline.lineage import Lineage
from tfx_pipeline.records import AcceptedData, Hold, Note
from tfx_pipeline.releases import push
from tfx_pipeline.root import Root

# Where TFX's InfraValidator puts a model with its warm-up requests.
STAMPED_MODEL = "stamped_model"


def accept(root: Root, *, reason: str = "", run_id: str | None = None) -> int | None:
    """Accepts what the last run was refused for, and no more.

    Refused data becomes what the next runs' data is compared with. A refused model is pushed, and
    its version is returned. With a `run_id`, the last run must be that one.
    """
    run = next(iter(Lineage(root).runs()), None)
    if run is None or run.verdict is None or run.outcome != "refused":
        raise InputError("the last run was not refused, so there is nothing to accept")
    if run_id not in (None, run.id):
        raise InputError(f"the last run is {run.id}, not {run_id}; read its report first")
    verdict, note = run.verdict, Note.now(reason)
    if final := [check.name for check in verdict.failures if not check.acceptable]:
        raise InputError(f"a failure of {', '.join(final)} cannot be accepted; mend it")

    with root.changing_versions():
        if (served := served_version(root.serving)) != verdict.baseline_version:
            raise InputError(f"version {served} has come to be served since that run; run again")
        if "Gate" not in run.steps and verdict.profile:
            AcceptedData(served, verdict.profile, note).save(root.state)
            return None
        if Hold.load(root.state):
            raise InputError(f"a rollback holds all pushes; first run `{root.command('release')}`")
        model = Path(run.outputs["InfraValidator", "blessing"].uri, STAMPED_MODEL)
        release = replace(verdict.release, best=None, accepted=note)
        return push(root, model, release, baseline=served)[1]
