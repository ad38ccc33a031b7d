"""The kind of machine that a session ran on, for lessons about a machine's programs and shell."""

from __future__ import annotations

import sys

_NAMES = {"darwin": "macOS", "linux": "Linux", "win32": "Windows"}


def machine_of(root: str) -> str:
    """Names it as `sys.platform` does. History can be copied, so a telling folder outranks this machine."""
    if root.startswith("/Users/"):
        return "darwin"
    if root[1:2] == ":":
        return "win32"
    return "linux" if root.startswith("/home/") else sys.platform


def describe_machine(machine: str) -> str:
    return _NAMES.get(machine, machine)
