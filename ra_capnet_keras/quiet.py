"""Importing TensorFlow without its native code's notices about CUDA, oneDNN and compiler flags."""

import importlib
import os
import re
import sys
import tempfile

_LOG_LEVEL, _SILENT = "TF_CPP_MIN_LOG_LEVEL", "3"
_NOTICE = re.compile(rb"WARNING: All log messages|[IWE]\d{4} ")


def wants_messages() -> bool:
    return os.environ.get(_LOG_LEVEL, _SILENT) != _SILENT


def import_tensorflow_quietly() -> None:
    """Does nothing for a program that has imported it already, or wants its messages."""
    if "tensorflow" in sys.modules or wants_messages():
        return
    os.environ[_LOG_LEVEL] = _SILENT
    # A few are written as it loads, whatever the level. What else comes meanwhile is passed on.
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as standard_error:
        os.dup2(held.fileno(), 2)
        try:
            importlib.import_module("tensorflow")
        finally:
            os.dup2(standard_error.fileno(), 2)
            held.seek(0)
            standard_error.writelines(line for line in held if not _NOTICE.match(line))
