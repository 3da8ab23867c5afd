"""The values that a search may try."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from ra_capnet_keras.config import Config
from ra_capnet_keras.errors import InputError

MAX_COMBINATIONS = 10_000


def search_space(grid: Mapping[str, Any], config: Config) -> dict[str, list[Any]]:
    """From sections of lists to a list for each "section.key", with every combination checked."""
    space = {}
    for section, settings in grid.items():
        if not isinstance(settings, Mapping):
            raise InputError(
                f"grid: expected sections of lists, such as 'model: {{dropout: [0.1, 0.3]}}'; "
                f"got '{section}: {settings}'"
            )
        for key, values in settings.items():
            if not isinstance(values, list) or not values:
                raise InputError(f"grid: {section}.{key} must be a list of values, got {values!r}")
            space[f"{section}.{key}"] = values
    if (size := math.prod(map(len, space.values()))) > MAX_COMBINATIONS:
        raise InputError(f"grid: {size:,} combinations; the limit is {MAX_COMBINATIONS:,}")

    # As the config reads them: to YAML, 1e-3 is a string.
    valid: dict[str, dict[Any, None]] = {name: {} for name in space}
    for values in itertools.product(*space.values()):
        settings = with_choice(config, dict(zip(space, values, strict=True))).model_dump()
        for name in space:
            section, _, key = name.partition(".")
            valid[name][settings[section][key]] = None
    return {name: list(values) for name, values in valid.items()}


def with_choice(config: Config, choice: Mapping[str, Any]) -> Config:
    sections: dict[str, dict[str, Any]] = {}
    for name, value in choice.items():
        section, _, key = name.partition(".")
        sections.setdefault(section, {})[key] = value
    return config.changed(**sections)
