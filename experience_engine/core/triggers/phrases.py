"""Builds the phrases with which triggers describe themselves."""

from __future__ import annotations

from collections.abc import Iterable


def unless_asked_for(words: Iterable[str]) -> str:
    return clause(", unless the user's last message asks for ", (f'"{word}"' for word in words), " or ")


def ticked(items: Iterable[str]) -> list[str]:
    return [f"`{item}`" for item in items]


def clause(lead: str, items: Iterable[str], joiner: str, end: str = "") -> str:
    """Joins the items after a lead; with no items there is no clause."""
    text = joiner.join(items)
    return f"{lead}{text}{end}" if text else ""
