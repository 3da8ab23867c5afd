"""Progress on standard error, without the frameworks' chatter."""

import importlib
import logging
import os
import sys
import warnings


def set_up_console() -> None:
    handler = logging.StreamHandler(sys.stderr)
    for package in ("ra_capnet_keras", "serving", "tfx_pipeline"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


def import_tensorflow() -> None:
    """Quietly, unless the user has set TF_CPP_MIN_LOG_LEVEL to see what it has to say."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if "TF_CPP_MIN_LOG_LEVEL" in os.environ or "tensorflow" in sys.modules:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())

    # Its native code writes a few lines as it loads, whatever the level.
    standard_error = os.dup(2)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        importlib.import_module("tensorflow").get_logger().setLevel(logging.CRITICAL)
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
