"""Reads the paths that a person gives in a trigger."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine

_PATH_FIELDS = {
    "command": ("missing_path",),
    "code": ("files", "not_in"),
    "path": ("path", "unless"),
    "step": ("after_edit", "needs_edit", "unless"),
}


def within_project(engine: Engine, project: str, triggers: tuple[Trigger, ...]) -> tuple[Trigger, ...]:
    """Makes full paths inside the project relative to it, as the paths in a call are."""
    root = engine.checkouts.root_of(project).rstrip("/") if project else ""
    return tuple(_relative(trigger, f"{root}/") for trigger in triggers) if root else triggers


def _relative(trigger: Trigger, prefix: str) -> Trigger:
    def shorten(path: str) -> str:
        return path.removeprefix(prefix) or path

    changes: dict[str, Any] = {}
    for name in _PATH_FIELDS.get(trigger.kind, ()):
        value = getattr(trigger, name)
        changes[name] = tuple(map(shorten, value)) if isinstance(value, tuple) else shorten(value)
    return replace(trigger, **changes)
