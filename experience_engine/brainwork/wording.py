"""The brain words the rule of a lesson or a principle. The evidence after the rule stays as it was quoted."""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.advice.wording import LONGEST_ADVICE
from experience_engine.brainwork import prompts
from experience_engine.brainwork.desk import Apply, Chore, Desk, Query, is_ours
from experience_engine.brainwork.prompts import excerpt
from experience_engine.brainwork.vetting import (
    Rejected,
    check_stance,
    ticked_tokens,
    tokens_of,
    vetted,
    without_guesses,
)
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.lessons import Claim, Example, Lesson, Status, Tier, make_id
from experience_engine.core.moves import Action
from experience_engine.core.quoting import quote_output, split_advice

_MOST_SHOWN = 3
_BLOCKED = re.compile(r"\bblocked\b|\bGit ignores\b")


def sightings(lesson: Lesson) -> list[Example]:
    """Later ones of a lesson that holds everywhere may be from other projects, whose details stay there."""
    own = lesson.examples[:1] if lesson.everywhere and lesson.tier is not Tier.PRINCIPLE else lesson.examples
    return [it for it in own if it.good][:_MOST_SHOWN]


def shown(example: Example, claim: Claim) -> dict[str, str]:
    reason = {"user said": example.reason} if claim is Claim.WISH else {"error": quote_output(example.reason)}
    fields = {"file": example.path, "mistake": example.bad, "fix": example.good} | reason
    return {name: excerpt(text) for name, text in fields.items() if text}


def reworded(lesson: Lesson, reply: str) -> str:
    """The lesson's advice with the reply as its rule. Raises `Rejected`."""
    rule, quoted = _parts(lesson.advice)
    examples = sightings(lesson)
    when = lesson.trigger.describe() if lesson.trigger else ""
    trusted = [rule, when, *(text for it in examples for text in (it.bad, it.good, it.path))]
    reasons = [it.reason for it in examples]
    if lesson.claim is Claim.WISH and lesson.tier is not Tier.PRINCIPLE:  # a principle's may be errors too
        trusted, reasons = [*trusted, *reasons], []
    text = vetted(reply, _room(lesson), trusted, " ".join(reasons))
    text = without_guesses(text, [*trusted, *reasons])
    bad = tokens_of(" ".join(it.bad for it in examples))
    good = tokens_of(" ".join(it.good for it in examples))
    named, fires_on = ticked_tokens(rule), ticked_tokens(when)
    if not (named - bad) | (named & fires_on) <= tokens_of(text):
        raise Rejected("it leaves out some of what the draft has in backticks")
    check_stance(text, named & (good - bad), bad - good)
    return f"{text.removesuffix('.') if quoted[:1] == '(' else text} {quoted}".strip()


def may_reword(lesson: Lesson) -> bool:
    """Of a guard, a lesson says only that the call is blocked, and in our own words."""
    examples = sightings(lesson)
    rule = _parts(lesson.advice)[0]
    guarded = _BLOCKED.search(rule) or any(mentions_evasion(f"{it.bad} {it.good}") for it in examples)
    return is_ours(lesson) and bool(examples and rule) and not guarded


def _parts(advice: str) -> tuple[str, str]:
    return split_advice(advice, "This worked")


def _room(lesson: Lesson) -> int:
    """A longer rule would push the evidence out of what an agent is told."""
    rule, quoted = _parts(lesson.advice)
    return max(len(rule), min(LONGEST_ADVICE - len(quoted) - 1, 220))


def _stamp(desk: Desk, lesson: Lesson) -> str:
    return make_id(lesson.advice) if lesson.status is Status.ACTIVE and may_reword(lesson) else ""


def _consult(desk: Desk, lesson: Lesson, ask: Query) -> Apply[Lesson]:
    data = {
        "draft": excerpt(_parts(lesson.advice)[0], 400),
        "seen": [shown(it, lesson.claim) for it in sightings(lesson)],
    }
    reply = prompts.answer(ask, prompts.WORDING.format(limit=_room(lesson)), data, advice=str)
    advice = reworded(lesson, reply["advice"])

    def apply(current: Lesson, now: float) -> bool:
        if advice != current.advice:
            desk.change(Action.REWORD, "the brain reworded it", now, replace(current, advice=advice))
        return advice != current.advice

    return apply


WORDING: Chore[Lesson] = Chore(lambda desk: desk.lessons, _stamp, _consult)
