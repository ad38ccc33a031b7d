"""What several triggers have in common, and one sentence that says it. It knows no language or API."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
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
_DOTTED = re.compile(r"\b\w+\.\w+(?=\()")
_LONG_NAME = re.compile(r"\b[a-zA-Z]\w{3,}")
_SHORTEST_PART = 4


@dataclass(frozen=True, slots=True)
class Generalisation:
    trigger: Trigger
    sentence: str
    fix: Trigger | None = None


def generalisations(sources: Sequence[Lesson]) -> Iterator[Generalisation]:
    """The most general first."""
    triggers = [lesson.trigger for lesson in sources]
    if about_code := [it for it in triggers if isinstance(it, CodeTrigger)]:
        return _of_code(sources, about_code)
    if commands := [it for it in triggers if isinstance(it, CommandTrigger)]:
        return _of_commands(sources, commands)
    return _of_paths([it for it in triggers if isinstance(it, PathTrigger)])


def _of_code(sources: Sequence[Lesson], triggers: Sequence[CodeTrigger]) -> Iterator[Generalisation]:
    paths = [example.path for lesson in sources for example in lesson.examples]
    files = tuple(sorted({glob for path in paths for glob in code.kindred(path)}))
    absent = triggers[0].absent if _shared(tuple(map(str.lower, it.absent)) for it in triggers) else ()
    near = _shared(it.near for it in triggers) or ()
    base = CodeTrigger(absent=absent, files=files, near=near, in_tests=any(it.in_tests for it in triggers))
    fix = _shared(lesson.fix for lesson in sources)
    instead = fix.all_of[0] if isinstance(fix, CodeTrigger) else ""

    def sentence(what: str, scope: str) -> str:
        tally = f"{len(sources)} different {scope} went wrong here"
        if absent:
            return f"Always pair {what} with {ticked(absent[0])}: {tally} without it."
        if instead:
            return (
                f"Use {ticked(instead)} rather than {what} unless you know that it is safe: {tally} with it."
            )
        return f"Avoid {what} unless you know that it is safe: {tally} with it."

    if same := _shared(map(anchors, sources)):
        what = ticked(" … ".join(same))
        # The sign that followed it every time tells a type's argument from a value's.
        pattern = re.compile(rf"{re.escape(same[-1])}([<(\[])")
        sign = _shared(found and found[1] for found in (pattern.search(it.examples[0].bad) for it in sources))
        same = (*same[:-1], same[-1] + (sign or ""))
        yield Generalisation(replace(base, all_of=same), sentence(what, "types"), fix)
        return
    # A member says what was done, and the type before it only to what.
    phrases = [
        max(anchors(it), key=lambda phrase: (phrase[0] == ".", len(phrase)), default="") for it in sources
    ]
    if stem := _common_stem(phrases):
        yield Generalisation(replace(base, all_of=(stem,)), sentence(f"any {ticked(stem)}", "ones"), fix)
    # A sign, or a member that was only wrong on one type, is everywhere once it stands alone.
    weak = (
        re.match(r"[^\w.]" if len(anchors(it)) == 1 else r"\W", one)
        for it, one in zip(sources, phrases, strict=True)
    )
    if not (absent or instead) or any(weak):
        return
    lines = (set(_LONG_NAME.findall(_bad_line(it).split(" = ")[-1])) - code.COMMON_WORDS for it in sources)
    if absent and (common := sorted(set.intersection(*lines))[:2]):
        what = f"a call that has {' and '.join(map(ticked, common))}"
        yield Generalisation(replace(base, all_of=tuple(common)), sentence(what, "ones"), fix)
    for setting in _common_settings(sources, phrases):
        calls = replace(base, any_of=_stems(phrases), near=(setting,))
        yield Generalisation(calls, sentence(f"such a call near {ticked(setting)}", "ones"), fix)
    if near and (given := _common_arguments(sources)):
        calls = replace(base, any_of=(*_stems(phrases), *given))
        yield Generalisation(calls, sentence(f"such a call after {ticked(near[0])}", "ones"), fix)
    stems = _stems(phrases)
    if set(stems) != set(phrases):
        kind = f"{ticked(max(stems, key=lambda it: '*' in it))} and its like"
        yield Generalisation(replace(base, any_of=stems), sentence(kind, "ones"), fix)


def _common_stem(phrases: Sequence[str]) -> str:
    """What all the names end or start with: `*Sync`, `fetch*`, `legacy.`."""
    qualifier = _shared("".join(it.rpartition(".")[:2]) for it in phrases) or ""
    parts = [_PART.findall(_last_name(phrase)) or [""] for phrase in phrases]
    for end, glob in ((-1, "*{}"), (0, qualifier + "{}*")):
        part = _shared(it[end] for it in parts)
        if part and len(part) >= _SHORTEST_PART:
            return glob.format(part)
    return qualifier if len(qualifier) > 1 else ""


def _stems(phrases: Sequence[str]) -> tuple[str, ...]:
    """Each phrase, opened up to take in its relatives."""
    leading = Counter(phrase.lower().split()[0] for phrase in phrases if " " in phrase)

    def stem(phrase: str) -> str:
        if " " in phrase:
            first = phrase.split()[0]
            return first if leading[first.lower()] > 1 else phrase
        first = next(iter(_PART.findall(_last_name(phrase))), "")
        return f"{first}*" if len(first) >= _SHORTEST_PART else phrase

    return tuple(sorted(set(map(stem, phrases))))


def _common_settings(sources: Sequence[Lesson], phrases: Sequence[str]) -> list[str]:
    """Calls that stood beside the mistake every time, and so may be what made it one."""
    around = [set(_DOTTED.findall(lesson.examples[0].bad)) for lesson in sources]
    return sorted(set.intersection(*around) - set(phrases))


def _common_arguments(sources: Sequence[Lesson]) -> list[str]:
    """What most of the calls were given, which says more about them than their names do."""
    given = Counter(it for lesson in sources for it in set(re.findall(r"\((\w+)\)", _bad_line(lesson))))
    return sorted(name for name, count in given.items() if 2 * count > len(sources))


def _bad_line(lesson: Lesson) -> str:
    assert isinstance(lesson.trigger, CodeTrigger)
    return " ".join(lesson.trigger.lines_in(lesson.examples[0].bad, lesson.examples[0].path))


def _last_name(phrase: str) -> str:
    return next(reversed(code.NAME.findall(phrase)), "")


def _of_commands(sources: Sequence[Lesson], triggers: Sequence[CommandTrigger]) -> Iterator[Generalisation]:
    program = _shared(it.program for it in triggers) or ""
    having, without = triggers[0].having, triggers[0].without
    leading = tuple(posixpath.commonprefix([list(it.subcommand) for it in triggers])) if program else ()
    trigger = CommandTrigger(program, leading, having, without)
    name = ticked(" ".join((program, *leading)))
    marks = " and ".join(map(describe_condition, having))
    other = _shared(it.fix.program if isinstance(it.fix, CommandTrigger) else "" for it in sources)
    if program and other and other != program:
        yield Generalisation(trigger, f"Use {ticked(other)} here, never {name}.", CommandTrigger(other))
    elif without:
        who = f"Every {name} command" if program else "Every command"
        needs = f"{who}{f' with {marks}' if marks else ''} needs {describe_condition(without[0])} here."
        yield Generalisation(trigger, needs, CommandTrigger(program, leading, without))
    elif program:
        yield Generalisation(trigger, f"No {name} command should be given {marks} here.")
    else:
        yield Generalisation(trigger, f"Leave {marks} out of commands here, whatever the program.")


def _of_paths(triggers: Sequence[PathTrigger]) -> Iterator[Generalisation]:
    folder = _shared(posixpath.dirname(it.path) for it in triggers)
    ending = _shared(posixpath.basename(it.path).partition(".")[2] for it in triggers)
    for place in (
        folder,
        ending and "." in ending and f"*.{ending}",
        folder and ending and f"{folder}/*.{ending}",
    ):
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
