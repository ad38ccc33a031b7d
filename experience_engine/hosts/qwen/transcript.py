"""Parses Qwen Code's chats: records like Claude Code's, holding messages like Gemini's."""

from __future__ import annotations

from experience_engine.core.events import CallKind, Session, Speaker
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.qwen.tools import KINDS, failure, success
from experience_engine.hosts.text import joined, string, typed_words, without_injections

_TYPED_SUBTYPES = (None, "mid_turn_user_message")


class QwenParser(Parser):
    host = "qwen"

    @staticmethod
    def recognises(record: Json) -> bool:
        message = record.get("message")
        has_parts = isinstance(message, dict) and "parts" in message
        return "sessionId" in record and (has_parts or "systemPayload" in record)

    def feed(self, record: Json) -> None:
        kind = record["type"]
        self._enter(record)
        if kind == "user":
            self._user(record)
        elif kind == "assistant":
            self._assistant(record)
        elif kind == "tool_result":
            for part in record["message"]["parts"]:
                if "functionResponse" in part:
                    self._result(part["functionResponse"])

    def _enter(self, record: Json) -> None:
        self.set_time(record.get("timestamp"))
        session = Session(
            host=self.host,
            id=string(record["sessionId"]),
            folder=self.session.folder or string(record.get("cwd")),
            agent=string(record.get("agentId")),
        )
        if session != self.session:
            self.session = session

    def _user(self, record: Json) -> None:
        is_typed = record.get("provenance", "real_user") == "real_user"
        if not is_typed or record.get("subtype") not in _TYPED_SUBTYPES:
            return
        # The parts after the prompt hold the files that it mentions, and what hooks added.
        shown = string(record.get("systemPayload", {}).get("displayText"))
        texts = (typed_words(joined(part)) for part in [shown, *record["message"]["parts"]])
        text = next(filter(None, texts), "")
        if not text.startswith("<qwen:"):
            self.prompt(string(record["uuid"]), text)

    def _assistant(self, record: Json) -> None:
        parts = record["message"]["parts"]
        said = joined([part for part in parts if not part.get("thought")])
        self.say(string(record["uuid"]), Speaker.AGENT, without_injections(said))
        for call in (part["functionCall"] for part in parts if "functionCall" in part):
            tool = string(call["name"])
            request = Request(
                id=string(call["id"]),
                at=self.now,
                kind=KINDS.get(tool, CallKind.OTHER),
                tool=tool,
                arguments=call.get("args", {}),
                cwd=string(record.get("cwd")),
            )
            self.begin(request)

    def _result(self, answer: Json) -> None:
        if request := self.settle(answer["id"]):
            response = answer["response"]
            if "error" in response:
                self.finish(request, failure(request.kind, string(response["error"])))
            else:
                self.finish(request, success(request.kind, joined(response.get("output"))))
