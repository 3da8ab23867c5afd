"""Importing this, before TFX, hides the warnings that TFX gives on every healthy run."""

import logging

from ra_capnet_keras.quiet import import_tensorflow_quietly, wants_messages

_ROUTINE = (
    "ZetaSQL dependency removed",
    "ArtifactQuery.property_predicate",
    "payload_format custom property",
    "`custom_executor_spec` is deprecated",
    "tf_record_iterator",
)


def _is_news(record: logging.LogRecord) -> bool:
    return not any(routine in record.getMessage() for routine in _ROUTINE)


import_tensorflow_quietly()
if not wants_messages():
    for name in ("absl", "tensorflow"):
        logging.getLogger(name).addFilter(_is_news)
