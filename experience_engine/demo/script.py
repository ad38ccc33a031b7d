"""Writes a session's events the way one would tell them.

Script("/shop", "monday", at).says("Add zod").fails("npm install zod", "npm error").runs("pnpm add zod")
"""

from __future__ import annotations

from typing import Any, Self

from experience_engine.core.events import (
    Call,
    CallKind,
    Change,
    Event,
    Message,
    Outcome,
    Project,
    Session,
    Speaker,
)
from experience_engine.hosts.base import Batch


class Script:
    def __init__(self, root: str, id: str, at: float, host: str = "claude", agent: str = "") -> None:
        self.root = root
        self.now = at
        self.session = Session(host, id, root, agent)
        self.project = Project(root, root)
        self.events: list[Event] = []

    @property
    def batch(self) -> Batch:
        return Batch(self.session, list(self.events))

    def says(self, text: str, speaker: Speaker = Speaker.PERSON, interrupts: bool = False) -> Self:
        self.events.append(Message(*self._stamp(), speaker, text, interrupts))
        return self

    def replies(self, text: str) -> Self:
        return self.says(text, Speaker.AGENT)

    def runs(self, command: str, output: str = "", **fields: Any) -> Self:
        return self.calls("Bash", CallKind.SHELL, command=command, output=output, **fields)

    def fails(self, command: str, output: str = "", **fields: Any) -> Self:
        return self.runs(command, output, outcome=Outcome.FAILED, exit_code=1, **fields)

    def edits(self, path: str, old: str, new: str, **fields: Any) -> Self:
        return self.calls("Edit", CallKind.EDIT, changes=(Change(self._in(path), old, new),), **fields)

    def writes(self, path: str, text: str, **fields: Any) -> Self:
        return self.calls("Write", CallKind.WRITE, changes=(Change(self._in(path), "", text),), **fields)

    def reads(self, path: str, error: str = "", **arguments: str) -> Self:
        outcome = Outcome.FAILED if error else Outcome.WORKED
        paths = (self._in(path),)
        return self.calls(
            "Read", CallKind.READ, paths=paths, arguments=arguments, output=error, outcome=outcome
        )

    def calls(self, tool: str, kind: CallKind = CallKind.OTHER, **fields: Any) -> Self:
        fields = {"cwd": self.root, "outcome": Outcome.WORKED, **fields}
        self.events.append(Call(*self._stamp(), kind, tool, **fields))
        return self

    def _stamp(self) -> tuple[str, float]:
        self.now += 5
        return f"{self.session.id}/{self.session.agent}/{len(self.events)}", self.now

    def _in(self, path: str) -> str:
        return path if path.startswith("/") else f"{self.root}/{path}"
