"""Codex's folders, settings and hooks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.base import (
    HOOK_SECONDS,
    MALFORMED,
    Environment,
    FileEdit,
    Host,
    Json,
    server_entry,
)
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.codex import tools
from experience_engine.hosts.codex.config import Config
from experience_engine.hosts.codex.transcript import CodexParser
from experience_engine.hosts.files import chosen_path, is_present, user_home
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.payloads import Payloads
from experience_engine.hosts.processes import agent_process
from experience_engine.hosts.records import decode
from experience_engine.hosts.text import joined, string

_TAILS = (2**16, 2**22)  # the record is nearly always the last one, and short
_POLICY = Path("/etc/codex/requirements.toml")


class Codex(Payloads):
    name = "codex"
    title = "Codex"
    variables = ("CODEX_HOME",)
    parser = CodexParser

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "codex", _folder(env))

    def transcript_folders(self, env: Environment) -> list[Path]:
        return [_folder(env) / "sessions", _folder(env) / "archived_sessions"]

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project or user_home(env)) / ".agents" / "skills"

    def installed_command(self, env: Environment) -> str | None:
        return _hooks(env).hook_command()

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        return _hooks(env).add_hooks(self.events, command, HOOK_SECONDS).edits()

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        return _config(env).plan_server(server_entry(argv, variables))

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        return _hooks(env).remove_hooks().edits() + _config(env).plan_removal()

    def steps_left(self, env: Environment) -> list[str]:
        hooks, config, steps = _hooks(env), _config(env), []
        for feature in ("hooks", "codex_hooks"):
            if config.get("features", feature) is False:
                steps.append(f"Codex runs no hooks: set `features.{feature}` to true in {config.path}.")
        if Config(_POLICY).get("allow_managed_hooks_only") is True:
            steps.append(
                f"Codex runs none of your hooks while `allow_managed_hooks_only` is set in {_POLICY}."
            )
        states = {config.hook_state(hooks, hook) for hook in hooks.our_hooks()}
        if "untrusted" in states:
            steps.append(
                'Start `codex` and trust our hooks under "Hooks need review". It skips them until then.'
            )
        if "disabled" in states:
            steps.append(
                "One of our hooks is switched off in Codex. Start `codex` and enable it under /hooks."
            )
        return steps

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        # The transcript tells only how a session began, and either front end can resume the other's.
        if process := agent_process(hook_pid, ("codex",)):
            return "exec" in process.arguments or process.arguments[:1] == ["e"]
        return super().is_headless(payload, hook_pid)

    def _request(self, call_id: str, at: float, tool: str, arguments: Json, cwd: str) -> Request:
        return tools.request_for(call_id, at, tool, arguments, cwd)

    def _result(self, request: Request, payload: Json) -> Result:
        response = payload.get("tool_response")
        output = joined(response.get("content") if isinstance(response, dict) else response)
        if request.kind is not CallKind.SHELL:
            return tools.raw_result(request.kind, output)[0]
        item = _command_item(string(payload.get("transcript_path")), request.id)
        return tools.item_result(item) if item else Result(Outcome.UNKNOWN, output)

    def _refusal(self, reason: str) -> Json:
        # In code mode a refusal is an exception, which the agent's script may swallow. Context still arrives.
        reply = super()._refusal(reason)
        reply["hookSpecificOutput"]["additionalContext"] = reason
        return reply


def _command_item(transcript: str, call_id: str) -> Json | None:
    """Finds a command's record, which is written before the hook runs. The payload has no exit code."""
    if not call_id or not os.path.isfile(transcript):
        return None
    wanted = call_id.encode()
    with suppress(OSError), open(transcript, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        for tail in _TAILS:
            file.seek(max(size - tail, 0))
            for line in reversed(file.read(tail).split(b"\n")):
                if wanted in line and (record := decode(line)):
                    with suppress(*MALFORMED):
                        item: Json = record["payload"]["item"]
                        if item["type"] == "CommandExecution" and item["id"] == call_id:
                            return item
    return None


def _folder(env: Environment) -> Path:
    return chosen_path(env, "CODEX_HOME", user_home(env) / ".codex")


def _hooks(env: Environment) -> JsonSettings:
    return JsonSettings(_folder(env) / "hooks.json")


def _config(env: Environment) -> Config:
    return Config(_folder(env) / "config.toml")


HOST: Host = Codex()
