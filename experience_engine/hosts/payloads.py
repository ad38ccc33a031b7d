"""The hook payloads and answers that all hosts share, apart from their names for events and tools."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import ClassVar

from experience_engine.core.events import CallKind, Session
from experience_engine.core.moments import Answer, Ask, Moment
from experience_engine.hosts.base import MALFORMED, Json
from experience_engine.hosts.calls import NO_RESULT, Request, Result, build_call
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.text import string, typed_words

EVENTS = {
    "SessionStart": Moment.SESSION_START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_CALL,
    "PostToolUse": Moment.AFTER_CALL,
}


class Payloads(ABC):
    name: str
    variables: tuple[str, ...] = ()
    parser: type[Parser] | None = None
    kinds: Mapping[str, CallKind] = MappingProxyType({})
    events: ClassVar[Mapping[str, Moment]] = EVENTS
    defers_advice: ClassVar[bool] = False

    def parse_hook(self, payload: Json, now: float) -> Ask | None:
        try:
            return self._ask(payload, now)
        except MALFORMED:
            return None

    def format_answer(self, payload: Json, answer: Answer) -> Json | None:
        event = string(payload.get("hook_event_name"))
        reply: Json = {}
        if answer.refuses and answer.context and self.events.get(event) is Moment.BEFORE_CALL:
            reply = self._refusal(answer.context)
        elif answer.context:
            reply = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": answer.context}}
        if answer.notice:
            reply["systemMessage"] = answer.notice
        return reply or None

    def _ask(self, payload: Json, now: float) -> Ask | None:
        moment, session_id = self.events[payload["hook_event_name"]], string(payload["session_id"])
        if not session_id:
            return None
        session = Session(self.name, session_id, string(payload.get("cwd")), string(payload.get("agent_id")))
        call = None
        if moment is Moment.BEFORE_CALL or moment is Moment.AFTER_CALL:
            call_id, tool = string(payload.get("tool_use_id")), string(payload["tool_name"])
            given = payload.get("tool_input")
            request = self._request(
                call_id, now, tool, given if isinstance(given, dict) else {}, session.folder
            )
            result = self._result(request, payload) if moment is Moment.AFTER_CALL else NO_RESULT
            call = build_call(request, result)
        return Ask(
            moment,
            session,
            call,
            prompt=typed_words(string(payload.get("prompt"))),
            transcript=string(payload.get("transcript_path")),
            compacted=moment is Moment.SESSION_START and payload.get("source") == "compact",
            defers_advice=self.defers_advice,
        )

    def _request(self, call_id: str, at: float, tool: str, arguments: Json, cwd: str) -> Request:
        return Request(call_id, at, self.kinds.get(tool, CallKind.OTHER), tool, arguments, cwd)

    @abstractmethod
    def _result(self, request: Request, payload: Json) -> Result: ...

    def _refusal(self, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
