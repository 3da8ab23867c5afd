"""Label: documents, a knowledge base and corrections in; labelled records out."""

import json
import logging
from pathlib import Path
from typing import Any

import msgspec
from tfx.dsl.component.experimental.annotations import OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import Artifact

from ra_capnet_keras.supervision.distant import label
from tfx_pipeline.spec import check_records

_COVERAGE = "coverage.json"

logger = logging.getLogger(__name__)


class LabelledData(Artifact):
    """A folder with the records, and with how much of the knowledge base was found."""

    TYPE_NAME = "LabelledData"


@component
def Label(
    labelled: OutputArtifact[LabelledData],
    labelling: Parameter[str],
    held_out_share: Parameter[float],
    cache_key: Parameter[str],
) -> None:
    """`labelling` is JSON: the arguments of `label`."""
    coverage = label(**json.loads(labelling), out=records_file(labelled))
    logger.info("%s", coverage)
    Path(labelled.uri, _COVERAGE).write_bytes(msgspec.json.encode(coverage))
    check_records({"train": [records_file(labelled)]}, held_out_share)


def records_file(labelled: Artifact) -> Path:
    return Path(labelled.uri, "records.jsonl.gz")


def read_coverage(labelled: Artifact) -> dict[str, Any]:
    return json.loads(Path(labelled.uri, _COVERAGE).read_bytes())
