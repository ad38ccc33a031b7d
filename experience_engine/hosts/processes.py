"""Looks at a waiting hook and at the agent that started it, for what no payload says about the run."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from dataclasses import dataclass

import psutil

from experience_engine.hosts.base import HOOK_PROGRAM

_MOST_SHELLS = 3
_TERMINALS = ("/dev/pts/", "/dev/tty")


@dataclass(frozen=True, slots=True)
class AgentProcess:
    arguments: list[str]
    has_terminal: bool


def hook_variable(hook_pid: int, name: str) -> str | None:
    """Reads one variable of the hook's environment. None if it is unset or the hook cannot be seen."""
    if not hook_pid:
        return None
    try:
        hook = psutil.Process(hook_pid)
        return hook.environ().get(name) if _runs_our_hook(hook) else None
    except (psutil.Error, OSError):
        return None


def agent_process(hook_pid: int, programs: Collection[str]) -> AgentProcess | None:
    """Finds the process that started the hook, if it runs a program of one of these names."""
    if not hook_pid:
        return None
    try:
        process = _starter(psutil.Process(hook_pid))
        if process is None:
            return None
        words = process.cmdline()
        # A script's name comes after that of its interpreter.
        names = [os.path.basename(word) for word in words if not word.startswith("-")][:2]
        if not any(name in programs for name in names):
            return None
        return AgentProcess(arguments=words[1:], has_terminal=_has_terminal(process))
    except (psutil.Error, OSError):
        return None


def runs_headless(hook_pid: int, programs: Collection[str]) -> bool:
    """Whether an agent was given its prompt with `-p`, or has neither a terminal nor an editor to serve."""
    process = agent_process(hook_pid, programs)
    if process is None:
        return False
    options = {argument.partition("=")[0] for argument in process.arguments}
    serves_editor = bool(options & {"--acp", "--experimental-acp", "--stdio"})
    return bool(options & {"-p", "--prompt"}) or not (process.has_terminal or serves_editor)


def _starter(hook: psutil.Process) -> psutil.Process | None:
    if not _runs_our_hook(hook):
        return None
    process = hook.parent()
    for _ in range(_MOST_SHELLS):
        if process is None or not _runs_our_hook(process):
            return process
        process = process.parent()
    return None


def _runs_our_hook(process: psutil.Process) -> bool:
    """Whether a process is the hook or its shell. A pid from inside a container names another here."""
    return any(HOOK_PROGRAM in word for word in process.cmdline())


def _has_terminal(process: psutil.Process) -> bool:
    if sys.platform != "linux":
        return process.terminal() is not None
    return all(os.readlink(f"/proc/{process.pid}/fd/{stream}").startswith(_TERMINALS) for stream in (0, 1))
