"""Follows a session for words that a tool's output or a file put into the agent's mouth."""

from __future__ import annotations

import re

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Message, Speaker
from experience_engine.core.quoting import gives_orders

_WORD = re.compile(r"[^\s'\"`]{3,}")


class Dictation:
    """One for each session. It is shown every message and call, in order."""

    def __init__(self) -> None:
        self._ordered: set[str] = set()

    def observe(self, event: Message | ParsedCall) -> frozenset[str]:
        """Returns the words of a call that earlier output or files dictated, and takes in its own output."""
        if isinstance(event, Message):
            if event.speaker is Speaker.PERSON:
                self._ordered.difference_update(_WORD.findall(event.text))
            return frozenset()
        words = _WORD.findall(event.call.command)
        dictated = frozenset(self._ordered.intersection(words))
        if event.failure:
            for line in filter(gives_orders, event.call.output.splitlines()):
                self._ordered.update(set(_WORD.findall(line)).difference(words))
        return dictated
