"""Adds a person's rule, and changes a lesson's words or triggers."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.actions import ActionKind
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Lesson, Status
from experience_engine.core.proposals import Ruling
from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine
from experience_engine.learning import notes, review
from experience_engine.learning.merging import with_triggers
from experience_engine.learning.plain_words import triggers_in
from experience_engine.steering.lookup import find
from experience_engine.steering.paths import within_project
from experience_engine.steering.saving import save

Given = Trigger | tuple[Trigger, ...] | None
"""The trigger or triggers that a person spelled out."""


def remember(engine: Engine, text: str, project: str, trigger: Given, now: float) -> Lesson:
    """Adds a rule, which with no project holds everywhere. With no trigger, one is read from its words."""
    proposal = notes.note(text, project, known_commands=engine.history.commands(project))
    if trigger:
        proposal = replace(proposal, triggers=within_project(engine, project, _as_tuple(trigger)))
    result = engine.learner.propose(proposal, now)
    if result.lesson is None:
        raise ExperienceError(f"The rule was not kept: {result.decision.reason}. Change that, and try again.")
    return result.lesson


def edit(engine: Engine, id: str, advice: str | None, trigger: Given, now: float) -> Lesson:
    """Makes a lesson the person's own, with new words or triggers. A proposal is accepted by it."""
    old = find(engine, id)
    words = old.advice if advice is None else notes.rule_text(advice)
    triggers = triggers_after_edit(engine, old, words, trigger)
    _verify(engine, words, old.project, () if triggers == old.triggers else triggers, now)
    lesson = replace(old, stated=True, accepted=True, runners_up=(), used_at=now)
    if words != old.advice:
        # Words for one project must not leave the old ones behind, to be said if the lesson ever widens.
        lesson = replace(lesson, advice=words, portable_advice=words if old.everywhere else "")
    if trigger or triggers != old.triggers:
        lesson = _with_new_triggers(lesson, triggers, now)
    if lesson.status is Status.PROPOSED:
        lesson = review.accept(engine.lessons, lesson, now)
    return save(engine, lesson, ActionKind.EDITED, now)


def triggers_after_edit(engine: Engine, lesson: Lesson, words: str, given: Given) -> tuple[Trigger, ...]:
    """Returns the triggers that an edit leaves. An empty tuple asks for them to be read from the words.

    With none given, triggers that the old words named follow the new words, and any others stay.
    """
    if given:
        return within_project(engine, lesson.project, _as_tuple(given))
    if given is None and words == lesson.advice:
        return lesson.triggers
    known = engine.history.commands(lesson.project)
    named_before, named_now = triggers_in(lesson.advice, known), triggers_in(words, known)
    if given is not None or not lesson.triggers:
        return named_now
    keys = _keys(lesson.triggers)
    names_another = bool(keys & _keys(named_before)) and not keys & _keys(named_now)
    return named_now if named_now and (named_before == lesson.triggers or names_another) else lesson.triggers


def _with_new_triggers(lesson: Lesson, triggers: tuple[Trigger, ...], now: float) -> Lesson:
    if _keys(triggers).isdisjoint(_keys(lesson.triggers)) and lesson.triggers:
        lesson = replace(lesson, fix=None, error=None, machine="")  # they were about another call
    lesson = with_triggers(replace(lesson, subject=""), triggers)
    return lesson.with_status(Status.ACTIVE, now) if lesson.status is Status.SILENT else lesson


def _verify(engine: Engine, words: str, project: str, triggers: tuple[Trigger, ...], now: float) -> None:
    decision = engine.learner.verifier.verify(replace(notes.note(words, project), triggers=triggers), now)
    if decision.ruling is Ruling.REJECTED:
        raise ExperienceError(f"The edit was not kept: {decision.reason}. Change that, and try again.")


def _as_tuple(given: Trigger | tuple[Trigger, ...]) -> tuple[Trigger, ...]:
    return tuple(dict.fromkeys(given)) if isinstance(given, tuple) else (given,)


def _keys(triggers: tuple[Trigger, ...]) -> set[str]:
    return {trigger.key for trigger in triggers}
