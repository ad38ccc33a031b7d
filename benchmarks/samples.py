"""Seeded samples of what a real history teaches, to be labelled by someone who sees nothing else.

python -m benchmarks.samples lessons|fixes FOLDER [COUNT]
"""

from __future__ import annotations

import random
import sys
from pathlib import Path

from experience_engine.advice.ledger import Kind
from experience_engine.core.lessons import Lesson, Status, Verdict
from experience_engine.hosts import find_transcripts
from experience_engine.replay import Replay, from_files
from experience_engine.settings import Settings


def with_evidence(lesson: Lesson) -> str:
    lines = [lesson.question, lesson.advice, f"Recurred in {len(lesson.times(Verdict.CONFIRMED))} sessions."]
    for example in lesson.examples[:2]:
        lines += [
            f"  bad: {example.bad[:300]!r}",
            f"  good: {example.good[:300]!r}",
            f"  reason: {example.reason}",
        ]
    return "\n".join(lines)


def main(what: str, folder: str, count: str = "50") -> None:
    replay = Replay(Settings.model_construct())
    given = list(replay.run(from_files(find_transcripts([Path(folder)]))))
    if what == "lessons":
        found = [with_evidence(lesson) for lesson in replay.engine.lessons if lesson.status is Status.ACTIVE]
    else:
        # A warning that was read with the failure is that failure's help too.
        helped = (advice for advice in given if advice.kind in (Kind.FIX, Kind.WARNING) and advice.failed)
        found = [
            f"Failed: {advice.about}\nTold: {advice.text}" for advice in helped if advice.from_earlier_session
        ]
    sample = random.Random(0).sample(sorted(found), min(int(count), len(found)))
    print(f"{len(sample)} of {len(found)} {what}")
    for number, text in enumerate(sample, 1):
        print(f"\n{number}. {text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
