"""Joins two daemons' changes to one record."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any


def merge(base: Any, ours: Any, theirs: Any, unite: Collection[str]) -> Any:
    """Gives their record the fields that we changed since `base`, which is None if both made it anew.

    The tuple fields named in `unite` keep what either side added.
    """
    changes = {}
    for field in fields(ours):
        mine, other = getattr(ours, field.name), getattr(theirs, field.name)
        before = getattr(base, field.name, other)
        if field.name in unite:
            known = before if base else ()
            kept = [item for item in other if item in mine or item not in known]
            changes[field.name] = (*kept, *(item for item in mine if item not in other and item not in known))
        elif mine != before:
            changes[field.name] = mine
    return replace(theirs, **changes)
