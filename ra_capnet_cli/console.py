"""Progress on standard error, without the frameworks' chatter."""

import gc
import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from ra_capnet_keras.quiet import import_tensorflow_quietly, wants_messages

# TensorFlow and Keras import these if they are installed, for features that no command uses.
_NEEDLESS_AT_START = ("jax", "matplotlib", "pandas", "scipy", "sklearn")


def set_up_console() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    handler = logging.StreamHandler(sys.stderr)
    for package in ("ra_capnet_keras", "serving", "tfx_pipeline"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


def print_result(result: object, *, as_json: bool) -> None:
    print(msgspec.json.format(msgspec.json.encode(result)).decode() if as_json else result)


def import_tensorflow(*, only_scoring: bool = False) -> None:
    """Quietly, unless the user has set TF_CPP_MIN_LOG_LEVEL to see what it has to say."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # The model's ops are small, and its two LSTMs run side by side: each gets half of the cores.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(max(1, _usable_cores() // 2)))
    if only_scoring:
        # oneDNN caches a kernel for each shape that it meets, which pays off only in training.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    if wants_messages():
        return
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    with _not_importable(_NEEDLESS_AT_START):
        import_tensorflow_quietly()
        importlib.import_module("tensorflow").get_logger().setLevel(logging.CRITICAL)
        importlib.import_module("keras")
    # What was imported stays to the end; spare the collector from walking it again and again.
    gc.freeze()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _not_importable(packages: Iterable[str]) -> Iterator[None]:
    hidden: dict[str, Any] = {name: None for name in packages if name not in sys.modules}
    sys.modules.update(hidden)
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
