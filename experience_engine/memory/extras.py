"""Packages that only some users install."""

from importlib import import_module
from typing import Any

from experience_engine.environment.extras import explain_missing
from experience_engine.memory.errors import MemoryError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise MemoryError(f"Cannot import {module} ({error}). {explain_missing('This', extra)}") from error
