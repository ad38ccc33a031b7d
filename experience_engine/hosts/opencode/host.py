"""OpenCode's folders and settings. Its hooks are a plugin, which sends payloads of the usual shape."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from experience_engine.core.moments import Ask
from experience_engine.hosts.base import HOOK_PROGRAM, MALFORMED, Environment, FileEdit, Host, Json
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.files import (
    chosen_path,
    is_present,
    left_alone,
    planned,
    read_settings,
    user_home,
)
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.opencode.history import forbids_questions, prompt_of
from experience_engine.hosts.opencode.tools import KINDS, result_of
from experience_engine.hosts.payloads import Payloads
from experience_engine.hosts.text import string

_COMMAND = re.compile(r'^const COMMAND = ("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*");', re.MULTILINE)


class OpenCode(Payloads):
    name = "opencode"
    title = "OpenCode"
    variables = ("OPENCODE_CONFIG_DIR", "OPENCODE_DB", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    kinds = KINDS
    defers_advice = True

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "opencode", _folder(env))

    def transcript_folders(self, env: Environment) -> list[Path]:
        data = chosen_path(env, "XDG_DATA_HOME", user_home(env) / ".local" / "share") / "opencode"
        return [(data / (env.get("OPENCODE_DB") or "opencode.db")).parent]

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project or user_home(env)) / ".agents" / "skills"

    def installed_command(self, env: Environment) -> str | None:
        found = _COMMAND.search(read_settings(_plugin(env)) or "")
        return string(json.loads(found[1], strict=False)) if found else None

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        from experience_engine.environment.shipped import shipped

        before = read_settings(_plugin(env))
        if before is not None and HOOK_PROGRAM not in before:
            raise left_alone(_plugin(env), "it is another plugin, under the name that ours needs")
        template = shipped("hooks/opencode.js").read_text("utf-8")
        after = _COMMAND.sub(lambda _: f"const COMMAND = {json.dumps(command)};", template)
        return planned(_plugin(env), before, after)

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        entry = {"type": "local", "command": list(argv), "environment": dict(variables)}
        return _settings(env)[0].add_server("mcp", entry).edits()

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        before = read_settings(_plugin(env))
        edits = planned(_plugin(env), before, None) if HOOK_PROGRAM in (before or "") else []
        return edits + [edit for one in _settings(env) for edit in one.remove_server("mcp").edits()]

    def steps_left(self, env: Environment) -> list[str]:
        if env.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            return ["OpenCode loads no plugins while OPENCODE_PURE is set. Unset it."]
        return []

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        try:
            return forbids_questions(payload["permission"])
        except MALFORMED:
            return False

    def _ask(self, payload: Json, now: float) -> Ask | None:
        ask = super()._ask(payload, now)
        return replace(ask, prompt=prompt_of(ask.prompt)) if ask and ask.prompt else ask

    def _result(self, request: Request, payload: Json) -> Result:
        return result_of(request.kind, payload["tool_response"])


def _folder(env: Environment) -> Path:
    usual = chosen_path(env, "XDG_CONFIG_HOME", user_home(env) / ".config") / "opencode"
    return chosen_path(env, "OPENCODE_CONFIG_DIR", usual)


def _plugin(env: Environment) -> Path:
    return _folder(env) / "plugins" / "experience.js"


def _settings(env: Environment) -> list[JsonSettings]:
    """The files that exist, the one that OpenCode reads last coming first; else the usual one."""
    paths = [_folder(env) / name for name in ("opencode.jsonc", "opencode.json")]
    present = [path for path in paths if path.exists()] or paths[1:]
    return [JsonSettings(path, comments=True, last_commas=True) for path in present]


HOST: Host = OpenCode()
