"""Runs, as ML Metadata recorded them. Importing this does not import TFX."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ml_metadata.metadata_store import MetadataStore
from ml_metadata.proto.metadata_store_pb2 import Artifact, Context, Event, Execution

from tfx_pipeline.metadata import open_store
from tfx_pipeline.records import Verdict
from tfx_pipeline.root import Root
from tfx_pipeline.steps import COMPONENTS

COVERAGE_FILE = "coverage.json"


@dataclass(frozen=True)
class Run:
    id: str
    started: float
    """In seconds since the epoch."""
    steps: dict[str, Execution]
    store: MetadataStore

    @cached_property
    def outputs(self) -> dict[tuple[str, str], Artifact]:
        """By step and name; those taken from the cache too."""
        step_of = {execution.id: name for name, execution in self.steps.items()}
        events = self.store.get_events_by_execution_ids(list(step_of))
        events = [event for event in events if event.type == Event.OUTPUT]
        found = self.store.get_artifacts_by_id([e.artifact_id for e in events]) if events else []
        by_id = {artifact.id: artifact for artifact in found}
        return {
            (step_of[e.execution_id], e.path.steps[0].key): by_id[e.artifact_id] for e in events
        }

    @cached_property
    def verdict(self) -> Verdict | None:
        """That of the last gate that the run reached."""
        artifact = self.outputs.get(("Gate", "blessing")) or self.outputs.get(
            ("DataGate", "verdict")
        )
        return Verdict.load(artifact.uri) if artifact else None

    @property
    def outcome(self) -> str | None:
        """Pushed, unchanged, held or refused; None if the run has not come to an end."""
        if self.pushed_version is not None:
            return "pushed"
        if self.verdict and self.verdict.outcome != "blessed":
            return self.verdict.outcome
        return self.push_property("outcome") or None

    @property
    def pushed_version(self) -> int | None:
        version = self.push_property("pushed_version")
        return int(version) if version else None

    def push_property(self, name: str) -> str:
        pushed = self.outputs.get(("Pusher", "pushed_model"))
        is_set = pushed and name in pushed.custom_properties
        return pushed.custom_properties[name].string_value if pushed and is_set else ""

    @property
    def unfinished_step(self) -> str | None:
        """One that failed, was killed or is still running."""
        done = Execution.COMPLETE, Execution.CACHED
        return next(
            (n for n, step in self.steps.items() if step.last_known_state not in done), None
        )

    @property
    def data(self) -> dict[str, Any]:
        """The files, or the documents and the knowledge base, and the digests of data and code."""
        files = self._setting("Label", "labelling") or self._setting("ExampleGen", "files") or {}
        step = self.steps.get("ExampleGen")
        return files | {"digests": step and step.custom_properties["cache_key"].string_value}

    @property
    def config(self) -> dict[str, Any] | None:
        trainer = self._setting("Trainer", "custom_config")
        gate = self._setting("DataGate", "config") or self._setting("Gate", "config")
        return trainer and json.loads(trainer["config"]) | {"gate": gate}

    @property
    def coverage(self) -> dict[str, Any] | None:
        labelled = self.outputs.get(("Label", "labelled"))
        return json.loads(Path(labelled.uri, COVERAGE_FILE).read_bytes()) if labelled else None

    def _setting(self, step: str, name: str) -> Any:
        settings = self.steps[step].custom_properties if step in self.steps else {}
        return json.loads(settings[name].string_value) if name in settings else None


class Lineage:
    def __init__(self, root: Root) -> None:
        self.store = open_store(root)
        self._step_of = {
            execution.id: step
            for step in COMPONENTS
            if (node := self.store.get_context_by_type_and_name("node", f"{root.name}.{step}"))
            for execution in self.store.get_executions_by_context(node.id)
        }

    def runs(self) -> list[Run]:
        """The newest first."""
        contexts = sorted(self.store.get_contexts_by_type("pipeline_run"), key=lambda c: -c.id)
        return list(filter(None, map(self._run_of, contexts)))

    def run(self, run_id: str) -> Run | None:
        context = self.store.get_context_by_type_and_name("pipeline_run", run_id)
        return self._run_of(context) if context else None

    def _run_of(self, context: Context) -> Run | None:
        executions = self.store.get_executions_by_context(context.id)
        steps = {self._step_of[each.id]: each for each in executions if each.id in self._step_of}
        started = context.create_time_since_epoch / 1000
        return Run(context.name, started, steps, self.store) if steps else None
