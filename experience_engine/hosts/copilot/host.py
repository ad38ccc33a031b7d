"""Copilot CLI's folders, settings and hooks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from experience_engine.core.moments import Answer, Ask, Moment
from experience_engine.hosts.base import (
    HOOK_PROGRAM,
    HOOK_SECONDS,
    Environment,
    FileEdit,
    Host,
    Json,
    server_entry,
)
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.copilot.tools import KINDS, OWN_NAMES, arguments_of, failure, success
from experience_engine.hosts.copilot.transcript import CopilotParser
from experience_engine.hosts.files import (
    chosen_path,
    is_present,
    left_alone,
    planned,
    read_settings,
    user_home,
)
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.payloads import EVENTS, Payloads
from experience_engine.hosts.processes import runs_headless
from experience_engine.hosts.tail import last_records
from experience_engine.hosts.text import string


class Copilot(Payloads):
    """Hooks go under Claude Code's event names, because only then does a payload name its event."""

    name = "copilot"
    title = "Copilot CLI"
    variables = ("COPILOT_HOME",)
    parser = CopilotParser
    events = EVENTS | {"PostToolUseFailure": Moment.AFTER_CALL}
    kinds = KINDS

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "copilot", _folder(env))

    def transcript_folders(self, env: Environment) -> list[Path]:
        return [_folder(env) / "session-state"]

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project or user_home(env)) / ".agents" / "skills"

    def installed_command(self, env: Environment) -> str | None:
        return JsonSettings(_hook_file(env)).hook_command()

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        path = _hook_file(env)
        before = read_settings(path)
        if before and HOOK_PROGRAM not in before:
            raise left_alone(path, "it holds other hooks, and needs another name")
        groups = [{"hooks": [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]}]
        document = {"version": 1, "hooks": dict.fromkeys(self.events, groups)}
        return planned(path, before, json.dumps(document, indent=2) + "\n")

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        entry = {"type": "local", **server_entry(argv, variables)}
        return _servers(env).add_server("mcpServers", entry | {"tools": ["*"]}).edits()

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        hooks = read_settings(_hook_file(env))
        edits = planned(_hook_file(env), hooks, None) if hooks and HOOK_PROGRAM in hooks else []
        return edits + _servers(env).remove_server("mcpServers").edits()

    def steps_left(self, env: Environment) -> list[str]:
        settings = JsonSettings(_folder(env) / "settings.json", comments=True, last_commas=True)
        if settings.get("disableAllHooks") is True:
            return [
                f"Copilot CLI runs no hooks while `disableAllHooks` is true in {settings.path}. Remove it."
            ]
        return []

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        return runs_headless(hook_pid, ("copilot",))

    def format_answer(self, payload: Json, answer: Answer) -> Json | None:
        """Answers without the usual wrapping, which the host reads only before a call. It shows no notice."""
        reply = super().format_answer(payload, replace(answer, notice=""))
        if reply and "hookSpecificOutput" in reply:
            return {
                key: value for key, value in reply["hookSpecificOutput"].items() if key != "hookEventName"
            }
        return reply

    def _ask(self, payload: Json, now: float) -> Ask | None:
        ask = super()._ask(_in_usual_form(payload), now)
        if ask is None or (ask.moment is Moment.PROMPT and not ask.prompt):  # the host's own notifications
            return None
        if ask.moment is Moment.END_OF_TURN:
            return None if ask.session.agent else replace(ask, last_message=_last_message(ask.transcript))
        return ask

    def _result(self, request: Request, payload: Json) -> Result:
        if payload["hook_event_name"] == "PostToolUseFailure":
            return failure(string(payload["error"]))
        return success(request.kind, string(payload["tool_result"]["text_result_for_llm"]))


def _in_usual_form(payload: Json) -> Json:
    """Gives a subagent its parent's session, and a tool the name and arguments that transcripts give it."""
    tool = string(payload.get("tool_name"))
    return payload | {
        "session_id": payload.get("parent_agent_id") or payload["session_id"],
        "tool_name": OWN_NAMES.get(tool, tool),
        "tool_input": arguments_of(payload.get("tool_input")),
    }


def _last_message(transcript: str) -> str:
    for record in last_records(transcript):
        if record.get("type") == "assistant.message" and "agentId" not in record:
            return string(record["data"]["content"]).strip()
    return ""


def _folder(env: Environment) -> Path:
    return chosen_path(env, "COPILOT_HOME", user_home(env) / ".copilot")


def _hook_file(env: Environment) -> Path:
    """The host loads every file of this folder, so this one is wholly ours."""
    return _folder(env) / "hooks" / "experience.json"


def _servers(env: Environment) -> JsonSettings:
    return JsonSettings(_folder(env) / "mcp-config.json", comments=True)


HOST: Host = Copilot()
