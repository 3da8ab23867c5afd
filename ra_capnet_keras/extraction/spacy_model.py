"""Finding a spaCy model, and running it on all cores."""

import functools
import importlib.util
import itertools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import joblib

from ra_capnet_keras.errors import InputError

_ITEMS_A_TASK = 128
# A worker takes seconds to start, and 300 MB.
_WORTH_WORKERS = 2000
_MOST_WORKERS = 6
_ONE_AT_A_TIME = threading.Lock()


def is_installed(package: str) -> bool:
    return package.isidentifier() and importlib.util.find_spec(package) is not None


def model_folder(model: str) -> Path:
    """Where the files of a spaCy model are, given its package's name or its folder."""
    places = [Path(model)]
    if is_installed(model):
        package = importlib.util.find_spec(model)
        places[:0] = map(Path, (package and package.submodule_search_locations) or ())
    for place in places:
        for config in [*place.glob("config.cfg"), *place.glob(f"{place.name}-*/config.cfg")]:
            return config.parent.resolve()
    raise InputError(
        f"spaCy's model {model!r} is not installed; run `python -m spacy download {model}`, "
        "or name another with --ner, or give `--ner none`"
    )


class SpacyModel:
    """A package's name or a folder. It is loaded when there is first something to read."""

    def __init__(self, model: str | Path) -> None:
        self.model = str(model)
        self._items = 0

    def map[Item, Result](
        self, task: Callable[[Any, Sequence[Item]], list[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """`task` gets the loaded model and some of the items. It returns no spaCy objects."""
        self._items += len(items)
        # A folder's model may need code that only this process has.
        is_worth = self._items >= _WORTH_WORKERS and is_installed(self.model)
        done = joblib.Parallel(min(joblib.cpu_count(), _MOST_WORKERS) if is_worth else 1)(
            joblib.delayed(_run)(self.model, task, items[at : at + _ITEMS_A_TASK])
            for at in range(0, len(items), _ITEMS_A_TASK)
        )
        return list(itertools.chain(*done))


def _run[Result](model: str, task: Callable[[Any, Any], list[Result]], items: Any) -> list[Result]:
    # Outside a zone spaCy keeps every word that it has ever met. Threads cannot share one.
    with _ONE_AT_A_TIME, (nlp := _load(model)).memory_zone():
        return task(nlp, items)


@functools.lru_cache(maxsize=2)
def _load(model: str) -> Any:
    folder = model_folder(model)
    import spacy

    try:
        return spacy.load(model if is_installed(model) else folder)
    except (OSError, ValueError) as error:
        raise InputError(f"{model}: cannot be loaded as a spaCy model: {error}") from error
