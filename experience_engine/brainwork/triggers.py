"""The brain proposes a trigger for a lesson whose own failed the backtest."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from experience_engine.brainwork import prompts
from experience_engine.brainwork.desk import Apply, Chore, Desk, Query, is_ours
from experience_engine.brainwork.vetting import Rejected
from experience_engine.brainwork.wording import shown, sightings
from experience_engine.core import code
from experience_engine.core.calls import example_call
from experience_engine.core.conditions import contains
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Example, Lesson, Status, Tier, Verdict, make_id
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger
from experience_engine.evolution.plan import Action
from experience_engine.learning.notes import command_trigger
from experience_engine.learning.wording import question

FIRES_ON_GOOD_CALLS = "it would have fired on calls that went well"
_LONGEST_PART = 100
_MOST_SHOWN = 3


def proposed(reply: Mapping[str, str], examples: Sequence[Example]) -> Trigger:
    """A trigger that tells each mistake from its fix. Raises `Rejected`."""
    match, without = (reply[name].strip().strip("`") for name in ("match", "without"))
    first = examples[0]
    if not code.NAME.search(match) or max(len(match), len(without)) > _LONGEST_PART:
        raise Rejected('"match" is not a short part of the mistaken call')
    if without and (not contains(first.good, without) or contains(first.bad, without)):
        raise Rejected('"without" is not something that only the fix has')
    lacking = (without,) if without else ()
    trigger: Trigger
    if first.path:
        suffix = posixpath.splitext(first.path)[1]
        trigger = CodeTrigger((match,), absent=lacking, files=(f"*{suffix}" if suffix else first.path,))
    else:
        try:
            trigger = command_trigger(match, tuple(without.split()[:1]))
        except ExperienceError:
            raise Rejected('"match" is not one simple command') from None
    for it in examples:
        if not trigger.fires_on(example_call(it.bad, it.path)) or trigger.fires_on(
            example_call(it.good, it.path)
        ):
            raise Rejected("it does not tell the mistake from the fix")
    return trigger


def _stamp(desk: Desk, lesson: Lesson) -> str:
    trigger = lesson.trigger
    if lesson.status is not Status.SILENT or not isinstance(trigger, CommandTrigger | CodeTrigger):
        return ""
    # What a person or a later call has refuted stays refuted, and a principle's sources speak in its place.
    settled = lesson.times(Verdict.REFUTED) or lesson.everywhere or lesson.tier is Tier.PRINCIPLE
    if settled or not is_ours(lesson) or not sightings(lesson):
        return ""
    return "" if desk.history.backtest(trigger, lesson.project).passed else make_id(trigger.describe())


def _consult(desk: Desk, lesson: Lesson, ask: Query) -> Apply[Lesson]:
    assert lesson.trigger
    innocent = desk.history.backtest(lesson.trigger, lesson.project).went_well
    data = {
        "seen": [shown(it, lesson.claim) for it in sightings(lesson)],
        "went well": list(dict.fromkeys(prompts.excerpt(it.text) for it in innocent))[:_MOST_SHOWN],
    }
    trigger = proposed(prompts.answer(ask, prompts.TRIGGER, data, match=str, without=str), sightings(lesson))

    def apply(current: Lesson, now: float) -> bool:
        if not desk.history.backtest(trigger, current.project).passed:
            raise Rejected(FIRES_ON_GOOD_CALLS)
        better = replace(current, trigger=trigger, question=question(trigger))
        # Most edits that get mended are slips, so such a lesson still waits to come true again.
        if isinstance(trigger, CommandTrigger) or current.times(Verdict.CONFIRMED):
            better = better.with_status(Status.ACTIVE, now)
        reason = f"the brain proposed a trigger that passes the backtest: {trigger.describe()}"
        desk.change(Action.REWORD, reason, now, better)
        return True

    return apply


TRIGGER: Chore[Lesson] = Chore(lambda desk: desk.lessons, _stamp, _consult)
