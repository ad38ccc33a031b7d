"""What redaction costs on a real history, and how much of it it takes out.

    python -m benchmarks.redaction FOLDER [--show]

`--show` prints each value that it takes out, so that you can judge them. Those may be real secrets.
"""

from __future__ import annotations

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from experience_engine.core.events import Call, Message
from experience_engine.core.redact import find_secrets, redact_event
from experience_engine.hosts import find_transcripts, open_transcript


def _texts(event: Message | Call) -> Iterator[tuple[str, str]]:
    if isinstance(event, Message):
        yield "messages", event.text
        return
    yield from (("commands", event.command), ("outputs", event.output))
    yield from (("edits", text) for change in event.changes for text in (change.old, change.new))
    yield from (("paths", path) for path in (*event.paths, *(change.path for change in event.changes)))


def _count(events: list[Message | Call], *, show: bool) -> None:
    texts = [(kind, text) for event in events for kind, text in _texts(event) if text]
    changed: Counter[str] = Counter()
    for kind, text in texts:
        spans = find_secrets(text)
        changed[kind] += bool(spans)
        for start, end in spans if show else ():
            print(f"{kind}: {text[max(start - 30, 0) : start]!r} {text[start:end][:60]!r}")
    for kind, total in Counter(kind for kind, _ in texts).items():
        print(f"{changed[kind]:,} of {total:,} {kind} lose something")


def main(folder: Path, *, show: bool) -> None:
    paths = list(find_transcripts([folder]))
    readers = filter(None, map(open_transcript, paths))
    events = [event for reader in readers for batch in reader.read() for event in batch.events]
    _count(events, show=show)
    lines = [line for path in paths for line in path.read_bytes().splitlines() if line.startswith(b"{")]
    began = time.process_time()
    for line in lines:
        json.loads(line)
    decoded = time.process_time()
    for event in events:
        redact_event(event)
    seconds = time.process_time() - decoded
    print(f"{1e6 * seconds / len(events):.0f} µs an event, {seconds / (decoded - began):.1f} × json.loads")


if __name__ == "__main__":
    main(Path(sys.argv[1]), show="--show" in sys.argv[2:])
