"""What several triggers have in common, and one sentence that says it. It knows no language or API."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from experience_engine.core import code
from experience_engine.core.conditions import describe_condition
from experience_engine.core.lessons import Lesson
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger
from experience_engine.evolution.grouping import anchors

T = TypeVar("T", bound=Hashable)

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")
_SHORTEST_PART = 4


@dataclass(frozen=True, slots=True)
class Generalisation:
    trigger: Trigger
    sentence: str
    fix: Trigger | None = None


def generalisations(sources: Sequence[Lesson]) -> Iterator[Generalisation]:
    """Yields the most general first."""
    triggers = [lesson.trigger for lesson in sources]
    if about_code := [trigger for trigger in triggers if isinstance(trigger, CodeTrigger)]:
        return _of_code(sources, about_code)
    if commands := [trigger for trigger in triggers if isinstance(trigger, CommandTrigger)]:
        return _of_commands(sources, commands)
    return _of_paths([trigger for trigger in triggers if isinstance(trigger, PathTrigger)])


def _of_code(sources: Sequence[Lesson], triggers: Sequence[CodeTrigger]) -> Iterator[Generalisation]:
    paths = [example.path for lesson in sources for example in lesson.examples]
    base = CodeTrigger(
        absent=_shared(trigger.absent for trigger in triggers) or (),
        files=tuple(sorted({glob for path in paths for glob in code.kindred(path)})),
        in_tests=any(trigger.in_tests for trigger in triggers),
    )
    fix = _shared(lesson.fix for lesson in sources)
    if same := _shared(map(anchors, sources)):
        sentence = _code_sentence(ticked(" … ".join(same)), base, fix, f"{len(sources)} different types")
        yield Generalisation(replace(base, all_of=same), sentence, fix)
        return
    # Different names are one mistake only if one remedy served them all. A shared word is chance.
    if not (base.absent or fix):
        return
    phrases = sorted({max(anchors(lesson), key=len, default="") for lesson in sources} - {""})
    tally = f"{len(sources)} different ones"
    if stem := _common_stem(phrases):
        sentence = _code_sentence(f"any {ticked(stem)}", base, fix, tally)
        yield Generalisation(replace(base, all_of=(stem,)), sentence, fix)
    sentence = _code_sentence(", ".join(map(ticked, phrases)), base, fix, tally)
    yield Generalisation(replace(base, any_of=tuple(phrases)), sentence, fix)


def _code_sentence(what: str, base: CodeTrigger, fix: Trigger | None, tally: str) -> str:
    if base.absent:
        return f"Always pair {what} with {ticked(base.absent[0])}: {tally} went wrong here without it."
    action = f"Use {ticked(fix.all_of[0])} rather than" if isinstance(fix, CodeTrigger) else "Avoid"
    return f"{action} {what} unless you know that it is safe: {tally} went wrong here with it."


def _common_stem(phrases: Sequence[str]) -> str:
    """What all the names end or start with: `*Sync`, `fetch*`, `legacy.`."""
    qualifier = _shared("".join(phrase.rpartition(".")[:2]) for phrase in phrases) or ""
    names = [next(reversed(code.NAME.findall(phrase)), "") for phrase in phrases]
    parts = [_PART.findall(name) or [""] for name in names]
    for end, glob in ((-1, "*{}"), (0, qualifier + "{}*")):
        part = _shared(pieces[end] for pieces in parts)
        if part and len(part) >= _SHORTEST_PART:
            return glob.format(part)
    return qualifier if len(qualifier) > 1 else ""


def _of_commands(sources: Sequence[Lesson], triggers: Sequence[CommandTrigger]) -> Iterator[Generalisation]:
    program = _shared(trigger.program for trigger in triggers) or ""
    subcommands = [list(trigger.subcommand) for trigger in triggers]
    leading = tuple(posixpath.commonprefix(subcommands)) if program else ()
    common = CommandTrigger(program, leading, triggers[0].having, triggers[0].without)
    other = _shared(one.fix.program if isinstance(one.fix, CommandTrigger) else "" for one in sources)
    if program and other and other != program:
        name = ticked(" ".join((program, *leading)))
        yield Generalisation(common, f"Use {ticked(other)} here, never {name}.", CommandTrigger(other))
    else:
        fix = CommandTrigger(program, leading, common.without) if common.without else None
        yield Generalisation(common, _command_sentence(common), fix)


def _command_sentence(trigger: CommandTrigger) -> str:
    kind = (
        f"{ticked(' '.join((trigger.program, *trigger.subcommand)))} command"
        if trigger.program
        else "command"
    )
    having = " and ".join(map(describe_condition, trigger.having))
    if trigger.without:
        which = f" with {having}" if having else ""
        return f"Every {kind}{which} needs {describe_condition(trigger.without[0])} here."
    return f"No {kind} should be given {having} here."


def _of_paths(triggers: Sequence[PathTrigger]) -> Iterator[Generalisation]:
    folder = _shared(posixpath.dirname(trigger.path) for trigger in triggers)
    ending = _shared(posixpath.basename(trigger.path).partition(".")[2] for trigger in triggers)
    places = (
        folder,
        ending and "." in ending and f"*.{ending}",
        folder and ending and f"{folder}/*.{ending}",
    )
    for place in places:
        if place and triggers[0].access == "edit":
            yield Generalisation(PathTrigger(place), f"Do not edit anything in {ticked(place)} by hand.")
        elif place and triggers[0].access == "read whole":
            sentence = (
                f"Search what is in {ticked(place)}, or read a range of it, rather than reading it whole."
            )
            yield Generalisation(PathTrigger(place, "read whole"), sentence)


def _shared(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
