"""Cursor's folders, settings and hooks. Its transcripts hold no results or times, so they teach nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from experience_engine.core.events import MARKER, Call, CallKind, Outcome
from experience_engine.core.moments import Answer, Ask, Moment
from experience_engine.hosts.base import Environment, FileEdit, Host, Json, server_entry
from experience_engine.hosts.calls import Request, Result, absolute, exited
from experience_engine.hosts.cursor.hook_file import HookFile
from experience_engine.hosts.files import is_present, user_home
from experience_engine.hosts.json_settings import JsonSettings
from experience_engine.hosts.payloads import Payloads
from experience_engine.hosts.processes import agent_process
from experience_engine.hosts.records import decode
from experience_engine.hosts.tail import last_records
from experience_engine.hosts.text import SIGNATURE, digest, joined, string

_IDENTIFYING = ("hook_event_name", "conversation_id", "generation_id", "tool_use_id", "loop_count")
_MOST_READ = 200_000


class Cursor(Payloads):
    name = "cursor"
    title = "Cursor"
    events = MappingProxyType(
        {
            "sessionStart": Moment.SESSION_START,
            "beforeSubmitPrompt": Moment.PROMPT,
            "preToolUse": Moment.BEFORE_CALL,
            "postToolUse": Moment.AFTER_CALL,
            "postToolUseFailure": Moment.AFTER_CALL,
            "stop": Moment.END_OF_TURN,
        }
    )
    kinds = MappingProxyType(
        {
            "Shell": CallKind.SHELL,
            "Write": CallKind.WRITE,
            "Read": CallKind.READ,
            "Grep": CallKind.SEARCH,
            "List": CallKind.SEARCH,
        }
    )

    def is_installed(self, env: Environment) -> bool:
        return is_present(env, "cursor-agent", _folder(env))

    def transcript_folders(self, env: Environment) -> list[Path]:
        return []

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        return (project / ".cursor" if project else _folder(env)) / "skills"

    def installed_command(self, env: Environment) -> str | None:
        return _hooks(env).command()

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        return _hooks(env).install(self.events, command).edits()

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        entry = {"type": "stdio", **server_entry(argv, variables)}
        return _servers(env).add_server("mcpServers", entry).edits()

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        return _hooks(env).uninstall().edits() + _servers(env).remove_server("mcpServers").edits()

    def steps_left(self, env: Environment) -> list[str]:
        return []

    def claim(self, payload: Json) -> str:
        return digest(*map(payload.get, _IDENTIFYING)) if "cursor_version" in payload else ""

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        """Only its CLI can be run by a script. The editor has no terminal either, so that says nothing."""
        process = agent_process(hook_pid, ("cursor-agent", "agent"))
        return process is not None and not {"-p", "--print"}.isdisjoint(process.arguments)

    def format_answer(self, payload: Json, answer: Answer) -> Json | None:
        moment = self.events.get(string(payload.get("hook_event_name")))
        if not answer.context:
            return {"user_message": answer.notice} if answer.notice else None
        if answer.refuses and moment is Moment.BEFORE_CALL:
            # The documentation gives the agent `agent_message`, and Cursor's own code gives it the other.
            return {"permission": "deny", "agent_message": answer.context, "user_message": answer.context}
        if moment is Moment.END_OF_TURN:
            return {"followup_message": f"{answer.context}\n{SIGNATURE}"}
        return {"additional_context": answer.context}

    def _ask(self, payload: Json, now: float) -> Ask | None:
        if payload["hook_event_name"] == "stop" and payload.get("status") != "completed":
            return None  # the person stopped it, or it broke down
        root = string(next(iter(payload.get("workspace_roots") or ()), ""))
        usual = {
            "session_id": payload.get("conversation_id") or payload["session_id"],
            "cwd": absolute(string(payload.get("cwd")), root) or root,
            "stop_hook_active": payload.get("loop_count"),
        }
        ask = super()._ask(payload | usual, now)
        if ask and ask.moment is Moment.END_OF_TURN:
            return replace(ask, last_message=_last_message(ask.transcript))
        return ask

    def _call(self, payload: Json, moment: Moment, now: float) -> Call:
        call = super()._call(payload, moment, now)
        if moment is Moment.BEFORE_CALL and call.kind is CallKind.WRITE:
            return _as_edit(call)
        return call

    def _result(self, request: Request, payload: Json) -> Result:
        if payload["hook_event_name"] == "postToolUseFailure":
            return _failure(payload)
        text = string(payload.get("tool_output"))
        if request.kind is not CallKind.SHELL:
            return Result(Outcome.WORKED, text)
        result = decode(text.encode()) or {}
        printed = joined([result.get(stream) for stream in ("output", "stdout", "stderr")])
        code = result.get("exitCode")
        return exited(code, printed) if isinstance(code, int) else Result(Outcome.UNKNOWN, printed)


def _failure(payload: Json) -> Result:
    error = string(payload["error_message"])
    if payload.get("is_interrupt"):
        return Result(Outcome.DECLINED)
    if payload.get("failure_type") == "permission_denied":
        return Result(Outcome.REFUSED if MARKER in error else Outcome.UNKNOWN)
    return Result(Outcome.FAILED, error)


def _as_edit(call: Call) -> Call:
    """Adds what the file holds now. Cursor reports an edit as the whole new file, most of which is old."""
    with suppress(OSError, ValueError):
        (change,) = call.changes
        if Path(change.path).is_file():
            with open(change.path, encoding="utf-8", errors="replace") as file:
                return replace(
                    call, kind=CallKind.EDIT, changes=(replace(change, old=file.read(_MOST_READ)),)
                )
    return call


def _last_message(transcript: str) -> str:
    for record in last_records(transcript):
        if record.get("role") == "assistant" and isinstance(message := record.get("message"), dict):
            return joined(message.get("content")).strip()
    return ""


def _folder(env: Environment) -> Path:
    return user_home(env) / ".cursor"


def _hooks(env: Environment) -> HookFile:
    return HookFile(_folder(env) / "hooks.json", comments=True)


def _servers(env: Environment) -> JsonSettings:
    return JsonSettings(_folder(env) / "mcp.json", comments=True)


HOST: Host = Cursor()
