"""Label: documents, a knowledge base and corrections in; labelled records out."""

import logging
from pathlib import Path

import msgspec
from tfx.dsl.component.experimental.annotations import OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import Artifact

from ra_capnet_keras.bootstrapping.run import bootstrapped_knowledge
from ra_capnet_keras.supervision.distant import label
from tfx_pipeline.labelling import Labelling
from tfx_pipeline.lineage import COVERAGE_FILE

logger = logging.getLogger(__name__)


class LabelledData(Artifact):
    """A folder with the records, and with how much of the knowledge base was found."""

    TYPE_NAME = "LabelledData"


@component
def Label(
    labelled: OutputArtifact[LabelledData], labelling: Parameter[str], cache_key: Parameter[str]
) -> None:
    given = msgspec.json.decode(labelling, type=Labelling)
    options = {name: getattr(given, name) for name in ("kb", "ner", "types", "corrections")}
    if given.relations:
        options["kb"] = bootstrapped_knowledge(
            given.read(), given.relations, min_confidence=given.min_confidence, **options
        )
    coverage = label(given.read(), out=records_file(labelled), **options)
    logger.info("%s", coverage)
    Path(labelled.uri, COVERAGE_FILE).write_bytes(msgspec.json.encode(coverage))


def records_file(labelled: Artifact) -> Path:
    return Path(labelled.uri, "records.jsonl.gz")
