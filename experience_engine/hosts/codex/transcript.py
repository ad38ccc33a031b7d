"""Parses Codex's rollouts.

A call can be recorded twice: raw, as the model made it, and as an item, as it ran. Old files have only
the first, and in code mode the first is a script, so whichever settles a call first is taken.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from pathlib import Path

from experience_engine.core.events import CallKind, Change, Outcome, Session, Speaker
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request, Result, build_call
from experience_engine.hosts.codex import tools
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.patches import diff_changes
from experience_engine.hosts.records import decode
from experience_engine.hosts.text import (
    between,
    clipped,
    digest,
    joined,
    string,
    typed_words,
    without_injections,
)

_RECORD_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_BARE_TYPES = (*_CALLS, *_OUTPUTS, "message", "reasoning")
_NOT_TYPED = ("# AGENTS.md instructions", "Warning: apply_patch was requested", "Warning: The maximum number")
_AFTER_IDE_CONTEXT = "## My request for Codex:"
_SCRIPT_ERROR = "Script error:\n"
_COPYING_GAP = 0.02  # seconds; a fork writes its parent's history in one burst
_LONGEST_RUNNING_OUTPUT = 16_000


class CodexParser(Parser):
    host = "codex"

    def __init__(self, path: Path | None, session: Session | None = None) -> None:
        super().__init__(path, session)
        self._cwd = self.session.folder
        self._copying = False
        self._unpaired_prompt: tuple[bool, str] | None = None
        self._running: dict[str, tuple[str, str]] = {}
        """For each live process, the call that started it and its output so far."""
        self._ran: deque[tuple[int, str]] = deque(maxlen=200)
        """Where each recent item stands, and its command; a patch has none."""
        self._script_starts: dict[str, int] = {}

    @staticmethod
    def recognises(record: Json) -> bool:
        if record.get("type") in _RECORD_TYPES:
            return isinstance(record.get("payload"), dict)
        return "record_type" in record or record.keys() >= {"id", "timestamp", "instructions"}

    def feed(self, record: Json) -> None:
        before = self.now
        self.set_time(record.get("timestamp"))
        if self._copying and self.now - before > _COPYING_GAP:
            self._copying = False
        kind = record.get("type")
        if kind == "response_item":
            if not (record.get("metadata") or {}).get("compaction_output"):
                self._raw(record["payload"])
        elif kind == "event_msg":
            self._event(record["payload"])
        elif kind == "turn_context":
            self._cwd = string(record["payload"].get("cwd")) or self._cwd
        elif kind == "session_meta":
            self._header(record["payload"])
        elif "instructions" in record:  # the first versions wrote payloads bare
            self._header(record)
        elif "payload" not in record and "record_type" not in record:
            if kind not in _BARE_TYPES:
                raise ValueError("a record of an unknown type")
            self._raw(record)

    def _header(self, meta: Json) -> None:
        thread = string(meta["id"])
        if self.session.folder:
            self._copying = thread != (self.session.agent or self.session.id)
            return
        source = meta.get("source")
        self.headless = source == "exec"
        role = source.get("subagent") if isinstance(source, dict) else None
        spawn = role.get("thread_spawn", meta) if isinstance(role, dict) else meta
        parent = string(spawn.get("parent_thread_id"))
        git = meta.get("git") or {}
        self._cwd = string(meta.get("cwd"))
        self.session = Session(
            self.host,
            id=string(meta.get("session_id")) or parent or thread,
            folder=self._cwd,
            agent=thread if role or parent else "",
            remote=string(git.get("repository_url")),
            branch=string(git.get("branch")),
        )

    def _raw(self, payload: Json) -> None:
        kind = payload["type"]
        if kind in _CALLS:
            self._call(payload)
        elif kind in _OUTPUTS:
            self._output(payload)
        elif kind == "message" and payload["role"] == "user":
            self._prompt([joined(part) for part in payload["content"]], is_event=False)
        elif kind == "message" and payload["role"] == "assistant" and not self._copying:
            text = without_injections(joined(payload["content"]))
            self.say(self._id(text), Speaker.AGENT, text)

    def _event(self, payload: Json) -> None:
        kind = payload["type"]
        if kind == "user_message":
            self._prompt([payload["message"]], is_event=True)
        elif kind == "turn_aborted" and payload.get("reason") == "interrupted":
            self.interrupt()
        elif kind == "item_completed":
            item = payload["item"]
            if item["type"] == "UserMessage":
                self._prompt([joined(item["content"])], is_event=True)
            elif item["type"] == "CommandExecution" and item.get("source") != "user_shell":
                self._command_ran(item)
            elif item["type"] == "FileChange":
                self._files_changed(item)
            elif item["type"] != "CommandExecution" and "exit_code" in item:
                raise ValueError("a command in an item of an unknown type")

    def _prompt(self, parts: list[str], *, is_event: bool) -> None:
        whole = "\n".join(part for part in parts if not part.startswith(_NOT_TYPED))
        if whole.startswith("<turn_aborted>"):
            self.interrupt()
        if not self.session.folder and (folder := between(whole, "<cwd>", "</cwd>")):
            self._cwd, self.session = folder, replace(self.session, folder=folder)
        text = typed_words(typed_words(whole).rpartition(_AFTER_IDE_CONTEXT)[2])
        if not text:
            return
        # Most files hold each prompt twice, as a message and as an event.
        if self._unpaired_prompt == (not is_event, text):
            self._unpaired_prompt = None
        else:
            self._unpaired_prompt = (is_event, text)
            if not self._copying:
                self.prompt(self._id(text), text)

    def _id(self, text: str) -> str:
        """Makes an id for a message. A fork's copy would get another, which is why copies are left out."""
        return digest(self.session.id, int(self.now), text)

    def _call(self, payload: Json) -> None:
        call_id = string(payload["call_id"])
        if "action" in payload:
            tool, arguments = "local_shell", payload["action"]
        elif "input" in payload:
            tool, arguments = string(payload["name"]), {"input": payload["input"]}
        else:
            tool, arguments = string(payload["name"]), decode(payload["arguments"].encode()) or {}
        if (namespace := string(payload.get("namespace"))).startswith("mcp__"):
            tool = f"{namespace.rstrip('_')}__{tool}"
        if tool == "exec":
            self._script_starts[call_id] = self.position
        self.begin(tools.request_for(call_id, self.now, tool, arguments, self._cwd))

    def _output(self, payload: Json) -> None:
        request = self.waiting.get(payload["call_id"])
        if request is None:
            return
        output = payload["output"]
        output = joined(output.get("content") if isinstance(output, dict) else output)
        if request.tool == "exec":
            self._script_ended(request, output)
        elif request.tool == "write_stdin":
            self._polled(request, output)
        else:
            self._progress(request, *tools.raw_result(request.kind, output))

    def _progress(self, request: Request, result: Result, process: str) -> None:
        if process:
            self._running[process] = (request.id, clipped(result.output, _LONGEST_RUNNING_OUTPUT))
        else:
            self.settle(request.id)
            self.finish(request, result)

    def _polled(self, poll: Request, output: str) -> None:
        """Adds a poll's output, and any exit code, to the call that started the slow command."""
        self.settle(poll.id)
        result, process = tools.raw_result(CallKind.SHELL, output)
        if result.exit_code is None and not process and result.outcome is not Outcome.DECLINED:
            return  # the poll itself failed
        call_id, earlier = self._running.pop(str(poll.arguments.get("session_id")), ("", ""))
        if request := self.waiting.get(call_id):
            self._progress(request, result._replace(output=earlier + result.output), process)

    def _script_ended(self, script: Request, output: str) -> None:
        """Emits the call that a script stopped at. Those that ran have their own items."""
        self.settle(script.id)
        started = self._script_starts.pop(script.id, 0)
        if output.startswith("Script failed"):
            result = tools.error_result(output.partition(_SCRIPT_ERROR)[2])
        elif output.startswith("aborted"):
            result = Result(Outcome.DECLINED)
        else:
            return
        if result.outcome is Outcome.FAILED and "PreToolUse hook" not in result.output:
            result = result._replace(host_guard=True)  # as likely the script's fault as the call's
        ran = [command for position, command in self._ran if position > started]
        for tool, text in tools.scripted_calls(string(script.arguments.get("input"))):
            if (seen := "" if tool == "apply_patch" else text) in ran:
                ran.remove(seen)
            else:
                request = tools.request_for(script.id, script.at, tool, {"command": text}, script.cwd)
                self.finish(request, result)
                return

    def _command_ran(self, item: Json) -> None:
        call_id, command = string(item["id"]), tools.command_line(item["command"])
        self._ran.append((self.position, command))
        request = self.settle(call_id)
        if request is None:
            duration = item.get("duration") or {}
            started = max(self.now - duration.get("secs", 0) - duration.get("nanos", 0) / 1e9, 0.0)
            arguments = {"command": command, "sandbox_permissions": self._scripted_permissions()}
            cwd = tools.local_path(item.get("cwd")) or self._cwd
            request = tools.request_for(call_id, started, "exec_command", arguments, cwd)
        self.finish(request, tools.item_result(item))

    def _scripted_permissions(self) -> str:
        scripts = (string(one.arguments.get("input")) for one in self.waiting.values() if one.tool == "exec")
        return "require_escalated" if any("require_escalated" in script for script in scripts) else ""

    def _files_changed(self, item: Json) -> None:
        call_id = string(item["id"])
        self._ran.append((self.position, ""))
        if request := self.settle(call_id):
            self.finish(request, tools.item_result(item))
            return
        changes: list[Change] = []
        for path, change in item["changes"].items():
            content = string(change.get("content")).removesuffix("\n")
            if change["type"] == "update":
                changes += diff_changes(path, change["unified_diff"])
            else:
                changes.append(
                    Change(path, "", content) if change["type"] == "add" else Change(path, content, "")
                )
        kind = CallKind.EDIT if any(one.old for one in changes) else CallKind.WRITE
        call = build_call(
            Request(call_id, self.now, kind, "apply_patch", {}, self._cwd), tools.item_result(item)
        )
        self.record_call(replace(call, changes=tuple(changes)))
