"""The Gemini CLI's folders, settings and hooks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import MappingProxyType

from experience_engine.core.moments import Moment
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
from experience_engine.hosts.files import chosen_path, is_present, user_home
from experience_engine.hosts.gemini.tools import KINDS, failure, success
from experience_engine.hosts.gemini.transcript import GeminiParser
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.payloads import Payloads
from experience_engine.hosts.processes import runs_headless
from experience_engine.hosts.text import joined, string


class Gemini(Payloads):
    name = "gemini"
    title = "Gemini CLI"
    variables = ("GEMINI_CLI_HOME",)
    parser = GeminiParser
    events = MappingProxyType(
        {
            "SessionStart": Moment.SESSION_START,
            "BeforeAgent": Moment.PROMPT,
            "BeforeTool": Moment.BEFORE_CALL,
            "AfterTool": Moment.AFTER_CALL,
            "AfterAgent": Moment.END_OF_TURN,
        }
    )
    kinds = KINDS
    defers_advice = True
    last_message_field = "prompt_response"

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "gemini", _home(env) / ".gemini")

    def transcript_folders(self, env: Environment) -> list[Path]:
        # The second is where it writes from inside its macOS sandbox.
        return [_home(env) / ".gemini" / "tmp", _home(env) / ".cache" / ".gemini" / "tmp"]

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project or _home(env)) / ".agents" / "skills"

    def installed_command(self, env: Environment) -> str | None:
        return _settings(env).hook_command()

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        return _settings(env).add_hooks(self.events, command, HOOK_SECONDS * 1000).edits()

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        return _settings(env).add_server("mcpServers", server_entry(argv, variables)).edits()

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        return _settings(env).remove_server("mcpServers").remove_hooks().edits()

    def steps_left(self, env: Environment) -> list[str]:
        settings, steps = _settings(env), []
        if settings.get("hooksConfig", "enabled") is False:
            steps.append(f"Gemini CLI runs no hooks: set `hooksConfig.enabled` to true in {settings.path}.")
        if HOOK_PROGRAM in str(settings.get("hooksConfig", "disabled")):
            steps.append(
                f"Gemini CLI skips our hook: remove it from `hooksConfig.disabled` in {settings.path}."
            )
        return steps

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        """Goes by how it was started, because its payloads, environment and chats are the same either way."""
        return runs_headless(hook_pid, ("gemini", "gemini.js"))

    def _result(self, request: Request, payload: Json) -> Result:
        response = payload["tool_response"]
        if error := response.get("error"):
            return failure(string(error.get("message")))
        return success(request.kind, joined(response.get("llmContent")))

    def _refusal(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


def _home(env: Environment) -> Path:
    return chosen_path(env, "GEMINI_CLI_HOME", user_home(env))


def _settings(env: Environment) -> JsonSettings:
    return JsonSettings(_home(env) / ".gemini" / "settings.json", comments=True)


HOST: Host = Gemini()
