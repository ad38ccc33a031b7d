"""Generated histories. They have the shape of real ones, and say nothing about how often things happen."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator

from experience_engine.core.events import DAY
from experience_engine.demo.script import Script
from experience_engine.engine import Engine

ROOT = "/nowhere/shop"


def word(number: int) -> str:
    """Spells a number in letters, because digits are blanked in an error's signature."""
    return "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(number))


def command_mistake(script: Script, number: int) -> Script:
    tool, flag = f"tool{word(number // 10)}", f"--{word(number)}"
    return script.fails(f"{tool} deploy {flag}", f"Error: unknown flag: {flag}").runs(f"{tool} deploy")


def code_mistake(script: Script, family: int, case: int) -> Script:
    """Adds an edit that breaks a test, and its fix. A family is one mistake made with different types."""
    bad, good = (f"{verb}{word(family)}<Type{word(case)}>();" for verb in ("Share", "Scope"))
    script.edits("src/App.cs", "", bad).fails("make test", "FAILED concurrent_use - AssertionError")
    return script.edits("src/App.cs", bad, good).runs("make test")


def ordinary_work(script: Script, chance: random.Random, steps: int) -> Script:
    for _ in range(steps):
        name = word(chance.randrange(200))
        script.reads(f"src/{name}.cs").runs(f"grep -rn {name} src", f"src/{name}.cs:1: {name}")
    return script


def sessions(count: int, seed: int, began: float) -> Iterator[Script]:
    chance = random.Random(seed)
    for number in range(count):
        script = Script(ROOT, f"generated-{seed}-{number}", began + number * 1000).says(
            "Carry on with the work"
        )
        command_mistake(ordinary_work(script, chance, 15), chance.randrange(40))
        yield code_mistake(script, chance.randrange(12), chance.randrange(6)).replies("Done.")


def fill(engine: Engine, lessons: int) -> None:
    """Teaches the engine that many lessons in one project, half on commands and half on code."""
    began = time.time() - 20 * DAY
    for number in range(lessons // 2):
        script = command_mistake(Script(ROOT, f"filling-{number}", began + 60 * number), number)
        # One code lesson in ten has two relatives.
        family = number - number % 30 if number % 30 < 3 else number
        engine.observe(code_mistake(script, family, number).batch)
