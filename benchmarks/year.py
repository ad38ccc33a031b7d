"""Active memory and coverage over a GENERATED year, and over a real history if one is given.

    python -m benchmarks.year [FOLDER]

Each generated day has three sessions. Their mistakes come from a pool that drifts: a lasting family of code
mistakes that meets ever new types, and mistakes in commands, most of which are made for a month or so.
"""

from __future__ import annotations

import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import generated
from experience_engine.advice.ledger import Kind
from experience_engine.core.events import DAY, HOUR
from experience_engine.core.lessons import Status, Tier
from experience_engine.demo.script import Script
from experience_engine.hosts import find_transcripts
from experience_engine.replay import Replay, Transcript, from_files
from experience_engine.settings import Settings

_BEGAN = 1_767_225_600.0
_MONTH = 30 * DAY


def year(days: int = 360, began: float = _BEGAN) -> Iterator[Script]:
    chance = random.Random(0)
    for number in range(3 * days):
        day = number // 3
        script = Script(generated.ROOT, f"year-{number}", began + day * DAY + number % 3 * HOUR)
        if chance.random() < 0.5:
            yield generated.code_mistake(script, chance.randrange(20), number)
        else:
            yield generated.command_mistake(script, day // 2 + int(chance.expovariate(1 / 8)))


def curve(title: str, history: list[Transcript]) -> Replay:
    replay = Replay(Settings.model_construct())
    warned = Counter(
        int((advice.at - _BEGAN) // _MONTH)
        for advice in replay.run(history)
        if advice.kind is Kind.WARNING and advice.from_earlier_session
    )
    print(f"\n{title}\n{'month':>5} {'mistakes':>9} {'warnings':>9} {'lessons':>8} {'principles':>11}")
    ends = {int((day.at - _BEGAN) // _MONTH): day for day in replay.report.growth}
    so_far = 0
    for number, (month, day) in enumerate(ends.items(), 1):
        print(f"{number:5} {day.mistakes - so_far:9} {warned[month]:9} {day.lessons:8} {day.principles:11}")
        so_far = day.mistakes
    return replay


def _read(script: Script) -> Transcript:
    return script.events[0].at, lambda: [script.batch]


if __name__ == "__main__":
    curve("A generated year", list(map(_read, year())))
    if sys.argv[1:]:
        real = curve("The real history", from_files(find_transcripts([Path(sys.argv[1])])))
        for lesson in real.engine.lessons:
            if lesson.tier is Tier.PRINCIPLE and lesson.status is Status.ACTIVE:
                print(f"principle: {lesson.advice}")
