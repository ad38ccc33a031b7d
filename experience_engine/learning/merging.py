"""Combines a new lesson with the known one that says the same."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.lessons import MAX_SOURCES, Example, Lesson, Status
from experience_engine.core.quoting import split_advice
from experience_engine.core.triggers import StepTrigger, Trigger
from experience_engine.learning.evidence import confirmed
from experience_engine.learning.wording import question


def merged(old: Lesson, new: Lesson) -> Lesson:
    """The known lesson with the new sighting, and with its fix if it had none."""
    is_at_home = old.project in ("", new.project)
    for example in new.examples:
        old = confirmed(old, example.session, example.at)
        old = _with_sighting(old, example) if is_at_home else old
    if is_at_home:
        old = with_sources_of(old, new)
    if old.project == new.project and new.fix and not (old.fix or old.stated or old.is_personal):
        old = replace(old, advice=new.advice, portable_advice=new.portable_advice, fix=new.fix)
    if not old.is_personal and _says_more(new.triggers, old.triggers):
        old = with_triggers(old, new.triggers)
    return replace(old, used_at=max(old.used_at, new.used_at), slow=old.slow or new.slow)


def refined(old: Lesson, new: Lesson) -> Lesson:
    """The one lesson of an episode, now that more of the episode is known. It keeps its id."""
    is_weaker = new.status is not Status.ACTIVE or (old.triggers and not new.triggers)
    if old.status is Status.ACTIVE and is_weaker:
        return old
    if old.stated and not new.stated:
        if old.triggers:
            return replace(old, fix=old.fix or new.fix)
        status = new.status if old.status is Status.PROPOSED else old.status
        how = split_advice(new.advice)[0] if new.fix else ""
        old = replace(old, advice=f"{old.advice.rstrip('.')}. {how}" if how else old.advice)
        old = replace(old, fix=new.fix, examples=new.examples).with_status(status, new.created_at)
        return with_triggers(old, new.triggers)
    return replace(new, id=old.id, created_at=old.created_at, edges=old.edges)


def with_triggers(lesson: Lesson, triggers: tuple[Trigger, ...]) -> Lesson:
    first = next(iter(triggers), None)
    return replace(lesson, trigger=first, more_triggers=triggers[1:], question=question(first))


def with_sources_of(lesson: Lesson, other: Lesson) -> Lesson:
    """Adds the messages that it does not cite yet. Each further session in which it was said confirms it."""
    known = {(source.session, source.at) for source in lesson.sources}
    fresh = [source for source in other.sources if (source.session, source.at) not in known]
    sources = sorted((*lesson.sources, *fresh), key=lambda source: source.at)
    for source in sources:
        lesson = confirmed(lesson, source.session, source.at)
    return replace(lesson, sources=(*sources[:1], *sources[1:][1 - MAX_SOURCES :]))


def _with_sighting(lesson: Lesson, example: Example) -> Lesson:
    for position, known in enumerate(lesson.examples):
        if (known.session, known.bad) == (example.session, example.bad):
            kept = known if known.good else example
            return replace(
                lesson, examples=(*lesson.examples[:position], kept, *lesson.examples[position + 1 :])
            )
    return lesson.with_example(example)


def _says_more(new: tuple[Trigger, ...], old: tuple[Trigger, ...]) -> bool:
    """Whether a rule that had no trigger, or only a last check, has now been given a definite one."""

    def is_definite(trigger: Trigger) -> bool:
        return not isinstance(trigger, StepTrigger) or bool(trigger.needs or trigger.needs_edit)

    return any(map(is_definite, new)) and not any(map(is_definite, old))
