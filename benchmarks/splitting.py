"""What the quick splitter of plain shell lines saves over using the parser for every line.

python -m benchmarks.splitting FOLDER    (of transcripts)
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.backfill import parsing
from experience_engine.core import syntax
from experience_engine.core.events import Call
from experience_engine.hosts import open_transcript


def command_lines(files: list[Path]) -> list[str]:
    batches = (batch for reader in filter(None, map(open_transcript, files)) for batch in reader.read())
    calls = (event for batch in batches for event in batch.events if isinstance(event, Call))
    return [call.command[: syntax.MAX_LENGTH] for call in calls if call.command]


def processor_seconds(split: Callable[[str], object], lines: list[str]) -> float:
    began = time.process_time()
    for line in lines:
        split(line)
    return time.process_time() - began


def main(folder: Path) -> None:
    files = sorted(folder.rglob("*.jsonl"))
    lines = command_lines(files)
    plain = [line for line in lines if syntax.split_plain(line) is not None]
    if not plain:
        sys.exit(f"{folder} holds no transcript with a plain shell command.")
    differing = sum(syntax.split_plain(line) != syntax.split_any(line) for line in plain)
    print(f"{len(plain):,} of {len(lines):,} lines are plain; the splitters differ on {differing:,} of those")
    both, parser_only = (
        min(processor_seconds(split, lines) for _ in range(3)) for split in (syntax.split, syntax.split_any)
    )
    print(
        f"both splitters {both:.2f} s, the parser alone {parser_only:.2f} s: {parser_only / both:.1f} times"
    )
    baseline = min(parsing(files) for _ in range(3))
    print(
        f"saved: {(parser_only - both) / baseline:.2f} times `json.loads` of the history ({baseline:.2f} s)"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
