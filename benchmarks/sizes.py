"""How the cost of reading one call grows with its size, for texts that repeat an awkward piece.

python -m benchmarks.sizes
"""

from __future__ import annotations

import random
import time
from collections.abc import Callable

from benchmarks.sandbox import report
from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Call, CallKind, Outcome
from experience_engine.core.redact import redact
from experience_engine.core.secret_rules import RULES

_KNOWN = ["-sig=xxxx", "a=(", "a/", '\\"id\\": 1, ', '"key": "name", "token": "word",\n', "zip ,", "a|$"]
_PIECES = [*"=:\"' \n.-/$@|\\,(){}<#*", "$(", "<<A\n", "A1", "word", " is ", " -p", "Zq8vT01kLm3Xw9Rb4Yc7"]
_FLOOR = 0.005
"""Seconds below which a time is noise."""


def _parsed(call: Call) -> object:
    parsed = ParsedCall(call, "/shop")
    return parsed.keys, parsed.fingerprint


SHAPES: dict[str, Callable[[str], object]] = {
    "redaction": redact,
    "command": lambda text: _parsed(Call("", 0, CallKind.SHELL, "Bash", command=text)),
    "path": lambda text: _parsed(Call("", 0, CallKind.READ, "Read", paths=(text,))),
    "edit": lambda text: [code.code_lines(text, path) for path in ("a.py", "a.json", "a.sql", "a.md")],
    "error": lambda text: _parsed(Call("", 0, CallKind.SHELL, "Bash", outcome=Outcome.FAILED, output=text)),
}


def units(seed: int, count: int) -> list[str]:
    """Lists pieces that once took quadratic time, and then random ones."""
    chance = random.Random(seed)
    cues = [cue for rule_cues, _ in RULES for cue in rule_cues]
    starts = (chance.choice(cues if number % 2 else _PIECES) for number in range(count))
    return _KNOWN + [start + "".join(chance.choices(_PIECES, k=chance.randint(0, 2))) for start in starts]


def repeated(unit: str, size: int) -> str:
    return unit * (size // len(unit))


def _seconds(read: Callable[[str], object], text: str) -> float:
    began = time.process_time()
    read(text)
    return max(time.process_time() - began, _FLOOR)


def main() -> None:
    for name, read in SHAPES.items():
        read("AKIA" * 10)  # what is loaded on first use
        slowest = max(units(seed=1, count=300), key=lambda unit: _seconds(read, repeated(unit, 8000)))
        small, large = (_seconds(read, repeated(slowest, size)) for size in (16_000, 160_000))
        report(f"{name}: 160 kB / 16 kB of {slowest!r}"[:52], large, small, 12)


if __name__ == "__main__":
    main()
