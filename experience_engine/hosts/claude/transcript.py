"""Parses Claude Code's transcripts: one record a line, with calls and results as content blocks."""

from __future__ import annotations

from experience_engine.core.events import CallKind, Session, Speaker
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request
from experience_engine.hosts.claude import denials
from experience_engine.hosts.claude.tools import HEADLESS, INTERRUPTED, KINDS, starting_folder, success
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.text import between, digest, joined, string, typed_words, without_injections

_NOT_TYPED = (
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "The user wants to clarify these questions",
)


class ClaudeParser(Parser):
    host = "claude"

    @staticmethod
    def recognises(record: Json) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return isinstance(message := record.get("message"), dict) and "content" in message
        return isinstance(kind, str) and (
            "sessionId" in record or "leafUuid" in record or "snapshot" in record
        )

    def feed(self, record: Json) -> None:
        kind = record["type"]
        if kind == "assistant":
            self._assistant(record)
        elif kind == "user":
            self._user(record)
        elif kind == "attachment" and record["attachment"]["type"] == "queued_command":
            self._queued(record)
        elif ("message" in record and "uuid" in record) or not self.recognises(record):
            raise ValueError("neither a known message nor the host's bookkeeping")

    def _enter(self, record: Json) -> None:
        self.set_time(record.get("timestamp"))
        self.headless = record.get("entrypoint") == HEADLESS
        session = self.session
        session_id = string(record.get("sessionId")) or session.id
        # Version 1 kept subagents in their parent's file, without ids.
        agent = (string(record.get("agentId")) or "subagent") if record.get("isSidechain") else ""
        if session_id != session.id or agent != session.agent or not session.folder:
            folder = session.folder or starting_folder(string(record.get("cwd")), str(self.path or ""))
            branch = session.branch or string(record.get("gitBranch"))
            if (current := Session(self.host, session_id, folder, agent, branch=branch)) != session:
                self.session = current

    def _assistant(self, record: Json) -> None:
        self._enter(record)
        message = record["message"]
        content = message["content"]
        # The host words its own errors as replies.
        if message.get("model") != "<synthetic>" and (text := joined(content)):
            self.say(self._id(record, text), Speaker.AGENT, without_injections(text))
        for block in () if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                tool, cwd = string(block["name"]), string(record.get("cwd"))
                kind = KINDS.get(tool, CallKind.OTHER)
                self.begin(Request(string(block["id"]), self.now, kind, tool, block["input"], cwd))

    def _user(self, record: Json) -> None:
        self._enter(record)
        content = record["message"]["content"]
        if isinstance(content, str):
            self._prompt(record, [content])
            return
        texts = []
        for block in content:
            if block["type"] == "tool_result":
                self._result(record, block)
            elif block["type"] == "text":
                texts.append(block["text"])
        if texts:
            self._prompt(record, texts)

    def _queued(self, record: Json) -> None:
        """Reads what a person typed while the agent worked, which is delivered between two calls."""
        attachment = record["attachment"]
        if attachment.get("commandMode", "prompt") == "prompt":
            self._enter(record)
            self._prompt(record | attachment, [joined(attachment["prompt"])])

    def _prompt(self, record: Json, texts: list[str]) -> None:
        if texts[0].startswith(INTERRUPTED):
            self.interrupt()
            return
        origin = record.get("origin")
        if (
            record.get("isMeta")
            or record.get("isCompactSummary")
            or record.get("promptSource") == "system"
            or (isinstance(origin, dict) and origin.get("kind") != "human" and not self.session.agent)
            or texts[0].startswith(_NOT_TYPED)
        ):
            return
        if texts[0].startswith("<command-message>"):
            texts = [between(texts[0], "<command-args>", "</command-args>")]
        text = "\n".join(filter(None, map(typed_words, texts)))
        if "planContent" in record:  # an approved plan opens a new session, in the words of its author
            self.say(self._id(record, text), Speaker.PARENT, text)
        else:
            self.prompt(self._id(record, text), text)

    def _result(self, record: Json, block: Json) -> None:
        request = self.settle(block["tool_use_id"])
        if request is None:
            return
        output = joined(block.get("content"))
        if not block.get("is_error"):
            self.finish(request, success(request.kind, output))
            return
        self.finish(request, denials.error_result(record, output))
        reason = denials.typed_reason(record, request, output)
        if not reason.startswith(_NOT_TYPED):
            self.say(f"{request.id}:reason", Speaker.PERSON, reason)

    def _id(self, record: Json, text: str) -> str:
        return string(record.get("uuid")) or digest(self.session.id, self.position, text)
