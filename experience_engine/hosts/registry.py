"""Loads the adapter of each host that the table names."""

from __future__ import annotations

from importlib import import_module

from experience_engine.core.host_names import HOST_NAMES
from experience_engine.hosts.base import Host

HOSTS: dict[str, Host] = {
    name: import_module(f"experience_engine.hosts.{name}.host").HOST for name in HOST_NAMES
}


def any_of(hosts: list[Host]) -> str:
    """Lists hosts for a message, as in "Claude Code, Codex or Gemini CLI"."""
    *others, last = (host.title for host in hosts)
    return f"{', '.join(others)} or {last}" if others else last
