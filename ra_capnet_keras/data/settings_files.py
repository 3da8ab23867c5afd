"""Configs, grids and relations: small files of YAML or JSON."""

from pathlib import Path
from typing import Any

import yaml

from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.errors import InputError

MAX_CHARACTERS, MAX_DEPTH = 1_000_000, 20


def read_settings(path: Path) -> dict[str, Any]:
    lines, characters = [], 0
    for _, line in read_lines(path):
        lines.append(line)
        if (characters := characters + len(line)) > MAX_CHARACTERS:
            raise InputError(f"{path}: over {MAX_CHARACTERS:,} characters of settings")
    try:
        _check_size(text := "".join(lines))
        settings = yaml.safe_load(text) or {}
    # A value that does not fit its tag, as in `!!bool maybe`, raises no YAMLError.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected sections such as 'training:', got {settings!r:.60}")
    return {key: value for key, value in settings.items() if value is not None}


def _check_size(text: str) -> None:
    """Aliases of aliases can make a few lines stand for billions of values."""
    sizes: dict[str | None, int] = {}
    values, unclosed = 0, []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            sizes[event.anchor] = MAX_CHARACTERS
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(unclosed) > MAX_DEPTH:
            raise yaml.YAMLError(f"it is nested over {MAX_DEPTH} deep")
        if values > MAX_CHARACTERS:
            raise yaml.YAMLError(f"its aliases stand for over {MAX_CHARACTERS:,} values")
