"""Aliases that say what an untyped framework value is."""

from typing import Any

type Tensor = Any
type Shape = tuple[Any, ...]
