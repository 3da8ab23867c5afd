"""Aliases that say what an untyped framework value is."""

from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[Any, ...]
