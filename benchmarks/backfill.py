"""The first reading of a real history, of ten times that history, and of one more line.

python -m benchmarks.backfill FOLDER    (of JSON Lines transcripts)
"""

from __future__ import annotations

import json
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks import generated
from benchmarks.sandbox import cpu_seconds, megabytes, report, sandbox
from experience_engine.demo.script import Script
from experience_engine.hosts.claude.writing import transcript_of

_IDS = re.compile(rb"\b(toolu_|call_|[0-9a-f]{7}(?=[0-9a-f]-[0-9a-f]{4}-))")
_PROJECTS = re.compile(rb"(/Users/|/home/|github\.com[:/])")


def parsing(files: list[Path]) -> float:
    """Times `json.loads` over every line, which is the baseline."""
    began = time.perf_counter()
    for path in files:
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):
                    json.loads(line)
    return time.perf_counter() - began


def backfill(files: list[Path], copies: int) -> tuple[float, float]:
    """Returns the seconds from the daemon's start until it has read and evolved all, and its peak size."""
    with sandbox() as box:
        for copy in range(copies):
            for number, path in enumerate(files):
                renamed = b"\\g<1>%c" % (ord("a") + copy)
                distinct = _PROJECTS.sub(renamed, _IDS.sub(renamed, path.read_bytes()))
                (box.history / f"{copy}-{number}.jsonl").write_bytes(distinct)
        began = time.perf_counter()
        with box.serving() as daemon:
            # The workers are gone by the end, so their peaks are read while they run.
            peaks: list[float] = []
            status = box.wait_until_read(lambda: peaks.append(megabytes(daemon.pid, "VmHWM")))
            took = time.perf_counter() - began
            print(
                f"{copies} × {len(files)} transcripts gave {status['lessons']:,} lessons, "
                f"for {cpu_seconds(daemon.pid):.1f} s of processor time over all processes"
            )
            return took, max(*peaks, megabytes(daemon.pid, "VmHWM"), 0.0)


def one_more_line(size: int) -> float:
    """Measures the daemon's processor time for a call that is appended to a transcript of that size."""
    with sandbox() as box:
        script = Script(generated.ROOT, "one-long-session", time.time() - 500_000)
        for number in range(size // 4000):
            script.runs(f"cat part{number}", "x" * 3400)
        box.write([script])
        with box.serving() as daemon, next(box.history.iterdir()).open("a", buffering=1) as file:
            box.wait_until_read()
            costs = []
            for number in range(15):
                more = generated.command_mistake(Script(script.root, script.session.id, time.time()), number)
                before = cpu_seconds(daemon.pid)
                file.write(
                    transcript_of(more.batch).replace("one-long-session//", f"appended-{number}-call/")
                )
                time.sleep(0.5)
                costs.append(cpu_seconds(daemon.pid) - before)
            assert box.wait_until_read()["lessons"] == len(costs)
        return median(costs)


def main(folder: Path) -> None:
    files = sorted(folder.rglob("*.jsonl"))
    baseline = min(parsing(files) for _ in range(3))
    once, _ = backfill(files, 1)
    report("first backfill / json.loads", once, baseline, 10, "s")
    tenfold, peak = backfill(files, 10)
    report("ten times the history / once", tenfold, once, 11, "s")
    report("its peak memory over all processes / 500 MB", peak, 500, 1, "MB")
    report("appending to 100 MB / to 100 kB", one_more_line(100_000_000), one_more_line(100_000), 1.5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
