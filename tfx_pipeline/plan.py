"""A run's fixed inputs and compiled steps, which its first task hands to the others."""

from typing import Self

import msgspec

from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.errors import InputError
from tfx_pipeline.changes import Watch
from tfx_pipeline.lineage import Lineage
from tfx_pipeline.root import Root


class Plan(msgspec.Struct, frozen=True):
    run_id: str
    steps: list[str]
    pipeline: bytes
    """TFX's intermediate representation."""
    code_digest: str
    watch: Watch

    def save(self, root: Root, key: str) -> None:
        with open_output(root.plan(key)) as file:
            file.write(msgspec.json.encode(self))

    @classmethod
    def load(cls, root: Root, key: str) -> Self:
        if not root.plan(key).exists():
            raise InputError(f"{root.path} has no plan for the run {key}; do all tasks share it?")
        return msgspec.json.decode(root.plan(key).read_bytes(), type=cls)

    def needs(self, root: Root, step: str) -> bool:
        """Not once the data has been refused."""
        run = Lineage(root).run(self.run_id)
        is_stopped = run is not None and run.outcome == "refused" and "Gate" not in run.steps
        return step in self.steps and not is_stopped
