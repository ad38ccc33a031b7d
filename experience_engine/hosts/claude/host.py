"""Claude Code's folders, settings and hooks."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from experience_engine.core.events import CallKind, Outcome
from experience_engine.core.moments import Ask, Moment
from experience_engine.hosts.base import HOOK_SECONDS, Environment, FileEdit, Host, Json, server_entry
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.claude.tools import HEADLESS, KINDS, failure, success
from experience_engine.hosts.claude.transcript import ClaudeParser
from experience_engine.hosts.files import chosen_path, is_present, user_home
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.payloads import EVENTS, Payloads, added_context
from experience_engine.hosts.processes import hook_variable
from experience_engine.hosts.text import joined, string

_POLICY_FOLDER = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


class Claude(Payloads):
    name = "claude"
    title = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    parser = ClaudeParser
    events = EVENTS | {"PostToolUseFailure": Moment.AFTER_CALL}
    kinds = KINDS

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "claude", _folder(env))

    def transcript_folders(self, env: Environment) -> list[Path]:
        return [_folder(env) / "projects"]

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project / ".claude" if project else _folder(env)) / "skills"

    def installed_command(self, env: Environment) -> str | None:
        return _settings(env).hook_command()

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        return _settings(env).add_hooks(self.events, command, HOOK_SECONDS).edits()

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        entry = {"type": "stdio", **server_entry(argv, variables)}
        return _state(env).add_server("mcpServers", entry).edits()

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        return _settings(env).remove_hooks().edits() + _state(env).remove_server("mcpServers").edits()

    def steps_left(self, env: Environment) -> list[str]:
        policy = _policy()
        places = [
            ("disableAllHooks", [_settings(env)]),
            ("disableAllHooks", policy),
            ("allowManagedHooksOnly", policy),
        ]
        steps = []
        for switch, files in places:
            deciding = next((file for file in reversed(files) if file.get(switch) is not None), None)
            if deciding and deciding.get(switch) is True:
                where = f"`{switch}` is true in {deciding.path}"
                steps.append(f"Claude Code runs none of your hooks while {where}. Remove it.")
        return steps

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        entrypoint = hook_variable(hook_pid, "CLAUDE_CODE_ENTRYPOINT")
        return entrypoint == HEADLESS if entrypoint else super().is_headless(payload, hook_pid)

    def _ask(self, payload: Json, now: float) -> Ask | None:
        # The agent has only paused: it stops again once the subagents that it waits for have reported.
        if payload["hook_event_name"] == "Stop" and _waits_for_agents(payload):
            return None
        return super()._ask(payload, now)

    def _sending_back(self, payload: Json, reason: str) -> Json:
        # A block works in every version, but is shown as an error. Those that give `prompt_id` take context.
        if "prompt_id" in payload:
            return added_context("Stop", reason)
        return super()._sending_back(payload, reason)

    def _result(self, request: Request, payload: Json) -> Result:
        if payload["hook_event_name"] == "PostToolUseFailure":
            return (
                Result(Outcome.DECLINED) if payload.get("is_interrupt") else failure(string(payload["error"]))
            )
        response = payload.get("tool_response")
        if not isinstance(response, dict):
            return success(request.kind, joined(response))
        if request.kind is not CallKind.SHELL:
            return success(request.kind, joined(response.get("file", response).get("content")))
        if response.get("interrupted") or response.get("backgroundTaskId"):
            return Result(Outcome.UNKNOWN)
        return success(request.kind, joined([response.get("stdout"), response.get("stderr")]))


def _waits_for_agents(payload: Json) -> bool:
    tasks = payload.get("background_tasks") or ()
    return any(task.get("type") in ("subagent", "workflow") for task in tasks)


def _folder(env: Environment) -> Path:
    return chosen_path(env, "CLAUDE_CONFIG_DIR", user_home(env) / ".claude")


def _settings(env: Environment) -> JsonSettings:
    return JsonSettings(_folder(env) / "settings.json")


def _policy() -> list[JsonSettings]:
    """The administrator's files, in the order in which each overrides the one before."""
    extra = sorted(Path(_POLICY_FOLDER, "managed-settings.d").glob("[!.]*.json"))
    return [JsonSettings(path) for path in (Path(_POLICY_FOLDER, "managed-settings.json"), *extra)]


def _state(env: Environment) -> JsonSettings:
    return JsonSettings(chosen_path(env, "CLAUDE_CONFIG_DIR", user_home(env)) / ".claude.json")


HOST: Host = Claude()
