"""Codex's config.toml: our MCP server, and which hooks the user has trusted."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from experience_engine.hosts.base import MCP_SERVER, FileEdit, Json
from experience_engine.hosts.files import BOM, left_alone, newline_of, planned, read_settings
from experience_engine.hosts.json_settings import JsonSettings, Registered

_SERVERS = "mcp_servers"


class Config:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_settings(path)
        self._data = self._parse(self._text or "")

    def get(self, *keys: str) -> Any:
        value: Any = self._data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def plan_server(self, entry: Json) -> list[FileEdit]:
        old = self.get(_SERVERS, MCP_SERVER)
        new = {**old, **entry} if isinstance(old, dict) else entry
        if new == old:
            return []
        rest = self._without_server()
        after = _table(new, "\n") if rest is None else rest + newline_of(rest) + _table(new, newline_of(rest))
        self._parse(after, f"its `{_SERVERS}` is not written as [{_SERVERS}.NAME] tables")
        return planned(self.path, self._text, after)

    def plan_removal(self) -> list[FileEdit]:
        return planned(self.path, self._text, self._without_server())

    def hook_state(self, hooks: JsonSettings, hook: Registered) -> str:
        """`trusted`, `untrusted` or `disabled`. Trust is given to an entry's place and content."""
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
        group = hooks.get("hooks", hook.event, hook.group)
        identity = {"event_name": event, "hooks": [{"async": False, **group["hooks"][hook.position]}]}
        if "matcher" in group:
            identity["matcher"] = group["matcher"]
        canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        wanted = f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"
        for folder in (hooks.path.parent, os.path.realpath(hooks.path.parent)):
            key = f"{folder}/{hooks.path.name}:{event}:{hook.group}:{hook.position}"
            if self.get("hooks", "state", key, "enabled") is False:
                return "disabled"
            if self.get("hooks", "state", key, "trusted_hash") == wanted:
                return "trusted"
        return "untrusted"

    def _without_server(self) -> str | None:
        text, entry = self._text, self.get(_SERVERS, MCP_SERVER)
        if text is None or entry is None:
            return text
        newline = newline_of(text)
        ours = _table(entry, newline)
        if text == ours:
            return None
        head, found, tail = text.rpartition(newline + ours)
        if found:
            return head + (newline if tail and not head.endswith("\n") else "") + tail
        import tomlkit

        document: Any = tomlkit.parse(text.removeprefix(BOM))
        del document[_SERVERS][MCP_SERVER]
        return (BOM if text.startswith(BOM) else "") + tomlkit.dumps(document)

    def _parse(self, text: str, problem: str = "it is not valid TOML") -> Json:
        try:
            return tomllib.loads(text.removeprefix(BOM))
        except (ValueError, RecursionError) as error:
            raise left_alone(self.path, f"{problem} ({error})") from error


def _table(entry: Json, newline: str) -> str:
    import tomlkit

    return tomlkit.dumps({_SERVERS: {MCP_SERVER: entry}}).replace("\n", newline)
