"""Parses Copilot CLI's `events.jsonl`: one event a line, with those of subagents among them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from experience_engine.core.events import CallKind, Outcome, Session, Speaker
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.copilot.tools import KINDS, arguments_of, failure, shell_of, success
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.text import string, typed_words, without_injections

_HEADLESS = "You are running in non-interactive mode"
_AFTER_A_PROMPT = ("system.message", "user.message", "assistant.", "tool.", "abort", "session.shutdown")
_BY_THE_PERSON = ("user_initiated", "user_abort", "user initiated")
_PROMPT = "prompt"


class CopilotParser(Parser):
    host = "copilot"

    def __init__(self, path: Path | None, session: Session | None = None) -> None:
        super().__init__(path, session)
        self._held_prompt: Json | None = None
        self._running: dict[str, str] = {}
        """The call that each shell is still working on."""

    @staticmethod
    def recognises(record: Json) -> bool:
        data = record.get("data")
        return record.get("type") == "session.start" and isinstance(data, dict) and "sessionId" in data

    def feed(self, record: Json) -> None:
        kind, data = record["type"], record["data"]
        if kind.startswith(_AFTER_A_PROMPT):
            self._release_prompt(kind == "system.message" and _HEADLESS in string(data["content"])[:500])
        self._enter(record)
        match kind:
            case "session.start":
                folder = string(data.get("context", {}).get("cwd"))
                self.session = Session(self.host, string(data["sessionId"]), folder)
            case "user.message":
                self._user(record)
            case "assistant.message":
                self.say(string(record["id"]), Speaker.AGENT, without_injections(string(data["content"])))
            case "tool.execution_start":
                self._start(data)
            case "tool.execution_complete":
                self._complete(data)
            case "permission.completed":
                self._permission(data)
            case "abort" if data["reason"] in _BY_THE_PERSON:
                self.interrupt()

    def _enter(self, record: Json) -> None:
        self.set_time(record.get("timestamp"))
        if (agent := string(record.get("agentId"))) != self.session.agent:
            self.session = replace(self.session, agent=agent)

    def _user(self, record: Json) -> None:
        data = record["data"]
        if self.session.agent:
            self.prompt(string(record["id"]), typed_words(string(data["content"])))
        elif data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
            # Only the system message that follows it says whether a script sent it.
            self._held_prompt = record
            self.holds[_PROMPT] = self.position

    def _release_prompt(self, from_script: bool) -> None:
        record, self._held_prompt = self._held_prompt, None
        if record:
            self.holds.pop(_PROMPT, None)
            self._enter(record)
            speaker = Speaker.SCRIPT if from_script else Speaker.PERSON
            self.say(string(record["id"]), speaker, typed_words(string(record["data"]["content"])))

    def _start(self, data: Json) -> None:
        tool = string(data["toolName"])
        request = Request(
            id=string(data["toolCallId"]),
            at=self.now,
            kind=KINDS.get(tool, CallKind.OTHER),
            tool=tool,
            arguments=arguments_of(data.get("arguments")),
            cwd=self.session.folder,
        )
        self.begin(request)

    def _permission(self, data: Json) -> None:
        """Ends a call that was not permitted. Only this record says whether a person refused it."""
        kind = string(data["result"]["kind"])
        if kind.startswith("denied") and (request := self.settle(string(data.get("toolCallId")))):
            by_person = kind == "denied-interactively-by-user"
            self.finish(request, Result(Outcome.DECLINED if by_person else Outcome.UNKNOWN))
            if by_person:
                self.say(f"{request.id}:reason", Speaker.PERSON, string(data["result"].get("feedback")))

    def _complete(self, data: Json) -> None:
        request = self.waiting.get(data["toolCallId"])
        if request is None:
            return
        if not data["success"]:
            self._end(request.id, failure(string(data["error"]["message"])))
            return
        output = string(data["result"]["content"])
        if request.tool in ("read_bash", "read_powershell"):
            self.settle(request.id)
            self._poll(output)
            return
        result = success(request.kind, output)
        if result.outcome is Outcome.UNKNOWN and (shell := shell_of(output)):
            self._running[shell] = request.id
        else:
            self._end(request.id, result)

    def _poll(self, output: str) -> None:
        """Counts a look at a slow command as part of that command."""
        result = success(CallKind.SHELL, output)
        if result.outcome is not Outcome.UNKNOWN:
            self._end(self._running.pop(shell_of(output), ""), result)

    def _end(self, call_id: str, result: Result) -> None:
        if request := self.settle(call_id):
            self.finish(request, result)
