"""Writes a session's events the way one would tell it.

story = Story().says("Add zod").fails("npm install zod", "npm error ...").runs("pnpm add zod")
engine.observe(story.batch)
"""

from itertools import count

from experience_engine.core.events import (
    HOUR,
    Call,
    CallKind,
    Change,
    Message,
    Outcome,
    Project,
    Session,
    Speaker,
)
from experience_engine.core.shapes import Shape
from experience_engine.hosts.base import Batch

ROOT = "/home/dev/shop"
START = 1_767_225_600.0  # 1 January 2026
_numbers = count(1)


class Story:
    """Each new story is a later session than the one before, unless `at` says otherwise."""

    def __init__(self, root=ROOT, at=None, id=None, host="claude", agent=""):
        number = next(_numbers)
        self.root = str(root)
        self.now = START + number * HOUR if at is None else at
        self.session = Session(host, id or f"story-{number}", self.root, agent)
        self.project = Project(self.root, self.root)
        self.events = []

    @property
    def batch(self):
        return Batch(self.session, list(self.events))

    @property
    def last(self):
        return self.events[-1]

    @property
    def shape(self):
        """Of the last call."""
        return Shape(self.last, self.root)

    def says(self, text, speaker=Speaker.PERSON, interrupts=False):
        self.events.append(Message(*self._stamp(), speaker, text, interrupts))
        return self

    def replies(self, text):
        return self.says(text, Speaker.AGENT)

    def runs(self, command, output="", **fields):
        return self.calls("Bash", CallKind.SHELL, command=command, output=output, **fields)

    def fails(self, command, output="", **fields):
        return self.runs(command, output, outcome=Outcome.FAILED, exit_code=1, **fields)

    def edits(self, path, old, new, **fields):
        return self.calls("Edit", CallKind.EDIT, changes=(Change(self._in(path), old, new),), **fields)

    def writes(self, path, text, **fields):
        return self.calls("Write", CallKind.WRITE, changes=(Change(self._in(path), "", text),), **fields)

    def reads(self, path, error="", **arguments):
        outcome = Outcome.FAILED if error else Outcome.WORKED
        fields = {"paths": (self._in(path),), "arguments": arguments, "output": error, "outcome": outcome}
        return self.calls("Read", CallKind.READ, **fields)

    def calls(self, tool, kind=CallKind.OTHER, **fields):
        fields = {"cwd": self.root, "outcome": Outcome.WORKED, **fields}
        self.events.append(Call(*self._stamp(), kind, tool, **fields))
        return self

    def _stamp(self):
        self.now += 5
        return f"{self.session.id}/{self.session.agent}/{len(self.events)}", self.now

    def _in(self, path):
        return path if path.startswith("/") else f"{self.root}/{path}"
