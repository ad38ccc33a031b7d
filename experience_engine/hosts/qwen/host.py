"""Qwen Code's folders, settings and hooks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from experience_engine.core.events import Outcome
from experience_engine.core.moments import Ask, Moment
from experience_engine.hosts.base import HOOK_SECONDS, Environment, FileEdit, Host, Json, server_entry
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.files import chosen_path, is_present, user_home
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.payloads import EVENTS, Payloads
from experience_engine.hosts.processes import runs_headless
from experience_engine.hosts.qwen.tools import KINDS, failure, success
from experience_engine.hosts.qwen.transcript import QwenParser
from experience_engine.hosts.text import joined, string


class Qwen(Payloads):
    name = "qwen"
    title = "Qwen Code"
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    parser = QwenParser
    events = EVENTS | {"PostToolUseFailure": Moment.AFTER_CALL}
    kinds = KINDS
    defers_advice = True

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "qwen", _folder(env))

    def transcript_folders(self, env: Environment) -> list[Path]:
        return [chosen_path(env, "QWEN_RUNTIME_DIR", _folder(env)) / "projects"]

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project / ".qwen" if project else _folder(env)) / "skills"

    def installed_command(self, env: Environment) -> str | None:
        return _settings(env).hook_command()

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        # A timeout of 1000 or more is taken as milliseconds.
        return _settings(env).add_hooks(self.events, command, HOOK_SECONDS * 1000).edits()

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        return _settings(env).add_server("mcpServers", server_entry(argv, variables)).edits()

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        return _settings(env).remove_server("mcpServers").remove_hooks().edits()

    def steps_left(self, env: Environment) -> list[str]:
        settings = _settings(env)
        if settings.get("disableAllHooks") is True:
            return [f"Qwen Code runs no hooks while `disableAllHooks` is true in {settings.path}. Remove it."]
        return []

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        return runs_headless(hook_pid, ("qwen", "cli.js", "cli-entry.js"))

    def _ask(self, payload: Json, now: float) -> Ask | None:
        # Of a call's two ids, `tool_call_id` is the one in the transcript.
        ask = super()._ask(payload | {"tool_use_id": payload.get("tool_call_id")}, now)
        # The prompt hook also runs after each round of calls, with no prompt.
        return None if ask and ask.moment is Moment.PROMPT and not ask.prompt else ask

    def _result(self, request: Request, payload: Json) -> Result:
        if payload["hook_event_name"] == "PostToolUse":
            return success(request.kind, joined(payload["tool_response"].get("llmContent")))
        if payload.get("is_interrupt"):
            return Result(Outcome.DECLINED)
        return failure(request.kind, string(payload["error"]))


def _folder(env: Environment) -> Path:
    return chosen_path(env, "QWEN_HOME", user_home(env) / ".qwen")


def _settings(env: Environment) -> JsonSettings:
    return JsonSettings(_folder(env) / "settings.json", comments=True)


HOST: Host = Qwen()
