"""Packages that the base install lacks."""

import importlib
from types import ModuleType

from ra_capnet_keras.errors import InputError


def import_pretrained(package: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"a pretrained encoder needs {error.name}; run `pip install 'ra-capnet[pretrained]'`"
        ) from error


class MissingExtraError(InputError):
    """The input is sound, but this install cannot handle it."""
