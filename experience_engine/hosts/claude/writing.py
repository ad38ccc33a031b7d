"""Writes events as a Claude Code transcript, for the demo and the benchmarks to read back."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from experience_engine.core.events import Call, CallKind, Event, Message, Outcome, Speaker
from experience_engine.hosts.base import Batch, Json


def transcript_of(batch: Batch) -> str:
    lines = []
    for event in batch.events:
        for number, (role, content) in enumerate(_messages(event)):
            record = {
                "type": role,
                "uuid": f"{event.id}#{number}",
                "sessionId": batch.session.id,
                "cwd": batch.session.folder,
                "timestamp": datetime.fromtimestamp(event.at + number, UTC).isoformat(),
                "message": {"role": role, "content": content},
            }
            lines.append(json.dumps(record) + "\n")
    return "".join(lines)


def input_of(call: Call) -> Json:
    if call.kind is CallKind.SHELL:
        return {"command": call.command}
    if call.kind is CallKind.WRITE:
        return {"file_path": call.changes[0].path, "content": call.changes[0].new}
    if call.kind is CallKind.EDIT:
        change = call.changes[0]
        return {"file_path": change.path, "old_string": change.old, "new_string": change.new}
    return {**({"file_path": call.paths[0]} if call.paths else {}), **call.arguments}


def _messages(event: Event) -> Iterator[tuple[str, object]]:
    if isinstance(event, Message):
        is_agent = event.speaker is Speaker.AGENT
        yield ("assistant", [{"type": "text", "text": event.text}]) if is_agent else ("user", event.text)
        return
    failed = event.outcome is not Outcome.WORKED
    output = f"Exit code {event.exit_code}\n{event.output}" if failed and event.exit_code else event.output
    yield "assistant", [{"type": "tool_use", "id": event.id, "name": event.tool, "input": input_of(event)}]
    yield "user", [{"type": "tool_result", "tool_use_id": event.id, "content": output, "is_error": failed}]
