"""The hook payloads and answers that all hosts share, apart from their names for events and tools."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from experience_engine.core.events import Call, CallKind, Session
from experience_engine.core.moments import Answer, Ask, Moment
from experience_engine.hosts.base import MALFORMED, Json
from experience_engine.hosts.calls import NO_RESULT, Request, Result, build_call
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.readers import opens_headless
from experience_engine.hosts.text import SIGNATURE, string, typed_words

EVENTS = {
    "SessionStart": Moment.SESSION_START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_CALL,
    "PostToolUse": Moment.AFTER_CALL,
    "Stop": Moment.END_OF_TURN,
}


def added_context(event: str, text: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class Payloads(ABC):
    """The part of a `Host` that reads hook payloads and words the answers."""

    name: str
    variables: tuple[str, ...] = ()
    parser: type[Parser] | None = None
    kinds: Mapping[str, CallKind] = MappingProxyType({})
    events: ClassVar[Mapping[str, Moment]] = EVENTS
    defers_advice: ClassVar[bool] = False
    last_message_field: ClassVar[str] = "last_assistant_message"

    def claim(self, payload: Json) -> str:
        return ""

    def parse_hook(self, payload: Json, now: float) -> Ask | None:
        try:
            return self._ask(payload, now)
        except MALFORMED:
            return None

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        transcript = Path(string(payload.get("transcript_path")))
        return self.parser is not None and opens_headless(self.parser, transcript)

    def format_answer(self, payload: Json, answer: Answer) -> Json | None:
        event = string(payload.get("hook_event_name"))
        reply: Json = {}
        if answer.refuses and answer.context and self.events.get(event) is Moment.BEFORE_CALL:
            reply = self._refusal(answer.context)
        elif answer.context and self.events.get(event) is Moment.END_OF_TURN:
            reply = self._sending_back(payload, f"{answer.context}\n{SIGNATURE}")
        elif answer.context:
            reply = added_context(event, answer.context)
        if answer.notice:
            reply["systemMessage"] = answer.notice
        return reply or None

    def _ask(self, payload: Json, now: float) -> Ask | None:
        moment, session_id = self.events[payload["hook_event_name"]], string(payload["session_id"])
        prompt = string(payload.get("prompt")) if moment is Moment.PROMPT else ""
        if not session_id or SIGNATURE in prompt:  # our own message starts no turn
            return None
        session = Session(self.name, session_id, string(payload.get("cwd")), string(payload.get("agent_id")))
        is_about_call = moment in (Moment.BEFORE_CALL, Moment.AFTER_CALL)
        ends_turn = moment is Moment.END_OF_TURN
        return Ask(
            moment,
            session,
            call=self._call(payload, moment, now) if is_about_call else None,
            prompt=typed_words(prompt),
            transcript=string(payload.get("transcript_path")),
            compacted=moment is Moment.SESSION_START and payload.get("source") == "compact",
            defers_advice=self.defers_advice,
            last_message=string(payload.get(self.last_message_field)).strip() if ends_turn else "",
            sent_back=ends_turn and bool(payload.get("stop_hook_active")),
        )

    def _call(self, payload: Json, moment: Moment, now: float) -> Call:
        call_id, tool = string(payload.get("tool_use_id")), string(payload["tool_name"])
        given = payload.get("tool_input")
        arguments = given if isinstance(given, dict) else {}
        request = self._request(call_id, now, tool, arguments, string(payload.get("cwd")))
        return build_call(
            request, self._result(request, payload) if moment is Moment.AFTER_CALL else NO_RESULT
        )

    def _request(self, call_id: str, at: float, tool: str, arguments: Json, cwd: str) -> Request:
        return Request(call_id, at, self.kinds.get(tool, CallKind.OTHER), tool, arguments, cwd)

    @abstractmethod
    def _result(self, request: Request, payload: Json) -> Result: ...

    def _refusal(self, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def _sending_back(self, payload: Json, reason: str) -> Json:
        return {"decision": "block", "reason": reason}
