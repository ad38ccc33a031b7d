"""A call as triggers see it. Each part is worked out when it is first asked for, and only once."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Callable, Iterator
from functools import wraps
from typing import TypeVar

from experience_engine.core import code
from experience_engine.core.events import Call, CallKind, Change, Outcome
from experience_engine.core.failures import Cause, Failure, hidden_failure, read_failure, telling_line
from experience_engine.core.lazy import lazy
from experience_engine.core.shell import Command, parse
from experience_engine.core.words import shorten

MAX_PATH = 4096
"""Only this much of a path is read. No system has longer ones."""
MAX_DEPTH = 32
"""A lesson about a folder that lies deeper than this is not looked for."""

_OWN_TROUBLES = (Cause.SHELL, Cause.NOT_INSTALLED, Cause.USAGE, Cause.MISSING_PATH)

T = TypeVar("T")


class ParsedCall:
    def __init__(self, call: Call, root: str, prompt: str = "") -> None:
        self.call = call
        self.prompt = prompt
        """The person's last message before the call, for triggers that hold only unless asked."""
        self.root = root[:MAX_PATH].replace("\\", "/").rstrip("/")
        self.commands: tuple[Command, ...] = parse(call.command) if call.kind is CallKind.SHELL else ()

    @lazy
    def changes(self) -> tuple[Change, ...]:
        """With paths relative to the project."""
        return tuple(Change(self.relative(one.path), one.old, one.new) for one in self.call.changes)

    @lazy
    def reads(self) -> tuple[str, ...]:
        named = [*self.call.paths, *(path for command in self.commands for path in command.paths)]
        return tuple(map(self.relative, named))

    @lazy
    def edits(self) -> tuple[str, ...]:
        written = [posixpath.join(one.folder, path) for one in self.commands for path in one.edited]
        return (*(change.path for change in self.changes), *map(self.relative, written))

    @property
    def paths(self) -> tuple[str, ...]:
        """Relative to the project; absolute for those outside it."""
        return self.edits + self.reads

    @property
    def places(self) -> Iterator[str]:
        """The absolute paths and folders that it works in, which may lie outside its session's project."""
        folders = map(self.folder_of, self.commands)
        yield from (posixpath.join(self.root, path) for path in (*self.paths, *folders))

    @lazy
    def keys(self) -> frozenset[str]:
        """Where the lessons that could fire on it are filed."""
        keys = {f"command:{command.program}" for command in self.commands}
        keys.add("command:" if self.commands else f"tool:{self.call.tool}")
        for path in self.paths:
            keys.add("path:")
            keys.add(f"path:{path}")
            parts = path.split("/", MAX_DEPTH)
            keys.update(f"path:{'/'.join(parts[:depth])}" for depth in range(1, len(parts)))
        for change in self.changes:
            keys.add("code:")
            keys.update(map("code:".__add__, set(code.NAME.findall(change.new[: code.MAX_LENGTH].lower()))))
        if self.failure:
            keys.add(f"error:{self.failure.signature}")
        return frozenset(keys)

    @lazy
    def changes_something(self) -> bool:
        """True unless it is known only to look or to check."""
        if self.call.kind is CallKind.SHELL:
            return not all(command.is_check for command in self.acts)
        return self.call.kind in (CallKind.EDIT, CallKind.WRITE, CallKind.OTHER)

    @lazy
    def failure(self) -> Failure | None:
        """What went wrong, if anything. A host's own guard ("read the file first") is not a failure."""
        call = self.call
        if call.outcome is Outcome.FAILED and not call.host_guard:
            return read_failure(call.output, [arg for command in self.commands for arg in command.args])
        return self._hidden_failure() if call.outcome is Outcome.WORKED and call.output else None

    def _hidden_failure(self) -> Failure | None:
        """Finds the error of a command whose exit code a pipe or a later command has replaced."""
        is_masked = any(command.then != "&&" and not command.wraps for command in self.commands[:-1])
        found = hidden_failure(self.call.output) if is_masked else None
        if found and found.cause in _OWN_TROUBLES:
            # A log or a source file that is being read may hold anybody's errors.
            return found if found.named.lstrip("-") in self.call.command else None
        return None if all(command.only_looks for command in self.commands if command.program) else found

    @lazy
    def complaint(self) -> str:
        """The line of its output that says best what went wrong."""
        return telling_line(self.failure, self.call.output) if self.failure else ""

    @property
    def is_probe(self) -> bool:
        """The agent has allowed for its failing, so neither outcome says anything."""
        return "2>/dev/null" in self.call.command or "||" in self.call.command

    @lazy
    def acts(self) -> tuple[Command, ...]:
        """The commands that do more than look."""
        return tuple(
            command
            for command in self.commands
            if command.program and not (command.wraps or command.only_looks)
        )

    @property
    def excerpt(self) -> str:
        """The call in one short line."""
        call = self.call
        if self.changes:
            return shorten(f"{self.changes[0].path}: {' '.join(code.added_lines(self.changes[0]))}", 200)
        given = (f"{name}={value}" for name, value in call.arguments.items())
        return shorten(call.command or " ".join((call.tool, *self.reads, *given)), 200)

    @lazy
    def fingerprint(self) -> str:
        """The same for the same call sent again, in a hook or in a transcript."""
        call = self.call
        asked = repr(
            (
                call.command.split(),
                self.changes,
                () if call.command else (call.tool, self.reads, call.arguments),
            )
        )
        return hashlib.blake2b(asked.encode(errors="replace"), digest_size=8).hexdigest()

    @lazy
    def went_well(self) -> bool:
        return self.call.outcome is Outcome.WORKED and not self.failure

    def folder_of(self, command: Command) -> str:
        """Where it runs: `.` at the top of the project."""
        return self.relative(command.folder)

    def relative(self, path: str) -> str:
        path = path[:MAX_PATH].replace("\\", "/")
        if path[:1] not in ("/", "~", "$") and path[1:2] != ":":
            start = self.call.cwd[:MAX_PATH].replace("\\", "/") or self.root
            path = f"{start}/{path}" if start else path
        path = posixpath.normpath(path)
        if self.root and path.startswith(self.root) and path[len(self.root) :][:1] in ("", "/"):
            return path[len(self.root) + 1 :] or "."
        return path


def once_per_call(compute: Callable[[ParsedCall], T]) -> Callable[[ParsedCall], T]:
    """Keeps a function's result on the call, with which it also travels from a worker to the daemon.

    The function may read nothing but the call (not its `prompt`), and nobody may change the result.
    """
    name = f"{compute.__module__}.{compute.__name__}"

    @wraps(compute)
    def remembered(parsed: ParsedCall) -> T:
        known: dict[str, T] = parsed.__dict__
        if name not in known:
            known[name] = compute(parsed)
        return known[name]

    return remembered


def example_call(text: str, path: str = "") -> ParsedCall:
    """A command, or with `path` the text that an edit adds, as a call that nobody made."""
    if path:
        return ParsedCall(Call("", 0.0, CallKind.EDIT, "Edit", changes=(Change(path, "", text),)), "")
    return ParsedCall(Call("", 0.0, CallKind.SHELL, "Bash", command=text), "")
