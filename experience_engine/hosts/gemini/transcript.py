"""Parses the Gemini CLI's chats: a header, then messages that are written again as their calls proceed.

Removals and rewinds are not applied, because what was taken back still happened.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from experience_engine.core.events import CallKind, Outcome, Session, Speaker
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.gemini.tools import KINDS, failure, success
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.text import SIGNATURE, joined, string, typed_words, without_injections

_NOT_TYPED = (
    "I ran the following shell command:",
    "System: ",
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor",
    "<scratchpad>",
)
_NOTICES = ("info", "warning", "error")
_ATTACHED_FILES = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"(?:Workspace Directories:\*\*\n\s*- |working in the directory: )(.+)")
_MOST_REMEMBERED = 2000
_SUMMARY = "<state_snapshot>"
_REPLY_TO_SUMMARY = "Got it. Thanks for the additional context!"
_COPYING = "copying"
_COPYING_SECONDS = 1.0


class GeminiParser(Parser):
    host = "gemini"

    def __init__(self, path: Path | None, session: Session | None = None) -> None:
        super().__init__(path, session)
        self._done: dict[str, None] = {}
        self._prompt: tuple[str, str, float] | None = None
        """Held for one message: only the next one shows whether it is the summary of a compaction."""
        self._last_prompt = ""
        self._compacted_at = -1.0
        if path and not session:
            self.session = replace(self.session, folder=_project_root(path))

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.keys() >= {"sessionId", "projectHash"} or record.get("type") == "gemini"

    def feed(self, record: Json) -> None:
        if "$patch" in record:
            self.holds.pop(_COPYING, None)
        if "type" in record:
            self._message(record)
        elif "$set" in record:
            # A snapshot repeats earlier messages under new ids; only their calls keep theirs.
            for message in record["$set"].get("messages", ()):
                self._note_workspace(joined(message.get("content")))
                self._calls(message)
        elif "sessionId" in record:
            self._header(record)
        elif not any(key.startswith("$") for key in record):
            raise ValueError("neither a message nor a change")

    def flush(self) -> None:
        if self._prompt:
            now = self.now
            (message_id, text, self.now), self._prompt = self._prompt, None
            self.prompt(message_id, text)
            self.now = now

    def _header(self, header: Json) -> None:
        self.set_time(header.get("startTime"))
        own = string(header["sessionId"])
        if header.get("kind") == "subagent":
            nested = self.path is not None and self.path.parent.parent.name == "chats"
            parent = self.path.parent.name if self.path and nested else own
            self.session = replace(self.session, id=parent, agent=own)
        else:
            self.session = replace(self.session, id=own)

    def _message(self, message: Json) -> None:
        self.set_time(message.get("timestamp"))
        kind, message_id, content = message["type"], string(message["id"]), message.get("content")
        # Compaction writes a summary, a canned reply, the kept messages under new ids, and then a patch.
        if kind == "gemini" and joined(content) == _REPLY_TO_SUMMARY:
            self._compacted_at, self._prompt = self.now, None
            self.holds[_COPYING] = self.position
        if _COPYING in self.holds:
            if self.now - self._compacted_at < _COPYING_SECONDS:
                return
            del self.holds[_COPYING]
        self.flush()
        if kind == "user":
            if not _holds_results(content):
                self._user(message_id, joined(content), joined(message.get("displayContent")))
        elif kind == "gemini":
            text = without_injections(joined(content))
            if text.startswith("[The previous response was interrupted"):
                self.interrupt()
            elif text and self._is_new(message_id):
                self.say(message_id, Speaker.AGENT, text)
            self._calls(message)
        elif kind == "info" and content == "Request cancelled.":
            self.interrupt()
        elif kind not in _NOTICES:
            raise ValueError("a message of an unknown type")

    def _user(self, message_id: str, sent: str, shown: str) -> None:
        text = shown or sent
        self._note_workspace(text)
        if text.startswith(_NOT_TYPED) or _SUMMARY in text:
            return
        text = typed_words(text.partition(_ATTACHED_FILES)[0])
        # When a hook sends the agent back, its reason is sent and the person's prompt is shown again.
        if SIGNATURE in sent or (text == self._last_prompt and text not in sent):
            return
        if text and self._is_new(message_id):
            self._prompt, self._last_prompt = (message_id, text, self.now), text

    def _note_workspace(self, text: str) -> None:
        opening = not self.session.folder and text.startswith(("<session_context>", "This is the Gemini CLI"))
        if opening and (found := _WORKSPACE.search(text)):
            self.session = replace(self.session, folder=found[1].strip())

    def _calls(self, message: Json) -> None:
        began = self.now
        for call in message.get("toolCalls") or ():
            call_id, tool = string(call["id"]), string(call["name"])
            if call["status"] in ("success", "error", "cancelled") and self._is_new(call_id):
                kind = KINDS.get(tool, CallKind.OTHER)
                self.set_time(call.get("timestamp"))
                request = Request(call_id, began, kind, tool, call["args"], self.session.folder)
                self.finish(request, _result(kind, call))

    def _is_new(self, key: str) -> bool:
        if key in self._done:
            return False
        self._done[key] = None
        if len(self._done) > _MOST_REMEMBERED:
            del self._done[next(iter(self._done))]
        return True


def _holds_results(content: object) -> bool:
    """Whether a user message repeats tools' results, in which case any text beside them is theirs too."""
    return isinstance(content, list) and any(
        isinstance(part, dict) and "functionResponse" in part for part in content
    )


def _result(kind: CallKind, call: Json) -> Result:
    parts = call.get("result") or [{}]
    response = (
        (parts[0] if isinstance(parts, list) else parts).get("functionResponse", {}).get("response", {})
    )
    error = string(response.get("error"))
    if call["status"] == "cancelled":
        return Result(Outcome.DECLINED if not error or "user" in error.lower() else Outcome.UNKNOWN)
    if call["status"] == "error":
        return failure(error or string(call.get("resultDisplay")))
    return success(kind, string(response.get("output")))


def _project_root(transcript: Path) -> str:
    """Reads the project's path from beside the `chats` folder. A chat holds only a hash of it."""
    for folder in transcript.absolute().parents[:2]:
        if folder.name == "chats":
            with suppress(OSError, ValueError):
                return (folder.parent / ".project_root").read_text("utf-8-sig").strip()
    return ""
