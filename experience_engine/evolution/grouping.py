"""Which lessons may be one underlying mistake. Whether they are is settled by trying their common trigger."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from experience_engine.core.lessons import Lesson, Status, Tier
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger

if TYPE_CHECKING:
    from experience_engine.providers.base import Vectors

FAMILY = 3
"""The fewest lessons that make a principle."""
ALIKE = 0.6
_MOST_EMBEDDED = 300


def is_source(lesson: Lesson) -> bool:
    """Whether it may go into a principle. A guess may: three alike are its recurrence."""
    is_guess = lesson.status is Status.PROPOSED and not lesson.needs_review
    is_open = (lesson.status is Status.ACTIVE or is_guess) and lesson.tier is not Tier.PRINCIPLE
    is_single = bool(lesson.trigger and lesson.examples) and not lesson.more_triggers
    return is_open and is_single and not (lesson.is_personal or lesson.stated or lesson.machine)


def anchors(lesson: Lesson) -> tuple[str, ...]:
    """A code lesson's phrases, without the type to which the mistake was applied."""
    assert isinstance(lesson.trigger, CodeTrigger)
    return tuple(phrase for phrase in lesson.trigger.all_of if phrase != lesson.subject)


def traits(lesson: Lesson) -> Iterator[Hashable]:
    """What lessons about one mistake may have in common. The most telling comes first."""
    trigger, fix = lesson.trigger, lesson.fix
    if isinstance(trigger, CodeTrigger):
        yield "same code", anchors(lesson), trigger.absent
        if trigger.absent:
            yield "same omission", tuple(map(str.lower, trigger.absent))
        elif isinstance(fix, CodeTrigger):
            yield "same rewrite", fix.all_of
    elif isinstance(trigger, CommandTrigger) and trigger.program:
        instead = fix.program if isinstance(fix, CommandTrigger) else trigger.program
        if trigger.having or trigger.without or instead != trigger.program:
            yield "same program", trigger.program, trigger.having, trigger.without, instead
        if trigger.having:
            yield "same conditions", trigger.having, trigger.without
    elif isinstance(trigger, PathTrigger) and not trigger.missing:
        folder, _, name = trigger.path.rpartition("/")
        yield "same folder", trigger.access, folder
        yield "same ending", trigger.access, name.partition(".")[2]


def families(lessons: Iterable[Lesson]) -> list[list[Lesson]]:
    found: dict[tuple[int, str, Hashable], list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        for rank, trait in enumerate(traits(lesson)):
            found[rank, lesson.project, trait].append(lesson)
    return [found[key] for key in sorted(found, key=lambda key: key[0]) if len(found[key]) >= FAMILY]


def worth_embedding(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Lessons about code can be one mistake and share no token; those about commands and paths cannot."""
    about_code = [one for one in lessons if is_source(one) and isinstance(one.trigger, CodeTrigger)]
    latest = sorted(about_code, key=lambda lesson: (lesson.created_at, lesson.id))[-_MOST_EMBEDDED:]
    return [lesson for group in _by_project(latest) if len(group) >= FAMILY for lesson in group]


def clusters(lessons: Iterable[Lesson], meanings: Mapping[str, Vectors]) -> Iterator[list[Lesson]]:
    """Each lesson with those that are close to it in meaning."""
    for group in _by_project(lesson for lesson in lessons if lesson.id in meanings):
        for centre in group:
            near = [other for other in group if float(meanings[other.id] @ meanings[centre.id]) >= ALIKE]
            if len(near) >= FAMILY:
                yield near


def _by_project(lessons: Iterable[Lesson]) -> Iterable[list[Lesson]]:
    groups = defaultdict(list)
    for lesson in lessons:
        groups[lesson.project].append(lesson)
    return groups.values()
